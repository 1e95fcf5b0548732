"""Taking the machine through a tree of gates."""

from collections.abc import Iterable, Sequence
from typing import cast

from qbnn_ir.ir.gates import inverse_gate
from qbnn_ir.ir.nodes import Call, Gate, Node, Repeat, Section, Seq, Within
from qbnn_ir.ir.usage import Usage
from qbnn_ir.proof.actions import Action, Placed, action_of
from qbnn_ir.proof.machine import Machine, Qubits
from qbnn_ir.proof.phases import Phase

_STRIDE = 4096  # gates between looks at the clock


class Execution:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._actions: dict[object, tuple[Action, object]] = {}
        self._usage = Usage()
        self._used: dict[int, Sequence[int]] = {}
        self._disturbed: set[int] = set()  # Withins whose action changes what they compute
        self._countdown = _STRIDE

    def run(self, node: Node, qubits: Sequence[int] | None = None, inverted: bool = False) -> None:
        """`qubits` are the machine's for the node's own, if they differ."""
        match node:
            case Gate():
                self.run_all((node,), qubits, inverted)
            case Seq(nodes):
                self.run_all(reversed(nodes) if inverted else nodes, qubits, inverted)
            case Section():
                self.run(node.body, qubits, inverted)
            case Repeat(count, body):
                for _ in range(count):
                    self.run(body, qubits, inverted)
            case Call(definition, inner, undoes):
                outer = inner if qubits is None else [qubits[qubit] for qubit in inner]
                self.run(definition.body, outer, inverted != undoes)
            case Within(compute, action):
                if id(node) in self._disturbed or not self._skip_undoing(node, qubits, inverted):
                    self._disturbed.add(id(node))
                    self.run(compute, qubits)
                    self.run(action, qubits, inverted)
                    self.run(compute, qubits, True)
            case _:
                raise TypeError(f"{type(node).__name__} has not been lowered to gates")

    def run_all(
        self,
        nodes: Iterable[Node | Placed],
        qubits: Sequence[int] | None = None,
        inverted: bool = False,
    ) -> None:
        machine, actions = self._machine, self._actions
        for node in nodes:
            if type(node) is Gate:
                name, on, angles = node
                # Hashing an angle is slow, and equal ones are nearly always the same object.
                known = actions.get((name, len(on), id(angles), inverted))
                action = known[0] if known else self._action(node, inverted)
                action(machine, on if qubits is None else [qubits[qubit] for qubit in on])
            elif type(node) is tuple:
                action, places = cast(Placed, node)
                action(machine, places)
            else:
                self.run(node, qubits, inverted)  # type: ignore[arg-type]
            self._countdown -= 1
            if not self._countdown:
                self._countdown = _STRIDE
                machine.algebra.deadline.check()

    def _action(self, gate: Gate, inverted: bool) -> Action:
        name, qubits, angles = inverse_gate(gate) if inverted else gate
        action = action_of(name, len(qubits), angles)
        self._actions[gate.name, len(qubits), id(gate.angles), inverted] = action, gate.angles
        return action

    def _skip_undoing(self, node: Within, qubits: Sequence[int] | None, inverted: bool) -> bool:
        """If the action leaves the computation's qubits as they were, but for a phase, then the
        inverse is sure to restore them and to take back every phase of the computation.

        Otherwise the machine is put back as it was.
        """
        machine = self._machine
        if id(node) not in self._used:
            self._used[id(node)] = list(self._usage.of(node.compute))
        used = [qubit if qubits is None else qubits[qubit] for qubit in self._used[id(node)]]
        before, records, phase, error = (
            machine.saved(),
            machine.records,
            machine.phase,
            machine.error,
        )
        machine.phase = None
        self.run(node.compute, qubits)
        for qubit in used:
            machine.close(qubit)
        machine.error += machine.error - error  # the inverse is as inexact
        computed = machine.saved()
        machine.phase, machine.records = phase and Phase(machine.algebra), records.copy()
        self.run(node.action, qubits, inverted)

        is_undisturbed = all(self._is_as(computed, qubit) for qubit in used)
        for qubit in used if is_undisturbed else range(len(before.bits)):
            machine.restore(before, qubit)
        if not is_undisturbed:
            machine.records, machine.error = records, error
        elif phase and machine.phase:
            phase.absorb(machine.phase)
        machine.phase = phase
        return is_undisturbed

    def _is_as(self, saved: Qubits, qubit: int) -> bool:
        machine, frame = self._machine, saved.frames[qubit]
        if (run := saved.runs[qubit]) is not None:
            is_same = machine.runs[qubit] is run and machine.frames[qubit] is frame
        else:
            is_same = machine.return_to(frame, qubit)
        return is_same and machine.bits[qubit] is saved.bits[qubit]
