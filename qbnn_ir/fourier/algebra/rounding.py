"""An expression's values as floats, together with how far rounding may have moved them."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from qbnn_ir.angles import OPERATORS, Angle, Number, fold

_LAST_PLACES = 4 * float(np.finfo(float).eps)  # what one call of NumPy's functions may lose
_WITHOUT_PEAKS = ("+", "-", "*", "neg", "abs")
_PERIODIC = ("sin", "cos", "tan", "%")


class Rounded(NamedTuple):
    """The true numbers are within `error` of `value`. A NaN in either means: not known."""

    value: Any
    error: Any


def evaluate_rounded(expression: Angle, x: Rounded) -> Rounded:
    """Each operation is repeated at the ends of its operands' ranges, to see how far it moves."""
    with np.errstate(all="ignore"):
        return fold(expression, _number, lambda _: x, _call)


def _number(number: Number) -> Rounded:
    is_exact = not number.pi and float(number) == number.rational
    size = abs(float(number.rational)) + abs(float(number.pi)) * np.pi
    return Rounded(np.float64(number), 0.0 if is_exact else _LAST_PLACES * size)


def _call(name: str, *operands: Rounded) -> Rounded:
    function = OPERATORS.get(name) or getattr(np, name)
    value = function(*(operand.value for operand in operands))
    moved = 0.0
    for ends in product(*((middle - error, middle + error) for middle, error in operands)):
        moved = np.maximum(moved, abs(function(*ends) - value))
    # A range this wide may hold a peak, a pole or a jump, which its ends do not show.
    is_wide = False
    for middle, error in () if name in _WITHOUT_PEAKS else operands:
        scale = np.minimum(abs(middle), 1 if name in _PERIODIC else np.inf)
        is_wide = is_wide | (error > 1e-8 * scale)
    return Rounded(value, np.where(is_wide, np.nan, moved + _LAST_PLACES * abs(value)))
