"""Labelled rows: bits for networks, real numbers for circuits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.support.diagnostics import Span

Bits: TypeAlias = NDArray[np.uint8]
Label: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    inputs: Bits  # (rows, inputs)
    labels: Bits  # (rows, outputs)
    points: NDArray[np.int64]  # what each row adds to the score when it is correct
    classes: Mapping[str, Label] = field(default_factory=dict)  # names for labels, if any
    span: Span | None = None

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def total(self) -> int:
        return int(self.points.sum())

    def take(self, rows: Sequence[int] | NDArray[np.intp]) -> "Dataset":
        at = np.asarray(rows, np.intp)
        return replace(self, inputs=self.inputs[at], labels=self.labels[at], points=self.points[at])

    def merged(self) -> "Dataset":
        """Equal rows as one row with their points summed, in order of first appearance."""
        firsts = first_equal_row(np.hstack([self.inputs, self.labels]))
        points = np.zeros(len(self), np.int64)
        np.add.at(points, firsts, self.points)
        return replace(self, points=points).take(np.unique(firsts))


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows of real numbers. If they are in classes, `targets` holds each class's bits."""

    name: str
    inputs: NDArray[np.float64]  # (rows, inputs)
    targets: NDArray[np.float64]  # (rows, observables)
    span: Span | None = None
    columns: tuple[str, ...] = ()  # the inputs' names, if the data names them
    classes: tuple[str, ...] = ()
    class_indices: NDArray[np.intp] | None = None  # each row's position in `classes`

    def __len__(self) -> int:
        return len(self.inputs)

    def take(self, rows: Sequence[int] | NDArray[np.intp]) -> "Samples":
        at = np.asarray(rows, np.intp)
        indices = None if self.class_indices is None else self.class_indices[at]
        return replace(
            self, inputs=self.inputs[at], targets=self.targets[at], class_indices=indices
        )

    def classified(self) -> "Samples":
        """These rows in classes. If they have none, each distinct target becomes one."""
        if self.classes:
            return self
        targets, indices = np.unique(self.targets, axis=0, return_inverse=True)
        classes = tuple(",".join(f"{value:.15g}" for value in row) for row in targets)
        return replace(self, classes=classes, class_indices=indices.ravel())


def equal_rows(bits: Bits) -> NDArray[np.intp]:
    """A number for each row, counting from 0, which equal rows share."""
    packed = np.ascontiguousarray(np.packbits(bits, axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]


def first_equal_row(bits: Bits) -> NDArray[np.intp]:
    """For each row, the index of the first row that equals it."""
    groups = equal_rows(bits)
    return np.unique(groups, return_index=True)[1][groups]


def distinct_rows(bits: Bits) -> NDArray[np.intp]:
    """The indices, in order, of the rows that equal no earlier row."""
    return np.unique(first_equal_row(bits))


def class_indices(labels: Bits, classes: Iterable[Label]) -> NDArray[np.intp]:
    """For each label, the position of the first class that has its bits, or -1 if none has."""
    codes = np.array(list(classes), np.uint8)
    firsts = first_equal_row(np.vstack([codes, labels]))[len(codes) :]
    return np.where(firsts < len(codes), firsts, -1)
