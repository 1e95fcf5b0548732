"""Choosing full adders that several rows can share.

Every row adds up the same bits, but negates its own choice of them. A full adder's one AND serves
all the rows, since negating an input changes the carry only by XORs:

    majority(a, b, NOT c) = majority(a, b, c) XOR a XOR b

Where two rows negate all three inputs or none, the carry itself is the same up to negation, and so
the adders that read it are shared in turn. Inputs on which the rows agree are thus counted once.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, count
from typing import Any, NamedTuple, TypeAlias

from qbnn_ir.logic.threshold import full_adder
from qbnn_ir.logic.xag import Form, Xag

# Each adder's three inputs. Bits are numbered: the inputs, then each adder's sum and carry.
Adders: TypeAlias = tuple[tuple[int, int, int], ...]

MOST_ROWS = 12  # among more, so few inputs are alike that it is not worth looking
_WINDOW = 24  # bits, among which the next adder's are chosen


class _Bit(NamedTuple):
    """Each mask has a place for each pair of rows."""

    negated: int  # one of the two rows negates it
    shared: int  # both have it, up to negation
    number: int


@lru_cache(maxsize=256)
def shared_adders(patterns: tuple[tuple[int, ...], ...]) -> Adders:
    """For rows that negate the inputs where their patterns are 1."""
    pairs = list(combinations(patterns[:MOST_ROWS], 2))
    everywhere = 2 ** len(pairs) - 1
    column = [
        _Bit(sum((a[i] ^ b[i]) << place for place, (a, b) in enumerate(pairs)), everywhere, i)
        for i in range(len(patterns[0]))
    ]
    adders, numbers = [], count(len(column))
    while len(column) > 2:
        column.sort(reverse=True)  # which brings like bits into one window
        carries = []
        while len(column) > 2:
            a, b, c = _best_three(column[:_WINDOW])
            for bit in a, b, c:
                column.remove(bit)
            adders.append((a.number, b.number, c.number))
            shared, alike = a.shared & b.shared & c.shared, _alike(a, b) & _alike(a, c)
            column.append(_Bit(a.negated ^ b.negated ^ c.negated, shared, next(numbers)))
            carries.append(_Bit(a.negated & alike, alike, next(numbers)))
        column = carries
    return tuple(adders)


def add_up(xag: Xag[Any], forms: Sequence[Form], adders: Adders) -> list[tuple[Form, int]]:
    """Fewer forms, with weights, whose sum is the number of `forms` that are true."""
    bits = {number: (form, 1) for number, form in enumerate(forms)}
    numbers = count(len(forms))
    for inputs in adders:
        (a, weight), (b, _), (c, _) = map(bits.pop, inputs)
        total, carry = full_adder(xag, a, b, c)
        bits[next(numbers)] = total, weight
        bits[next(numbers)] = carry, 2 * weight
    return list(bits.values())


def _alike(a: _Bit, b: _Bit) -> int:
    """The pairs of rows that share both bits, and negate both or neither."""
    return a.shared & b.shared & ~(a.negated ^ b.negated)


def _best_three(bits: list[_Bit]) -> tuple[_Bit, _Bit, _Bit]:
    """Those whose AND, and then whose carry, the most pairs of rows would share."""
    best, most = (bits[0], bits[1], bits[2]), (0, 0)
    for (_, a), (second, b) in combinations(enumerate(bits), 2):
        shared, alike = a.shared & b.shared, _alike(a, b)
        if (shared.bit_count(), alike.bit_count()) > most:  # a third bit can only lower that
            for c in bits[second + 1 :]:
                worth = (shared & c.shared).bit_count(), (alike & _alike(a, c)).bit_count()
                if worth > most:
                    best, most = (a, b, c), worth
    return best
