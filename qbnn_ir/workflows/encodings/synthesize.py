"""`synthesize`: a circuit that computes a function, with no training."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from qbnn_ir.angles import Angle
from qbnn_ir.fourier.algebra.expansion import Obstacle, expand
from qbnn_ir.fourier.algebra.series import Series
from qbnn_ir.fourier.algebra.target import (
    ENCODINGS,
    LINEAR,
    Interval,
    Target,
    check_request,
    show_interval,
)
from qbnn_ir.fourier.bounds.floors import approximate_need
from qbnn_ir.fourier.bounds.ranks import exact_need
from qbnn_ir.fourier.construction.exact import Attempt, exact_attempt
from qbnn_ir.frontend.load import loads
from qbnn_ir.model.model import Model
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.files import write_atomically
from qbnn_ir.support.result import Result

_ADVICE = "approximate it with --tolerance EPS --interval A B"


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
    """A circuit that computes a function of `x`, exactly or to a tolerance on an interval.

    The encoding is linear by default, but arcsine where only that is exact.
    """
    check_request(encoding, tolerance)
    target = Target.of(expression, interval, needs_interval=tolerance is not None)
    expansion = expand(target)
    if encoding is None:
        exact = (e for e in ENCODINGS if exact_need(expansion, e).status == "bounded")
        encoding = next(exact, LINEAR) if tolerance is None else LINEAR
    if tolerance is None:
        (model, measured), least = _exactly(target, expansion, encoding)
    else:
        (model, measured), least = _approximately(target, expansion, encoding, tolerance)
    facts = model.redundancy, least, model.norm, measured, model.domain or target.interval
    summary = Synthesis(str(target), encoding, *facts, tolerance)
    lines = [f"# {line}" for line in str(summary).splitlines()]
    lines += ["circuit synthesized {", *(f"    {line}" for line in model.statements()), "}\n"]
    return replace(summary, text="\n".join(lines))


def _exactly(target: Target, expansion: Series | Obstacle, encoding: str) -> tuple[Attempt, int]:
    need = exact_need(expansion, encoding)
    if isinstance(expansion, Obstacle) or need.min_redundancy is None:
        others = [e for e in ENCODINGS if exact_need(expansion, e).status == "bounded"]
        verdict = "no circuit can" if need.status == "impossible" else "we cannot"
        raise error(
            f"with {encoding} encoding {verdict} compute {target} exactly: {need.reason}",
            help="".join(f"use --encoding {other}, or " for other in others) + _ADVICE,
        )
    attempt = exact_attempt(target, expansion, encoding)
    if attempt is None:
        raise error(f"exact synthesis takes one square root, and {target} has more", help=_ADVICE)
    return attempt, need.min_redundancy


def _approximately(
    target: Target, expansion: Series | Obstacle, encoding: str, tolerance: float
) -> tuple[Attempt, int]:
    from qbnn_ir.fourier.construction.approximation import approximate  # SciPy is slow to import

    best = approximate(target, expansion, encoding, tolerance)[-1]
    if best.error > tolerance:
        raise error(
            f"found no circuit within {tolerance:g} of {target} on {show_interval(target.interval)}"
            f": the best is within {best.error:.3g}, on {best.model.redundancy} {encoding} gates",
            help="raise --tolerance, narrow --interval or try the other --encoding",
        )
    return best, approximate_need(target, encoding, tolerance)
