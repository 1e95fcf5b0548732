"""Preparing other rows exactly as the training rows were, with columns and classes by name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.columns import Column, column_key
from qbnn_ir.frontend.data.features import feature_values, fit_features
from qbnn_ir.frontend.data.labels import class_positions
from qbnn_ir.frontend.data.preparing import (
    Labels,
    assemble,
    kept_rows,
    label_values,
    rows_of_classes,
)
from qbnn_ir.frontend.data.tables import Table
from qbnn_ir.model.dataset import Dataset, Label, Rows, Samples, class_indices
from qbnn_ir.model.schema import Feature, Schema
from qbnn_ir.support.checks import placed
from qbnn_ir.support.diagnostics import Span, counted, did_you_mean, error, quoted

_UNKNOWN = ("", "?", "nan")
_SURELY_BITS = 32  # measurements do not give so many values that are all 0 or 1


def matched(rows: Rows, training: Rows) -> Rows:
    """`rows` with the inputs, the thresholds and the classes of `training`."""
    if training.schema and rows.schema != training.schema and isinstance(rows.table, Table):
        with placed(lambda _: rows.span):
            rows = prepare_like(rows.table, training.schema, type(rows), rows.name, rows.span)
    return _with_classes_of(rows, training)


def prepare_like(
    table: Table,
    schema: Schema,
    kind: type[Rows],
    name: str,
    span: Span | None = None,
    strictly: bool = False,
) -> Rows:
    """Nothing is fitted to `table`.

    If it has fixed thresholds of its own in place of the schema's, as data on another scale would,
    then they apply, unless the schema is to be followed `strictly`.
    """
    table = kept_rows(table)
    if any(f.kind not in ("bit", "number") for f in schema.inputs) and _is_binarised(
        table, schema, strictly
    ):
        features = tuple(Feature(column.name, "bit") for column in table.inputs)
        names = tuple(column.name for column in table.inputs)
        as_bits = replace(schema, inputs=features, columns=names, has_header=False)
        rows = prepare_like(table, as_bits, kind, name, span, strictly=True)
        return replace(rows, schema=schema)
    columns, labels = paired_columns(table, schema)
    if all(text.casefold() in _UNKNOWN for column in labels for text in column.distinct[0]):
        labels = []  # a column left blank, to be predicted
    if schema.drops_other_classes and len(labels) == 1:
        table = rows_of_classes(table, labels[0], list(schema.classes))
        columns, labels = paired_columns(table, schema)
    features, label_features = schema.inputs, schema.labels
    if len(labels) != len(label_features):
        kind_of_label = "number" if kind is Samples else "bit"
        label_features = tuple(Feature(c.name, kind_of_label) for c in labels)  # type: ignore[arg-type]
    columns |= {f.column: column for f, column in zip(label_features, labels, strict=True)}
    if not strictly and _has_own_thresholds(table, schema, columns):
        own = fit_features(table, kind is Samples)
        features, label_features = (
            _own_features(role, columns, own) for role in (features, label_features)
        )
    inputs = feature_values(features, columns, float if kind is Samples else np.uint8)
    values = _labels_like(label_features, columns, table, schema.classes)
    return assemble(kind, name, span, inputs, values, schema, table)


def paired_columns(table: Table, schema: Schema) -> tuple[dict[str, Column], list[Column]]:
    """The table's column for each input column that the schema uses, and its labels, if any."""
    movable = [*table.inputs]
    if not table.inputs_are_stated:
        movable += [*table.spare, *(() if table.labels_are_stated else table.labels)]
    needed = list(dict.fromkeys(feature.column for feature in schema.inputs))
    has_names = schema.has_header and any(column.has_header for column in movable)
    inputs = _by_name(needed, movable)
    if len(inputs) < len(needed):
        if has_names and not table.inputs_are_stated:
            missing = next(name for name in needed if name not in inputs)
            help = did_you_mean(missing, (column.name for column in movable))
            help = help or "if its columns have other names, list them in order: columns=[...]"
            raise error(
                f"the training rows have a column {quoted(missing)}, and these do not", help=help
            )
        inputs = _by_position(table, schema)
    return inputs, _label_columns(table, schema, set(inputs.values()), has_names)


def pair_up(wanted: Sequence[str], offered: Sequence[str]) -> list[int]:
    """For each wanted name, a position in `offered`: of the same name, or else the next left."""
    exact = {name: index for index, name in enumerate(offered)}
    alike = {column_key(name): index for index, name in enumerate(offered)}
    found = [exact.get(name, alike.get(column_key(name))) if name else None for name in wanted]
    taken = [index for index in found if index is not None]
    if len(set(taken)) < len(taken):
        return list(range(len(wanted)))
    left = iter(sorted(set(range(len(offered))) - set(taken)))
    return [next(left) if index is None else index for index in found]


def _by_name(names: Sequence[str], columns: Sequence[Column]) -> dict[str, Column]:
    named = [column for column in columns if column.has_header or not column.name.isdecimal()]
    exact = {column.name: column for column in named}
    alike = {column_key(column.name): column for column in named}
    found = {name: exact.get(name, alike.get(column_key(name))) for name in names}
    return {name: column for name, column in found.items() if column is not None}


