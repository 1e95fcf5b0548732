"""What the results of all commands have in common."""

from abc import ABC, abstractmethod
from typing import Any


class Result(ABC):
    """Its `str` is what the command prints, and what Jupyter shows."""

    @abstractmethod
    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
