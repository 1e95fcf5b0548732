"""Putting an XOR-AND graph on qubits, with few CX and few new qubits.

Every operand still to be read is a sum of qubits. Each qubit has a *column*: a bit mask of the
operands that include it, two bits a node. A CX changes what its target holds, and so adds the
target's column to its control's. Nothing is put back: each CX is chosen for how much it shortens
all that is still to come.
"""

from collections import defaultdict
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from itertools import permutations
from typing import TypeAlias

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Gate, Node
from qbnn_ir.logic.xag import And, Form, Origin, Pin, Source, Xag, summands

# A source is a qubit that holds it, or a way to XOR its change into any qubit.
Feed: TypeAlias = int | Callable[[int], Node]
Step: TypeAlias = tuple[Origin, Node]

_LOOKAT = 8  # qubits whose pairs are weighed for each CX


@dataclass(frozen=True)
class Placement:
    steps: list[Step]
    qubits: tuple[int, ...]  # their XOR is the output, or its negation if that form is negated
    width: int


def place(
    xag: Xag[Feed], output: Form, width: int, still: Container[int] = (), in_place: bool = True
) -> Placement:
    """New qubits start at `width`. A CX between qubits that stay `still` from row to row is free.

    Without `in_place` every AND gets a clean target.
    """
    uses = _columns(xag, output)
    board = _Board(width, still)
    for number, node in xag.nodes.items():
        board.origin = xag.origins[number]
        match node:
            case Source(int(qubit)):
                board.assign(qubit, uses[number])
            case Source(feed) if callable(feed):
                board.emit(feed(board.host(uses[number], in_place=True)))
            case And() if uses[number]:
                board.conjoin(number, node, uses[number], in_place)
            case Pin() if uses[number]:
                board.gather(number, uses[number])
    return Placement(board.steps, tuple(board.waiting[len(xag.nodes) + 1]), board.width)


def _columns(xag: Xag[Feed], output: Form) -> list[int]:
    uses = [0] * (len(xag.nodes) + 1)
    for summand in summands(output):
        uses[summand] = 1 << 2 * len(uses)
    for number, node in reversed(xag.nodes.items()):
        if isinstance(node, Source):
            uses[node.follows] ^= uses[number]
        elif uses[number]:
            for side, operand in enumerate(node):
                for summand in summands(operand):
                    uses[summand] |= 1 << 2 * number + side
    return uses


@dataclass
class _Board:
    width: int
    still: Container[int]
    origin: Origin = ("", 0)
    steps: list[Step] = field(default_factory=list)
    columns: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    waiting: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))  # by next use
    ready: dict[int, int] = field(default_factory=lambda: defaultdict(int))  # in layers of CX
    stirred: set[int] = field(default_factory=set)  # still qubits that no longer are

    def emit(self, node: Node) -> None:
        self.steps.append((self.origin, node))

    def assign(self, qubit: int, column: int) -> None:
        if self.columns[qubit]:
            self.waiting[_next_use(self.columns[qubit])].remove(qubit)
        self.columns[qubit] = column
        if column:
            self.waiting[_next_use(column)].append(qubit)

    def host(self, column: int, in_place: bool) -> int:
        """A qubit that is only ever read together with the new value, or else a new one."""
        for qubit in self.waiting[_next_use(column)] if in_place and column else ():
            if self.columns[qubit] == column:
                return qubit
        self.width += 1
        self.assign(self.width - 1, column)
        return self.width - 1

    def cx(self, control: int, target: int) -> None:
        self.emit(Gate("cx", (control, target)))
        self.assign(control, self.columns[control] ^ self.columns[target])
        self.ready[control] = self.ready[target] = max(self.ready[control], self.ready[target]) + 1
        if not self._are_still(control, target):
            self.stirred.update((control, target))

    def conjoin(self, number: int, node: And, column: int, in_place: bool) -> None:
        involved = self.waiting[number]
        while len(involved) > 2:
            self.cx(*self._best_cx(involved[:_LOOKAT], 2 * number))
        controls = sorted(involved, key=self.ready.__getitem__)
        left, right, result = 0b1111 * (node.left & 1), 0b1111 * (node.right & 1), 0
        before = self.width
        target = self.host(column, in_place)
        for qubit, holds in zip(controls, (0b1010, 0b1100), strict=True):
            sides = self.columns[qubit] >> 2 * number & 3
            left, right = left ^ holds * (sides & 1), right ^ holds * (sides >> 1)
            later = self.columns[qubit] ^ sides << 2 * number
            if (later ^ column).bit_count() < later.bit_count():  # XORing a control in is free
                later, result = later ^ column, result ^ holds
            self.assign(qubit, later)
        self.emit(Lookup(tuple(controls), target, left & right ^ result, self.width > before))
        done = max(self.ready[controls[0]] + 3, self.ready[controls[1]] + 2, self.ready[target] + 3)
        self.ready[controls[0]], self.ready[controls[1]], self.ready[target] = done, done - 1, done
        self.stirred.update((*controls, target))

    def gather(self, number: int, column: int) -> None:
        bit, involved = 1 << 2 * number, list(self.waiting[number])
        spent = [qubit for qubit in involved if self.columns[qubit] == bit]
        target = max(spent, key=self.ready.__getitem__) if spent else self.host(bit, False)
        for qubit in involved:
            if qubit != target:
                self.cx(qubit, target)
        self.assign(target, column)

    def _best_cx(self, involved: list[int], shift: int) -> tuple[int, int]:
        """Of those that take a qubit out of one of the two operands and put it in neither."""
        columns, ready = self.columns, self.ready
        sides = {qubit: columns[qubit] >> shift & 3 for qubit in involved}
        *_, control, target = min(
            (
                not self._are_still(control, target),
                (columns[control] ^ columns[target]).bit_count() - columns[control].bit_count(),
                max(ready[control], ready[target]),
                control,
                target,
            )
            for control, target in permutations(involved, 2)
            if sides[control] & sides[target] == sides[target]
        )
        return control, target

    def _are_still(self, first: int, second: int) -> bool:
        both = first in self.still and second in self.still
        return both and first not in self.stirred and second not in self.stirred


def _next_use(column: int) -> int:
    return (column & -column).bit_length() - 1 >> 1
