"""Putting an XOR-AND graph on qubits, with few CX and few new qubits.

An AND needs its two operands on two qubits, and CX gates bring them there. Every operand still to
be read is the XOR of some qubits. A qubit's *column* is the bit mask of the operands that include
it, two bits for each node. The identity behind every step is that after `CX(control, target)`

    old target = target XOR control

so whatever read the target now reads both: the control's column is XORed with the target's. No CX
is undone. A beam search picks those that leave the fewest qubits in the operands still to come.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import permutations
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Gate, Node
from qbnn_ir.logic.xag import And, Form, Origin, Pin, Source, Xag, summands

# A source is a qubit that holds it, or a way to XOR its change into any qubit.
Feed: TypeAlias = int | Callable[[int], Node]
Instruction: TypeAlias = tuple[Origin, Node]

_BEAM = 4  # partial circuits that are kept after each node, if there are few ANDs
_FEW_ANDS = 64
_COMPARED = 6  # qubits whose pairs are weighed for each CX
_SOON, _NEXT = int("01" * 10, 2), int("01" * 4, 2)  # masks of the nodes that weigh more
_CX = 8  # the worth of a CX, in the units of `_Allocator.burden`
_QUBIT = 1
_LAYER = 8  # of depth, where that matters


@dataclass(frozen=True)
class Placement:
    steps: list[Instruction]
    qubits: tuple[int, ...]  # their XOR is the output, or its negation if that form is negated
    width: int


def place(
    xag: Xag[Feed],
    output: Form,
    width: int,
    *,
    invariant: Iterable[int] = (),
    in_place: bool = True,
    shallow: bool = False,
    graphs: int = 1,
) -> Placement:
    """Gates that compute `output` and leave garbage.

    Args:
        xag: The graph, whose sources say where they are held.
        output: The form to compute.
        width: The first new qubit.
        invariant: Qubits that are the same in every row. A CX between two of them is done once for
            all rows, and so counts as free.
        in_place: Whether an AND may be XORed into a qubit in use, and not only into a clean one.
        shallow: Whether to prefer a CX that can run early, even at some cost in gates.
        graphs: How many graphs like this one will be placed, which limits the time for each.
    """
    ands = sum(isinstance(node, And) for node in xag.nodes.values())
    beam = _BEAM if ands * graphs <= _FEW_ANDS and not shallow else 1
    uses, allocator = _columns(xag, output), _Allocator(len(xag.nodes), in_place, shallow, beam)
    states = [_State(width, sum(1 << qubit for qubit in invariant))]
    for number, node in xag.nodes.items():
        if isinstance(node, Source):
            for state in states:
                state.load(node.payload, uses[number], xag.origins[number])
        elif uses[number]:
            states = allocator.advance(states, number, node, uses[number], xag.origins[number])
    best = min(states, key=attrgetter("price"))
    return Placement(best.steps, best.waiting.get(len(xag.nodes) + 1, ()), best.width)


def _columns(xag: Xag[Feed], output: Form) -> list[int]:
    """The column of each node, as if it had a qubit to itself."""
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
class _State:
    """A partial circuit, and what its qubits are still needed for."""

    width: int
    invariant: int  # a mask of the invariant qubits that no row's own gate has touched
    price: int = 0
    steps: list[Instruction] = field(default_factory=list)
    columns: dict[int, int] = field(default_factory=dict)
    waiting: dict[int, tuple[int, ...]] = field(default_factory=dict)  # qubits, by their next node
    depths: dict[int, int] = field(default_factory=dict)  # in layers of CX

    def copy(self) -> "_State":
        tables = self.columns.copy(), self.waiting.copy(), self.depths.copy()
        return _State(self.width, self.invariant, self.price, self.steps.copy(), *tables)

    def assign(self, qubit: int, column: int) -> None:
        """For a qubit that is not waiting for any node."""
        self.columns[qubit] = column
        if column:
            node = _next_use(column)
            self.waiting[node] = (*self.waiting.get(node, ()), qubit)

    def host(self, column: int, in_place: bool) -> int:
        """A qubit that is only ever read together with the new value, or else a new one."""
        for qubit in self.waiting.get(_next_use(column), ()) if in_place and column else ():
            if self.columns[qubit] == column:
                return qubit
        self.width, self.price = self.width + 1, self.price + _QUBIT
        self.assign(self.width - 1, column)
        return self.width - 1

    def load(self, feed: Feed, column: int, origin: Origin) -> None:
        if isinstance(feed, int):
            self.assign(feed, column)
        else:
            self.steps.append((origin, feed(self.host(column, in_place=True))))


class _Operand(NamedTuple):
    """A qubit that the current node read when it began."""

    qubit: int
    sides: int  # 1 if it is in the left operand, 2 if in the right, 3 if in both
    later: int  # its column from the next node on
    depth: int


class _Draft(NamedTuple):
    """A state, and CX gates after it that prepare the current node's operands."""

    score: int  # the price so far, and an estimate of the rest
    depth: int
    state: _State
    invariant: int
    operands: tuple[_Operand, ...]
    cleared: tuple[_Operand, ...] = ()  # no longer in either operand
    gates: tuple[tuple[int, int], ...] = ()
    price: int = 0  # of those gates
    xors: int = 0  # a mask of the operands that the AND adds to its target


