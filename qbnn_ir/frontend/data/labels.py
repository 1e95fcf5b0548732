"""Labels as bits, from bits, bit strings or class names."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.columns import (
    MISSING,
    TRUTH,
    Column,
    bit_string,
    spelling,
    tidy,
)
from qbnn_ir.frontend.data.recipes import Classes
from qbnn_ir.model.dataset import Bits, Label
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about
from qbnn_ir.support.diagnostics import counted, error, quoted

_LIST_THEM = "if these are classes, list them: classes=[a, b, c]"
_FILL_OR_LIST = "fill it in, or remove the row; if it is a class, list them all: classes=[a, b, c]"


def read_labels(
    column: Column, classes: Classes | None = None, numbers_are_classes: bool = False
) -> tuple[Bits, dict[str, Label]]:
    """The bits of each row's label, and the classes by name if there are any."""
    if classes is not None:
        return _as_classes(column, listed_classes(classes))
    if not column.is_text and column.is_bits:
        return column.bits(), {}
    texts, numbers = column.distinct[0], column.distinct_numbers
    if has_words(column):
        return _as_classes(column, numbered(_class_names(column)))
    column.require_distinct([text.casefold() not in MISSING for text in texts], "is not a bit")
    if column.is_text and all(map(bit_string, texts)):
        return _as_bit_strings(column), {}
    is_number = np.isfinite(numbers)
    column.require_distinct(is_number.tolist(), "is not a bit", _LIST_THEM)
    if numbers_are_classes and not column.is_bits and (numbers % 1 == 0).all():
        return _as_classes(column, numbered(list(map(tidy, np.unique(numbers).tolist()))))
    return column.bits(_LIST_THEM), {}


def has_words(column: Column) -> bool:
    """Whether labels are names of classes: there is no number, and more than yes and no."""
    if not column.is_text:
        return False
    words = {text.casefold() for text in column.distinct[0]} - (MISSING - {"none"})
    is_number = (math.isfinite(column.numerals.read(word)) or bit_string(word) for word in words)
    is_ambiguous = map(column.numerals.is_ambiguous, words)
    return bool(words - TRUTH.keys()) and not any(is_number) and not any(is_ambiguous)


def truth_classes(column: Column) -> list[str] | None:
    """If every label is a word such as yes or no: the false one and the true one, as written."""
    texts = column.distinct[0] if column.is_text else []
    if not texts or any(text.casefold() not in TRUTH for text in texts):
        return None
    first = {TRUTH[text.casefold()]: text for text in reversed(texts)}
    return [first.get(0, "no"), first.get(1, "yes")]


def class_positions(column: Column, names: Iterable[str]) -> NDArray[np.intp]:
    """For each row, which of the names its label is, or -1.

    A label is its class's name, or else the same number, or the name spelt another way.
    """
    exact = {name: position for position, name in enumerate(names)}
    alike = {_likeness(name, column): position for name, position in exact.items()}
    texts, rows = column.distinct
    found = [exact.get(text, alike.get(_likeness(text, column), -1)) for text in texts]
    return np.array(found, np.intp)[rows]


def numbered(names: list[str]) -> dict[str, Label]:
    """Each class with its position as a binary number."""
    width = max((len(names) - 1).bit_length(), 1)
    return {name: tuple(map(int, f"{number:0{width}b}")) for number, name in enumerate(names)}


def listed_classes(classes: Classes, setting: str = "classes") -> dict[str, Label]:
    with about(setting):
        is_list = isinstance(classes, list | tuple | range | np.ndarray | Mapping)
        if not is_list or not len(classes):
            raise error(f"{setting} must be a list, like [cat, dog] or [cat=10, dog=01]")
        names = list(map(tidy, classes))
        for name, count in Counter(names).items():
            if count > 1:
                raise error(f"class {quoted(name)} is listed twice")
        if not isinstance(classes, Mapping):
            return numbered(names)
        texts = ["".join(map(str, np.array(bits, object).ravel())) for bits in classes.values()]
        labels = [bit_string(text) or () for text in texts]
        width = max(*map(len, labels), 1)
        for name, text, label in zip(names, texts, labels, strict=True):
            if len(label) != width:
                needs = counted(width, "bit")
                raise error(f"class {quoted(name)} needs {needs}, not {quoted(text)}")
        return dict(zip(names, labels, strict=True))


def _class_names(column: Column) -> list[str]:
    """In alphabetical order."""
    texts = column.distinct[0]
    is_present = [text.casefold() not in MISSING - {"none"} for text in texts]
    column.require_distinct(is_present, "is missing", _FILL_OR_LIST)
    spellings = {spelling(text): text for text in reversed(texts)}
    is_first = [spellings[spelling(text)] == text for text in texts]
    fault = "is spelt another way in another row"
    column.require_distinct(is_first, fault, "spell each class one way")
    if spellings.keys() == {"y"}:  # Y is 1 even in a file with no N
        spellings["n"] = "N"
    return [spellings[key] for key in sorted(spellings)]


def _as_classes(column: Column, classes: dict[str, Label]) -> tuple[Bits, dict[str, Label]]:
    positions = class_positions(column, classes)
    help = f"the classes are {quoted(', '.join(classes))}"
    if not getattr(column.locate(0)[1], "source_line", ""):  # not written out in a model file
        help += "; keep=[...] leaves out the rows of other classes"
    column.require(positions >= 0, "is not a class", help)
    return _spread(list(classes.values()), positions), classes


def _as_bit_strings(column: Column) -> Bits:
    texts, rows = column.distinct
    strings = [bit_string(text) or () for text in texts]
    widths = np.array(list(map(len, strings)))
    usual = Counter(widths[rows].tolist()).most_common(1)[0][0]
    fault = f"is not {counted(usual, 'bit')} like the others"
    column.require_distinct((widths == usual).tolist(), fault, _LIST_THEM)
    return _spread(strings, rows)


def _spread(labels: list[Label], rows: NDArray[np.intp]) -> Bits:
    limits.CELLS.check(len(rows) * len(labels[0]))
    bits: Bits = np.array(labels, np.uint8)[rows]
    return bits


def _likeness(text: str, column: Column) -> str | float:
    word = text.casefold()
    number = TRUTH.get(word, column.numerals.read(word))
    return number if math.isfinite(number) else spelling(text)
