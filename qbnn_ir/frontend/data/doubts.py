"""Warnings about rows that are valid, but are unlikely to be what was meant."""

from collections.abc import Container

import numpy as np

from qbnn_ir.frontend.data.columns import Locate
from qbnn_ir.frontend.data.tables import Table
from qbnn_ir.model.dataset import Dataset, Samples, equal_rows, first_equal_row
from qbnn_ir.support.diagnostics import Diagnostic, counted, quoted

_MOST_NAMED = 12


def contradictions(rows: Dataset, locate: Locate | None = None) -> list[Diagnostic]:
    """A warning, if some rows have the same inputs and different labels.

    Fitted thresholds are coarse on purpose, so rows that they make equal are no surprise.
    """
    if isinstance(rows.table, Table):
        if not rows.table.labels or rows.table.recipe.is_fitted:
            return []
        locate = rows.table.labels[0].locate
    firsts = first_equal_row(rows.inputs)
    clashes = np.flatnonzero((rows.labels != rows.labels[firsts]).any(axis=1))
    if not len(clashes) or locate is None:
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


def flattened(rows: Dataset | Samples, read: Container[int] | None = None) -> list[Diagnostic]:
    """A warning that names the columns whose values differ, but all fall on one side.

    `read` holds the inputs that matter. By default all do.
    """
    if not (isinstance(rows.table, Table) and rows.schema):
        return []
    columns = {column.name: column for column in (*rows.table.inputs, *rows.table.labels)}
    features, bits = rows.schema.inputs, rows.inputs.astype(bool)
    if isinstance(rows, Dataset) and len(rows.schema.labels) == rows.labels.shape[1]:
        features, bits = features + rows.schema.labels, np.hstack([bits, rows.labels == 1])
    flat = []
    for index in np.flatnonzero(bits.min(axis=0) == bits.max(axis=0)).tolist():
        feature = features[index]
        matters = read is None or index in read or index >= rows.inputs.shape[1]
        if feature.kind == ">=" and matters and feature.column in columns:
            numbers = columns[feature.column].numbers()
            if numbers.min() < numbers.max():
                extent = f"{float(numbers.min()):g} to {float(numbers.max()):g}"
                flat.append(f"{quoted(feature.column)} ({extent})")
    if not flat:
        return []
    more = f" and {len(flat) - _MOST_NAMED:,} more" if len(flat) > _MOST_NAMED else ""
    message = f"the threshold gives every row the same bit in {', '.join(flat[:_MOST_NAMED])}{more}"
    help = "write threshold=median, or give each column its own, or list it in one_hot=[...]"
    return [Diagnostic(message, rows.span, help, "warning")]