def _by_position(table: Table, schema: Schema) -> dict[str, Column]:
    offered = [*table.inputs]
    if not table.labels_are_stated and len(offered) + len(table.labels) == len(schema.columns):
        offered += table.labels  # the file has no labels, so its last column is an input
    if len(offered) != len(schema.columns):
        has = counted(len(offered), "input column")
        raise error(f"these rows have {has}, but the training rows have {len(schema.columns):,}")
    names = [column.name if column.has_header else "" for column in offered]
    order = pair_up(schema.columns if schema.has_header else [""] * len(names), names)
    return {name: offered[index] for name, index in zip(schema.columns, order, strict=True)}


def _label_columns(
    table: Table, schema: Schema, inputs: set[Column], has_names: bool
) -> list[Column]:
    if not (names := [feature.column for feature in schema.labels]):
        return []
    others = () if table.labels_are_stated else (*table.inputs, *table.spare)
    free = [column for column in (*table.labels, *others) if column not in inputs]
    found = _by_name(names, free if has_names else table.labels)
    if len(found) == len(names):
        return list(found.values())
    if table.labels_are_stated or not has_names:
        return [column for column in table.labels if column not in inputs]
    # A label under another name is taken only if the training rows account for every other column.
    known = set(map(column_key, (*schema.columns, *schema.spare_columns)))
    new = [c for c in free if column_key(c.name) not in known and c not in table.spare]
    return new if len(new) == 1 and table.labels else []


def _is_binarised(table: Table, schema: Schema, strictly: bool) -> bool:
    """Whether columns with no names hold the input bits themselves, as `rows.inputs` does."""
    if len(table.inputs) != len(schema.inputs) or table.recipe.threshold is not None:
        return False
    if any(column.has_header or not column.is_bits for column in table.inputs):
        return False
    if len(schema.inputs) != len(schema.columns):
        # Or they are too many or too few to be anything else, unless the last column is no label.
        return table.labels_are_stated or len(table.inputs) + len(table.labels) != len(
            schema.columns
        )
    would_change = (
        f.kind == "==" or (f.kind == ">=" and not 0 < float(f.value) <= 1) for f in schema.inputs
    )
    if not any(would_change) or not (strictly or schema.fixed_thresholds is None):
        return False
    if len(table) * len(table.inputs) < _SURELY_BITS:
        help = "name the columns of measurements, in a header or a data frame"
        raise error("these rows of 0s and 1s could be measurements, or binarised ones", help=help)
    return True


def _has_own_thresholds(table: Table, schema: Schema, columns: Mapping[str, Column]) -> bool:
    own = table.recipe.fixed_thresholds
    if own is None or schema.fixed_thresholds in (None, own):
        return False
    is_binarised = all(columns[feature.column].is_bits for feature in schema.inputs)
    return table.recipe.threshold is not None or is_binarised


def _own_features(
    features: Sequence[Feature], columns: Mapping[str, Column], own: Mapping[str, list[Feature]]
) -> tuple[Feature, ...]:
    """Each feature as the table's own recipe makes it, where that makes one of the same column."""
    made = [own.get(columns[feature.column].name, []) for feature in features]
    return tuple(
        replace(twins[0], column=feature.column) if len(twins) == 1 else feature
        for feature, twins in zip(features, made, strict=True)
    )


def _labels_like(
    features: Sequence[Feature],
    columns: Mapping[str, Column],
    table: Table,
    classes: Mapping[str, Label],
) -> Labels:
    recipe = table.recipe
    if features and features[0].kind == "number" and not classes and recipe.classes is None:
        return Labels(feature_values(features, columns, float), {})  # a word is not a target
    if classes and len(features) == 1:
        column = columns[features[0].column]
        are_codes = column.is_bits and (class_positions(column, classes) < 0).all()
        if features[0].kind == ">=" or not are_codes:
            recipe = replace(recipe, classes=classes)
    return label_values(features, columns, recipe, len(table))


def _with_classes_of(rows: Rows, training: Rows) -> Rows:
    """Rows that lack a class have numbered the others differently."""
    if not (rows.classes and training.classes) or rows.classes == training.classes:
        return rows
    names = list(training.classes)
    positions = class_positions(Column.of("classes", np.array(list(rows.classes), object)), names)
    for name, position in zip(rows.classes, positions.tolist(), strict=True):
        if position < 0:
            raise error(f"class {quoted(name)} is not a class of '{training.name}'", rows.span)
    if isinstance(rows, Dataset):
        codes: NDArray[Any] = np.array(list(training.classes.values()), np.uint8)
        labels = codes[positions[class_indices(rows.labels, rows.classes.values())]]
        return replace(rows, labels=labels, classes=training.classes)
    indices = positions[rows.class_indices]
    codes = np.zeros((len(names), training.targets.shape[1]))
    codes[training.class_indices] = training.targets
    return replace(rows, targets=codes[indices], classes=training.classes, class_indices=indices)
