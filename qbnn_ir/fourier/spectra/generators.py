"""The eigenvalues of encoding gates' generators, whose gaps are the frequencies."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from qbnn_ir.fourier.algebra.constants import Rational, common_unit, fingerprint
from qbnn_ir.paulis import Pauli

WeightedPaulis: TypeAlias = tuple[tuple[Pauli, Rational], ...]

_MOST_TIED = 14  # products whose signs are tried in every combination


class Generator(NamedTuple):
    """The H of a gate `exp(-i angle H / 2)`: a sum of products that commute.

    Gates with equal `layer` commute with each other and can be brought side by side.
    """

    layer: Hashable
    terms: WeightedPaulis


class Levels(NamedTuple):
    """Eigenvalues, as all the sums of one number from each set."""

    sets: tuple[frozenset[Rational], ...]
    all_occur: bool = True  # or else they are a superset

    @staticmethod
    def joined(parts: Iterable["Levels"]) -> "Levels":
        listed = list(parts)
        sets = tuple(values for part in listed for values in part.sets)
        return Levels(sets, all(part.all_occur for part in listed))


def levels(weighted: Iterable[tuple[Generator, Rational]]) -> Levels:
    """Of gates whose angles are these multiples of one number. A layer counts as one gate."""
    layers: dict[Hashable, dict[WeightedPaulis, Rational]] = defaultdict(lambda: defaultdict(int))
    for generator, weight in weighted:
        layers[generator.layer][generator.terms] += weight
    return Levels.joined(map(_layer_levels, layers.values()))


def _layer_levels(gates: dict[WeightedPaulis, Rational]) -> Levels:
    scaled = [tuple((p, size * weight) for p, size in terms) for terms, weight in gates.items()]
    together = sum_levels(tuple(term for terms in scaled for term in terms))
    if together.all_occur:
        return together
    return Levels.joined(map(sum_levels, scaled))._replace(all_occur=False)


@lru_cache(64)
def sum_levels(terms: WeightedPaulis) -> Levels:
    """The eigenvalues of half a sum of commuting products.

    Independent products take their signs freely, and those fix the signs of the rest.
    """
    totals: dict[Pauli, Rational] = defaultdict(int)
    for pauli, size in terms:
        totals[unsigned(pauli)] += size * pauli.sign
    paulis = [pauli for pauli, size in totals.items() if fingerprint(size)]
    sizes = [totals[pauli] for pauli in paulis]
    return Levels.joined(_tied_levels(group, sizes) for group in _tied_groups(paulis))


def unsigned(pauli: Pauli) -> Pauli:
    return Pauli(pauli.x, pauli.z, (pauli.x & pauli.z).bit_count() % 4)


class _Factorised(NamedTuple):
    """The product with this `number` is `sign` times those in the mask `factors`."""

    number: int
    factors: int
    sign: int


def _tied_levels(group: list[_Factorised], sizes: Sequence[Rational]) -> Levels:
    free = [term.number for term in group if term.factors == 1 << term.number]
    if not 1 < len(free) <= _MOST_TIED:
        halves = (Fraction(sizes[term.number], 2) for term in group)
        return Levels(tuple(frozenset((half, -half)) for half in halves), len(group) == 1)
    unit = common_unit(sizes[term.number] for term in group)  # integers add faster
    choices = np.arange(2 ** len(free))
    totals = np.zeros(len(choices), object)
    for index, factors, sign in group:
        packed = sum(1 << bit for bit, i in enumerate(free) if factors >> i & 1)
        size = sign * (sizes[index] // unit)
        totals += np.array([size, -size], object)[np.bitwise_count(choices & packed) % 2]
    return Levels((frozenset(total * unit / 2 for total in set(totals)),))


def _tied_groups(paulis: Sequence[Pauli]) -> Iterable[list[_Factorised]]:
    """The products, grouped so that the signs in one group say nothing of those in another."""
    groups: dict[int, list[_Factorised]] = {}  # by the mask of their independent products
    for term in _factorised(paulis):
        mask, members = term.factors, [term]
        is_independent = mask == 1 << term.number
        for other in [] if is_independent else [m for m in groups if m & term.factors]:
            mask, members = mask | other, groups.pop(other) + members
        groups[mask] = members
    return groups.values()


def _factorised(paulis: Sequence[Pauli]) -> Iterator[_Factorised]:
    """By Gaussian elimination."""
    pivots: dict[tuple[int, int], tuple[Pauli, int]] = {}
    for index, pauli in enumerate(paulis):
        factors = 0
        while (lead := _lead(pauli)) in pivots:
            pauli, factors = pauli.times(pivots[lead][0]), factors ^ pivots[lead][1]
        if pauli.x or pauli.z:
            pivots[lead] = pauli, factors | 1 << index
            yield _Factorised(index, 1 << index, 1)
        else:
            yield _Factorised(index, factors, pauli.sign)


def _lead(pauli: Pauli) -> tuple[int, int]:
    return pauli.x.bit_length(), 0 if pauli.x else pauli.z.bit_length()
