"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from qbnn_ir.frontend.data.columns import tidy
from qbnn_ir.frontend.data.sheets import Record
from qbnn_ir.frontend.reading import read_bytes
from qbnn_ir.support import limits
from qbnn_ir.support.checks import choice
from qbnn_ir.support.diagnostics import Span, error

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def workbook_records(path: Path, sheet: str | None) -> Iterator[Record]:
    """The rows of one sheet: by default, the first that has any."""
    from python_calamine import CalamineError, CalamineWorkbook

    stream, span = io.BytesIO(read_bytes(path, limits.DATA_BYTES)), Span(str(path))
    try:
        if zipfile.is_zipfile(stream):
            members = zipfile.ZipFile(stream).infolist()
            limits.DATA_BYTES.check(sum(member.file_size for member in members), span)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        names = book.sheet_names if sheet is None else [choice("sheet", sheet, book.sheet_names)]
        pages = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        page = next((page for page in pages if page.height), None)
    except (CalamineError, zipfile.BadZipFile) as problem:
        raise error(f"this is not a readable workbook: {problem}", span) from None
    if page is None or page.start is None:
        return
    limits.CELLS.check(page.height * page.width, span)
    for line, row in enumerate(page.to_python(), page.start[0] + 1):
        if any(cells := list(map(tidy, row))):
            yield Record(line, cells)
