"""Tables as plain text, HTML, Markdown and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import TypeAlias

Rows: TypeAlias = Sequence[Sequence[object]]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns of numbers are aligned right. None prints as a dash."""
    values = list(rows)
    cells = [list(header), *([format_cell(value) for value in row] for row in values)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [any(_is_number(row[i]) for row in values) for i in range(len(header))]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in cells
    )


def format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.6g}"
    return "-" if value is None else f"{value:,}" if _is_number(value) else str(value)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def html_table(header: Sequence[str], rows: Rows) -> str:
    sides = ["right" if numeric else "left" for numeric in _numeric_columns(header, rows)]

    def line(tag: str, cells: Sequence[object]) -> str:
        texts = zip(sides, map(html_text, cells), strict=True)
        return "".join(f'<{tag} style="text-align:{side}">{text}</{tag}>' for side, text in texts)

    body = "".join(f"<tr>{line('td', row)}</tr>\n" for row in rows)
    return f"<table><thead><tr>{line('th', header)}</tr></thead>\n<tbody>{body}</tbody></table>"


def html_text(value: object) -> str:
    """A dollar stands alone in an element, so that Jupyter does not pair it into mathematics."""
    return escape(format_cell(value)).replace("$", "<span>$</span>")


def markdown_table(header: Sequence[str], rows: Rows) -> str:
    rule = ["--:" if numeric else "---" for numeric in _numeric_columns(header, rows)]
    cells = [list(map(markdown_text, row)) for row in (header, *rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (cells[0], rule, *cells[1:]))


def markdown_text(value: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", " ".join(format_cell(value).split()))


def csv_table(header: Sequence[str], rows: Rows) -> str:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [f"'{c}" if isinstance(c, str) and c.lstrip(" ").startswith(_FORMULA_STARTS) else c
         for c in row]
        for row in (header, *rows)
    )  # fmt: skip
    return buffer.getvalue()


def _numeric_columns(header: Sequence[str], rows: Rows) -> list[bool]:
    return [any(type(row[i]) in (int, float) for row in rows) for i in range(len(header))]
