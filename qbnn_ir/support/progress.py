"""Progress bars, on standard error, for work that turns out to be long."""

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
