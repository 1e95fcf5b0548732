"""Columns of data, from any source, read as numbers or as bits."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model.dataset import Bits
from qbnn_ir.support import limits
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, Span, counted, error, quoted

# From a row's index to its name for the user, and its place.
Locate: TypeAlias = Callable[[int], tuple[str, Span | None]]

MISSING = {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "?", "-"}
_MOST_CELLS = 3
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")


@dataclass(frozen=True, eq=False)
class Column:
    """A named column, or several under one name: an array with a row for each example."""

    name: str
    values: NDArray[Any]  # (rows, width), of numbers or of text
    locate: Locate
    thousands: str = ","  # the mark that makes a number such as 1,234 ambiguous

    @classmethod
    def of(cls, name: str, data: Any, span: Span | None = None) -> "Column":
        """An array whose first axis is its rows."""
        try:
            values = np.asarray(data)
        except ValueError:
            raise error(f"the rows of '{name}' differ in length", span) from None
        if not values.ndim or not values.size or values.dtype.kind not in "biufOUST":
            raise error(f"'{name}' must be an array with a row of numbers for each example", span)
        limits.ROWS.check(len(values), span)
        limits.CELLS.check(values.size, span)
        if values.dtype.kind == "S":
            values = np.char.decode(values, errors="replace")
        elif values.dtype.kind == "O":
            values = np.vectorize(str, [object])(values)
        return cls(name, values.reshape(len(values), -1), lambda row: (f"row {row}", span))

    def numbers(self) -> NDArray[Any]:
        numbers = self.numbers_or_nan()
        self.require(np.isfinite(numbers), "is not a number")
        return numbers

    def numbers_or_nan(self) -> NDArray[Any]:
        if self.values.dtype.kind in "biuf":
            return self.values
        read = cache(self._number)
        cells = map(read, self.values.ravel().tolist())
        return np.fromiter(cells, float, self.values.size).reshape(self.values.shape)

    def bits(self, help: str | None = None) -> Bits:
        """0/1, -1/+1 or true/false."""
        numbers = self.numbers()
        ones, zeros, negatives = numbers == 1, numbers == 0, numbers == -1
        self.require(ones | zeros | negatives, "is not a bit", help)
        self.require(~(negatives & zeros.any(axis=0)), "is in a column that also holds 0", help)
        return np.asarray(ones, np.uint8)

    def require(self, good: NDArray[np.bool_], fault: str, help: str | None = None) -> None:
        """Report the first few cells that are not good."""
        bad = np.flatnonzero(~good)
        found = [self._diagnose(cell, fault, help) for cell in bad[:_MOST_CELLS].tolist()]
        if len(bad) > _MOST_CELLS:
            more = f" (and {len(bad) - _MOST_CELLS:,} more in this column)"
            found[-1] = replace(found[-1], message=found[-1].message + more)
        if found:
            raise QbnnError(*found)

    def _diagnose(self, cell: int, fault: str, help: str | None) -> Diagnostic:
        row, column = divmod(cell, self.values.shape[1])
        text = str(self.values[row, column]).strip()
        cause = f"{quoted(text)} {fault}"
        if text.casefold() in MISSING:
            cause, help = "the value is missing", "fill it in, or remove the row"
        elif self._is_ambiguous(text):
            cause, help = (
                f"{quoted(text)} is ambiguous",
                "drop a thousands mark, or add a 0 to decimals",
            )
        row_name, span = self.locate(row)
        name = self.name if self.values.shape[1] == 1 else f"{self.name}[{column}]"
        place = name if span and span.source_line else f"{row_name}, column {quoted(name)}"
        return Diagnostic(f"{place}: {cause}", span, help)

    def _is_ambiguous(self, text: str) -> bool:
        return self.thousands in text and bool(_GROUPED.fullmatch(text))

    def _number(self, cell: str) -> float:
        text = cell.strip().casefold().replace("\N{MINUS SIGN}", "-")
        if "_" in text or self._is_ambiguous(text):
            return math.nan
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return _TRUTH.get(text, math.nan)


def column_key(name: object) -> str:
    """What is left of a name when spelling that a spreadsheet may change is ignored."""
    return " ".join(unicodedata.normalize("NFC", str(name)).replace("_", " ").casefold().split())


def bit_string(text: str) -> tuple[int, ...] | None:
    """The bits of text such as `011_010`, if that is what it is."""
    digits = text.replace("_", "")
    return tuple(map(int, digits)) if digits and not digits.strip("01") else None


def weight_bits(weights: Any, count: int) -> Bits:
    """`count` weights, from bit strings or from an array of 0/1 or -1/+1."""
    cells = np.array(weights, object).ravel().tolist()
    if all(isinstance(cell, str) for cell in cells):
        text = "".join("".join(cells).split())
        if text and bit_string(text) is None:
            raise error(f"weights are written with 0 and 1, not {quoted(text)}")
        cells = list(bit_string(text) or ())
    if len(cells) != count:
        raise error(f"expected {counted(count, 'weight')}, found {len(cells):,}")
    return Column.of("weights", cells).bits().ravel() if cells else np.zeros(0, np.uint8)
