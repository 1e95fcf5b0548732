"""How many encoding gates a function needs to be represented exactly.

The results are Gil Vidal and Theis's, as corrected in docs/encodings.md.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from qbnn_ir.fourier.algebra.constants import Rational
from qbnn_ir.fourier.algebra.expansion import Obstacle
from qbnn_ir.fourier.algebra.series import Series
from qbnn_ir.fourier.algebra.target import LINEAR

Status: TypeAlias = Literal["bounded", "impossible", "unknown"]


@dataclass(frozen=True)
class Need:
    status: Status
    reason: str
    rank: int | None = None
    min_redundancy: int | None = None


def exact_need(expansion: Series | Obstacle, encoding: str) -> Need:
    if isinstance(expansion, Obstacle):
        return Need("impossible" if expansion.proven else "unknown", expansion.reason)
    return _linear_need(expansion) if encoding == LINEAR else _arcsine_need(expansion)


def largest_spread(redundancy: int) -> int:
    return (int(3**redundancy) - 1) // 2


def least_redundancy(rank: int) -> int:
    """Corollary 5: `ceil(log3(2 rank + 1))`, in integers."""
    redundancy = 0
    while largest_spread(redundancy) < rank:
        redundancy += 1
    return redundancy


def arcsine_dimension(degree: int, arguments: int) -> int:
    """Of the functions of `degree` arcsine gates that have so many different arguments, at most.

    The square roots of any k arguments multiply a polynomial of degree `degree - k`.
    """
    return ((2 * degree + 2 - arguments) << arguments) // 2


def frequencies(series: Series) -> list[Rational]:
    return sorted(term.frequency for term in series.terms if term.frequency > 0)


def degree(series: Series) -> int:
    """With a pair of square roots, which one gate gives, counting as one."""
    return max((term.power + len(term.radicands) // 2 for term in series.terms), default=0)


def _linear_need(series: Series) -> Need:
    if any(term.power or term.growth or term.radicands for term in series.terms):
        return Need("impossible", "its Fourier rank is infinite: it is no finite sum of waves")
    rank = len(frequencies(series))
    reason = f"its Fourier rank is {rank}, and n gates give at most (3^n - 1) / 2 frequencies"
    return Need("bounded", reason, rank, least_redundancy(rank))


def _arcsine_need(series: Series) -> Need:
    if not series.is_algebraic:
        return Need("impossible", "it holds a wave or an exponential, and arcsine gates give none")
    products = {term.radicands for term in series.terms}
    if any(len(roots) % 2 or any(len(r) > 2 for r in roots) for roots in products):
        return Need("impossible", "its square roots are not of the form sqrt(1 - (a x + b)^2)")
    rank = len(products)
    if not series.radicands:
        reason = f"it is a polynomial of degree {degree(series)}, and each gate adds one"
        return Need("bounded", reason, rank, degree(series))
    reason = f"its degree is {degree(series)}, and its sc-rank at least {rank}"
    # n gates have 2^n products of square roots, and each gate has one branch point on each side.
    sides = [int(radicand[-1]) for radicand in series.radicands]
    least = max(degree(series), (rank - 1).bit_length(), sides.count(1), sides.count(-1))
    return Need("bounded", reason, rank, least)
