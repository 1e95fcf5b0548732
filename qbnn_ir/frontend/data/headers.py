"""Whether the first row of a table names its columns. A guess would drop a row, or invent one."""

from collections.abc import Collection, Sequence
from enum import Enum, auto

import numpy as np

from qbnn_ir.frontend.data.columns import INITIALS, MISSING, TRUTH, Column, column_key, spelling

_SURELY_COUNTING = 5  # so many cells of 0, 1, 2, ... are no coincidence


class _Cell(Enum):
    """A cell of the first row, beside the values below it."""

    BLANK = auto()
    NUMBER = auto()  # of about the size of those below
    ODD_NUMBER = auto()
    REPEATED_WORD = auto()
    NEW_WORD = auto()  # above other words
    WORD_OVER_NUMBERS = auto()


def is_header(first: Sequence[str], below: Sequence[Column], names: Collection[str]) -> bool | None:
    """None if it could be either. `names` are the keys of the columns that the user asked for."""
    first = [cell.strip() for cell in first]
    kinds = list(map(_kind, first, below))
    numbers = [i for i, kind in enumerate(kinds) if kind in (_Cell.NUMBER, _Cell.ODD_NUMBER)]
    unseen = [i for i, k in enumerate(kinds) if k in (_Cell.NEW_WORD, _Cell.WORD_OVER_NUMBERS)]
    if any(column_key(first[i]) in names for i in unseen):
        return True
    if not numbers:
        if _Cell.WORD_OVER_NUMBERS in kinds:
            return True
        return None if unseen and _Cell.REPEATED_WORD in kinds else bool(unseen)

    # A data frame with no names of its own is saved under 0, 1, 2, ..., after its index if any.
    indexed = not first[0] and len(below[0].distinct[0]) == len(below[0])
    if all(first[i] == str(i - indexed) for i in numbers) and _Cell.REPEATED_WORD not in kinds:
        if indexed or len(numbers) >= _SURELY_COUNTING or _Cell.WORD_OVER_NUMBERS in kinds:
            return True
        if len(numbers) > 2 and any(_cannot_hold(below[i], i) for i in numbers):
            return True
        if len(numbers) + len(unseen) == len(first) > 1:
            return None
    if _Cell.WORD_OVER_NUMBERS in kinds:
        return True if _Cell.ODD_NUMBER in kinds else None
    return None if unseen and _Cell.ODD_NUMBER in kinds else False


def is_value(cell: str, column: Column) -> bool:
    """Whether a cell looks like one of the column's values."""
    return _kind(cell.strip(), column) in (_Cell.NUMBER, _Cell.ODD_NUMBER, _Cell.REPEATED_WORD)


def _kind(cell: str, column: Column) -> _Cell:
    word, (texts, rows) = cell.casefold(), column.distinct
    if word in MISSING:
        return _Cell.BLANK
    is_number = np.isfinite(column.distinct_numbers)
    numbers = column.distinct_numbers[is_number]
    number = TRUTH.get(word, column.numerals.stated(".").read(word))
    if np.isfinite(number):
        if not len(numbers):
            return _Cell.ODD_NUMBER if texts else _Cell.NUMBER
        low, high = float(numbers.min()), float(numbers.max())
        reach = max(high - low, 1)
        is_near = abs(number) <= 1 if column.is_bits else low - reach <= number <= high + reach
        return _Cell.NUMBER if is_near else _Cell.ODD_NUMBER
    # A word above numbers is a name even if it comes again, as where two files were joined.
    if any(word in pair and {t.casefold() for t in texts} <= pair.keys() for pair in INITIALS):
        return _Cell.REPEATED_WORD if texts else _Cell.NEW_WORD
    for index in np.flatnonzero(~is_number).tolist():
        is_number[index] = column.numerals.is_ambiguous(texts[index])
    if 2 * is_number[rows].sum() >= max(len(rows), 1):
        return _Cell.WORD_OVER_NUMBERS
    return _Cell.REPEATED_WORD if spelling(cell) in map(spelling, texts) else _Cell.NEW_WORD


def _cannot_hold(column: Column, number: int) -> bool:
    """Whether whatever wrote this column would not have written `number` as plain digits."""
    has_integers = any(text.lstrip("+-").isdecimal() for text in column.distinct[0])
    return not has_integers or (number > 1 and column.is_bits)
