"""Scoring trained weights or parameters on labelled rows."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.wiring import class_labels, for_network
from qbnn_ir.model import strings
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.dataset import Bits, Dataset, class_indices, equal_rows
from qbnn_ir.support.checks import placed
from qbnn_ir.support.diagnostics import counted, error
from qbnn_ir.support.files import AnyPath, check_outputs, write_atomically
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table
from qbnn_ir.workflows.scoring.subjects import (
    RowsLike,
    Scorable,
    Subject,
    outputs,
    require_one,
    trained_circuit,
    trained_network,
)
from qbnn_ir.workflows.scoring.weights import (
    SCHEMA_KEY,
    WeightsLike,
    layer_arrays,
    layer_forms,
    npz_bytes,
    weights_file,
)

if TYPE_CHECKING:
    from qbnn_ir.workflows.circuits.parameters import ParamsLike


@dataclass(frozen=True)
class Confusion:
    """A row counts as many times as its weight."""

    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def of(cls, hits: int, said: int, actual: int, total: int) -> "Confusion":
        return cls(hits, said - hits, actual - hits, total - said - actual + hits)

    @property
    def precision(self) -> float | None:
        return self.tp / (self.tp + self.fp) if self.tp + self.fp else None

    @property
    def recall(self) -> float | None:
        return self.tp / (self.tp + self.fn) if self.tp + self.fn else None

    def __getitem__(self, cell: str) -> int:
        count: int = asdict(self)[cell]
        return count


@dataclass(frozen=True)
class Evaluation(Result):
    network: str
    dataset: str
    weights: str
    correct: int
    total: int
    confusion: Confusion  # 1 is positive; several outputs are added together
    classes: Mapping[str, Confusion]  # each class against all the others
    unclassified: int = 0  # rows whose outputs are the bits of no class

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    @property
    def precision(self) -> float | None:
        return self.confusion.precision

    @property
    def recall(self) -> float | None:
        return self.confusion.recall

    def as_dict(self) -> dict[str, Any]:
        classes = {
            name: {**asdict(matrix), "precision": matrix.precision, "recall": matrix.recall}
            for name, matrix in self.classes.items()
        }
        rates = {"accuracy": self.accuracy, "precision": self.precision, "recall": self.recall}
        return asdict(self) | rates | {"classes": classes}

    def __str__(self) -> str:
        rows = [
            [name, *astuple(m), _percent(m.precision), _percent(m.recall)]
            for name, m in self.classes.items()
        ]
        score = f"{self.correct:,} of {self.total:,} correct, accuracy {self.accuracy:.1%}"
        if self.unclassified:
            score += f"; no class for {counted(self.unclassified, 'row')}"
        table = text_table(["class", "tp", "fp", "fn", "tn", "precision", "recall"], rows)
        return f"{self.network} on {self.dataset}: {score}\n\n{table}"


@overload
def evaluate(
    model: Scorable, weights: WeightsLike, *, on: RowsLike | None = None, name: str | None = None
) -> Evaluation: ...
@overload
def evaluate(
    model: Scorable,
    weights: WeightsLike | None = None,
    *,
    params: "ParamsLike | None",
    on: RowsLike | None = None,
    name: str | None = None,
) -> Any: ...
def evaluate(
    model: Scorable,
    weights: WeightsLike | None = None,
    *,
    params: "ParamsLike | None" = None,
    on: RowsLike | None = None,
    name: str | None = None,
) -> Any:
    """Score a network's weights, or a circuit's parameters, on labelled rows.

    Args:
        model: A loaded model, a job, a network or a circuit.
        weights: For a network: a weight string, or the file that `train -o` wrote.
        params: For a circuit: the parameters that `fit` found, or their file.
        on: The name of a dataset, a data file, a data frame, or rows. They are prepared as the
            training rows were. By default they are the training rows.
        name: Which job, network or circuit, if the model has several.

    Returns:
        For a network, its accuracy and each class's confusion matrix, precision and recall. For a
        circuit, its loss, and its accuracy or R squared.

    Examples:
        >>> qbnn.evaluate(qbnn.load("examples/edge3x3.qbnn"), "111_000_111_000").accuracy
        1.0
    """
    require_one(weights, params)
    if weights is None:
        return _evaluate_circuit(*trained_circuit(model, params, name), on)
    subject, string = trained_network(model, weights, name)
    network, rows = subject.reader, subject.rows(on)
    with placed(lambda _: rows.span):
        rows = for_network(rows, network)
    said = outputs(network, string, rows)
    correct = int(rows.points @ (said == rows.labels).all(axis=1))
    cases = (said & rows.labels, said, rows.labels, np.ones_like(said))
    confusion = Confusion.of(*(int(np.sum(rows.points @ case)) for case in cases))
    known = [*subject.classes.values(), *class_labels(rows).values()]
    unclassified = 0 if network.argmax else int(rows.points @ (class_indices(said, known) < 0))
    text, classes = strings.to_text(string[None, :])[0], _by_class(said, rows)
    scores = correct, rows.total, confusion, classes, unclassified
    return Evaluation(network.name, rows.name, text, *scores)


def export_weights(
    model: Scorable, weights: WeightsLike, path: AnyPath | None = None, *, name: str | None = None
) -> dict[str, NDArray[Any]]:
    """Unpack a weight string into arrays, and save them with the way that the data was prepared.

    Args:
        model: A loaded model, a task or a network.
        weights: The weight string.
        path: An `.npz` file to write, for `evaluate`, `predict` or a layer's `weights=`.
        name: Which job or network, if the model has several.

    Returns:
        For each layer, `LAYER` as (units, inputs) bits and `LAYER.threshold` as (units,). An argmax
        has `LAYER.bias` in place of thresholds. The file also records each layer's product and
        kernel shape.

    Examples:
        >>> model = qbnn.load("examples/edge2x2.qbnn")
        >>> qbnn.export_weights(model, "0101_1010_00")["hidden"].tolist()
        [[0, 1, 0, 1], [1, 0, 1, 0]]
    """
    subject, string = trained_network(model, weights, name)
    arrays = layer_arrays(subject.reader, string)
    if path is not None:
        check_outputs([path], [*subject.sources, weights_file(weights)])
        schema = {SCHEMA_KEY: np.array(subject.schema.to_json())} if subject.schema else {}
        write_atomically(path, npz_bytes(arrays | layer_forms(subject.reader) | schema))
    return arrays


def _evaluate_circuit(subject: Subject[Circuit], params: Any, on: RowsLike | None) -> Result:
    from qbnn_ir.workflows.fit.scoring import evaluate_circuit

    rows = subject.rows(on)
    if not rows.targets.size:
        raise error(f"the rows of '{rows.name}' have no labels", rows.span)
    return evaluate_circuit(subject.reader, rows, params)


def _by_class(said: Bits, rows: Dataset) -> dict[str, Confusion]:
    classes = class_labels(rows)
    groups = equal_rows(np.vstack([said, rows.labels, np.array([*classes.values()], np.uint8)]))
    guess, truth, listed = np.split(groups, [len(rows), 2 * len(rows)])

    def points(group: NDArray[np.intp], counts: NDArray[np.int64]) -> list[int]:
        return list(map(int, np.bincount(group, counts, groups.max() + 1)[listed]))

    hits = points(truth, rows.points * (guess == truth))
    tallies = zip(
        classes, hits, points(guess, rows.points), points(truth, rows.points), strict=True
    )
    total = rows.total
    return {name: Confusion.of(hit, guessed, true, total) for name, hit, guessed, true in tallies}


def _percent(rate: float | None) -> str | None:
    return None if rate is None else f"{rate:6.1%}"
