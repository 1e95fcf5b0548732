"""Scoring one weight string, and unpacking it into arrays."""

import io
import os
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.frontend.builders.jobs import check_shapes, class_labels
from qbnn_ir.frontend.data.columns import weight_bits
from qbnn_ir.model import reference, strings
from qbnn_ir.model.dataset import Bits, Dataset, equal_rows
from qbnn_ir.model.model import Model
from qbnn_ir.model.network import Network, Neuron
from qbnn_ir.model.task import Task
from qbnn_ir.support.checks import placed
from qbnn_ir.support.diagnostics import Span, error, quoted
from qbnn_ir.support.files import write_atomically
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table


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
        table = text_table(["class", "tp", "fp", "fn", "tn", "precision", "recall"], rows)
        return f"{self.network} on {self.dataset}: {score}\n\n{table}"


def evaluate(
    model: Model | Task | Network,
    weights: str | ArrayLike,
    *,
    on: str | Dataset | None = None,
    name: str | None = None,
) -> Evaluation:
    """Score a weight string on a dataset: by default, the one that the network is trained on."""
    network, training = _subject(model, name)
    rows = on if isinstance(on, Dataset) else _dataset(model, on, training)
    if training and training.classes and rows.classes:
        rows = _with_classes_of(training, rows)
    with placed(lambda _: rows.span):
        check_shapes(network, rows)
    string = _string(network, weights)[None, :]
    said = reference.predict(network, string, np.asfortranarray(rows.inputs))[0]
    correct = int(rows.points @ (said == rows.labels).all(axis=1))
    cases = (said & rows.labels, said, rows.labels, np.ones_like(said))
    confusion = Confusion.of(*(int(np.sum(rows.points @ case)) for case in cases))
    text, classes = strings.to_text(string)[0], _by_class(said, rows)
    return Evaluation(network.name, rows.name, text, correct, rows.total, confusion, classes)


def export_weights(
    model: Model | Task | Network,
    weights: str | ArrayLike,
    path: str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
) -> dict[str, NDArray[Any]]:
    """For each layer, `LAYER` as (units, inputs) bits and `LAYER.threshold` as (units,).

    A convolution has a unit for each filter. With a `path`, the arrays are saved as .npz too.
    """
    network = _subject(model, name)[0]
    string = _string(network, weights).tolist()
    layers: dict[str, list[Neuron]] = {}
    for neuron in network.neurons:
        layers.setdefault(neuron.layer, []).append(neuron)
    arrays: dict[str, Any] = {}
    for layer, neurons in layers.items():
        units = [neuron for neuron in neurons if neuron.inputs == neurons[0].inputs]
        values = [unit.fixed or [string[position] for position in unit.weights] for unit in units]
        arrays[layer] = np.array(values, np.int8)
        arrays[f"{layer}.threshold"] = np.array([_threshold(unit, string) for unit in units])
    if path is not None:
        write_atomically(path, _npz(arrays))
    return arrays


def _subject(model: Model | Task | Network, name: str | None) -> tuple[Network, Dataset | None]:
    """The network, and the rows that it is trained on if that is known."""
    if not isinstance(model, Model):
        return (model.network, model.dataset) if isinstance(model, Task) else (model, None)
    if name in model.tasks:
        return _subject(model.task(name), None)
    trained = {task.network.name: task.network for task in model.tasks.values()}
    network = model.pick("network", trained if trained and not name else model.networks, name)
    datasets = {task.dataset for task in model.tasks.values() if task.network is network}
    return network, datasets.pop() if len(datasets) == 1 else None


def _dataset(model: Model | Task | Network, on: str | None, training: Dataset | None) -> Dataset:
    if training and on in (None, training.name):
        return training
    if not isinstance(model, Model):
        raise error("pass the rows to score on, as `on=qbnn.dataset(inputs, labels)`")
    binary = {name: rows for name, rows in model.datasets.items() if isinstance(rows, Dataset)}
    if on is None and len(binary) > 1:
        help = f"pick one with --on: {', '.join(binary)}"
        raise error("this file has more than one dataset", Span(model.file), help)
    return model.pick("dataset", binary, on)


def _with_classes_of(training: Dataset, rows: Dataset) -> Dataset:
    """Classes match by name: a test file that lacks one has numbered the others differently."""
    if rows.classes == training.classes:
        return rows
    labels = np.zeros((len(rows), training.labels.shape[1]), np.uint8)
    for name, bits in rows.classes.items():
        if name not in training.classes:
            raise error(f"class {quoted(name)} is not a class of '{training.name}'", rows.span)
        labels[(rows.labels == bits).all(axis=1)] = training.classes[name]
    return replace(rows, labels=labels, classes=training.classes)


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


def _string(network: Network, weights: str | ArrayLike) -> Bits:
    with placed(lambda _: Span(network.span.file) if network.span else None):
        return weight_bits(weights, network.weight_count)


def _threshold(neuron: Neuron, string: list[int]) -> int:
    """With the bias added. One more than the number of inputs means that it never fires."""
    bias = sum(string[position] << place for place, position in enumerate(reversed(neuron.bias)))
    return min(neuron.threshold + bias, len(neuron.inputs) + 1)


def _npz(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """`numpy.savez` would take a layer called `file` for its own argument."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)
    return buffer.getvalue()


def _percent(rate: float | None) -> str | None:
    return None if rate is None else f"{rate:6.1%}"
