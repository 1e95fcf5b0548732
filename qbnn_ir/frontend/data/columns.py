"""Columns of data, from any source, read as numbers or as bits."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.numerals import Numerals
from qbnn_ir.model.dataset import Bits
from qbnn_ir.support import limits
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, Span, counted, error, quoted

# From a row's index to its name for the user, and its place.
Locate: TypeAlias = Callable[[int], tuple[str, Span | None]]

MISSING = {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "?", "-"}
TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
# A single letter is a truth value only in a column that holds nothing else.
INITIALS = ({"y": 1.0, "n": 0.0}, {"t": 1.0, "f": 0.0})
_MOST_CELLS = 3


@dataclass(frozen=True, eq=False)
class Column:
    """A named column, or several under one name: an array with a row for each example."""

    name: str
    values: NDArray[Any]  # (rows, width), of numbers or of text
    locate: Locate
    numerals: Numerals = Numerals()  # noqa: RUF009
    has_header: bool = False  # otherwise the name is a position, or the name of an array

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
            values = np.vectorize(lambda cell: "" if cell is None else str(cell), [object])(values)
        return cls(name, values.reshape(len(values), -1), partial(_array_row, span))

    def __len__(self) -> int:
        return len(self.values)

    def parts(self) -> list["Column"]:
        """Each of its columns alone."""
        if self.values.shape[1] == 1:
            return [self]
        limits.SIGNALS.check(self.values.shape[1])
        strips = enumerate(np.ascontiguousarray(self.values.T))
        return [replace(self, name=f"{self.name}[{i}]", values=v[:, None]) for i, v in strips]

    def renamed(self, name: str, has_header: bool) -> "Column":
        twin = replace(self, name=name, has_header=has_header)
        vars(twin).update(vars(self) | vars(twin))  # keep what has been worked out from the values
        return twin

    def take(self, rows: NDArray[np.intp]) -> "Column":
        part = replace(self, values=self.values[rows], locate=partial(_taken, self.locate, rows))
        if "numbers_or_nan" in vars(self):  # they need not be read again
            vars(part)["numbers_or_nan"] = self.numbers_or_nan[rows]
        return part

    @property
    def is_text(self) -> bool:
        return self.values.dtype.kind not in "biuf"

    @cached_property
    def distinct(self) -> tuple[list[str], NDArray[np.intp]]:
        """The different cells as text, so that each is judged once, and which one each cell is."""
        cells = self.values.ravel().tolist()
        numbering = dict(zip(dict.fromkeys(cells), count()))
        which = np.fromiter(map(numbering.__getitem__, cells), np.intp, len(cells))
        is_plain = self.is_text and "".join(numbering).isascii()
        return list(map(str.strip if is_plain else tidy, numbering)), which

    @cached_property
    def distinct_numbers(self) -> NDArray[np.float64]:
        """The value of each of the `distinct` texts, or NaN."""
        if (plain := self.numerals.read_plain(self.distinct[0])) is not None:
            return np.array(plain)
        texts = [text.casefold() for text in self.distinct[0]]
        present = set(texts) - MISSING
        words = next((pair for pair in INITIALS if present <= pair.keys()), TRUTH)
        return np.array([words[t] if t in words else self.numerals.read(t) for t in texts])

    @cached_property
    def numbers_or_nan(self) -> NDArray[Any]:
        if not self.is_text:
            return self.values
        return self.distinct_numbers[self.distinct[1]].reshape(self.values.shape)

    def numbers(self, help: str | None = None) -> NDArray[Any]:
        numbers = self.numbers_or_nan
        if (is_number := np.isfinite(numbers)).all():
            return numbers
        if not is_number.any() and len(self) > 1 and self.distinct[0] == [""]:
            advice = "fill it in, or leave it out with ignore=[...]"
            raise error(f"column {quoted(self.name)} is empty", self.locate(0)[1], advice)
        if not is_number.any() and set(map(str.casefold, self.distinct[0])) - MISSING:
            self.require(is_number, "is not a number", help, most=1 if help else _MOST_CELLS)
        self.require(is_number, "is not a number")
        return numbers

    @cached_property
    def is_bits(self) -> bool:
        numbers = self.numbers_or_nan
        ones = numbers == 1
        return bool((ones | (numbers == 0)).all() or (ones | (numbers == -1)).all())

    def bits(self, help: str | None = None) -> Bits:
        """0/1, -1/+1, true/false, yes/no, Y/N or T/F."""
        if not self.is_bits:
            numbers = self.numbers()
            zeros, negatives = numbers == 0, numbers == -1
            self.require((numbers == 1) | zeros | negatives, "is not a bit", help)
            self.require(~(negatives & zeros.any(axis=0)), "is in a column that also holds 0", help)
        return np.asarray(self.numbers_or_nan == 1, np.uint8)

    def require_distinct(self, good: Sequence[bool], fault: str, help: str | None = None) -> None:
        """`require`, with a verdict on each of the `distinct` texts."""
        self.require(np.array(good)[self.distinct[1]], fault, help)

    def require(
        self, good: NDArray[np.bool_], fault: str, help: str | None = None, most: int = _MOST_CELLS
    ) -> None:
        """Report the first few cells that are not good."""
        bad = np.flatnonzero(~good)
        found = [self._diagnose(cell, fault, help) for cell in bad[:most].tolist()]
        if len(bad) > most:
            more = f" (and {len(bad) - most:,} more in this column)"
            found[-1] = replace(found[-1], message=found[-1].message + more)
        if found:
            raise QbnnError(*found)

    def _diagnose(self, cell: int, fault: str, help: str | None) -> Diagnostic:
        row, column = divmod(cell, self.values.shape[1])
        text = str(self.values[row, column]).strip()
        cause = f"{quoted(text)} {fault}"
        if text.casefold() in MISSING and not (text and fault == "is not a class"):
            cause = "the value is missing"
            help = help if text and fault == "is missing" else "fill it in, or remove the row"
        elif self.numerals.is_ambiguous(text):
            cause = f"{quoted(text)} is ambiguous"
            help = 'say which mark starts the decimals: decimal="." or decimal=","'
        row_name, span = self.locate(row)
        name = self.name if self.values.shape[1] == 1 else f"{self.name}[{column}]"
        place = name if span and span.source_line else f"{row_name}, column {quoted(name)}"
        return Diagnostic(f"{place}: {cause}", span, help)


def columns_of(name: str, data: Any) -> list[Column]:
    """The columns of a data frame or a structured array under their names, or else one block."""
    fields = getattr(getattr(data, "dtype", None), "names", None)
    names = list(fields or getattr(data, "columns", ()))
    if not any(isinstance(key, str) for key in names) or len(set(names)) < len(names):
        return [Column.of(name, data)]
    return [replace(Column.of(str(key), data[key]), has_header=True) for key in names]


def _array_row(span: Span | None, row: int) -> tuple[str, Span | None]:
    return f"row {row}", span


def _taken(locate: Locate, rows: NDArray[np.intp], row: int) -> tuple[str, Span | None]:
    return locate(int(rows[row]))


def tidy(value: object) -> str:
    """A cell or a class as text, with one spelling of each letter, and 3 for the number 3.0."""
    if isinstance(value, float) and math.isfinite(value) and value.is_integer():
        value = int(value)
    return unicodedata.normalize("NFC", str(value)).strip()


def spelling(text: str) -> str:
    """Without letter case, letter width, extra spaces or a full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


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
