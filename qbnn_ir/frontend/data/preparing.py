"""From a table to rows: fit a schema to the table, and apply it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.columns import Column
from qbnn_ir.frontend.data.features import feature_values, fit_features
from qbnn_ir.frontend.data.labels import (
    class_positions,
    has_words,
    listed_classes,
    read_labels,
    truth_classes,
)
from qbnn_ir.frontend.data.recipes import Recipe
from qbnn_ir.frontend.data.selection import binned, most_informative
from qbnn_ir.frontend.data.tables import Table
from qbnn_ir.model.dataset import Dataset, Label, Rows, Samples, class_indices, equal_rows
from qbnn_ir.model.schema import Feature, Schema
from qbnn_ir.support.checks import about, together, whole
from qbnn_ir.support.diagnostics import Span, error, quoted


class Labels(NamedTuple):
    values: NDArray[Any]  # bits, or the real targets of samples
    classes: Mapping[str, Label]


def prepare(table: Table, kind: type[Rows], name: str, span: Span | None = None) -> Rows:
    """Rows of bits or of real numbers, with all that the recipe asks for fitted to this table."""
    real, recipe = kind is Samples, table.recipe
    if not table.inputs:
        raise error("a data file needs columns of inputs, a label, and at most one weight")
    table = kept_rows(table)
    fitted = fit_features(table, real)
    features, label_features = (
        [feature for column in role for feature in fitted[column.name]]
        for role in (table.inputs, table.labels)
    )
    columns = {column.name: column for column in (*table.inputs, *table.labels)}
    inputs, labels, points = together(
        lambda: feature_values(features, columns, float if real else np.uint8),
        lambda: label_values(label_features, columns, recipe, len(table)),
        table.points,
    )
    if recipe.best is not None:
        best = most_informative(inputs, _groups(labels), points, _count(recipe.best, features))
        inputs, features = inputs[:, best], [features[index] for index in best]
    schema = Schema(
        tuple(features),
        tuple(label_features),
        labels.classes,
        tuple(column.name for column in table.inputs),
        tuple(column.name for column in (*table.spare, *filter(None, [table.weight]))),
        table.inputs[0].has_header,
        recipe.keep is not None,
        recipe.fixed_thresholds,
    )
    return assemble(kind, name, span, inputs, labels, schema, table)


def assemble(
    kind: type[Rows],
    name: str,
    span: Span | None,
    inputs: NDArray[Any],
    labels: Labels,
    schema: Schema,
    table: Table,
) -> Rows:
    values, classes = labels
    rows: Any
    if kind is Dataset:
        rows = Dataset(name, inputs, values, table.points(), classes, span, schema, table)
    elif table.weight:
        raise error("rows to fit a circuit to cannot have weights", span)
    else:
        indices = class_indices(values, classes.values()) if classes else None
        targets = values.astype(float)
        rows = Samples(name, inputs, targets, span, tuple(classes), indices, schema, table)
    made: Rows = rows
    return made


def label_values(
    features: Sequence[Feature], columns: Mapping[str, Column], recipe: Recipe, row_count: int
) -> Labels:
    classes = recipe.keep if recipe.classes is None else recipe.classes
    if not features:
        return Labels(np.zeros((row_count, 0), np.uint8), {})
    if len(features) > 1 and classes is not None:
        raise error("class names need a single column of labels")
    feature, column = features[0], columns[features[0].column]
    is_real = any(feature.kind == "number" for feature in features)
    if is_real and len(features) == 1 and classes is None:
        classes = truth_classes(column)
    if len(features) > 1 or (is_real and classes is None and not has_words(column)):
        return Labels(feature_values(features, columns, float if is_real else np.uint8), {})
    if feature.kind == ">=":
        column = replace(column, values=feature_values(features, columns, np.uint8))
    return Labels(*read_labels(column, classes, recipe.numbers_are_classes))


def kept_rows(table: Table) -> Table:
    """Without the rows of the classes that `keep` leaves out."""
    if table.recipe.keep is None:
        return table
    names = list(listed_classes(table.recipe.keep, "keep"))
    with about("keep"):
        if len(table.labels) != 1:
            raise error("keep needs a single column of labels")
        positions = class_positions(table.labels[0], names)
        for position in set(range(len(names))) - set(positions.tolist()):
            help = f"the labels are {quoted(', '.join(table.labels[0].distinct[0]))}"
            raise error(f"no row is of class {quoted(names[position])}", help=help)
    return rows_of_classes(table, table.labels[0], names)


def rows_of_classes(table: Table, label: Column, names: Sequence[str]) -> Table:
    """A row with an empty label is an error, since it may be of any class."""
    label.require_distinct([text not in ("", "nan") for text in label.distinct[0]], "is empty")
    kept = np.flatnonzero(class_positions(label, names) >= 0)
    if not len(kept):
        raise error(f"no row is of any of the classes {quoted(', '.join(names))}")
    return table.take(kept)


def _count(best: object, features: Sequence[Feature]) -> int:
    return whole("best", best, 1, len(features))


def _groups(labels: Labels) -> NDArray[np.intp]:
    """A number for each row, which rows with the same label, or with near targets, share."""
    if not labels.values.shape[1]:
        raise error("best needs labels to judge the inputs by")
    if labels.values.dtype == np.uint8:
        return equal_rows(labels.values)
    is_whole = (labels.values % 1 == 0).all() and len(np.unique(labels.values)) <= 20
    codes = labels.values if is_whole else np.stack(list(map(binned, labels.values.T)), axis=1)
    return np.unique(codes, axis=0, return_inverse=True)[1].ravel()
