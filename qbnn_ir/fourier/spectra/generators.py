"""The eigenvalues of a gate's generator H, where the gate is `exp(-i angle H)`."""

from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from qbnn_ir.angles import ONE, ZERO
from qbnn_ir.fourier.algebra.constants import Rational, constant
from qbnn_ir.ir.gates import GATES, base_matrix
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.paulis import PauliProduct, PauliSum

# The eigenvalues are the sums of one number from each set.
Levels: TypeAlias = tuple[frozenset[Rational], ...]

_MOST_ENTANGLED = 14  # products whose signs are tried in every combination


@cache
def gate_levels(name: str, position: int, qubit_count: int) -> Levels:
    """Read off the gate table's matrix, with the angle at that position set to 1."""
    angles = tuple(ONE if i == position else ZERO for i in range(GATES[name].angle_count))
    base = base_matrix(Gate(name, (), angles))
    levels = {Fraction(-phase).limit_denominator(64) for phase in np.angle(np.linalg.eigvals(base))}
    is_controlled = len(base) < 2**qubit_count
    return (frozenset(levels | {0} if is_controlled else levels),)


class _Pauli(NamedTuple):
    """`i^turns X^flips Z^signs`, which is the product of the independent terms in `factors`."""

    flips: int
    signs: int
    turns: int
    factors: int

    def times(self, other: "_Pauli") -> "_Pauli":
        turns = self.turns + other.turns + 2 * (self.signs & other.flips).bit_count()
        return _Pauli(
            self.flips ^ other.flips, self.signs ^ other.signs, turns, self.factors ^ other.factors
        )


@lru_cache(64)
def sum_levels(generator: PauliSum) -> tuple[Levels, bool]:
    """The levels of half a sum of commuting products, and whether all of them occur.

    Independent products take their signs freely, and those fix the signs of the rest.
    """
    terms = [(product, constant(size) / 2) for product, size in generator.terms if product]
    dependent = _dependencies([product for product, _ in terms])
    tied = [i for i in range(len(terms)) if any(mask >> i & 1 for mask, _ in dependent.values())]
    free = [frozenset((size, -size)) for _, size in terms]
    if len(tied) > _MOST_ENTANGLED:
        return tuple(free), False
    choices = np.arange(2 ** len(tied))
    levels = np.zeros(len(choices), object)
    for index, (mask, sign) in (dependent | {i: (1 << i, 1) for i in tied}).items():
        packed = sum(1 << bit for bit, i in enumerate(tied) if mask >> i & 1)
        size = sign * terms[index][1]
        levels += np.array([size, -size])[np.bitwise_count(choices & packed) % 2]
    others = (levels for i, levels in enumerate(free) if i not in dependent and i not in tied)
    return (frozenset(levels), *others), True


def _dependencies(products: list[PauliProduct]) -> dict[int, tuple[int, int]]:
    """By elimination: which products equal a product of earlier ones, of which, with what sign."""
    pivots: dict[tuple[int, int], _Pauli] = {}
    dependent = {}
    for index, product in enumerate(products):
        flips, signs = (sum(1 << q for q, p in product if p in pair) for pair in ("XY", "YZ"))
        pauli = _Pauli(flips, signs, (flips & signs).bit_count(), 1 << index)
        while (lead := _lead(pauli)) in pivots:
            pauli = pauli.times(pivots[lead])
        if pauli.flips or pauli.signs:
            pivots[lead] = pauli
        else:
            dependent[index] = pauli.factors ^ 1 << index, -1 if pauli.turns % 4 else 1
    return dependent


def _lead(pauli: _Pauli) -> tuple[int, int]:
    return pauli.flips.bit_length(), 0 if pauli.flips else pauli.signs.bit_length()
