"""Reading a user's file, up to a limit."""

from pathlib import Path

from qbnn_ir.support.diagnostics import Span, error, quoted
from qbnn_ir.support.limits import Limit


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
