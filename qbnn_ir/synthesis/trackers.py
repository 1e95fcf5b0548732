"""First-layer neurons that are updated from row to row instead of being computed afresh.

A tracker XORs the neuron's first value, and then each change in it, into an output qubit. It
never reads that qubit, which can therefore be any qubit that should hold the value.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np

from qbnn_ir.ir.arithmetic import Lookup, Turn
from qbnn_ir.ir.nodes import Call, Definition, Node, Seq, Within, gate, seq
from qbnn_ir.logic.tables import threshold_table
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.network import Neuron
from qbnn_ir.synthesis import registers
from qbnn_ir.synthesis.reduction import is_self_dual

_BATCH = 32  # changed inputs in one shared definition


@dataclass(frozen=True, eq=False)
class Tracker:
    """Its moves act on the weights and bias, then the parity and `own` qubits, then the output."""

    moves: Sequence[Definition | None]  # one for each row; None where nothing changes
    own: int = 0
    encode: Definition | None = None  # XORs the parity qubit into the weights, after the first move


def _weighted_sum(neuron: Neuron, flips: Sequence[int]) -> tuple[tuple[int, ...], int]:
    """What each weight and bias bit adds when it is 1, and what they must add up to."""
    amounts = (*(1 - 2 * flip for flip in flips), *neuron.bias_terms.values())
    return amounts, neuron.threshold - sum(flips)


def by_table(neuron: Neuron, patterns: Bits) -> Tracker:
    """Each move looks up the difference of two truth tables."""
    tables = [threshold_table(*_weighted_sum(neuron, flips)) for flips in patterns.tolist()]
    inputs = len(neuron.positions)
    return Tracker([_toggle(old ^ new, inputs) for old, new in pairwise([0, *tables])])


def by_popcount(family: Sequence[Neuron], patterns: Sequence[Bits]) -> list[Tracker]:
    """Keeps each sum in a register whose top bit is the output, and steps it as inputs change.

    Its lowest bit is the parity of the weights, give or take a constant, so it never moves, and
    neurons that share weights share it: the first one's first move fills it. With that parity
    XORed into each weight, a step reads nothing else but the Gray code above it.
    """
    neuron = family[0]
    amounts, _ = _weighted_sum(neuron, neuron.flips)
    inputs, most_bias = len(amounts), 2 ** len(neuron.bias) - 1
    size, offset = registers.biased(sum(map(abs, amounts)), neuron.threshold + most_bias)
    register = tuple(range(inputs, inputs + size))
    followed = [_nearest(rows) if is_self_dual(neuron) else rows for rows in patterns]
    moved = np.flatnonzero(np.any([(rows != rows[0]).any(axis=0) for rows in followed], axis=0))
    parity = registers.add([inputs], [(q, 1) for q, amount in enumerate(amounts) if amount % 2], 0)
    encode = Definition("encode", inputs + 1, seq(*(gate("cx", inputs, q) for q in moved.tolist())))

    def moves(rows: Bits, negated: list[int], is_first: bool) -> Iterator[Definition | None]:
        constants = (rows.sum(axis=1, dtype=np.int64) + offset + most_bias).tolist()
        terms = list(enumerate(_weighted_sum(neuron, rows[0].tolist())[0]))
        true_parity = seq(*[gate("x", inputs)] * (constants[0] % 2))
        start = registers.add(register, terms, constants[0], lowest=1, first=True)
        body = seq(*parity * is_first, *start, Within(true_parity, seq(*registers.read(register))))
        yield Definition("popcount", inputs + size, body)
        for row, (old, new) in enumerate(pairwise(rows)):
            changed = np.flatnonzero(old != new)
            steps = _steps(changed.tolist(), (old[changed] ^ constants[row] % 2).tolist(), register)
            steps += [gate("x", register[-1])] * (negated[row] ^ negated[row + 1])
            yield Definition("recount", inputs + size, seq(*steps)) if steps else None

    return [
        Tracker(list(moves(rows, (rows ^ true)[:, 0].tolist(), not i)), size - 2, encode)
        for i, (rows, true) in enumerate(zip(followed, patterns, strict=True))
    ]


def _nearest(patterns: Bits) -> Bits:
    """Each pattern or its negation, whichever is nearer to the one before."""
    far = 2 * (patterns[1:] != patterns[:-1]).sum(axis=1) > patterns.shape[1]
    return np.asarray(patterns ^ np.cumsum([0, *far])[:, None] % 2, np.uint8)


def _toggle(table: int, inputs: int) -> Definition | None:
    lookup = Lookup(tuple(range(inputs)), inputs, table)
    return Definition("update", inputs + 1, lookup) if table else None


def _steps(changed: list[int], flips: list[int], register: tuple[int, ...]) -> list[Node]:
    """Qubit `changed[i]`, XORed with `flips[i]`, says if that product differs from the low bit."""
    upper = register[1:]
    if len(upper) <= 2:
        pairs = enumerate(zip(changed, flips, strict=True))
        return [
            step for i, (qubit, flip) in pairs for step in _one_step(qubit, flip ^ i % 2, upper)
        ]
    if not changed:
        return []
    ordered = sorted(zip(flips, changed, strict=True))
    batches = (ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH))
    adds = (
        Call(_add(tuple(flip for flip, _ in batch), len(upper)), (*(q for _, q in batch), *upper))
        for batch in batches
    )
    is_odd = len(changed) % 2 == 1
    return [
        Call(_gray_terms(len(upper), opening=True, is_odd=is_odd), upper),
        *adds,
        Call(_gray_terms(len(upper), opening=False, is_odd=is_odd), upper),
    ]


def _one_step(qubit: int, flip: int, upper: tuple[int, ...]) -> list[Node]:
    """A Gray counter of up to three bits goes up or down for one AND and one CX."""
    if len(upper) == 1:
        return [Lookup((qubit,), upper[0], 0b10 >> flip)]
    gray, top = upper
    return [Lookup((qubit, gray), top, 0b10 >> flip), Lookup((qubit,), gray, 0b01 << flip)]


# Bit j changes by (the sum's change - the lower bits' change) / 2^j. That is a whole number, so its
# sign is of no account, and each bit b may stand as (-1)^(b XOR the old low bit).


@cache
def _add(flips: tuple[int, ...], upper: int) -> Definition:
    """The sum's change: each product that flips adds 1 or takes 1 away."""
    terms = [(qubit, 4 * flip - 2) for qubit, flip in enumerate(flips)]
    register = range(len(flips) - 1, len(flips) + upper)
    turns = registers.add(register, terms, len(flips) - 2 * sum(flips), lowest=1)
    return Definition("add", len(flips) + upper, Seq(tuple(turns)))


@cache
def _gray_terms(upper: int, opening: bool, is_odd: bool) -> Definition:
    """The old lower bits' share, from the top down, or the new ones', from the bottom up."""
    sign = 1 if opening or is_odd else -1
    turns = []
    for j in range(1, upper + 1):
        shares = [sign * registers.share(i, j, upper + 1) for i in range(j)]
        terms = [(tuple(range(i)), -shares[i]) for i in range(1, j)]
        constant = sum(shares, Fraction(0)) / 2
        ordered = tuple(reversed(terms) if opening else terms)
        turns.append(Turn(j - 1, ordered, constant, from_bit=opening, to_bit=not opening))
    return Definition("open" if opening else "close", upper, seq(*turns[:: -1 if opening else 1]))
