"""Everything that is wrong with a model file, or looks wrong."""

import os
from dataclasses import dataclass
from typing import Any

from qbnn_ir.frontend.load import load
from qbnn_ir.model.model import Model
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, Span, counted
from qbnn_ir.support.result import Result


@dataclass(frozen=True)
class Findings(Result):
    file: str
    errors: tuple[Diagnostic, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    declarations: tuple[str, ...] = ()  # a line about each

    @property
    def ok(self) -> bool:
        return not self.errors

    def as_dict(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "ok": self.ok,
            "errors": list(map(_as_dict, self.errors)),
            "warnings": list(map(_as_dict, self.warnings)),
            "declarations": list(self.declarations),
        }

    def summary(self) -> str:
        verdict = "ok" if self.ok else counted(len(self.errors), "error")
        warnings = f", {counted(len(self.warnings), 'warning')}" if self.warnings else ""
        return "\n  ".join([f"{self.file}: {verdict}{warnings}", *self.declarations])

    def __str__(self) -> str:
        return "\n".join([*map(str, self.errors + self.warnings), self.summary()])


def check(model: Model | str | os.PathLike[str]) -> Findings:
    """Check a loaded model or a file. Errors are returned, not raised."""
    file = model.file if isinstance(model, Model) else os.fspath(model)
    try:
        model = model if isinstance(model, Model) else load(model)
        warnings = (*model.warnings, *_circuit_warnings(model))
    except QbnnError as problem:
        return Findings(file, problem.diagnostics)
    return Findings(file, (), warnings, _declarations(model))


def _circuit_warnings(model: Model) -> list[Diagnostic]:
    if not model.circuits:
        return []
    from qbnn_ir.workflows.check.capacity import fit_warnings
    from qbnn_ir.workflows.check.circuits import circuit_warnings

    found = [
        *map(circuit_warnings, model.circuits.values()),
        *map(fit_warnings, model.fits.values()),
    ]
    return [warning for warnings in found for warning in warnings]


def _declarations(model: Model) -> tuple[str, ...]:
    def line(kind: str, name: str, **counts: int) -> str:
        return f"{kind} {name}: " + ", ".join(counted(n, noun) for noun, n in counts.items())

    return (
        *(
            line("network", name, input=n.input_count, neuron=len(n.neurons), weight=n.weight_count)
            for name, n in model.networks.items()
        ),
        *(
            line(
                "circuit",
                name,
                qubit=c.qubit_count,
                gate=len(c.operations),
                parameter=sum(p.size for p in c.parameters),
            )
            for name, c in model.circuits.items()
        ),
        *(line("dataset", name, row=len(rows.inputs)) for name, rows in model.datasets.items()),
        *(
            f"train {name}: a score of at least {task.min_correct:,} of {task.dataset.total:,}"
            + (", with a minimum per class" if task.class_minimums else "")
            for name, task in model.tasks.items()
        ),
        *(
            line("fit", name, step=fit.steps) if fit.steps else f"fit {name}"
            for name, fit in model.fits.items()
        ),
    )


def _as_dict(diagnostic: Diagnostic) -> dict[str, Any]:
    span = diagnostic.span or Span("")
    place = {"file": span.file, "line": span.line, "column": span.column}
    return {key: value or None for key, value in place.items()} | {
        "message": diagnostic.message,
        "help": diagnostic.help,
    }
