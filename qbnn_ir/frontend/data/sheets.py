"""From the rows of a text file or a worksheet to its columns: titles, the header and the body."""

import statistics
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.columns import Column, column_key
from qbnn_ir.frontend.data.headers import is_header, is_value
from qbnn_ir.frontend.data.numerals import Numerals
from qbnn_ir.support import limits
from qbnn_ir.support.diagnostics import Span, counted, error, quoted

HEAD_ROWS = 50  # the delimiter and the header are looked for in these


class Record(NamedTuple):
    """A row that is not empty."""

    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        return max(count for count, cell in enumerate(self.cells, 1) if cell.strip())


def read_sheet(
    file: str,
    records: Iterator[Record],
    names: Collection[str],
    header: bool | None,
    numerals: Callable[[list[list[str]]], Numerals],
) -> list[Column]:
    """`names` are the keys of columns that the user asked for. `numerals` is given the cells."""
    head = list(islice(records, HEAD_ROWS))
    if not head:
        raise error("this file has no rows", Span(file))
    start = _first_full_row(head, names)
    above, first = head[:start], head[start]
    width = max(record.width for record in head[start:]) if header is False else len(first.cells)
    lines, values = _cells(file, chain(head[start:], records), width)
    style = numerals(values.T.tolist())
    columns = _columns(file, lines, values, style)
    below = _columns(file, lines[1:], values[1:], style)
    if header is None and (header := is_header(values[0].tolist(), below, names)) is None:
        message = f"row {first.line} could be a header or data: {quoted(','.join(first.cells))}"
        raise error(message, Span(file, first.line), "say which, with header=true or header=false")
    if header:
        return _named(file, values[0].tolist(), below)
    for record in above:  # with no header to end the titles, a short row may be damaged data
        if any(map(is_value, record.cells, columns)):
            message = f"row {record.line}, column '{record.width}': the value is missing"
            raise error(message, Span(file, record.line), "fill it in, or remove the row")
    used = max(i for i in range(width) if any(map(str.strip, values[:, i])))
    return columns[: used + 1]


def _first_full_row(head: Sequence[Record], names: Collection[str]) -> int:
    """The first that has a column asked for, or else that is as wide as most. Titles are above."""
    for index, record in enumerate(head):
        if record.width > 1 and any(column_key(cell) in names for cell in record.cells):
            return index
    usual = statistics.median_low(record.width for record in head)
    return next(index for index, record in enumerate(head) if record.width >= usual)


def _cells(
    file: str, records: Iterator[Record], width: int
) -> tuple[NDArray[np.intp], NDArray[np.object_]]:
    """The line of each row, and its cells. Equal cells share one string, to save memory."""
    lines: list[int] = []
    cells: list[str] = []
    most_rows = min(limits.ROWS.most, limits.CELLS.most // width) + 1  # and a header
    for line, row in islice(records, most_rows + 1):
        if len(row) != width:
            if "".join(row[width:]).strip():
                message = f"row {line} has {counted(len(row), 'value')}, but the header has {width}"
                raise error(message, Span(file, line), "quote a value that holds the delimiter")
            row = row[:width] + [""] * (width - len(row))
        lines.append(line)
        cells += map(sys.intern, row)
    limits.ROWS.check(len(lines) - 1, Span(file))
    limits.CELLS.check(len(cells) - width, Span(file))
    return np.array(lines), np.fromiter(cells, object, len(cells)).reshape(len(lines), width)


def _columns(
    file: str, lines: NDArray[np.intp], values: NDArray[np.object_], numerals: Numerals
) -> list[Column]:
    locate = partial(_line, file, lines)
    return [Column(str(i), values[:, i, None], locate, numerals) for i in range(values.shape[1])]


def _line(file: str, lines: NDArray[np.intp], row: int) -> tuple[str, Span]:
    return f"row {lines[row]}", Span(file, int(lines[row]))


def _named(file: str, header: Sequence[str], columns: Sequence[Column]) -> list[Column]:
    """A column with no name is a data frame's index, or a spreadsheet's margin."""
    if not len(columns[0]):
        raise error("this file has a header but no rows", Span(file))
    named = [(name.strip(), c) for name, c in zip(header, columns, strict=True) if name.strip()]
    has_names = not all(name == str(i) for i, (name, _) in enumerate(named))
    return [column.renamed(name, has_names) for name, column in named]
