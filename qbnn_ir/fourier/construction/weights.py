"""Few encoding weights whose signed sums reach every frequency of a set.

The search peels off one weight at a time: a weight a leaves the centres c such that every frequency
is c - a, c or c + a. What is left is finished in balanced ternary, or solved for if it is small.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from qbnn_ir.fourier.algebra.constants import Rational, common_unit
from qbnn_ir.fourier.algebra.target import Reals
from qbnn_ir.fourier.bounds.ranks import least_redundancy

_BEAM = 12
_CANDIDATES = 16
_MOST_SOLVED = 4  # five unknown weights have 2 * 10^8 systems of equations
_HALVINGS = 20


class _Peeled(NamedTuple):
    weight: Rational
    centres: frozenset[Rational]  # what the later weights must reach; all are positive


_Peeling: TypeAlias = tuple[_Peeled, ...]


def choose_weights(
    frequencies: Sequence[Rational],
) -> tuple[list[Fraction], dict[Rational, tuple[int, ...]]]:
    """The weights in rising order, and for each frequency the sign, or 0, of each in its sum."""
    unit = common_unit(frequencies) / 2**_HALVINGS
    whole = {frequency: int(frequency / unit) for frequency in frequencies}
    peeling = _search(frozenset(whole.values()))
    order = sorted(range(len(peeling)), key=lambda index: peeling[index].weight)
    digits = {frequency: list(_digits(value, peeling)) for frequency, value in whole.items()}
    return (
        [peeling[index].weight * unit for index in order],
        {frequency: tuple(row[index] for index in order) for frequency, row in digits.items()},
    )


def _search(values: frozenset[Rational]) -> _Peeling:
    fewest = least_redundancy(len(values))
    plain = tuple(_Peeled(v, frozenset(w for w in values if w > v)) for v in sorted(values))
    best = min(plain, _ternary(values, len(plain)) or plain, key=len)
    beam: dict[frozenset[Rational], _Peeling] = {values: ()}
    while beam and len(best) > fewest:
        for place, (rest, peeling) in enumerate(beam.items()):
            ending = _ternary(rest, len(best) - len(peeling) - 1)
            if ending is None and place < 2:
                ending = _solved(rest, len(best) - len(peeling) - 1)
            best = best if ending is None else peeling + ending
        grown = {
            peeled.centres: (*peeling, peeled)
            for rest, peeling in list(beam.items())[::-1]
            for peeled in _next_weights(rest)
            if len(peeling) + 1 + least_redundancy(len(peeled.centres)) < len(best)
        }
        width = max(1, _BEAM * 6 // max(len(best), 6))  # deep searches get less at each level
        beam = {rest: grown[rest] for rest in sorted(grown, key=len)[:width]}
    if fewest < len(best) <= _MOST_SOLVED + 1:
        return _solved(values, len(best) - 1) or best
    return best


def _ternary(values: frozenset[Rational], most: int) -> _Peeling | None:
    """Weights 1, 3, 9, ... times the common unit, skipping those that no value needs."""
    peeling: list[_Peeled] = []
    while values and len(peeling) < most:
        unit = common_unit(values)
        values = frozenset((value // unit + 1) // 3 * 3 * unit for value in values) - {0}
        peeling.append(_Peeled(unit, values))
    return None if values or most < 0 else tuple(peeling)


def _next_weights(values: frozenset[Rational]) -> Iterator[_Peeled]:
    falling = sorted(values, reverse=True)
    points = [*falling[:24], 0, *(-value for value in falling[:24])]
    gaps = Counter(a - b for a, b in itertools.combinations(points, 2))
    votes = gaps + Counter({gap // 2: count for gap, count in gaps.items() if gap % 2 == 0})
    for weight in [*falling[-1:], *(gap for gap, _ in votes.most_common(_CANDIDATES))]:
        reached, centres = {weight}, set()
        for value in falling:
            if value not in reached:
                centres.add(centre := _size(value - weight))
                reached |= {centre, centre + weight, _size(centre - weight)}
        yield _Peeled(weight, frozenset(centres))


def _solved(values: frozenset[Rational], most: int) -> _Peeling | None:
    """Try every way of writing some of the values as signed sums of as many unknown weights."""
    falling = sorted(values, reverse=True)
    scaled = np.array([float(Fraction(value) / falling[0]) for value in falling])
    for count in range(max(least_redundancy(len(values)), 1), min(most, _MOST_SOLVED) + 1):
        adjugates, determinants, signs = _systems(count)
        for chosen in _subsets(len(values), count):
            trials = (adjugates @ scaled[chosen]) / determinants[:, None]
            alive, sums = np.arange(len(trials)), abs(trials @ signs.T)
            for value in np.delete(scaled, chosen):
                hit = (abs(sums - value) < 1e-12).any(axis=1)
                alive, sums = alive[hit], sums[hit]
            for index in alive[:8]:
                totals = adjugates[index].astype(int).astype(object) @ [falling[i] for i in chosen]
                weights = [abs(Fraction(total) / int(determinants[index])) for total in totals]
                if values <= _sums(weights):
                    return tuple(_Peeled(w, _sums(weights[i + 1 :])) for i, w in enumerate(weights))
    return None


def _subsets(size: int, count: int) -> Iterator[list[int]]:
    """All the subsets for three weights, and an even spread of them for four."""
    stride = math.comb(size, count) // 10 + 1 if count == _MOST_SOLVED else 1
    return map(list, itertools.islice(itertools.combinations(range(size), count), 0, None, stride))


@cache
def _systems(count: int) -> tuple[Reals, Reals, Reals]:
    """The invertible matrices of -1, 0 and 1, but for the order and signs of their columns."""
    every = np.array(list(itertools.product((1.0, 0.0, -1.0), repeat=count)))
    signs = every[: len(every) // 2]
    matrices = signs[list(itertools.combinations(range(len(signs)), count))].transpose(0, 2, 1)
    determinants = np.rint(np.linalg.det(matrices))
    matrices, determinants = matrices[determinants != 0], determinants[determinants != 0]
    return np.rint(np.linalg.inv(matrices) * determinants[:, None, None]), determinants, signs


def _sums(weights: Iterable[Rational]) -> frozenset[Rational]:
    sums: set[Rational] = {0}
    for weight in weights:
        sums |= {_size(total + sign * weight) for total in sums for sign in (1, -1)}
    return frozenset(sums - {0})


def _size(value: Rational) -> Rational:
    return max(value, -value)  # `abs` loses the type


def _digits(value: Rational, peeling: _Peeling) -> Iterator[int]:
    for weight, centres in peeling:
        options = {digit: value - digit * weight for digit in (0, 1, -1)}
        digit = next(d for d, rest in options.items() if not rest or abs(rest) in centres)
        value = options[digit]
        yield digit
