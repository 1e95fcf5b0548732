"""How Jupyter shows things that lie below the code that draws them. The package fills this in."""

from collections.abc import Callable
from typing import Any

HTML: dict[str, Callable[[Any], str]] = {}
