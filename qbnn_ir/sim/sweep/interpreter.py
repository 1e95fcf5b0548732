"""Runs an oracle on slices.

For each weight string the state stays a product: a qubit holds a bit, or an angle about one axis.
Whatever this relies on is checked, and the strings for which it fails are reported as faults.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import Any, NamedTuple, TypeAlias

from qbnn_ir.angles import PI, Angle, Number, show
from qbnn_ir.ir.arithmetic import Lookup, Turn
from qbnn_ir.ir.blocks import Qft
from qbnn_ir.ir.gates import FLIPS, GATES, decompose
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Oracle, Repeat, Section, Seq, Within
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.usage import Usage
from qbnn_ir.ir.walk import children, inverse
from qbnn_ir.sim.sweep.bitslice import Slice, look_up, variables
from qbnn_ir.sim.sweep.dyadic import WHOLE, Addend, Dyadic, fixed_point
from qbnn_ir.support.diagnostics import QbnnError, error
from qbnn_ir.support.limits import Limit

_PHASES = {
    **dict.fromkeys(("z", "cz", "mcz"), PI),
    "s": PI / 2, "sdg": -PI / 2, "t": PI / 4, "tdg": -PI / 4,
    **dict.fromkeys(("p", "cp", "mcp"), None),  # by the gate's own angle
}  # fmt: skip
_TABULATED_CONTROLS = 8
SIMULATED_GATES = Limit(
    "gates in an oracle to simulate", 20_000_000, "leave out -O0, or use `qbnn cost`"
)


class Marking(NamedTuple):
    """The oracle multiplies the marked strings by `exp(i angle)`, unless there are faults."""

    marked: Slice
    angle: Angle
    faults: Slice


@dataclass
class _Turned:
    angle: Dyadic  # ry(angle) on 0


@dataclass
class _Phased:
    angle: Dyadic  # h, then p(angle), on 0


_State: TypeAlias = list[Slice]  # or _Turned, or _Phased


def run_oracle(logic: Program, weights: Sequence[Slice], one: Slice) -> Marking:
    oracle = next(iter(logic.parts(Oracle)), None)
    if oracle is None:
        raise _beyond_reach("a program with no oracle")
    SIMULATED_GATES.check(_size(oracle.body, {}))
    machine = _Machine(one)
    start = [*weights, *[one ^ one] * (logic.width - len(weights))]
    state = start.copy()
    machine.run(oracle.body, state)
    for before, after in zip(start, state, strict=True):
        machine.faults |= before ^ machine.bit(after)
    return machine.marking()


def _size(node: Node, known: dict[Definition, int]) -> int:
    """The gates and blocks that running it takes, found without unrolling."""
    if isinstance(node, Call):
        if node.definition not in known:
            known[node.definition] = _size(node.definition.body, known)
        return known[node.definition]
    if type(node) is Gate:
        return 1
    inside = max(sum(_size(child, known) for child in children(node)), 1)
    return inside * node.count if isinstance(node, Repeat) else inside


class _Machine:
    def __init__(self, one: Slice) -> None:
        self.one = one
        self.zero = self.faults = one ^ one
        self.phases: list[tuple[Slice, Angle]] = []
        self.phases_cancel = False
        self.usage = Usage()
        self.inverted = cache(lambda definition: inverse(definition.body))

    def marking(self) -> Marking:
        if len(self.phases) == 1:
            return Marking(*self.phases[0], self.faults)
        terms = [(bit, _amount(angle)) for bit, angle in self.phases]
        marked = self.whole(Dyadic.of(self.zero, self.one).plus(terms))
        return Marking(marked, PI, self.faults)

    def run(self, node: Node, state: _State) -> None:
        _HANDLERS.get(type(node), _Machine.refuse)(self, node, state)

    def refuse(self, node: Node, state: _State) -> None:
        raise _beyond_reach(f"a {type(node).__name__} in an oracle")

    def each(self, node: Seq | Section, state: _State) -> None:
        for child in children(node):
            self.run(child, state)

    def repeat(self, node: Repeat, state: _State) -> None:
        for _ in range(node.count):
            self.run(node.body, state)

    def call(self, call: Call, state: _State) -> None:
        local = [state[qubit] for qubit in call.qubits]
        self.run(self.inverted(call.definition) if call.inverted else call.definition.body, local)
        for qubit, value in zip(call.qubits, local, strict=True):
            state[qubit] = value

    def within(self, node: Within, state: _State) -> None:
        """If the action leaves the computed qubits alone, uncomputing is restoring them."""
        before, phases_cancel = state.copy(), self.phases_cancel
        self.phases_cancel = True
        self.run(node.compute, state)
        self.phases_cancel = phases_cancel
        computed = state.copy()
        self.run(node.action, state)
        changed = {q for q, value in enumerate(state) if value != computed[q]}
        if not changed or changed.isdisjoint(self.usage.of(node.compute)):
            for qubit in changed:
                before[qubit] = state[qubit]
            state[:] = before
            return
        if not phases_cancel:
            self.run(node.compute, before)  # again, for its phases
        self.run(inverse(node.compute), state)

    def gate(self, gate: Gate, state: _State) -> None:
        name, qubits, angles = gate
        target = state[qubits[-1]]
        if name in FLIPS:
            flips = self.all_of(qubits[:-1], state)
            if type(target) is _Phased:
                self.add_phase(flips & self.whole(target.angle), PI)  # kickback from minus
            else:
                state[qubits[-1]] = self.bit(target) ^ flips
        elif name == "rccx":
            flips, target = self.all_of(qubits[:-1], state), self.bit(target)
            state[qubits[-1]] = target ^ flips
            if not self.phases_cancel:
                self.phases += (flips, PI / 2), (self.bit(state[qubits[0]]) & target, PI)
        elif name in _PHASES:
            self.shift(qubits, _PHASES[name] or angles[0], state)
        elif name == "h" and type(target) is _Phased:
            state[qubits[0]] = self.whole(target.angle)
        elif name == "h":
            state[qubits[0]] = _Phased(Dyadic.of(self.bit(target), self.one))
        elif GATES[name].decomposition:
            for part in decompose(gate, lambda part: part.name in FLIPS or part.name in _PHASES):
                self.gate(part, state)
        else:
            raise _beyond_reach(f"the gate {name} in an oracle")

    def shift(self, qubits: tuple[int, ...], angle: Angle, state: _State) -> None:
        """A phase on all ones. A qubit in superposition takes it into its own angle."""
        for qubit in qubits:
            if type(state[qubit]) is _Phased:
                others = self.all_of([other for other in qubits if other != qubit], state)
                state[qubit] = _Phased(state[qubit].angle.plus([(others, _amount(angle))]))
                return
        self.add_phase(self.all_of(qubits, state), angle)

    def fourier(self, qft: Qft, state: _State) -> None:
        """Each qubit's angle takes in, or gives back, the bits below it."""
        places, sign = range(len(qft.register)), -1 if qft.inverted else 1
        for place in places if qft.inverted else reversed(places):
            qubit = qft.register[place]
            below = enumerate(qft.register[:place])
            terms = [(self.bit(state[q]), sign * WHOLE >> place - lower) for lower, q in below]
            if not qft.inverted:
                state[qubit] = _Phased(Dyadic.of(self.bit(state[qubit]), self.one).plus(terms))
            elif type(state[qubit]) is _Phased:
                state[qubit] = self.whole(state[qubit].angle.plus(terms))
            else:
                raise _beyond_reach("an inverse QFT of a register that is not in Fourier form")

    def lookup(self, lookup: Lookup, state: _State) -> None:
        self.allow_any_phase()
        *controls, target = [self.bit(state[qubit]) for qubit in lookup.qubits]
        state[lookup.target] = target ^ look_up(lookup.table, controls, self.one)
        if lookup.clean:
            self.faults |= target

    def turn(self, turn: Turn, state: _State) -> None:
        self.allow_any_phase()
        target = state[turn.target]
        if type(target) is _Turned and not turn.from_bit:
            angle = target.angle
        else:
            angle = Dyadic.of(self.bit(target), self.one)
        angle = angle.plus(self.terms(turn, state), fixed_point(turn.constant))
        state[turn.target] = self.whole(angle) if turn.to_bit else _Turned(angle)

    def terms(self, turn: Turn, state: _State) -> list[Addend]:
        """Many parities of a few controls are cheaper to look up than to add."""
        bits = {q: self.bit(state[q]) for controls, _ in turn.terms for q in controls}
        if len(bits) > _TABULATED_CONTROLS or len(bits) >= len(turn.terms):
            return _parities(turn.terms, bits, self.zero)
        inputs = list(bits.values())
        return [(look_up(table, inputs, self.one), amount) for table, amount in _tables(turn.terms)]

    def allow_any_phase(self) -> None:
        if not self.phases_cancel:
            raise _beyond_reach("a Lookup or a Turn whose phase is never undone")

    def add_phase(self, bit: Slice, angle: Angle) -> None:
        if not self.phases_cancel:
            self.phases.append((bit, angle))

    def all_of(self, qubits: Sequence[int], state: _State) -> Slice:
        result = self.bit(state[qubits[0]]) if qubits else self.one
        for qubit in qubits[1:]:
            result &= self.bit(state[qubit])
        return result

    def bit(self, value: Slice) -> Slice:
        if type(value) is _Phased:
            raise _beyond_reach("an oracle that entangles its qubits or leaves one superposed")
        return self.whole(value.angle) if type(value) is _Turned else value

    def whole(self, angle: Dyadic) -> Slice:
        """An angle that should be 0 or pi, as a bit."""
        digits = angle.digits()
        bit = digits.pop(WHOLE)
        self.faults = reduce(operator.or_, digits.values(), self.faults)
        return bit


