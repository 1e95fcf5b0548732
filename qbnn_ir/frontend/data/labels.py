"""Labels as bits, from bits, bit strings or class names."""

import math
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.columns import MISSING, Column, bit_string
from qbnn_ir.model.dataset import Bits, Label
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about
from qbnn_ir.support.diagnostics import counted, error, quoted

Classes: TypeAlias = Sequence[Any] | Mapping[Any, Any]

_LIST_THEM = "if these are classes, list them: classes=[a, b, c]"


def read_labels(column: Column, classes: Classes | None = None) -> tuple[Bits, dict[str, Label]]:
    """The bits of each row's label, and the classes by name if there are any."""
    if classes is None and (column.values.shape[1] > 1 or column.values.dtype.kind in "biuf"):
        return column.bits(_LIST_THEM), {}
    if column.values.shape[1] > 1:
        raise error("class names need a single column of labels")
    labels = _Labels(column)
    if classes is not None:
        return labels.as_classes(_listed(classes))
    labels.require([text.casefold() not in MISSING for text in labels.texts], "is missing")
    if all(map(bit_string, labels.texts)):
        return labels.as_bit_strings(), {}
    is_number = np.isfinite(labels.numbers)
    if is_number.any():
        labels.require(is_number.tolist(), "is not a bit", _LIST_THEM)
        return column.bits(_LIST_THEM), {}
    spellings = {_spelling(text): text for text in reversed(labels.texts)}
    is_first = [spellings[_spelling(text)] == text for text in labels.texts]
    labels.require(is_first, "is spelt another way in another row", "spell each class one way")
    return labels.as_classes(_numbered([spellings[key] for key in sorted(spellings)]))


class _Labels:
    """A column as its distinct texts, so that each is judged once."""

    def __init__(self, column: Column) -> None:
        self.column = column
        distinct: dict[Any, int] = {}
        cells = column.values.ravel().tolist()
        self.rows = np.array([distinct.setdefault(cell, len(distinct)) for cell in cells])
        self.texts = list(map(_name, distinct))
        self.numbers = self._numbers(self.texts)

    def require(self, good: list[bool], fault: str, help: str | None = None) -> None:
        self.column.require(np.array(good)[self.rows], fault, help)

    def as_bit_strings(self) -> Bits:
        strings = [bit_string(text) or () for text in self.texts]
        widths = np.array(list(map(len, strings)))
        usual = Counter(widths[self.rows].tolist()).most_common(1)[0][0]
        fault = f"is not {counted(usual, 'bit')} like the others"
        self.require((widths == usual).tolist(), fault, _LIST_THEM)
        return self._spread(strings)

    def as_classes(self, classes: dict[str, Label]) -> tuple[Bits, dict[str, Label]]:
        """A label is its class's name, or else the same number, or the name spelt another way."""
        names = list(classes)
        alike = dict(zip(map(_likeness, names, self._numbers(names)), names, strict=True))
        found = [
            text if text in classes else alike.get(_likeness(text, number))
            for text, number in zip(self.texts, self.numbers, strict=True)
        ]
        help = f"the classes are {quoted(', '.join(names))}"
        self.require([name is not None for name in found], "is not a class", help)
        return self._spread([classes[name] for name in found if name is not None]), classes

    def _numbers(self, texts: list[str]) -> NDArray[Any]:
        values = np.array(texts, object)[:, None]
        return replace(self.column, values=values).numbers_or_nan().ravel()

    def _spread(self, labels: list[Label]) -> Bits:
        limits.CELLS.check(len(self.rows) * len(labels[0]))
        bits: Bits = np.array(labels, np.uint8)[self.rows]
        return bits


def _name(value: object) -> str:
    return unicodedata.normalize("NFC", str(value)).strip()


def _spelling(text: str) -> str:
    """Without letter case, letter width, extra spaces or a full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def _likeness(text: str, number: float) -> str | float:
    return number if math.isfinite(number) else _spelling(text)


def _numbered(names: list[str]) -> dict[str, Label]:
    width = max((len(names) - 1).bit_length(), 1)
    return {name: tuple(map(int, f"{number:0{width}b}")) for number, name in enumerate(names)}


def _listed(classes: Classes) -> dict[str, Label]:
    with about("classes"):
        is_list = isinstance(classes, list | tuple | range | np.ndarray | Mapping)
        if not is_list or not len(classes):
            raise error("classes must be a list, like [cat, dog] or [cat=10, dog=01]")
        names = list(map(_name, classes))
        for name, count in Counter(names).items():
            if count > 1:
                raise error(f"class {quoted(name)} is listed twice")
        if not isinstance(classes, Mapping):
            return _numbered(names)
        texts = ["".join(map(str, np.array(bits, object).ravel())) for bits in classes.values()]
        labels = [bit_string(text) or () for text in texts]
        width = max(*map(len, labels), 1)
        for name, text, label in zip(names, texts, labels, strict=True):
            if len(label) != width:
                needs = counted(width, "bit")
                raise error(f"class {quoted(name)} needs {needs}, not {quoted(text)}")
        return dict(zip(names, labels, strict=True))
