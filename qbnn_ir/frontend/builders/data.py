"""Datasets, from columns that came from a file or from Python."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.angles import evaluate
from qbnn_ir.frontend.data.columns import Column, Locate, column_key
from qbnn_ir.frontend.data.labels import Classes, read_labels
from qbnn_ir.frontend.expressions import constants
from qbnn_ir.model.dataset import (
    Bits,
    Dataset,
    Label,
    Samples,
    class_indices,
    equal_rows,
    first_equal_row,
)
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, each, together
from qbnn_ir.support.diagnostics import Diagnostic, Span, counted, error, quoted, unknown

_STATE_A_THRESHOLD = "to binarise real values, state a threshold: threshold=0.5"


def dataset(
    inputs: ArrayLike,
    labels: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    threshold: Any = None,
    classes: Classes | None = None,
    name: str = "rows",
) -> Dataset:
    """Rows for a network. Each array has a row for each example."""
    points = None if weights is None else Column.of("weights", weights)
    table = Table([Column.of("inputs", inputs)], [Column.of("labels", labels)], points)
    rows = table.dataset(threshold=threshold, classes=classes, name=name)
    for warning in contradictions(rows, table.labels[0].locate):
        warnings.warn(warning.message, stacklevel=2)
    return rows


def samples(
    inputs: ArrayLike, targets: ArrayLike, *, classes: Classes | None = None, name: str = "samples"
) -> Samples:
    """Rows of real numbers, for a circuit. Targets that are words are classes."""
    table = Table([Column.of("inputs", inputs)], [Column.of("targets", targets)])
    return table.samples(classes=classes, name=name)


@dataclass(frozen=True)
class Table:
    """Columns by their roles."""

    inputs: Sequence[Column]
    labels: Sequence[Column]
    weight: Column | None = None

    def __post_init__(self) -> None:
        first, *others = *self.inputs, *self.labels, *filter(None, [self.weight])
        for other in others:
            if len(other.values) != len(first.values):
                one, two = (counted(len(column.values), "row") for column in (first, other))
                raise error(f"{quoted(first.name)} has {one}, but {quoted(other.name)} has {two}")
        limits.CELLS.check(sum(column.values.size for column in (first, *others)))

    def dataset(
        self,
        *,
        threshold: Any = None,
        classes: Classes | None = None,
        name: str,
        span: Span | None = None,
    ) -> Dataset:
        with about("threshold"):
            levels = self._levels(threshold)
        inputs, (labels, named), points = together(
            lambda: np.hstack(each(lambda column: _bits(column, levels), self.inputs)),
            lambda: self._read_labels(levels, classes),
            lambda: row_points(self.weight) if self.weight else None,
        )
        points = np.ones(len(inputs), np.int64) if points is None else points
        return Dataset(name, inputs, labels, points, named, span)

    def samples(
        self, *, classes: Classes | None = None, name: str, span: Span | None = None
    ) -> Samples:
        if self.weight:
            raise error("rows to fit a circuit to cannot have weights", span)

        def numbers(columns: Sequence[Column]) -> NDArray[np.float64]:
            return np.hstack(each(Column.numbers, columns), dtype=float)

        if classes is None and np.isfinite(self.labels[0].numbers_or_nan()).any():
            inputs, targets = each(numbers, (self.inputs, self.labels))
            return Samples(name, inputs, targets, span)
        inputs, (labels, named) = together(
            lambda: numbers(self.inputs), lambda: self._read_labels({}, classes)
        )
        indices = class_indices(labels, named.values())
        return Samples(name, inputs, labels.astype(float), span, (), tuple(named), indices)

    def _read_labels(
        self, levels: Mapping[Column, Any], classes: Classes | None
    ) -> tuple[Bits, dict[str, Label]]:
        columns = [replace(c, values=_bits(c, levels)) if c in levels else c for c in self.labels]
        if len(columns) == 1:
            return read_labels(columns[0], classes)
        if classes is not None:
            raise error("class names need a single column of labels")
        return np.hstack(each(Column.bits, columns)), {}

    def _levels(self, threshold: Any) -> dict[Column, Any]:
        """The threshold of each column that has one."""
        if threshold is None:
            return {}
        if isinstance(threshold, Mapping):
            columns = {column_key(column.name): column for column in (*self.inputs, *self.labels)}
            for name in threshold:
                if column_key(name) not in columns:
                    raise unknown("column", str(name), (c.name for c in columns.values()))
            return {columns[column_key(name)]: _level(value) for name, value in threshold.items()}
        ends = np.cumsum([column.values.shape[1] for column in self.inputs])
        given = np.array(threshold, object)
        if given.ndim and given.size != ends[-1]:
            raise error(f"expected {counted(ends[-1], 'threshold')}, found {given.size:,}")
        levels = np.broadcast_to(list(map(_level, given.ravel())), ends[-1])
        return dict(zip(self.inputs, np.split(levels, ends[:-1]), strict=True))


def row_points(column: Column) -> NDArray[np.int64]:
    if column.values.shape[1] > 1:
        raise error("expected one weight for each row")
    numbers = column.numbers().astype(float)
    column.require((numbers >= 1) & (numbers % 1 == 0), "is not a whole number from 1 up")
    limits.POINTS.check(int(np.minimum(numbers, 1e300).sum()))
    return numbers.ravel().astype(np.int64)


def contradictions(rows: Dataset, locate: Locate) -> list[Diagnostic]:
    """A warning, if some rows have the same inputs and different labels."""
    firsts = first_equal_row(rows.inputs)
    clashes = np.flatnonzero((rows.labels != rows.labels[firsts]).any(axis=1))
    if not len(clashes):
        return []
    (later, span), (earlier, _) = locate(int(clashes[0])), locate(int(firsts[clashes[0]]))
    more = f" (and {counted(len(clashes) - 1, 'more row')} likewise)" if len(clashes) > 1 else ""
    message = (
        f"{later} contradicts {earlier}{more}: the same inputs have different labels; "
        f"the best possible score is {best_possible(rows):,} of {rows.total:,}"
    )
    return [Diagnostic(message, span, severity="warning")]


def best_possible(rows: Dataset) -> int:
    """The score of any function that gives each input its weightiest label."""
    merged = rows.merged()
    best = np.zeros(len(merged), np.int64)
    np.maximum.at(best, equal_rows(merged.inputs), merged.points)
    return int(best.sum())


def _bits(column: Column, levels: Mapping[Column, Any]) -> Bits:
    if column not in levels:
        return column.bits(_STATE_A_THRESHOLD)
    numbers, level = column.numbers(), np.asarray(levels[column])
    if numbers.dtype.kind == "f":  # 0.7 in float32 must reach a threshold of 0.7
        level = level.astype(numbers.dtype)
    return np.asarray(numbers >= level, np.uint8)


def _level(value: object) -> float:
    if not isinstance(value, Real):
        raise error(f"a threshold must be a number, not {quoted(value)}")
    return float(evaluate(constants.finite(value)))
