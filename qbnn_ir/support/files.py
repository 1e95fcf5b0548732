"""Writing output files so that a failure leaves the old one whole."""

import os
import shutil
import uuid
from pathlib import Path

from qbnn_ir.support.diagnostics import Span, error


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a pipe or device cannot be replaced
        else:
            _replace(Path(path).resolve(), data)
    except OSError as problem:
        raise error(f"cannot write: {problem.strerror}", Span(os.fspath(path))) from None


def _replace(destination: Path, data: bytes) -> None:
    draft = destination.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)
