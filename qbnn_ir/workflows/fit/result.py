"""What `fit` found."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from qbnn_ir.model.circuit import Fit
from qbnn_ir.support.diagnostics import Diagnostic, counted
from qbnn_ir.support.result import Result
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.circuits.parameters import Params
from qbnn_ir.workflows.circuits.trained import Scaling, surroundings_of
from qbnn_ir.workflows.fit.scoring import CircuitScore


@dataclass(frozen=True, eq=False)
class FitResult(Result):
    job: Fit = field(repr=False)
    params: Params
    method: str
    history: list[float] = field(repr=False)  # the kept point's loss at the start and each step
    inputs: Floats = field(repr=False)  # these three have a row for each training sample
    targets: Floats = field(repr=False)
    predictions: Floats = field(repr=False)
    training: CircuitScore
    validation: CircuitScore | None
    interrupted: bool
    test: CircuitScore | None = None
    warnings: tuple[Diagnostic, ...] = ()

    @property
    def loss(self) -> float:
        return self.training.loss

    @property
    def accuracy(self) -> float | None:
        return self.training.accuracy

    @property
    def steps(self) -> int:
        return len(self.history) - 1

    @property
    def max_error(self) -> float | None:
        return None if self.job.classes else float(np.max(abs(self.predictions - self.targets)))

    def as_dict(self) -> dict[str, Any]:
        around = surroundings_of(self.params)
        return {
            "name": self.job.name,
            "loss": self.loss,
            "accuracy": self.accuracy,
            "steps": self.steps,
            "starting_loss": self.history[0],
            "max_error": self.max_error,
            "rows": len(self.inputs),
            "loss_function": self.job.loss,
            "method": self.method,
            "interrupted": self.interrupted,
            "validation": self.validation and self.validation.as_dict(),
            "test": self.test and self.test.as_dict(),
            "classes": list(self.job.classes),
            "input_scaling": around.inputs and dict(vars(around.inputs)),
            "output_scaling": around.outputs and dict(vars(around.outputs)),
            "params": {name: values.tolist() for name, values in self.params.items()},
            "warnings": [warning.message for warning in self.warnings],
        }

    def __str__(self) -> str:
        stopped = "interrupted with " if self.interrupted else ""
        lines = [
            f"{self.job.name}: {stopped}loss {self.loss:.3g} after {counted(self.steps, 'step')},"
            f" from {self.history[0]:.3g}"
        ]
        if self.max_error is not None:
            rows = counted(len(self.inputs), "row")
            lines.append(f"largest error {self.max_error:.3g} over {rows}")
        if self.job.classes or self.validation or self.test:
            scores = {"training": self.training, "validation": self.validation, "test": self.test}
            lines += [f"{role:11}{score.summary}" for role, score in scores.items() if score]
        around = surroundings_of(self.params)
        if around.inputs:
            lines.append("each input is scaled from its range in the training rows to [-1, 1]")
        lines += [_array_line(name, values) for name, values in self.params.items()]
        return "\n".join(lines + _scaling_lines(around.outputs))


def _scaling_lines(scaling: Scaling | None) -> list[str]:
    parts = vars(scaling).items() if scaling else ()
    return [_array_line(f"output {name}", np.array(values)) for name, values in parts]


def _array_line(name: str, values: Floats) -> str:
    lead = f"  {name} = "
    return lead + np.array2string(values, 100, 6, True, ", ", lead, threshold=64)
