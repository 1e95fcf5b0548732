"""`synthesize`: a circuit that computes a function, with no training."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from qbnn_ir.angles import Angle
from qbnn_ir.fourier.algebra.target import (
    Interval,
    Target,
    check_request,
    show_interval,
)
from qbnn_ir.fourier.construction.choice import construct
from qbnn_ir.frontend.load import loads
from qbnn_ir.model.model import Model
from qbnn_ir.support.files import write_atomically
from qbnn_ir.support.result import Result


@dataclass(frozen=True)
class Synthesis(Result):
    function: str
    encoding: str
    redundancy: int  # the encoding gates used
    min_redundancy: int  # a lower bound on those of any circuit
    norm: float  # of the observable; the shots needed grow as its square
    error: float  # the largest measured on the interval
    interval: Interval
    tolerance: float | None
    text: str = ""  # the model file

    def model(self) -> Model:
        return loads(self.text)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.text)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        goal = "exactly" if self.tolerance is None else f"to within {self.tolerance:g}"
        return (
            f"{self.function}, {goal}\n"
            f"{self.encoding} encoding gates: {self.redundancy}"
            f" (no circuit has fewer than {self.min_redundancy})\n"
            f"norm of the observable: {self.norm:.6g}\n"
            f"largest error measured on {show_interval(self.interval)}: {self.error:.3g}"
        )

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.text)


def synthesize(
    expression: str | Angle,
    *,
    encoding: str | None = None,
    tolerance: float | None = None,
    interval: Sequence[float | str] | None = None,
) -> Synthesis:
    """Build a circuit that computes a function of `x`, with no training.

    Args:
        expression: The function, as text or as an `Angle`.
        encoding: `"linear"` or `"arcsine"`. The default is linear, unless only arcsine is exact.
        tolerance: The largest error to allow on the interval. The default is none.
        interval: Where the function must be matched. The default is [-1, 1], if one is needed.

    Returns:
        The circuit as `text`, with its number of encoding gates and its measured error.
        `model()` loads it, and `save(path)` writes it.

    Examples:
        >>> qbnn.synthesize("x^3 - x").redundancy
        3
    """
    check_request(encoding, tolerance)
    target = Target.of(expression, interval, needs_interval=tolerance is not None)
    (model, measured), least = construct(target, encoding, tolerance)
    facts = model.redundancy, least, model.norm, measured, model.domain or target.interval
    summary = Synthesis(str(target), model.encoding, *facts, tolerance)
    lines = [f"# {line}" for line in str(summary).splitlines()]
    lines += ["circuit synthesized {", *(f"    {line}" for line in model.statements()), "}\n"]
    return replace(summary, text="\n".join(lines))
