"""CSV and TSV files, as programs and spreadsheets save them."""

import csv
import io
import re
import statistics
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qbnn_ir.frontend.data.columns import Column, column_key
from qbnn_ir.frontend.data.numpy_files import Names, listed
from qbnn_ir.frontend.reading import read_text
from qbnn_ir.support import limits
from qbnn_ir.support.diagnostics import Span, counted, error

_HEAD_ROWS = 50  # the delimiter and the header are looked for in these


class _Record(NamedTuple):
    line: int
    cells: list[str]


def read_delimited(path: Path, label: Names = None, encoding: str = "utf-8-sig") -> list[Column]:
    file, text = str(path), read_text(path, limits.DATA_BYTES, encoding)
    delimiter = _delimiter(file, text)
    records = _records(file, text, delimiter)
    head = list(islice(records, _HEAD_ROWS))
    if not head:
        raise error("this file has no rows", Span(file))
    head = head[_title_rows(head, label) :]
    if _has_header(head):
        names = [name.strip() for name in head.pop(0).cells]
    else:
        names = [str(number) for number in range(_width(head[0]))]
    lines, cells = _body(file, chain(head, records), len(names))
    values = np.array(cells, object).reshape(len(lines), -1)

    def locate(row: int) -> tuple[str, Span]:
        return f"row {lines[row]}", Span(file, lines[row])

    thousands = "." if delimiter == ";" and re.search(r"\d,\d", text) else ","
    # A column with no name is a data frame's index, or a spreadsheet's margin.
    return [
        Column(name, values[:, i, None], locate, thousands) for i, name in enumerate(names) if name
    ]


def _records(file: str, text: str, delimiter: str, strict: bool = True) -> Iterator[_Record]:
    """The rows that are not empty."""
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        yield from (_Record(reader.line_num, cells) for cells in reader if "".join(cells).strip())
    except csv.Error as problem:
        span, help = Span(file, reader.line_num), "look for an unclosed quote"
        raise error(f"cannot read this row: {problem}", span, help) from None


def _delimiter(file: str, text: str) -> str:
    """The one that splits the most rows. A comma loses ties: it may be a decimal comma."""

    def rows_split(delimiter: str) -> int:
        records = _records(file, text[: csv.field_size_limit()], delimiter, strict=False)
        return sum(len(record.cells) > 1 for record in islice(records, _HEAD_ROWS))

    return max("\t;|,", key=rows_split)


def _width(record: _Record) -> int:
    return max(count for count, cell in enumerate(record.cells, 1) if cell.strip())


def _title_rows(head: list[_Record], label: Names) -> int:
    """Those above the first row that names the label, or else that is as wide as most."""
    wanted = {column_key(name) for name in listed(label) if not str(name).isdecimal()}
    for count, record in enumerate(head):
        if _width(record) > 1 and wanted & set(map(column_key, record.cells)):
            return count
    usual = statistics.median_low(map(_width, head))
    return next(count for count, record in enumerate(head) if _width(record) >= usual)


def _has_header(head: list[_Record]) -> bool:
    """A header has a word that no row repeats, or else is a data frame's 0, 1, 2, ..."""
    first = [cell.strip() for cell in head[0].cells if cell.strip()]
    is_number = np.isfinite(Column.of("header", first).numbers_or_nan()).ravel()
    words = {cell for cell, number in zip(first, is_number, strict=True) if not number}
    below = {cell.strip() for record in head[1:] for cell in record.cells}
    is_counting = len(first) > 2 and first == [str(number) for number in range(len(first))]
    return bool(words - below) or is_counting


def _body(file: str, records: Iterable[_Record], width: int) -> tuple[list[int], list[str]]:
    """The line of each row, and all the cells. Equal cells share one string, to save memory."""
    lines: list[int] = []
    cells: list[str] = []
    most_rows = min(limits.ROWS.most, limits.CELLS.most // width)
    for line, row in islice(records, most_rows + 1):
        if "".join(row[width:]).strip():
            message = f"row {line} has {counted(len(row), 'value')}, but the header has {width}"
            raise error(message, Span(file, line), "quote a value that holds the delimiter")
        lines.append(line)
        cells += map(sys.intern, row[:width] + [""] * (width - len(row)))
    limits.ROWS.check(len(lines), Span(file))
    limits.CELLS.check(len(cells), Span(file))
    if not lines:
        raise error("this file has a header but no rows", Span(file))
    return lines, cells
