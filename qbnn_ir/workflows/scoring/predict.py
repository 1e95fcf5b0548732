"""What a trained network or circuit answers for each row."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from qbnn_ir.frontend.data.tables import Table
from qbnn_ir.frontend.data.wiring import for_network
from qbnn_ir.model import strings
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.dataset import Bits, Dataset, Samples, class_indices
from qbnn_ir.model.network import Network
from qbnn_ir.support.diagnostics import counted
from qbnn_ir.support.files import AnyPath, check_outputs, write_atomically
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import csv_table, text_table
from qbnn_ir.workflows.scoring.subjects import (
    RowsLike,
    Scorable,
    Subject,
    outputs,
    require_one,
    trained_circuit,
    trained_network,
)
from qbnn_ir.workflows.scoring.weights import WeightsLike, weights_file

if TYPE_CHECKING:
    from qbnn_ir.workflows.circuits.parameters import ParamsLike


@dataclass(frozen=True)
class Predictions(Result):
    """An answer is a class's name, a bit, a string of bits, or a circuit's numbers."""

    name: str
    dataset: str
    predictions: list[Any]  # one for each row: None if its outputs are the bits of no class
    labels: list[Any] | None = None  # the true answers, if the rows have them
    probabilities: list[list[float]] | None = None  # a circuit's, for each of `classes`
    classes: tuple[str, ...] = ()
    identifiers: tuple[str, list[str]] | None = None  # the column that names the rows

    @property
    def unclassified(self) -> int:
        return self.predictions.count(None)

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "dataset": self.dataset,
            "predictions": self.predictions,
            "labels": self.labels,
            "unclassified": self.unclassified,
            "classes": list(self.classes),
            "probabilities": self.probabilities,
        }

    def summary(self) -> str:
        lost = f"; no class for {self.unclassified:,}" if self.unclassified else ""
        return f"{self.name} on {self.dataset}: {counted(len(self.predictions), 'row')}{lost}"

    def to_csv(self) -> str:
        return csv_table(*self._table())

    def __str__(self) -> str:
        return f"{self.summary()}\n\n{text_table(*self._table())}"

    def _table(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        columns: list[tuple[str, Any]] = [
            self.identifiers or ("row", range(1, len(self.predictions) + 1))
        ]
        for title, answers in (("prediction", self.predictions), ("label", self.labels)):
            if answers and isinstance(answers[0], list):
                columns += ((f"{title}_{i}", c) for i, c in enumerate(zip(*answers, strict=True)))
            elif answers:
                columns.append((title, answers))
        if self.probabilities:
            chances = zip(*self.probabilities, strict=True)
            columns += zip((f"p_{name}" for name in self.classes), chances, strict=True)
        titles, values = zip(*columns, strict=True)
        return list(titles), list(zip(*values, strict=True))


def predict(
    model: Scorable,
    weights: WeightsLike | None = None,
    *,
    params: "ParamsLike | None" = None,
    on: RowsLike | None = None,
    output: AnyPath | None = None,
    name: str | None = None,
) -> Predictions:
    """What a trained network or circuit answers for each row. The rows need no labels.

    Args:
        model: A loaded model, a job, a network or a circuit.
        weights: For a network: a weight string, or the file that `train -o` wrote.
        params: For a circuit: the parameters that `fit` found, or their file.
        on: The name of a dataset, a data file, an array, a data frame, or rows. They are prepared
            as the training rows were. By default they are the training rows.
        output: A CSV file to write the predictions to.
        name: Which job, network or circuit, if the model has several.

    Returns:
        `predictions`, with an answer for each row in order, and `labels` if the rows have any.

    Examples:
        >>> model = qbnn.load("examples/edge2x2.qbnn")
        >>> qbnn.predict(model, "0101_1010_00", on=[[1, 0, 1, 0], [1, 1, 1, 1]]).predictions
        [1, 0]
    """
    require_one(weights, params)
    subject: Subject[Any]
    if weights is None:
        subject, values = trained_circuit(model, params, name)
        answer, trained = partial(_of_circuit, subject, values), cast(WeightsLike, params)
    else:
        subject, string = trained_network(model, weights, name)
        answer, trained = partial(_of_network, subject, string), weights
    check_outputs([output], [*subject.sources, subject.data_file(on), weights_file(trained)])
    rows = subject.rows(on, needs_labels=False)
    answers = answer(rows)
    result = Predictions(subject.reader.name, rows.name, **answers, identifiers=_identifiers(rows))
    if output is not None:
        write_atomically(output, result.to_csv())
    return result


def _of_network(subject: Subject[Network], string: Bits, rows: Dataset) -> dict[str, Any]:
    network = subject.reader
    rows = for_network(rows, network) if rows.labels.size else rows
    is_named = any(source and source.classes for source in (subject.saved, subject.training))
    classes = subject.classes if is_named else rows.classes

    def answers(bits: Bits) -> list[Any]:
        if classes:
            names = np.array([*classes, None], object)
            return list(names[class_indices(bits, classes.values())])
        if network.argmax or bits.shape[1] == 1:
            return list((bits @ (1 << np.arange(bits.shape[1]))[::-1]).tolist())
        return strings.to_text(bits)

    return {
        "predictions": answers(outputs(network, string, rows)),
        "labels": answers(rows.labels) if rows.labels.size else None,
        "classes": tuple(classes),
    }


def _of_circuit(subject: Subject[Circuit], params: Any, rows: Samples) -> dict[str, Any]:
    from qbnn_ir.workflows.fit.scoring import predict_circuit

    said = predict_circuit(subject.reader, rows.inputs, params)
    is_classes = bool(said.classes)
    labels = None
    if rows.targets.size and is_classes:
        rows = rows.classified()
        labels = np.array(rows.classes, object)[rows.class_indices].tolist()
    elif rows.targets.size:
        labels = _numbers(rows.targets)
    return {
        "predictions": said.predictions if is_classes else _numbers(said.predictions),
        "labels": labels,
        "probabilities": None if said.probabilities is None else said.probabilities.tolist(),
        "classes": said.classes,
    }


def _numbers(values: Any) -> list[Any]:
    """A number for each row, or a list of them where there are several."""
    table = np.asarray(values, float).reshape(len(values), -1)
    return list((table[:, 0] if table.shape[1] == 1 else table).tolist())


def _identifiers(rows: Dataset | Samples) -> tuple[str, list[str]] | None:
    if not (isinstance(rows.table, Table) and (column := rows.table.identifier)):
        return None
    texts, which = column.distinct
    return column.name, [texts[index] for index in which.tolist()]
