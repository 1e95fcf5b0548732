"""Progress bars, on standard error, for work that turns out to be long."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm


def progress_bar(description: str, total: int | None, unit: str = "") -> "tqdm[NoReturn]":
    """A context manager with `update(n)`. It shows after a second, and only on a terminal."""
    from tqdm import tqdm

    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=(total or 0) > 10_000,
        delay=1,
        leave=False,
        disable=None,
    )


_working = threading.Lock()


@contextmanager
def working(description: str) -> Iterator[None]:
    """For work of unknown length: shows the time spent, once that passes two seconds."""
    if not (sys.stderr and sys.stderr.isatty() and _working.acquire(blocking=False)):
        yield
        return
    finished = threading.Event()

    def tick() -> None:
        if finished.wait(1):
            return
        with progress_bar(description, None) as bar:
            bar.bar_format = "{desc} [{elapsed}]"
            while not finished.wait(0.5):
                bar.update()

    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    try:
        yield
    finally:
        finished.set()
        clock.join()
        _working.release()
