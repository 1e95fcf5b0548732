"""Numbers as people write them, with either a point or a comma before the decimals."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([,.])\d{3}")  # 1,234: just over one, or over a thousand
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?")
    for mark, other in (",.", ".,")
}
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([\xa0\u202f]\d{3})+([,.]\d*)?")  # as spreadsheets space
_SEVERAL_DIGITS = re.compile(r"[+-]?[1-9]\d\d?")
_DECIMAL = re.compile(r"[+-]?[\d,.]*?([,.])\d+([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Numerals:
    """What a mark means in a number such as 1,234. Unless it is listed here, it starts decimals."""

    ambiguous: str = ","
    thousands: str = ""

    @classmethod
    def stated(cls, decimal: str) -> "Numerals":
        return cls("", "," if decimal == "." else ".")

    @classmethod
    def seen_in(cls, columns: Sequence[Collection[str]], delimiter: str) -> "Numerals":
        """Go by the numbers of a file that can be read in only one way."""
        if delimiter != ";" and not any("," in "".join(cells) for cells in columns):
            return cls()
        marked = {cell for cells in columns for cell in cells if "." in cell or "," in cell}
        marks = {_decimal_mark(cell.strip()) for cell in marked}
        if "," in marks:
            return cls(".," if "." in marks else ".")
        if "." in marks or delimiter != ";":
            return cls(",")
        # Semicolons go with decimal commas, and there 1.234 in a column with 987 may be a thousand.
        with_integers = (cells for cells in columns if any(map(_SEVERAL_DIGITS.fullmatch, cells)))
        is_doubtful = any(_EITHER.fullmatch(cell) for cells in with_integers for cell in cells)
        return cls("." if is_doubtful else "")

    def is_ambiguous(self, text: str) -> bool:
        match = _EITHER.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
        return bool(match and match[1] in self.ambiguous)

    def read_plain(self, texts: Sequence[str]) -> list[float] | None:
        """A quick `read` of them all, if all are numbers as a program writes them."""
        if "." in self.ambiguous + self.thousands or "_" in "".join(texts):
            return None
        try:
            return list(map(float, texts))
        except ValueError:
            return None

    def read(self, text: str) -> float:
        """NaN for what is not a number, or is ambiguous."""
        text = text.replace("\N{MINUS SIGN}", "-")
        if match := _EITHER.fullmatch(text):
            if match[1] in self.ambiguous:
                return math.nan
            text = text.replace(match[1], "") if match[1] == self.thousands else text
        elif mark := _thousands_mark(text):
            text = text.replace(mark, "")
        elif _SPACED.fullmatch(text):
            text = "".join(text.split())
        try:
            return math.nan if "_" in text else float(text.replace(",", "."))
        except ValueError:
            return math.nan


def _thousands_mark(text: str) -> str | None:
    """Of a number with several marks, such as 1,234.5."""
    if text.count(",") + text.count(".") < 2:
        return None
    return next((mark for mark, form in _GROUPED.items() if form.fullmatch(text)), None)


def _decimal_mark(text: str) -> str | None:
    if mark := _thousands_mark(text):
        return "," if mark == "." else "."
    match = _DECIMAL.fullmatch(text) if text.count(",") + text.count(".") == 1 else None
    return (
        match[1] if match and not _EITHER.fullmatch(text.replace("\N{MINUS SIGN}", "-")) else None
    )