class _Allocator:
    def __init__(self, nodes: int, in_place: bool, shallow: bool, beam: int) -> None:
        self.in_place, self.beam, self._layer = in_place, beam, _LAYER * shallow
        self._every_node = int("01" * (nodes + 2), 2)

    def burden(self, later: int) -> int:
        """What it costs that so many nodes read a qubit. The sooner they do, the surer that is."""
        nodes = (later | later >> 1) & self._every_node
        return nodes.bit_count() + 2 * (nodes & _SOON).bit_count() + (nodes & _NEXT).bit_count()

    def advance(
        self, states: list[_State], number: int, node: And | Pin, column: int, origin: Origin
    ) -> list[_State]:
        """The best states in which this node, too, is computed."""
        drafts = [self._begin(state, number, len(node)) for state in states]
        ready: list[_Draft] = []
        while drafts:
            ready += (draft for draft in drafts if len(draft.operands) <= len(node))
            drafts = self._extended([draft for draft in drafts if len(draft.operands) > len(node)])
        shift = 2 * number + 2
        if isinstance(node, And):
            ready = [way for draft in ready for way in self._with_free_xors(draft, column >> shift)]
        ready.sort(key=lambda draft: (draft.score + self._layer * draft.depth, draft.depth))
        advanced = []
        for draft in ready[: self.beam]:
            state = draft.state.copy() if self.beam > 1 else draft.state
            state.invariant, state.price = draft.invariant, state.price + draft.price
            state.steps += [(origin, Gate("cx", pair)) for pair in draft.gates]
            for operand in draft.cleared:
                state.assign(operand.qubit, operand.later << shift)
                state.depths[operand.qubit] = operand.depth
            if isinstance(node, And):
                state.steps.append((origin, self._conjoin(state, node, draft, column, shift)))
            else:
                (operand,) = draft.operands
                state.assign(operand.qubit, operand.later << shift ^ column)
                state.depths[operand.qubit] = operand.depth
            advanced.append(state)
        return advanced

    def _begin(self, state: _State, number: int, needed: int) -> _Draft:
        columns, shift, qubits = state.columns, 2 * number, state.waiting.pop(number, ())
        # A pin can cancel the nodes that it sums. A qubit that stays 0 then stands in for them.
        qubits += tuple(state.host(0, in_place=False) for _ in range(needed - len(qubits)))
        operands = tuple(
            _Operand(q, columns[q] >> shift & 3, columns[q] >> shift + 2, state.depths.get(q, 0))
            for q in sorted(qubits)
        )
        # It takes a CX to clear each qubit, and one more if they are of three kinds.
        score = state.price + _CX * (len(operands) + (len({o.sides for o in operands}) == 3))
        if self.beam > 1:
            score += sum(self.burden(column >> shift + 2) for column in columns.values() if column)
        return _Draft(score, 0, state, state.invariant, operands)

    def _extended(self, drafts: list[_Draft]) -> list[_Draft]:
        """The best drafts that have one CX more, no two of them alike."""
        burden, moves = self.burden, []
        for index, draft in enumerate(drafts):
            operands, invariant = draft.operands[:_COMPARED], draft.invariant
            burdens = [burden(operand.later) for operand in operands]
            kinds = Counter(operand.sides for operand in draft.operands)
            # Of the three kinds of qubit, one must go: its last member can join another kind.
            lone = [kind for kind, count in kinds.items() if count == 1 and len(kinds) == 3]
            for (i, control), (j, target) in permutations(enumerate(operands), 2):
                progresses = control.sides == target.sides or control.sides in lone
                if progresses or (control.sides == 3 and len(kinds) == 3):
                    price = 0 if invariant >> control.qubit & invariant >> target.qubit & 1 else _CX
                    change = burden(control.later ^ target.later) - burdens[i]
                    score = draft.score + change + price - _CX * progresses
                    depth = max(control.depth, target.depth) + 1
                    moves.append((score + self._layer * depth, depth, score, index, i, j, price))
        best: dict[object, _Draft] = {}
        for _, depth, score, index, *move in sorted(moves):
            draft = _with_cx(score, depth, drafts[index], *move)
            columns = frozenset(operand[1:3] for operand in draft.operands + draft.cleared)
            best.setdefault((score, columns), draft)
            if len(best) == max(self.beam, 2):
                break
        return list(best.values())

    def _with_free_xors(self, draft: _Draft, later: int) -> Iterator[_Draft]:
        """An AND can XOR either of its controls into its target too, for no more CX."""
        burden = self.burden
        first, second = (burden(o.later ^ later) - burden(o.later) for o in draft.operands)
        score = draft.score
        if self.in_place and any(operand.later == later for operand in draft.cleared):
            score -= burden(later) + _QUBIT
        for xors, change in enumerate((0, first, second, first + second)):
            yield draft._replace(score=score + change, xors=xors)

    def _conjoin(self, state: _State, node: And, draft: _Draft, column: int, shift: int) -> Lookup:
        """The AND as a table of its two qubits."""
        first, second = controls = sorted(draft.operands, key=attrgetter("depth"))
        added = [operand.qubit for i, operand in enumerate(draft.operands) if draft.xors >> i & 1]
        left, right, extra = 0b1111 * (node.left & 1), 0b1111 * (node.right & 1), 0
        before = state.width
        target = state.host(column, self.in_place)
        for (qubit, sides, later, _), table in zip(controls, (0b1010, 0b1100), strict=True):
            left, right = left ^ table * (sides & 1), right ^ table * (sides >> 1)
            if qubit in added:
                later, extra = later ^ column >> shift, extra ^ table
            state.assign(qubit, later << shift)
        done = max(first.depth + 3, second.depth + 2, state.depths.get(target, 0) + 3)
        state.depths |= {first.qubit: done, second.qubit: done - 1, target: done}
        state.invariant &= ~(1 << first.qubit | 1 << second.qubit | 1 << target)
        return Lookup(
            (first.qubit, second.qubit), target, left & right ^ extra, state.width > before
        )


def _with_cx(score: int, depth: int, draft: _Draft, i: int, j: int, price: int) -> _Draft:
    """With a CX from operand `i` to operand `j`."""
    operands, cleared = list(draft.operands), draft.cleared
    (control, sides, later, _), (target, target_sides, target_later, _) = operands[i], operands[j]
    operands[i] = _Operand(control, sides ^ target_sides, later ^ target_later, depth)
    operands[j] = _Operand(target, target_sides, target_later, depth)
    if sides == target_sides:
        cleared += (operands.pop(i),)
    invariant = draft.invariant & ~(1 << control | 1 << target) if price else draft.invariant
    gates, price = (*draft.gates, (control, target)), draft.price + price
    return _Draft(score, depth, draft.state, invariant, tuple(operands), cleared, gates, price)


def _next_use(column: int) -> int:
    return (column & -column).bit_length() - 1 >> 1
