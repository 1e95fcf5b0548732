"""A seeded split into training rows and test rows."""

import math
import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.matching import prepare_like
from qbnn_ir.frontend.data.preparing import prepare
from qbnn_ir.frontend.data.tables import Table
from qbnn_ir.model.dataset import Dataset, Rows, Samples, equal_rows
from qbnn_ir.support.checks import about, described, whole
from qbnn_ir.support.diagnostics import counted, error, quoted

_AMOUNT = re.compile(r"(?P<number>[0-9]{1,30}(\.[0-9]{1,30})?(e-[0-9]{1,2})?)\s*(?P<percent>%)?")


def split(rows: Rows, *, test: int | float | str = "20%", seed: int = 0) -> tuple[Rows, Rows]:
    """Hold out some of the rows, from each class alike.

    Whatever was fitted to `rows`, such as a median, is fitted again to the training rows alone, and
    applied unchanged to the test rows.

    Args:
        rows: What `qbnn.dataset` or `qbnn.samples` gives, or one of a model's datasets.
        test: How many to hold out: a number, a fraction or a percentage, which rounds up.
        seed: The same seed gives the same split.

    Returns:
        The training rows and the test rows, each in their original order.

    Examples:
        >>> rows = qbnn.dataset(np.arange(10), [0] * 5 + [1] * 5, threshold="median")
        >>> [len(part) for part in qbnn.split(rows, test="20%")]
        [8, 2]
    """
    if not isinstance(rows, Dataset | Samples):
        raise error(f"split takes a `qbnn.dataset` or `qbnn.samples`, not {described(rows)}")
    count = len(rows)
    with about("test"):
        held = _held_out(test, count)
    order = np.random.default_rng(whole("seed", seed, 0)).permutation(count)
    if (groups := _classes(rows)) is not None:
        order = order[np.argsort(groups[order], kind="stable")]
    # Evenly spaced picks from rows that are grouped by class keep the classes' proportions.
    is_test = np.zeros(count, bool)
    is_test[order[(2 * np.arange(held) + 1) * count // (2 * held)]] = True
    training, held_out = _part(rows, ~is_test, "training"), _part(rows, is_test, "test")
    return _refitted(training, held_out)


def _held_out(test: object, count: int) -> int:
    match = _AMOUNT.fullmatch(str(test).strip())
    amount = Fraction(match["number"]) if match else 0
    if not match or (amount > 1 and amount.denominator > 1 and not match["percent"]):
        raise error(f"test must be a number of rows or a percentage, not {quoted(test)}")
    rows_per_unit = Fraction(count, 100) if match["percent"] else count if amount < 1 else 1
    held = math.ceil(amount * rows_per_unit)
    if not 0 < held < count:
        raise error(f"holding out {quoted(test)} of {counted(count, 'row')} leaves one part empty")
    return held


def _classes(rows: Dataset | Samples) -> NDArray[np.intp] | None:
    if isinstance(rows, Samples):
        return rows.class_indices
    return equal_rows(rows.labels) if rows.labels.shape[1] else None


def _part(rows: Rows, kept: NDArray[np.bool_], role: str) -> Rows:
    at = np.flatnonzero(kept)
    table = rows.table.take(at) if isinstance(rows.table, Table) else None
    return replace(rows.take(at), name=f"{rows.name}_{role}", table=table)


def _refitted(training: Rows, test: Rows) -> tuple[Rows, Rows]:
    table, whole_schema = training.table, training.schema
    if not (isinstance(table, Table) and isinstance(test.table, Table) and whole_schema):
        return training, test
    # The classes are those of all the rows, even if one part lacks a rare class.
    recipe = replace(table.recipe, classes=whole_schema.classes or None, keep=None)
    table, test_table = replace(table, recipe=recipe), replace(test.table, recipe=recipe)
    if not recipe.is_fitted:
        return replace(training, table=table), replace(test, table=test_table)
    training = prepare(table, type(training), training.name, training.span)
    assert training.schema
    schema = replace(training.schema, drops_other_classes=whole_schema.drops_other_classes)
    test = prepare_like(test_table, schema, type(test), test.name, test.span)
    return replace(training, schema=schema), test
