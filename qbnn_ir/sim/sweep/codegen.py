"""Turns a trace into straight-line code over registers that each hold a block of strings.

A string's place in the sweep is its lane within a block, then the number of the block. From one
block to the next only the low bits of that number change, so the code is sorted by the lowest of
them that each instruction depends on, and entered part of the way down.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qbnn_ir.sim.sweep.trace import Trace, Wire

# 512 bytes a register, so 64 fit a first-level cache. Numba's cached kernel has these built in.
LANE_BITS = 12
AND, AND_NOT, OR, XOR = range(4)


class Code(NamedTuple):
    """Register `i` starts as bit `i` of a string's place, and the next as all ones."""

    instructions: bytes  # int32 rows of operation, destination, left, right
    entries: tuple[int, ...]  # where to start if bit k is the highest to change in the block number
    register_count: int
    places: tuple[int, ...]  # the bit of a string's place that each weight is
    outputs: tuple[tuple[int, bool], ...]  # a register, and whether it holds the complement

    @property
    def cost(self) -> float:
        """Instructions run for each block, on average."""
        length = len(self.instructions) // 16
        return sum((length - entry) / 2 ** (k + 1) for k, entry in enumerate(self.entries))


def schedule(
    trace: Trace, programs: Sequence[Sequence[Wire]], in_order: bool = False
) -> list[Code]:
    """Code for each list of outputs, all with one order of strings: by number if `in_order`."""
    needed = [_needed(trace, outputs) for outputs in programs]
    counted = list(range(LANE_BITS, len(trace.weights)))
    if not in_order:
        counted = _counting_order([wire for part in needed for wire in part], len(trace.weights))
    return [_code(trace, *pair, counted) for pair in zip(needed, programs, strict=True)]


def _code(
    trace: Trace, operations: list[Wire], outputs: Sequence[Wire], counted: list[int]
) -> Code:
    levels = _levels(operations, counted)
    operations.sort(key=lambda wire: -levels[wire])
    ascending = [-levels[wire] for wire in operations]
    entries = np.searchsorted(ascending, -np.arange(len(counted)))

    order = [weight for weight in range(len(trace.weights)) if weight not in counted] + counted
    registers = _Registers([*(trace.weights[weight] for weight in order), trace.one])
    rows = []
    for wire, finished in zip(operations, _last_uses(operations, levels, outputs), strict=True):
        rows.append(registers.instruction(wire, finished))
    return Code(
        np.array(rows, np.int32).tobytes(),
        tuple(entries.tolist()),
        registers.count,
        tuple(np.argsort(order).tolist()),
        tuple(registers.homes[wire] for wire in outputs),
    )


def _computed(wire: Wire) -> Wire:
    return wire if wire.operands else wire.opposite


def _needed(trace: Trace, outputs: Sequence[Wire]) -> list[Wire]:
    needed = set(map(_computed, outputs))
    for wire in reversed(trace.operations):
        if wire in needed:
            needed.update(map(_computed, wire.operands))
    return [wire for wire in trace.operations if wire in needed]


def _counting_order(operations: list[Wire], weight_count: int) -> list[int]:
    """The weights of the block number: those that disturb the least change the most often."""
    supports = np.array([wire.support for wire in operations], np.uint64)
    depends = supports[:, None] & (np.uint64(1) << np.arange(weight_count, dtype=np.uint64)) != 0
    order: list[int] = []
    for _ in range(weight_count - LANE_BITS):
        disturbed = depends.sum(axis=0)
        disturbed[order] = len(operations) + 1
        order.append(int(disturbed.argmin()))
        depends = depends[~depends[:, order[-1]]]
    return order


def _levels(operations: list[Wire], counted: list[int]) -> dict[Wire, int]:
    """The lowest bit of the block number that each operation depends on."""
    by_support = {
        support: next((k for k, w in enumerate(counted) if support >> w & 1), len(counted))
        for support in {wire.support for wire in operations}
    }
    return {wire: by_support[wire.support] for wire in operations}


def _last_uses(
    operations: list[Wire], levels: dict[Wire, int], outputs: Sequence[Wire]
) -> list[list[Wire]]:
    """What each operation is the last to read. What a faster level reads must stay for good."""
    read_later = set(map(_computed, outputs))
    uses = []
    for wire in reversed(operations):
        last = [w for w in map(_computed, wire.operands) if w not in read_later]
        read_later.update(last)
        uses.append([operand for operand in last if levels.get(operand) == levels[wire]])
    return uses[::-1]


class _Registers:
    """A register may hold a wire or its complement, so no instruction is spent on NOT."""

    def __init__(self, inputs: list[Wire]) -> None:
        self.homes: dict[Wire, tuple[int, bool]] = {}
        self.free: list[int] = []
        self.count = 0
        for wire in inputs:
            self._place(wire, False)

    def instruction(self, wire: Wire, finished: list[Wire]) -> tuple[int, int, int, int]:
        (left, not_left), (right, not_right) = (self.homes[w] for w in wire.operands)
        self.free += (self.homes[operand][0] for operand in finished)
        if not wire.is_and:
            return XOR, self._place(wire, not_left != not_right), left, right
        if not_left == not_right:
            return OR if not_left else AND, self._place(wire, not_left), left, right
        kept, negated = (right, left) if not_left else (left, right)
        return AND_NOT, self._place(wire, False), kept, negated

    def _place(self, wire: Wire, complemented: bool) -> int:
        register = self.free.pop() if self.free else self.count
        self.count = max(self.count, register + 1)
        self.homes[wire] = register, complemented
        self.homes[wire.opposite] = register, not complemented
        return register
