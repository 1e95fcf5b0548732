"""Writing output files, so that no input is overwritten and a failure leaves the old file whole."""

import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from qbnn_ir.support.diagnostics import Span, error

AnyPath: TypeAlias = str | os.PathLike[str]

# Names for a stream that is already open. Replacing the file behind one would erase a log.
_STREAM = re.compile(r"-|/dev/(stdout|stderr)|/(?:dev|proc/\w+)/fd/(\d+)")


def check_outputs(outputs: Iterable[AnyPath | None], inputs: Iterable[AnyPath | None]) -> None:
    """Refuse, before any work, an output that is an input, is named twice or cannot be written."""
    taken = [(Path(path), "is an input of this command") for path in inputs if path]
    for output in outputs:
        if output is None or is_stream(output):
            continue
        path, span = Path(output), Span(os.fspath(output))
        for other, why in taken:
            if _same_file(path, other):
                raise error(f"this file {why}, and would be overwritten", span, "name another file")
        if path.is_dir():
            raise error("cannot write: Is a directory", span)
        if not (folder := path.resolve().parent).is_dir():
            raise error("cannot write: No such file or directory", span)
        if not os.access(path if path.exists() else folder, os.W_OK):
            raise error("cannot write: Permission denied", span)
        taken.append((path, "is named for two outputs"))


def is_stream(path: AnyPath) -> bool:
    """Whether the path is `-` or another name for an open stream, such as /dev/stdout."""
    return bool(_STREAM.fullmatch(os.fspath(path)))


def write_atomically(path: AnyPath, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    try:
        if stream := _STREAM.fullmatch(os.fspath(path)):
            _write_to_stream(int(stream[2] or 1 + (stream[1] == "stderr")), data)
        elif Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a pipe or device cannot be replaced
        else:
            _replace(Path(path).resolve(), data)
    except OSError as problem:
        raise error(f"cannot write: {problem.strerror}", Span(os.fspath(path))) from None


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    return first.resolve() == second.resolve()


def _write_to_stream(descriptor: int, data: bytes) -> None:
    if descriptor == 1:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(data)


def _replace(destination: Path, data: bytes) -> None:
    draft = destination.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)
