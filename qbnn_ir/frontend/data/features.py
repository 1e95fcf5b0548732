"""Fitting features to the columns of a table, and working out their values on any rows."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.columns import Column, spelling
from qbnn_ir.frontend.data.recipes import Levels
from qbnn_ir.frontend.data.tables import Table, finder
from qbnn_ir.model.schema import Feature
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, each
from qbnn_ir.support.diagnostics import counted, error

_BINARISE = (
    "state a threshold, like threshold=median, or list the column in one_hot=[...] or ignore=[...]"
)
_OF_WORDS = (
    "list a column of words in one_hot=[...] if they are categories, or else in ignore=[...]"
)
_LEAST_IMAGE = 16  # columns


def fit_features(table: Table, real: bool) -> dict[str, list[Feature]]:
    """The features of each column, labels included. With `real`, numbers may stay as they are."""
    recipe, columns = table.recipe, (*table.inputs, *table.labels)
    is_all = isinstance(recipe.one_hot, str) and recipe.one_hot == "all"
    categorical = set(table.inputs if is_all else finder(table.inputs)("one_hot", recipe.one_hot))
    with about("threshold"):
        levels = _levels(table)
    flags = _flags(columns) if levels else set()
    points = table.points() if recipe.is_fitted else None

    def features(column: Column) -> list[Feature]:
        name = column.name
        if column in categorical:
            return [Feature(name, "==", category) for category in _categories(column)]
        if column not in levels:
            is_number = real and not (levels and column.is_bits)
            return [Feature(name, "number" if is_number else "bit")]
        values = levels[column].values
        if levels[column].are_quantiles:
            values = (1,) if column.is_bits else _quantiles(column, values, points)
        elif column in flags and not (len(values) == 1 and column.numbers().min() < values[0] <= 1):
            values = (1,)
        return [Feature(name, ">=", float(value)) for value in values]

    return dict(zip((column.name for column in columns), each(features, columns), strict=True))


def feature_values(
    features: Sequence[Feature], columns: Mapping[str, Column], dtype: type
) -> NDArray[Any]:
    """A row for each row of the columns, and a column for each feature."""
    row_count = len(columns[features[0].column])
    limits.CELLS.check(row_count * len(features))
    values: NDArray[Any] = np.empty((len(features), row_count), dtype)

    def fill(index: int) -> None:
        values[index] = _value(features[index], columns[features[index].column]).ravel()

    each(fill, range(len(features)))
    return np.ascontiguousarray(values.T)


def _value(feature: Feature, column: Column) -> NDArray[Any]:
    if feature.kind == "==":
        keys = _category_keys(column)
        wanted = feature.value if not isinstance(feature.value, str) else spelling(feature.value)
        return np.array([key == wanted for key in keys])[column.distinct[1]]
    numbers = column.numbers(_OF_WORDS)
    if feature.kind != ">=":
        return column.bits(_BINARISE) if feature.kind == "bit" else numbers
    level = np.asarray(feature.value)
    # 0.7 in float32 must reach a threshold of 0.7.
    return numbers >= (level.astype(numbers.dtype) if numbers.dtype.kind == "f" else level)


def _levels(table: Table) -> dict[Column, Levels]:
    """The thresholds of each column that has any."""
    threshold, inputs = table.recipe.threshold, table.inputs
    if threshold is None:
        return {}
    if isinstance(threshold, Mapping):
        find, by_name = finder((*inputs, *table.labels)), dict(threshold)
        others = dict.fromkeys(inputs, Levels.of(by_name.pop("else"))) if "else" in by_name else {}
        return others | {
            column: Levels.of(written)
            for name, written in by_name.items()
            for column in find("threshold", name)
        }
    given = np.array(threshold, object)
    if not given.ndim:
        return dict.fromkeys(inputs, Levels.of(given.item()))
    items = given.ravel().tolist() if given.size == len(inputs) else given.tolist()
    if len(items) != len(inputs):
        raise error(f"expected {counted(len(inputs), 'threshold')}, found {given.size:,}")
    return dict(zip(inputs, map(Levels.of, items), strict=True))


def _flags(columns: Sequence[Column]) -> set[Column]:
    """The columns that are bits already, which a threshold meant for the others must not flatten.

    The pixels of an image are not flags, even the few at its edge that never get darker than 1.
    They are known by their number, and by names that differ only in their digits.
    """
    families = defaultdict(list)
    for column in columns:
        families[re.sub(r"\d+", "", column.name)].append(column)
    flags: set[Column] = set()
    for family in families.values():
        bits = [c for c in family if c.is_bits and (c.numbers_or_nan == 1).any()]
        if len(family) < _LEAST_IMAGE or 4 * len(bits) > len(family):
            flags.update(bits)
    return flags


def _quantiles(column: Column, shares: Sequence[float], points: Any) -> tuple[float, ...]:
    """NumPy's quantiles, with each row repeated by its points.

    Where ties would make a bit always 1, or the same as the one before, it moves up a value.
    """
    numbers = column.numbers(_OF_WORDS).ravel().astype(float)
    values, which = np.unique(numbers, return_inverse=True)
    ends = np.cumsum(np.bincount(which, points))
    levels, floor = [], 0  # values[floor] is the least value that the last level lets through
    for share in shares:
        part, rank = math.modf(share * (ends[-1] - 1))
        low, high = values[np.searchsorted(ends[:-1], [rank, rank + 1], side="right")]
        level = low if low == high else (1 - part) * low + part * high
        if level <= values[floor]:
            level = values[min(floor + 1, len(values) - 1)]
        floor = min(int(np.searchsorted(values, level)), len(values) - 1)
        levels.append(level)
    return tuple(levels)


def _category_keys(column: Column) -> list[float | str]:
    """For each distinct cell, what it has in common with other ways to write it."""
    texts = column.distinct[0]
    column.require_distinct([text not in ("", "nan", "<NA>") for text in texts], "is empty")
    numbers = map(column.numerals.read, texts)
    return [n if math.isfinite(n) else spelling(t) for t, n in zip(texts, numbers, strict=True)]


def _categories(column: Column) -> list[float | str]:
    """Numbers in order, then words, each as it is first spelt."""
    first: dict[float | str, float | str] = {}
    for key, text in zip(_category_keys(column), column.distinct[0], strict=True):
        first.setdefault(key, text if isinstance(key, str) else key)
    return [first[key] for key in sorted(first, key=lambda key: (isinstance(key, str), key))]
