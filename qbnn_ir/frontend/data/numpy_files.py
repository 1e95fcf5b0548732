"""Choosing a data file's columns by name, and reading the columns of NumPy files."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.builders.data import Table
from qbnn_ir.frontend.data.columns import Column, column_key
from qbnn_ir.frontend.reading import read_bytes
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, together
from qbnn_ir.support.diagnostics import QbnnError, Span, error, quoted, unknown

Names = str | Sequence[str] | None


def choose(
    found: Sequence[Column], *, label: Names = None, columns: Names = None, weight: Names = None
) -> Table:
    """By default the label is the last column, and the inputs are all those with no other role."""
    labels, inputs, points = together(
        lambda: _named(found, "label", label),
        lambda: _named(found, "columns", columns),
        lambda: _named(found, "weight", weight),
    )
    labels = labels or [column for column in found if column not in inputs + points][-1:]
    inputs = inputs or [column for column in found if column not in labels + points]
    if not inputs or not labels or len(points) > 1:
        raise error("a data file needs columns of inputs, a label, and at most one weight")
    for column in set(inputs) & set(labels):
        raise error(f"column {quoted(column.name)} is both an input and a label")
    return Table(inputs, labels, *points)


def read_columns(paths: Sequence[Path]) -> list[Column]:
    """The arrays in NumPy files. A lone table is split into its columns."""
    arrays = [(name, array, Span(str(p))) for p in paths for name, array in read_arrays(p).items()]
    if len(arrays) != 1:
        return [Column.of(*array) for array in arrays]
    name, array, span = arrays[0]
    if array.dtype.names:
        return [Column.of(field, array[field], span) for field in array.dtype.names]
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


def listed(names: Names) -> list[Any]:
    return [] if names is None else list(names) if isinstance(names, list | tuple) else [names]


def _named(found: Sequence[Column], setting: str, names: Names) -> list[Column]:
    by_key: dict[str, list[Column]] = {}
    for column in found:
        by_key.setdefault(column_key(column.name), []).append(column)
    chosen = []
    with about(setting):
        for name in listed(names):
            similar = by_key.get(column_key(name), [])
            matches = [column for column in similar if column.name == name] or similar
            if not matches:
                raise unknown("column", str(name), (column.name for column in found))
            if len(matches) > 1:
                raise error(f"the file has {len(matches)} columns called {quoted(name)}")
            chosen += matches
    return chosen