_HANDLERS: dict[type, Callable[[_Machine, Any, _State], None]] = {
    Seq: _Machine.each,
    Section: _Machine.each,
    Repeat: _Machine.repeat,
    Call: _Machine.call,
    Within: _Machine.within,
    Gate: _Machine.gate,
    Qft: _Machine.fourier,
    Lookup: _Machine.lookup,
    Turn: _Machine.turn,
}
_Parities: TypeAlias = tuple[tuple[tuple[int, ...], Fraction], ...]


def _parities(terms: _Parities, bits: dict[int, Slice], zero: Slice) -> list[Addend]:
    return [
        (reduce(operator.xor, [bits[q] for q in controls], zero), fixed_point(amount))
        for controls, amount in terms
    ]


@lru_cache(maxsize=1 << 14)
def _tables(terms: _Parities) -> list[Addend]:
    """The same sum as a few truth tables over the controls, in order of first appearance."""
    qubits = dict.fromkeys(q for controls, _ in terms for q in controls)
    inputs, one = variables(len(qubits))
    total = Dyadic.of(0, one).plus(_parities(terms, dict(zip(qubits, inputs, strict=True)), 0))
    amounts: dict[int, int] = {}
    for worth, table in total.digits().items():
        amounts[table] = amounts.get(table, 0) + worth
    return [(table, amount) for table, amount in amounts.items() if table]


def _amount(angle: Angle) -> int:
    if not isinstance(angle, Number) or angle.rational:
        raise _beyond_reach(f"a phase of {show(angle)} among others")
    return fixed_point(angle.pi)


def _beyond_reach(what: str) -> QbnnError:
    return error(f"the native simulator cannot run {what}", help="try --backend qiskit")
