"""The arrays of NumPy files."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.data.columns import Column
from qbnn_ir.frontend.reading import read_bytes
from qbnn_ir.support import limits
from qbnn_ir.support.diagnostics import QbnnError, Span, error


def read_columns(paths: Sequence[Path]) -> list[Column]:
    """The arrays in NumPy files. A lone table is split into its columns."""
    arrays = [(name, array, Span(str(p))) for p in paths for name, array in read_arrays(p).items()]
    if len(arrays) != 1:
        return [Column.of(*array) for array in arrays]
    name, array, span = arrays[0]
    if array.dtype.names:
        fields = (Column.of(field, array[field], span) for field in array.dtype.names)
        return [replace(column, has_header=True) for column in fields]
    table = Column.of(name, array, span).values
    limits.SIGNALS.check(table.shape[1], span)
    return [Column.of(str(number), values, span) for number, values in enumerate(table.T)]


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """An .npz file's arrays, or an .npy file's one array under the name of the file."""
    stream = io.BytesIO(read_bytes(path, limits.DATA_BYTES))
    try:
        content = np.load(stream, allow_pickle=False)
        if isinstance(content, np.ndarray):
            return {path.stem: content}
        unpacked = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        limits.DATA_BYTES.check(unpacked, Span(str(path)))
        return {name: np.asarray(array) for name, array in content.items()}
    except QbnnError:
        raise
    except Exception:  # NumPy, zipfile and zlib each fail in their own ways on a damaged file
        help = "save numbers or text with numpy.save or numpy.savez; pickled objects are not read"
        raise error("this is not a readable NumPy file", Span(str(path)), help) from None
