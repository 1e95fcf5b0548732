"""The frequencies that gates can give: every sum of one eigenvalue gap from each."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from qbnn_ir.fourier.algebra.constants import Rational, common_unit, is_rounded

MOST_LISTED = 100_000
_MOST_HELD = 2_000_000
_MOST_BITS, _MOST_BIT_STEPS = 2**28, 2**35
_IRRATIONAL_BITS = 200  # kept of weights that have no common unit
_NOISE = 2**32  # in those units: sums this close are one


@dataclass(frozen=True)
class Spectrum:
    """The spread is the number of positive frequencies. It lies between `least` and `most`."""

    least: int
    most: int
    highest: float
    frequencies: tuple[float, ...] | None  # from 0 up, unless there are too many to list


def spectrum(levels: Iterable[frozenset[Rational]]) -> Spectrum:
    """The differences between all sums of one level from each set."""
    sets = [sorted(values) for values in levels if len(values) > 1]
    unit, noise = common_unit(v - values[0] for values in sets for v in values), 0
    smallest = min((values[-1] - values[0] for values in sets), default=unit)
    if is_rounded(unit) and smallest > unit * 2**_IRRATIONAL_BITS:
        unit, noise = Fraction(smallest, 2**_IRRATIONAL_BITS), _NOISE
    steps = ([round((v - values[0]) / unit) for v in values] for values in sets)
    factors = sorted((f for s in steps for f in _gap_factors(s)), key=lambda factor: factor[-1])
    span = sum(factor[-1] for factor in factors)
    if span <= _MOST_BITS and span * sum(map(len, factors)) <= _MOST_BIT_STEPS:
        least, most, sums = _by_bits(factors)
    else:
        least, most, sums = _by_sets(factors, noise)
    frequencies = None
    if sums is not None and most // 2 <= MOST_LISTED:
        frequencies = tuple(multiple(total - sums[most // 2], unit) for total in sums[most // 2 :])
    return Spectrum(least // 2, most // 2, multiple(span // 2, unit), frequencies)


def multiple(count: int, unit: Fraction) -> float:
    """An integer if the product is one, or else the nearest float."""
    whole, rest = divmod(count * unit.numerator, unit.denominator)
    return count * unit.numerator / unit.denominator if rest else whole


def _gap_factors(levels: list[int]) -> list[list[int]]:
    """Sets from 0 up whose sums are the gaps between the levels, shifted up by the largest."""
    top = levels[-1]
    if len(levels) > 32:
        return [levels, [top - level for level in reversed(levels)]]
    return [sorted({top + a - b for a in levels for b in levels})]


def _by_bits(factors: list[list[int]]) -> tuple[int, int, list[int] | None]:
    members = 1
    for factor in factors:
        before = members
        for step in factor:
            members |= before << step
    count = members.bit_count()
    if count // 2 > MOST_LISTED:
        return count, count, None
    octets = np.frombuffer(members.to_bytes(members.bit_length() // 8 + 1, "little"), np.uint8)
    used = np.flatnonzero(octets)
    rows, bits = np.nonzero(np.unpackbits(octets[used, None], axis=1, bitorder="little"))
    return count, count, (8 * used[rows] + bits).tolist()


def _by_sets(factors: list[list[int]], noise: int) -> tuple[int, int, list[int] | None]:
    """Lists the sums while they fit in memory, and from then on bounds their number."""
    sums: list[int] | None = [0]
    least, most, span = 1, 1, 0
    words = 1 + max((factor[-1] for factor in factors), default=0).bit_length() // 512
    for factor in factors:
        gaps = [b - a for a, b in pairwise(factor)]
        if sums is not None and len(sums) * len(factor) * words <= _MOST_HELD:
            every = sorted(total + step for step in factor for total in sums)
            sums = [0, *(b for a, b in pairwise(every) if b - a > noise)]
            least = most = len(sums)
        elif min(gaps) > span + noise:  # the shifted copies do not overlap
            sums, least, most = None, least * len(factor), most * len(factor)
        elif least == span + 1 >= max(gaps):  # the copies of an unbroken run join up
            sums, least, most = None, least + factor[-1], most + factor[-1]
        else:
            sums, most = None, min(most * len(factor), span + factor[-1] + 1)
        span += factor[-1]
    return least, most, sums
