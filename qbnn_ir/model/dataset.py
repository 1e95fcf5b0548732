"""Labelled rows: bits for networks, real numbers for circuits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model.schema import Label as Label
from qbnn_ir.model.schema import Schema, feature_names
from qbnn_ir.support.diagnostics import Span

Bits: TypeAlias = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows of bits. Rows with no labels have none of the columns of `labels`."""

    name: str
    inputs: Bits  # (rows, inputs)
    labels: Bits  # (rows, outputs)
    points: NDArray[np.int64]  # what each row adds to the score when it is correct
    classes: Mapping[str, Label] = field(default_factory=dict)  # names for labels, if any
    span: Span | None = None
    schema: Schema | None = None  # how the rows were made, unless they were written out
    table: object = field(default=None, repr=False)  # what from, to prepare them another way

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def total(self) -> int:
        return int(self.points.sum())

    def take(self, rows: Sequence[int] | NDArray[np.intp]) -> "Dataset":
        at = np.asarray(rows, np.intp)
        inputs, labels, points = self.inputs[at], self.labels[at], self.points[at]
        return replace(self, inputs=inputs, labels=labels, points=points, table=None)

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
    classes: tuple[str, ...] = ()
    class_indices: NDArray[np.intp] | None = None  # each row's position in `classes`
    schema: Schema | None = None  # how the rows were made, unless they were written out
    table: object = field(default=None, repr=False)  # what from, to prepare them another way

    @property
    def columns(self) -> tuple[str, ...]:
        """The inputs' names, if the data names them."""
        return feature_names(self.schema.inputs) if self.schema and self.schema.has_header else ()

    def __len__(self) -> int:
        return len(self.inputs)

    def take(self, rows: Sequence[int] | NDArray[np.intp]) -> "Samples":
        at = np.asarray(rows, np.intp)
        indices = None if self.class_indices is None else self.class_indices[at]
        return replace(
            self,
            inputs=self.inputs[at],
            targets=self.targets[at],
            class_indices=indices,
            table=None,
        )

    def classified(self) -> "Samples":
        """These rows in classes. If they have none, each distinct target becomes one."""
        if self.classes:
            return self
        targets, indices = np.unique(self.targets, axis=0, return_inverse=True)
        classes = tuple(",".join(f"{value:.15g}" for value in row) for row in targets)
        return replace(self, classes=classes, class_indices=indices.ravel())


Rows = TypeVar("Rows", Dataset, Samples)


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
