"""Ctrl-C during training, which keeps the best result so far."""

import os
from itertools import count
from pathlib import Path
from typing import Any

from qbnn_ir.support.files import is_stream

INTERRUPTED_STATUS = 130  # what a shell reports for a program that Ctrl-C ended


class Interrupted(KeyboardInterrupt):
    """Stops the caller's own loop as any Ctrl-C would, but carries the best result so far."""

    def __init__(self, result: Any) -> None:
        super().__init__("the best so far is in this exception's `result`")
        self.result = result


def spare_path(path: str | os.PathLike[str]) -> Path:
    """Where unfinished work goes: to the path, or beside it if an older file is there."""
    wanted = spare = Path(path)
    numbers = count(1)
    while spare.is_file() and not is_stream(path):
        label = "interrupted" if (number := next(numbers)) == 1 else f"interrupted-{number}"
        spare = wanted.with_name(f"{wanted.stem}.{label}{wanted.suffix}")
    return spare
