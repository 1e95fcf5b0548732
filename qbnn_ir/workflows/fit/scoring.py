"""`evaluate` and `predict` for a trained circuit."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from qbnn_ir.model.circuit import CROSS_ENTROPY, Circuit, takes_classes
from qbnn_ir.model.dataset import Samples
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.diagnostics import counted, error, quoted
from qbnn_ir.support.result import Result
from qbnn_ir.workflows.circuits.evaluator import Evaluator, squeezed
from qbnn_ir.workflows.circuits.inputs import Floats, input_rows
from qbnn_ir.workflows.circuits.parameters import ParamsLike, loaded
from qbnn_ir.workflows.circuits.trained import Surroundings, surroundings_of
from qbnn_ir.workflows.fit.losses import (
    LOSS_FUNCTIONS,
    chosen_classes,
    class_targets,
    log_probabilities,
)


@dataclass(frozen=True)
class CircuitScore(Result):
    """How well a circuit does on some rows."""

    name: str
    dataset: str
    rows: int
    loss: float
    correct: int | None  # None for a regression, unless its targets have just two values
    r2: float | None  # the share of the targets' variance that a regression explains

    @property
    def accuracy(self) -> float | None:
        return None if self.correct is None else self.correct / self.rows

    @property
    def summary(self) -> str:
        parts = [f"loss {self.loss:.3g}"]
        if self.correct is not None:
            parts.append(f"accuracy {self.accuracy:.1%} ({self.correct:,} of {self.rows:,})")
        elif self.r2 is not None:
            parts.append(f"R^2 {self.r2:.4g} over {counted(self.rows, 'row')}")
        return ", ".join(parts)

    def as_dict(self) -> dict[str, Any]:
        return {**vars(self), "accuracy": self.accuracy}

    def __str__(self) -> str:
        return f"{self.name} on {self.dataset}: {self.summary}"


class CircuitPredictions(NamedTuple):
    predictions: list[Any]  # for each row a class's name, a number, or a list of numbers
    classes: tuple[str, ...]
    probabilities: Floats | None  # by row and class, after training by cross-entropy


def evaluate_circuit(circuit: Circuit, rows: Samples, params: ParamsLike) -> CircuitScore:
    """Classes are matched by name. Parameters that name none take those of the rows."""
    params = loaded(params)
    around = surroundings_of(params)
    if not around.classes and takes_classes(circuit, len(rows.classes)):
        around = replace(around, classes=rows.classes)
    targets = targets_of(circuit, rows, around.classes)
    outputs = outputs_of(Evaluator(compile_job(circuit, Options())), rows.inputs, params)
    return score(circuit.name, rows.name, outputs, targets, around)


def predict_circuit(circuit: Circuit, inputs: Floats, params: ParamsLike) -> CircuitPredictions:
    params = loaded(params)
    around = surroundings_of(params)
    outputs = outputs_of(Evaluator(compile_job(circuit, Options())), inputs, params)
    if not around.classes:
        return CircuitPredictions(squeezed(outputs).tolist(), (), None)
    names = [around.classes[index] for index in chosen_classes(outputs).tolist()]
    chances = np.exp(log_probabilities(outputs)) if around.loss == CROSS_ENTROPY else None
    return CircuitPredictions(names, around.classes, chances)


def outputs_of(evaluator: Evaluator, inputs: Floats, params: ParamsLike) -> Floats:
    """The observables for each row, with the trained scale and bias."""
    scaling = surroundings_of(params).checked(evaluator.circuit).outputs
    observed = evaluator.estimate(input_rows(evaluator.circuit, inputs), params).values
    return scaling(observed) if scaling else observed


def targets_of(circuit: Circuit, rows: Samples, classes: tuple[str, ...]) -> Floats:
    """What the outputs should be on rows that may list their classes in another order."""
    count = len(circuit.observables)
    if not classes:
        if rows.targets.shape[1] != count:
            has, have = counted(count, "observable"), counted(rows.targets.shape[1], "target")
            raise error(f"'{circuit.name}' has {has}, but the rows of '{rows.name}' have {have}")
        return rows.targets
    rows = rows.classified()
    assert rows.class_indices is not None
    positions = np.array([classes.index(name) if name in classes else -1 for name in rows.classes])
    for index in rows.class_indices[positions[rows.class_indices] < 0][:1]:
        message = (
            f"'{rows.name}' has the class {quoted(rows.classes[index])}, which was not trained"
        )
        raise error(message, rows.span, f"the trained classes are {', '.join(classes)}")
    return class_targets(positions[rows.class_indices], len(classes), count)


def score(
    name: str, dataset: str, outputs: Floats, targets: Floats, around: Surroundings
) -> CircuitScore:
    loss, correct, r2 = LOSS_FUNCTIONS[around.loss](outputs, targets)[0], None, None
    if around.classes:
        correct = int(np.sum(chosen_classes(outputs) == chosen_classes(targets)))
    elif variance := float(targets.var(axis=0).mean()):
        r2 = 1 - loss / variance
        if targets.shape[1] == 1 and len(values := np.unique(targets)) == 2:
            correct = int(np.sum((outputs > values.mean()) == (targets > values.mean())))
    return CircuitScore(name, dataset, len(outputs), loss, correct, r2)
