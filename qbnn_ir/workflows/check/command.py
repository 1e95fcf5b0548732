"""Everything that is wrong with a model file, or looks wrong."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from qbnn_ir.frontend.load import load
from qbnn_ir.model.circuit import Circuit, Fit
from qbnn_ir.model.dataset import Dataset, Samples
from qbnn_ir.model.model import Model
from qbnn_ir.model.network import Network
from qbnn_ir.model.task import Task
from qbnn_ir.support.checks import described
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, Span, counted, error, quoted
from qbnn_ir.support.result import Result

_MOST_SHOWN = 48  # inputs of one job
_MOST_CLASSES = 12


@dataclass(frozen=True)
class Findings(Result):
    file: str
    errors: tuple[Diagnostic, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    declarations: tuple[str, ...] = ()  # a line about each
    # For each job on a data file, the column or the test of a column that each input stands for.
    inputs: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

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
            "inputs": self.inputs,
        }

    def summary(self) -> str:
        verdict = "ok" if self.ok else counted(len(self.errors), "error")
        warnings = f", {counted(len(self.warnings), 'warning')}" if self.warnings else ""
        lines = [f"{self.file}: {verdict}{warnings}"]
        for declaration in self.declarations:
            lines += [declaration, *_meanings(self.inputs.get(declaration.partition(":")[0], {}))]
        return "\n  ".join(lines)

    def __str__(self) -> str:
        return "\n".join([*map(str, self.errors + self.warnings), self.summary()])


def check(model: Model | Task | Fit | Network | Circuit | str | os.PathLike[str]) -> Findings:
    """Find every error and warning in a model, and say what it declares.

    Args:
        model: A model file, a loaded model, or one job, network or circuit.

    Returns:
        The findings. A file's errors are among them, and are not raised.

    Examples:
        >>> qbnn.check("examples/edge2x2.qbnn").ok
        True
    """
    source = os.fspath(model) if isinstance(model, str | os.PathLike) else _as_model(model)
    file = source.file if isinstance(source, Model) else source
    try:
        loaded = source if isinstance(source, Model) else load(source)
        warnings = (*loaded.warnings, *_circuit_warnings(loaded))
    except QbnnError as problem:
        return Findings(file, problem.diagnostics)
    return Findings(file, (), warnings, _declarations(loaded), _input_meanings(loaded))


def _as_model(part: object) -> Model:
    match part:
        case Model():
            return part
        case Network():
            return Model(networks={part.name: part})
        case Circuit():
            return Model(circuits={part.name: part})
        case Task():
            return replace(_as_model(part.network), tasks={part.name: part})
        case Fit():
            return replace(_as_model(part.circuit), fits={part.name: part})
    help = "bring in an SDK's circuit with `qbnn.import_circuit`"
    raise error(f"check takes a model, a part of one or a path, not {described(part)}", help=help)


def _input_meanings(model: Model) -> dict[str, dict[str, str]]:
    jobs: dict[str, tuple[Any, Sequence[str]]] = {
        f"train {name}": (task.dataset, task.network.input_names)
        for name, task in model.tasks.items()
    }
    for name, fit in model.fits.items():
        symbols = [str(symbol) for variable in fit.circuit.inputs for symbol in variable.symbols]
        jobs[f"fit {name}"] = fit.target, symbols
    if not jobs:
        jobs = {
            f"dataset {name}": (rows, [f"input {i}" for i in range(rows.inputs.shape[1])])
            for name, rows in model.datasets.items()
        }
    return {
        job: dict(zip(names, map(str, rows.schema.inputs), strict=True))
        for job, (rows, names) in jobs.items()
        if getattr(rows, "schema", None)
    }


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
        *(
            line("dataset", name, row=len(rows)) + _labels(rows)
            for name, rows in model.datasets.items()
        ),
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


def _labels(rows: Dataset | Samples) -> str:
    if not (rows.labels if isinstance(rows, Dataset) else rows.targets).size:
        return ", with no labels"
    names = list(map(quoted, rows.classes))
    return f", of {', '.join(names)}" if 0 < len(names) <= _MOST_CLASSES else ""


def _meanings(inputs: Mapping[str, str]) -> list[str]:
    width = max(map(len, inputs), default=0)
    lines = [f"  {name:{width}}  {meaning}" for name, meaning in inputs.items()]
    if len(lines) > _MOST_SHOWN:
        return [*lines[:3], f"  and {len(lines) - 3:,} more, which --json lists"]
    return lines


def _as_dict(diagnostic: Diagnostic) -> dict[str, Any]:
    span = diagnostic.span or Span("")
    place = {"file": span.file, "line": span.line, "column": span.column}
    return {key: value or None for key, value in place.items()} | {
        "message": diagnostic.message,
        "help": diagnostic.help,
    }
