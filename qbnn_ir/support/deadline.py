"""A time limit that long loops honour, without each being handed a clock."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_END = ContextVar("end", default=math.inf)


class OutOfTime(Exception):
    """Raised by `check_deadline`, for whoever set the limit to catch."""


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    token = _END.set(min(_END.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _END.reset(token)


def seconds_left() -> float:
    return _END.get() - time.monotonic()


def check_deadline() -> None:
    if seconds_left() <= 0:
        raise OutOfTime
