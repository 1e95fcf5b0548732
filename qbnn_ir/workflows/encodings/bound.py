"""`bound`: the fewest encoding gates that a function needs, exactly or to a tolerance."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from qbnn_ir.angles import Angle
from qbnn_ir.fourier.algebra.expansion import expand
from qbnn_ir.fourier.algebra.target import (
    ENCODINGS,
    LINEAR,
    Interval,
    Target,
    check_request,
    show_interval,
)
from qbnn_ir.fourier.bounds.floors import approximate_need, error_floor
from qbnn_ir.fourier.bounds.ranks import Need, Status, exact_need
from qbnn_ir.support.diagnostics import counted
from qbnn_ir.support.result import Result


@dataclass(frozen=True)
class ErrorRange:
    """Where the least error of so many gates lies."""

    redundancy: int
    at_least: float | None  # proved, for every circuit
    achieved: float  # measured, on one of ours


@dataclass(frozen=True)
class Bound(Result):
    function: str
    encoding: str
    status: Status
    rank: int | None  # the Fourier rank, or for arcsine a lower bound on the sc-rank
    min_redundancy: int | None  # None if no number is enough, or we cannot tell
    reason: str
    encodings: Mapping[str, Need]  # what each needs to be exact
    interval: Interval | None = None
    tolerance: float | None = None
    achieved_redundancy: int | None = None  # of our circuit within the tolerance, if we have one
    achieved_error: float | None = None
    errors: tuple[ErrorRange, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        place = f" on {show_interval(self.interval)}" if self.interval else ""
        lines = [f"{self.function}{place}, exactly:"]
        for encoding, need in self.encodings.items():
            verdict = need.status if need.min_redundancy is None else _gates(need.min_redundancy)
            lines.append(f"  {encoding + ':':9}{verdict}; {need.reason}")
        if self.tolerance is not None and self.min_redundancy is not None:
            ours = self.achieved_redundancy
            lines += [
                f"to within {self.tolerance:g}:",
                f"  {self.encoding + ':':9}{_gates(self.min_redundancy)}; "
                + ("we found no such circuit" if ours is None else f"we reach it with {ours}"),
                "  gates  error at least  error achieved",
            ]
            for row in self.errors:
                floor = "-" if row.at_least is None else f"{row.at_least:.3g}"
                lines.append(f"  {row.redundancy:5}  {floor:>14}  {row.achieved:14.3g}")
        return "\n".join(lines)


def bound(
    expression: str | Angle,
    *,
    encoding: str = LINEAR,
    tolerance: float | None = None,
    interval: Sequence[float | str] | None = None,
) -> Bound:
    """Find how many encoding gates any circuit needs for a function of `x`.

    Args:
        expression: The function, as text or as an `Angle`.
        encoding: `"linear"` or `"arcsine"`.
        tolerance: The largest error to allow on the interval. The default is none.
        interval: Where the function must be matched. The default is [-1, 1], if one is needed.

    Returns:
        A lower bound, `min_redundancy`, for gates with two eigenvalues, and the reason for it.
        With a tolerance, also the errors that each number of gates must have and can reach.

    Examples:
        >>> qbnn.bound("cos(x)^4").min_redundancy
        2
    """
    check_request(encoding, tolerance)
    target = Target.of(expression, interval, needs_interval=tolerance is not None)
    expansion = expand(target)
    needs = {name: exact_need(expansion, name) for name in ENCODINGS}
    exact = Bound(
        str(target), encoding, **asdict(needs[encoding]), encodings=needs,
        interval=target.given_interval,
    )  # fmt: skip
    if tolerance is None:
        return exact
    from qbnn_ir.fourier.construction.approximation import approximate  # SciPy is slow to import

    errors = tuple(
        ErrorRange(model.redundancy, error_floor(target, encoding, model.redundancy), measured)
        for model, measured in approximate(target, expansion, encoding, tolerance)
    )
    method = "the Hankel bound" if encoding == LINEAR else "the number of its swings"
    return replace(
        exact,
        status="bounded",
        min_redundancy=approximate_need(target, encoding, tolerance),
        reason=f"by {method}, fewer gates cannot come within {tolerance:g}",
        tolerance=tolerance,
        achieved_redundancy=errors[-1].redundancy if errors[-1].achieved <= tolerance else None,
        achieved_error=errors[-1].achieved,
        errors=errors,
    )


def _gates(count: int) -> str:
    return f"at least {counted(count, 'encoding gate')}"
