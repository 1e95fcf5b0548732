"""Slices that record what is done to them, as a graph of ANDs and XORs with nothing repeated."""

import random

from qbnn_ir.support.limits import Limit

TRACED_OPERATIONS = Limit(
    "Boolean operations to simulate",
    4_000_000,
    "use fewer rows, or write `iterations = N` in the train block and use `qbnn cost`",
)


class Wire:
    """A Boolean function of the weights.

    Each weight and each AND draws a random even key of 128 bits, and the constant 1 has key 1. The
    key of an XOR is the XOR of the keys, so equal sums meet however they were put together.
    """

    __slots__ = ("key", "opposite", "operands", "is_and", "support", "trace")  # noqa: RUF023

    def __init__(self, trace: "Trace", key: int, support: int) -> None:
        self.trace, self.key = trace, key
        self.support = support  # a mask of the weights that it may depend on
        self.opposite = self
        self.operands: tuple[Wire, ...] = ()  # only the wire that was computed has them
        self.is_and = False
        trace.wires[key] = self

    def __bool__(self) -> bool:
        return self.key != 0

    def __xor__(self, other: "Wire") -> "Wire":
        key = self.key ^ other.key
        known = self.trace.wires.get(key)
        return self.trace.record(key, self, other) if known is None else known

    def __and__(self, other: "Wire") -> "Wire":
        low, high = (self, other) if self.key < other.key else (other, self)
        if low.key == 1 or low is high:
            return high
        if low.key == 0 or low.opposite is high:
            return low ^ low
        trace = self.trace
        if (low, high) not in trace.ands:
            trace.ands[low, high] = trace.record(trace.new_key(), low, high)
            trace.ands[low, high].is_and = True
        return trace.ands[low, high]

    def __or__(self, other: "Wire") -> "Wire":
        return (self.opposite & other.opposite).opposite


class Trace:
    def __init__(self, weight_count: int) -> None:
        self.wires: dict[int, Wire] = {}
        self.ands: dict[tuple[Wire, Wire], Wire] = {}
        self.operations: list[Wire] = []  # each after its operands
        self._random = random.Random(0)
        self.one = self._pair(1, 0)
        self.weights = [self._pair(self.new_key(), 1 << i) for i in range(weight_count)]

    def new_key(self) -> int:
        return self._random.getrandbits(128) << 1

    def record(self, key: int, left: Wire, right: Wire) -> Wire:
        wire = self._pair(key, left.support | right.support)
        wire.operands = left, right
        self.operations.append(wire)
        TRACED_OPERATIONS.check(len(self.operations))
        return wire

    def _pair(self, key: int, support: int) -> Wire:
        wire, opposite = Wire(self, key, support), Wire(self, key ^ 1, support)
        wire.opposite, opposite.opposite = opposite, wire
        return wire
