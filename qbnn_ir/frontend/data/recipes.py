"""What the user asks to be done to a table, before anything is fitted to its rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from qbnn_ir.angles import evaluate
from qbnn_ir.frontend.expressions import constants
from qbnn_ir.support.checks import share, whole
from qbnn_ir.support.diagnostics import error, quoted

Classes: TypeAlias = Sequence[Any] | Mapping[Any, Any]

FITTED_THRESHOLDS = ("quantile", "thermometer")
_CALL = re.compile(r"(?P<function>quantile|thermometer)\((?P<argument>[^()]*)\)")
_MOST_LEVELS = 255


@dataclass(frozen=True, eq=False, kw_only=True)
class Recipe:
    threshold: Any = None  # for all inputs, a list with one for each, or a mapping by column
    one_hot: Any = None  # the names of columns, or "all"
    classes: Classes | None = None
    keep: Sequence[Any] | None = None  # classes
    best: int | None = None  # how many inputs to select
    numbers_are_classes: bool = False  # even when `classes` does not list them

    @property
    def fixed_thresholds(self) -> str | None:
        """The thresholds as written, or None if anything has to be fitted to the rows."""
        if self.one_hot is not None or self.best is not None or _has_words(self.threshold):
            return None
        is_array = isinstance(self.threshold, np.ndarray | np.generic)
        return repr(self.threshold.tolist() if is_array else self.threshold)

    @property
    def is_fitted(self) -> bool:
        return self.fixed_thresholds is None


@dataclass(frozen=True)
class Levels:
    """The thresholds of one column. Each gives a bit."""

    values: tuple[float, ...]
    are_quantiles: bool = False

    @classmethod
    def of(cls, written: Any) -> "Levels":
        """From a number, a list of numbers, "median", "quantile(25%)" or "thermometer(3)"."""
        if isinstance(written, list | tuple) and written:
            return cls(tuple(map(_number, written)))
        if not isinstance(written, str):
            return cls((_number(written),))
        if written == "median":
            return cls((0.5,), are_quantiles=True)
        if not (call := _CALL.fullmatch(written.replace(" ", ""))):
            return cls((_number(written),))
        argument = call["argument"]
        if call["function"] == "quantile":
            return cls((share("a quantile", argument),), are_quantiles=True)
        count = int(argument) if argument.isdecimal() else argument
        bits = whole("a thermometer's length", count, 1, _MOST_LEVELS)
        return cls(tuple(i / (bits + 1) for i in range(1, bits + 1)), are_quantiles=True)


def _number(value: object) -> float:
    if not isinstance(value, Real):
        help = "write a number, median, quantile(25%) or thermometer(3)"
        raise error(f"{quoted(value)} is not a threshold", help=help)
    return float(evaluate(constants.finite(value)))


def _has_words(threshold: Any) -> bool:
    if isinstance(threshold, Mapping):
        threshold = list(threshold.values())
    if isinstance(threshold, list | tuple):
        return any(map(_has_words, threshold))
    return isinstance(threshold, str) or getattr(threshold, "dtype", np.dtype(int)).kind in "OU"
