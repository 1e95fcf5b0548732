"""Reading a user's file, up to a limit."""

import math
from pathlib import Path

from qbnn_ir.support.diagnostics import Span, error, quoted
from qbnn_ir.support.limits import Limit

_USUAL = ["utf_8", "utf_32", "utf_16", "cp1252"]


def read_bytes(path: Path, limit: Limit) -> bytes:
    span = Span(str(path))
    try:
        limit.check(size := path.stat().st_size, span)
        with path.open("rb") as file:
            data = file.read(size or limit.most + 1)  # a pipe has no size to check first
    except (OSError, ValueError) as problem:
        raise error(f"cannot read {str(path)!r}: {getattr(problem, 'strerror', problem)}") from None
    limit.check(len(data), span)
    return data


def read_text(path: Path, limit: Limit, encoding: str = "utf-8-sig") -> str:
    data = read_bytes(path, limit)
    try:
        text = data.decode(encoding)
    except UnicodeError as problem:
        span = Span(str(path), data.count(b"\n", 0, getattr(problem, "start", 0)) + 1)
        name = encoding.removesuffix("-sig").upper()
        raise error(f"this is not {name} text", span, "save it as text, in UTF-8") from None
    except (LookupError, ValueError):
        raise error(f"unknown encoding {quoted(encoding)}") from None
    if "\0" in text:
        raise error("this is a binary file, not text", Span(str(path)), "save it as text, in UTF-8")
    return text


def read_saved_text(path: Path, limit: Limit) -> str:
    return decode_saved(read_bytes(path, limit), path)


def decode_saved(data: bytes, path: Path) -> str:
    """Text as programs save it: in UTF-8, UTF-16, UTF-32 or Windows' Western code page."""
    from charset_normalizer import from_bytes

    # A table is not prose, so the readings are ranked by encoding and not by how they look.
    readings = from_bytes(data, cp_isolation=_USUAL, threshold=math.inf, preemptive_behaviour=False)
    match = min(readings, key=lambda reading: _USUAL.index(reading.encoding), default=None)
    if match is None or "\0" in str(match):
        help = "save it as text, in UTF-8"
        raise error("this is not text in a usual encoding", Span(str(path)), help)
    return str(match)
