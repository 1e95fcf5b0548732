"""A seeded split into training rows and test rows."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model.dataset import Dataset, Samples, equal_rows
from qbnn_ir.support.checks import about, whole
from qbnn_ir.support.diagnostics import counted, error, quoted

Rows = TypeVar("Rows", Dataset, Samples)

_AMOUNT = re.compile(r"(?P<number>[0-9]{1,30}(\.[0-9]{1,30})?(e-[0-9]{1,2})?)\s*(?P<percent>%)?")


def split(rows: Rows, *, test: int | float | str = "20%", seed: int = 0) -> tuple[Rows, Rows]:
    """Hold out a number, a fraction or a percentage of the rows, from each class alike."""
    count = len(rows.inputs)
    with about("test"):
        held = _held_out(test, count)
    order = np.random.default_rng(whole("seed", seed, 0)).permutation(count)
    if isinstance(rows, Dataset):
        order = order[np.argsort(equal_rows(rows.labels)[order], kind="stable")]
    elif rows.class_indices is not None:
        order = order[np.argsort(rows.class_indices[order], kind="stable")]
    # Evenly spaced picks from rows that are grouped by class keep the classes' proportions.
    is_test = np.zeros(count, bool)
    is_test[order[(2 * np.arange(held) + 1) * count // (2 * held)]] = True
    return _part(rows, ~is_test, "training"), _part(rows, is_test, "test")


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


def _part(rows: Rows, kept: NDArray[np.bool_], role: str) -> Rows:
    return replace(rows.take(np.flatnonzero(kept)), name=f"{rows.name}_{role}")
