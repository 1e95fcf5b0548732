"""Which construction serves a request, or why none does."""

from typing import NamedTuple

from qbnn_ir.fourier.algebra.expansion import Obstacle, expand
from qbnn_ir.fourier.algebra.series import Series
from qbnn_ir.fourier.algebra.target import ENCODINGS, LINEAR, Target, show_interval
from qbnn_ir.fourier.bounds.floors import approximate_need
from qbnn_ir.fourier.bounds.ranks import exact_need
from qbnn_ir.fourier.construction.exact import Attempt, exact_attempt
from qbnn_ir.support.diagnostics import error

_ADVICE = "approximate it with --tolerance EPS --interval A B"


class Construction(NamedTuple):
    attempt: Attempt
    min_redundancy: int  # of any circuit for the same request


def construct(target: Target, encoding: str | None, tolerance: float | None) -> Construction:
    """The encoding is linear by default, but arcsine where only that is exact."""
    expansion = expand(target)
    if tolerance is not None:
        return _approximately(target, expansion, encoding or LINEAR, tolerance)
    exact = (e for e in ENCODINGS if exact_need(expansion, e).status == "bounded")
    return _exactly(target, expansion, encoding or next(exact, LINEAR))


def _exactly(target: Target, expansion: Series | Obstacle, encoding: str) -> Construction:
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
    return Construction(attempt, need.min_redundancy)


def _approximately(
    target: Target, expansion: Series | Obstacle, encoding: str, tolerance: float
) -> Construction:
    from qbnn_ir.fourier.construction.approximation import approximate  # SciPy is slow to import

    best = approximate(target, expansion, encoding, tolerance)[-1]
    if best.error > tolerance:
        raise error(
            f"found no circuit within {tolerance:g} of {target} on {show_interval(target.interval)}"
            f": the best is within {best.error:.3g}, on {best.model.redundancy} {encoding} gates",
            help="raise --tolerance, narrow --interval or try the other --encoding",
        )
    return Construction(best, approximate_need(target, encoding, tolerance))
