"""Lookups and turns as gates.

Between two H gates, flipping a bit is a phase gate of pi, and a CX from a control reverses the
sense of the phase gates that follow wherever that control is 1:

    CX(c, t); P(a) on t; CX(c, t)  =  a rotation of t by a * (-1)^c, up to a phase

So after CX gates from several controls, a rotation's sign is their *parity*. Any sum of parities is
a walk from one parity to the next, at one CX for each control that enters or leaves. While the
target holds a bit a CX only changes its phase, so such a walk may start and end at any parity.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np

from qbnn_ir.angles import pi_times
from qbnn_ir.ir.arithmetic import Lookup, Turn
from qbnn_ir.ir.nodes import Gate, Node, Seq, gate
from qbnn_ir.ir.walk import on_qubits
from qbnn_ir.logic.tables import spectrum
from qbnn_ir.logic.tour import short_path

_HALF = Fraction(1, 2)


def lower_lookup(lookup: Lookup) -> Node:
    shape, qubits = _lookup_gates(lookup.table, len(lookup.controls)), lookup.qubits
    return Seq(tuple([on_qubits(step, qubits) for step in shape]))


def lower_turns(turns: Iterable[Turn]) -> list[Gate]:
    """Neighbours that read the same controls share the work of stepping between them."""
    gates: list[Gate] = []
    for parities, same in groupby(turns, key=lambda turn: [parity for parity, _ in turn.terms]):
        group = list(same)
        whole = [turn for turn in group if _is_whole(turn)]
        partial = [turn for turn in group if not _is_whole(turn)]
        saving = (len(parities) - 1) * (len(partial) - 2) + len(whole) * (len(parities) // 2)
        distinct = len({turn.target for turn in group}) == len(group)
        odd = all(amount % 2 for turn in whole for _, amount in turn.terms)
        single = all(len(parity) == 1 for parity in parities)
        if parities and saving > 0 and distinct and odd and single:
            gates += _walk_together([parity[0] for parity in parities], partial, whole)
        else:
            gates += (step for turn in group for step in _walk_alone(turn))
    return gates


@lru_cache(maxsize=4096)
def _lookup_gates(table: int, inputs: int) -> tuple[Gate, ...]:
    """`table = (1 - sum of its Walsh terms) / 2`, with parities counted from the first term."""
    terms = spectrum(table, inputs)
    parities = sorted(terms, key=_gray_rank)
    if len(parities) == 1:
        flip = [gate("x", inputs)] * (terms[parities[0]] < 0)
        return (*(gate("cx", control, inputs) for control in _members(parities[0])), *flip)
    distances = np.bitwise_count(np.bitwise_xor.outer(parities, parities)).astype(np.int64)
    if distances.diagonal(1).max() > 1:
        parities = [parities[point] for point in short_path(distances, starts=4)]

    steps: list[int] = []
    angles = [_HALF - Fraction(terms[parities[0]], 2 ** (inputs + 1))]
    for before, after in pairwise(parities):
        steps += _members(before ^ after)
        angles += [Fraction(0)] * (len(steps) - len(angles))
        angles.append(Fraction(-terms[after], 2 ** (inputs + 1)))
    # That leaves the first parity in the target. A step takes its control out for nothing.
    leftover = []
    for control in _members(parities[0]):
        if control in steps:
            angles[steps.index(control)] += _HALF
            angles[steps.index(control) + 1] -= _HALF
        else:
            leftover.append(gate("cx", control, inputs))
    gates = [gate("h", inputs), *_rotate(inputs, angles[0])]
    for control, angle in zip(steps, angles[1:], strict=True):
        gates += gate("cx", control, inputs), *_rotate(inputs, angle)
    return (*gates, gate("h", inputs), *leftover)


def _walk_alone(turn: Turn) -> list[Gate]:
    target = turn.target
    if _is_whole(turn):
        controls = (qubit for parity, amount in turn.terms if amount % 2 for qubit in parity)
        return [*(gate("cx", qubit, target) for qubit in controls), *_constant_part(turn)]
    stops = [(set(parity), -amount / 2) for parity, amount in turn.terms]
    home: tuple[set[int], Fraction] = (set(), _mean(turn))
    stops = [*stops, home] if turn.from_bit else [home, *stops]
    if not turn.from_bit and not turn.to_bit:
        stops.append((set(), Fraction(0)))
    gates, parity = [gate("h", target)], stops[0][0]
    for following, angle in stops:
        gates += (gate("cx", qubit, target) for qubit in sorted(parity ^ following))
        gates += _rotate(target, angle)
        parity = following
    return [*gates, gate("h", target)]


def _walk_together(controls: Sequence[int], partial: list[Turn], whole: list[Turn]) -> list[Gate]:
    """With the next control XORed into this one, each target moves on with a single CX."""
    gates = [step for turn in whole for step in _constant_part(turn)]
    for turn in partial:
        gates += gate("h", turn.target), *_rotate(turn.target, _mean(turn))
        gates.append(gate("cx", controls[0], turn.target))
    for position, control in enumerate(controls):
        difference = [gate("cx", following, control) for following in controls[position + 1 :][:1]]
        gates += difference
        for turn in partial:
            gates += _rotate(turn.target, -turn.terms[position][1] / 2)
            gates.append(gate("cx", control, turn.target))
        if position % 2 == 0:
            gates += (gate("cx", control, turn.target) for turn in whole)
        gates += difference
    return gates + [gate("h", turn.target) for turn in partial]


def _is_whole(turn: Turn) -> bool:
    return all(amount.denominator == 1 for _, amount in turn.terms)


def _mean(turn: Turn) -> Fraction:
    return turn.constant + sum((amount for _, amount in turn.terms), Fraction(0)) / 2


def _constant_part(turn: Turn) -> list[Gate]:
    if turn.constant.denominator == 1:
        return [gate("x", turn.target)] * (turn.constant.numerator % 2)
    return [gate("h", turn.target), *_rotate(turn.target, turn.constant), gate("h", turn.target)]


def _rotate(qubit: int, half_turns: Fraction) -> list[Gate]:
    reduced = 1 - (1 - half_turns) % 2
    return [gate("p", qubit, angle=pi_times(reduced))] if reduced else []


def _members(parity: int) -> list[int]:
    return [position for position in range(parity.bit_length()) if parity >> position & 1]


def _gray_rank(code: int) -> int:
    return code ^ _gray_rank(code >> 1) if code else 0
