"""Labelled rows: bits for networks, real numbers for circuits."""

from collections.abc import Mapping, Sequence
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
        group = equal_rows(np.hstack([self.inputs, self.labels]))
        first = np.unique(group, return_index=True)[1]
        points = np.zeros(len(first), np.int64)
        np.add.at(points, group, self.points)
        order = np.argsort(first)
        rows = first[order]
        return replace(
            self, inputs=self.inputs[rows], labels=self.labels[rows], points=points[order]
        )


@dataclass(frozen=True, eq=False)
class Samples:
    name: str
    inputs: NDArray[np.float64]  # (rows, inputs)
    targets: NDArray[np.float64]  # (rows, observables)
    span: Span | None = None


def equal_rows(bits: Bits) -> NDArray[np.intp]:
    """A number for each row, counting from 0, which equal rows share."""
    packed = np.ascontiguousarray(np.packbits(bits, axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
