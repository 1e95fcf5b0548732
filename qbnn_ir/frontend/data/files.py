"""The columns of a data file of any format."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from qbnn_ir.frontend.data.columns import Column, column_key
from qbnn_ir.frontend.data.csv_files import csv_records, find_delimiter
from qbnn_ir.frontend.data.numerals import Numerals
from qbnn_ir.frontend.data.numpy_files import read_columns
from qbnn_ir.frontend.data.sheets import read_sheet
from qbnn_ir.frontend.data.workbooks import WORKBOOK_SUFFIXES, workbook_records
from qbnn_ir.frontend.reading import read_saved_text, read_text
from qbnn_ir.support import limits
from qbnn_ir.support.checks import choice

_YES_OR_NO = {"true": True, "yes": True, "false": False, "no": False}


def read_data_file(path: Path, names: Collection[str] = ()) -> list[Column]:
    """By its suffix. `names` are columns that it is expected to have."""
    is_numpy = path.suffix.lower() in (".npy", ".npz")
    return read_columns([path]) if is_numpy else read_spreadsheet(path, names)


def read_spreadsheet(
    path: Path,
    names: Collection[str] = (),
    *,
    header: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> list[Column]:
    """Delimited text, or a workbook. What a keyword leaves open is worked out from the file.

    Args:
        path: The file.
        names: Columns that it is expected to have.
        header: Whether the first row names the columns: `true` or `false`.
        decimal: The mark before the decimals: "." or ",". The other one then marks thousands.
        encoding: Of a text file that is not UTF-8, UTF-16 or Western, such as "shift_jis".
        sheet: The name of a workbook's sheet. By default it is the first that is not empty.
    """
    file, keys = str(path), {column_key(name) for name in names if not str(name).isdecimal()}
    has_header = (
        None if header is None else _YES_OR_NO[choice("header", str(header).lower(), _YES_OR_NO)]
    )
    stated = None if decimal is None else Numerals.stated(choice("decimal", decimal, (".", ",")))
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        # Cells that hold numbers arrive with a decimal point, whatever the workbook shows.
        numerals = Numerals("") if decimal == "," else stated or Numerals()
        return read_sheet(file, workbook_records(path, sheet), keys, has_header, lambda _: numerals)
    if encoding is None:
        text = read_saved_text(path, limits.DATA_BYTES)
    else:
        text = read_text(path, limits.DATA_BYTES, str(encoding))
    delimiter = find_delimiter(file, text)
    records = csv_records(file, text.removeprefix("\ufeff"), delimiter)
    seen = partial(Numerals.seen_in, delimiter=delimiter)
    return read_sheet(file, records, keys, has_header, lambda cells: stated or seen(cells))
