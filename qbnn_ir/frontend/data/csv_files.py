"""CSV and TSV files, as programs and spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from qbnn_ir.frontend.data.sheets import HEAD_ROWS, Record
from qbnn_ir.support.diagnostics import Span, error


def csv_records(file: str, text: str, delimiter: str, strict: bool = True) -> Iterator[Record]:
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        yield from (Record(reader.line_num, cells) for cells in reader if "".join(cells).strip())
    except csv.Error as problem:
        span, help = Span(file, reader.line_num), "look for an unclosed quote"
        raise error(f"cannot read this row: {problem}", span, help) from None


def find_delimiter(file: str, text: str) -> str:
    """The one that splits the most rows. A comma loses ties: it may be a decimal comma."""

    def rows_split(delimiter: str) -> int:
        records = csv_records(file, text[: csv.field_size_limit()], delimiter, strict=False)
        return sum(len(record.cells) > 1 for record in islice(records, HEAD_ROWS))

    return max("\t;|,", key=rows_split)
