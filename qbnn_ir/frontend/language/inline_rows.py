"""The rows of a dataset that is written out in a model file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from qbnn_ir.frontend.data.columns import Column
from qbnn_ir.frontend.data.labels import read_labels
from qbnn_ir.frontend.data.preparing import prepare
from qbnn_ir.frontend.data.recipes import Recipe
from qbnn_ir.frontend.data.tables import Table, row_points
from qbnn_ir.frontend.expressions.syntax import Node, Source
from qbnn_ir.model.dataset import Bits, Dataset, Samples
from qbnn_ir.model.strings import every_string
from qbnn_ir.support import limits
from qbnn_ir.support.checks import each, together
from qbnn_ir.support.diagnostics import Span, counted, error, quoted

_AFTER_ARROW = re.compile(
    r'\s*+(?:"(?P<quoted>[^"]*+)"|(?P<bare>(?:(?!\sweight\s*=)[^"#=])*+))'
    r"\s*+(?:weight\s*+=\s*+(?P<weight>[^\s#]++)\s*+)?(?:#.*)?"
)


class _Row(NamedTuple):
    line: int
    inputs: str
    label: str
    weight: str


class InlineRows:
    """The `inputs -> label` lines in the ROWS tokens of one dataset."""

    def __init__(self, source: Source, tokens: Sequence[Node]) -> None:
        limits.ROWS.check(sum(token.count("->") for token in tokens))
        self._source = source
        self._endings: dict[str, tuple[str, str]] = {}  # few rows differ after the arrow
        lines = (line for token in tokens for line in enumerate(token.split("\n"), token.line))
        rows = filter(None, each(self._read, lines))
        self._rows = sorted(rows, key=lambda row: row.inputs == "else")
        self._listed = [row for row in self._rows if row.inputs != "else"]
        if not self._listed:
            raise error("this dataset has no rows", help="list some, like `0110 -> 1`")
        if len(self._rows) > len(self._listed) + 1:
            raise error("a dataset has at most one `else`", self._place(self._rows[-1]))

    def dataset(self, name: str, span: Span, recipe: Recipe) -> Dataset:
        bits, (labels, named), points = together(
            lambda: self._patterns(self._listed),
            lambda: read_labels(self._column("label"), recipe.classes, recipe.numbers_are_classes),
            lambda: row_points(self._column("weight")),
        )
        counts = np.ones(len(self._rows), int)
        if self._rows[-1].inputs == "else":
            limits.ELSE_INPUTS.check(bits.shape[1], self._place(self._rows[-1]))
            others = _other_patterns(bits)
            bits, counts[-1] = np.vstack([bits, others]), len(others)
            limits.POINTS.check(int(points @ counts))
        return Dataset(name, bits, labels.repeat(counts, 0), points.repeat(counts), named, span)

    def samples(self, name: str, span: Span, recipe: Recipe) -> Samples:
        def numbers(field: str, noun: str) -> Column:
            cells = [getattr(row, field).split(",") for row in self._rows]
            self._check_widths(cells, noun)
            return self._column(field, cells)

        inputs, targets = together(
            lambda: numbers("inputs", "input"), lambda: numbers("label", "target")
        )
        weights = self._column("weight") if any(row.weight != "1" for row in self._rows) else None
        rows = prepare(Table.of([inputs], [targets], weights, recipe=recipe), Samples, name, span)
        return replace(rows, schema=None, table=None)

    def locate(self, index: int, field: str = "inputs") -> tuple[str, Span]:
        row = self._rows[index]
        return f"line {row.line}", self._place(row, field)

    def _read(self, numbered: tuple[int, str]) -> _Row | None:
        line, text = numbered
        inputs, arrow, ending = text.partition("->")
        if not arrow or "#" in inputs:
            return None
        if ending not in self._endings:
            if not (match := _AFTER_ARROW.fullmatch(ending)):
                span = self._place(_Row(line, inputs, ending.strip(), ""), "label")
                raise error("expected a label after '->'", span, "write `1`, or `1 weight=3`")
            label = match["quoted"] or match["bare"] or ""
            self._endings[ending] = (label.strip(), match["weight"] or "1")
        return _Row(line, inputs.strip(), *self._endings[ending])

    def _column(self, field: str, cells: Any = None) -> Column:
        values = np.array(cells or list(map(attrgetter(field), self._rows)), object)
        return Column(field, values.reshape(len(values), -1), lambda row: self.locate(row, field))

    def _place(self, row: _Row, field: str = "inputs", character: int | None = None) -> Span:
        line, text = self._source.lines[row.line - 1], getattr(row, field)
        arrow = line.index("->")
        starts = {"label": arrow + 2, "weight": line.find("=", arrow)}
        start = line.find(text, starts[field]) if field in starts else line.rfind(text, 0, arrow)
        length = len(text) if character is None else 1
        return self._source.place(row.line, start + 1 + (character or 0), length)

    def _patterns(self, rows: Sequence[_Row]) -> Bits:
        patterns = [row.inputs.replace("_", "").replace(" ", "") for row in rows]
        spoilt = (row for row, p in zip(rows, patterns, strict=True) if not p or p.strip("01"))
        together(lambda: each(self._refuse, spoilt), lambda: self._check_widths(patterns, "input"))
        codes = np.frombuffer("".join(patterns).encode(), np.uint8)
        return (codes - np.uint8(ord("0"))).reshape(len(rows), -1)

    def _refuse(self, row: _Row) -> None:
        if stray := re.search("[^01_ ]", row.inputs):
            message = f"inputs are written with 0 and 1, not {quoted(stray[0])}"
            raise error(message, self._place(row, character=stray.start()))
        raise error("expected inputs before '->'", self._place(row))

    def _check_widths(self, parts: Sequence[Sequence[str]], noun: str) -> None:
        usual = Counter(map(len, parts)).most_common(1)[0][0]

        def refuse(index: int) -> None:
            has = counted(len(parts[index]), noun)
            message = f"this row has {has}, but the others have {usual:,}"
            raise error(message, self._place(self._rows[index]))

        each(refuse, (i for i, part in enumerate(parts) if len(part) != usual))


def _other_patterns(listed: Bits) -> Bits:
    """Every pattern that is not listed, in counting order."""
    width = listed.shape[1]
    numbers = listed @ (1 << np.arange(width)[::-1])
    return np.delete(every_string(width)[:, ::-1], numbers, axis=0)
