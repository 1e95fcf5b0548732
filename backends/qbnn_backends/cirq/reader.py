"""Cirq circuits as Programs."""

import cmath
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cirq
import numpy as np

from qbnn_backends.cirq.emitter import FIXED_GATES
from qbnn_backends.sympy_angles import from_sympy
from qbnn_ir.angles import Angle
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.readers.importing import (
    Importer,
    one_qubit_gates,
    phase_gate,
    read_layout,
    unreadable,
)
from qbnn_ir.targets.readers.modifiers import controlled

_NAMES = {kind: name for name, kind in FIXED_GATES.items()}
# The table's gate for each power, and the `global_shift` at which the two are equal.
_POWERS = {
    cirq.XPowGate: ("rx", -0.5), cirq.YPowGate: ("ry", -0.5), cirq.ZPowGate: ("p", 0),
    cirq.CZPowGate: ("cp", 0), cirq.CCZPowGate: ("mcp", 0), cirq.XXPowGate: ("rxx", -0.5),
    cirq.YYPowGate: ("ryy", -0.5), cirq.ZZPowGate: ("rzz", -0.5),
}  # fmt: skip
_LARGEST_MATRIX = 6  # qubits of an operation whose decomposition has its global phase checked


def deserialize(content: bytes) -> Any:
    return cirq.read_json(json_text=content.decode())


def read(circuit: Any) -> Program:
    if not isinstance(circuit, cirq.AbstractCircuit):
        raise unreadable(f"a {type(circuit).__name__}", "give a cirq.Circuit")
    qubits = sorted(circuit.all_qubits())
    if any(qubit.dimension != 2 for qubit in qubits):
        raise unreadable("a circuit on qudits")
    # Numbered qubits keep their numbers, so that an idle weight does not shift the others.
    numbered = all(isinstance(qubit, cirq.LineQubit) and qubit.x >= 0 for qubit in qubits)
    index = {qubit: qubit.x if numbered else place for place, qubit in enumerate(qubits)}
    importer = Importer(orders_registers=False)
    for name in sorted(cirq.parameter_names(circuit)):
        importer.symbol(name)
    for qubit in qubits:
        if isinstance(qubit, cirq.NamedQubit):
            name = re.sub(r"(?<=.)_?\[?\d+\]?$", "", qubit.name)
            importer.registers[name] = [*importer.registers.get(name, ()), index[qubit]]
    reader = _Reader(importer, index)
    for operation in circuit.all_operations():
        reader.add(operation)
    layout = read_layout(map(str, circuit.tags))
    return importer.program("cirq", max(index.values(), default=-1) + 1, layout)


@dataclass(frozen=True)
class _Reader:
    importer: Importer
    index: Mapping[Any, int]

    def add(self, operation: Any) -> None:
        importer, kind = self.importer, operation.gate
        if isinstance(kind, cirq.MeasurementGate):
            if any(kind.invert_mask) or kind.confusion_map:
                raise unreadable("an inverted or noisy measurement")
            bits = [(kind.key, place) for place in range(len(operation.qubits))]
            importer.bit_registers[kind.key] = bits
            for qubit, bit in zip(operation.qubits, bits, strict=True):
                importer.measure(self.index[qubit], bit)
        elif isinstance(kind, cirq.ResetChannel):
            importer.reset(self.index[operation.qubits[0]])
        elif isinstance(operation.untagged, cirq.CircuitOperation):
            for inner in self._unrolled(operation.untagged):
                self.add(inner)
        elif operation.classical_controls:
            keys = map(_key, operation.classical_controls)
            tested = [bit for key in keys for bit in importer.bit_registers.get(key, [key])]
            importer.conditional(tested, 1, self._gates(operation.without_classical_controls()))
        else:
            importer.add(self._gates(operation))

    def _unrolled(self, operation: Any) -> Any:
        if operation.repeat_until or cirq.is_parameterized(operation.repetitions):
            raise unreadable("a loop whose number of repetitions is not known")
        return operation.mapped_circuit().all_operations()

    def _gates(self, operation: Any) -> list[Gate]:
        if any(qubit not in self.index for qubit in operation.qubits):
            raise unreadable("a gate that allocates qubits of its own", "decompose it first")
        kind, qubits = operation.gate, tuple([self.index[qubit] for qubit in operation.qubits])
        if isinstance(kind, cirq.IdentityGate | cirq.WaitGate):
            return []
        if isinstance(kind, cirq.GlobalPhaseGate):
            return [phase_gate(self._phase(kind.coefficient))]
        if name := next((name for fixed, name in _NAMES.items() if kind == fixed), None):
            return [Gate(name, qubits)]
        if power := next((power for power in _POWERS if isinstance(kind, power)), None):
            return self._power(kind, *_POWERS[power], qubits)
        if len(qubits) == 1 and cirq.has_unitary(operation):
            return one_qubit_gates(cirq.unitary(operation), qubits[0])
        if isinstance(kind, cirq.ControlledGate):
            inner = kind.sub_gate.on(*operation.qubits[kind.num_controls() :])
            return self._controlled(inner, kind.control_values, qubits)
        if isinstance(plain := operation.untagged, cirq.ControlledOperation):
            return self._controlled(plain.sub_operation, plain.control_values, qubits)
        return self._decomposed(operation)

    def _power(self, kind: Any, name: str, shift: float, qubits: tuple[int, ...]) -> list[Gate]:
        if name == "p" and kind.global_shift == -0.5:
            name, shift = "rz", -0.5
        gates = [Gate(name, qubits, (self._radians(kind.exponent),))]
        if extra := kind.global_shift - shift:
            gates.append(phase_gate(self._radians(kind.exponent * extra)))
        return gates

    def _controlled(self, operation: Any, values: Any, qubits: tuple[int, ...]) -> list[Gate]:
        """Each pattern of the controls in turn: no state has two of them."""
        gates = self._gates(operation)
        patterns = (dict(zip(qubits, map(bool, row), strict=False)) for row in values.expand())
        return [gate for pattern in patterns for gate in controlled(gates, pattern)]

    def _decomposed(self, operation: Any) -> list[Gate]:
        parts = cirq.decompose_once(operation, None)
        if parts is None:
            raise unreadable(f"the operation {operation}, which has no definition in gates")
        gates = [gate for part in parts for gate in self._gates(part)]
        if len(operation.qubits) <= _LARGEST_MATRIX and cirq.has_unitary(operation):
            # Cirq promises a decomposition only up to a global phase.
            made = cirq.Circuit(parts).unitary(
                qubit_order=operation.qubits, qubits_that_should_be_present=operation.qubits
            )
            gates.append(phase_gate(cmath.phase(np.vdot(made, cirq.unitary(operation)))))
        return gates

    def _radians(self, half_turns: Any) -> Angle:
        return from_sympy(half_turns, self.importer.symbol, math.pi)

    def _phase(self, coefficient: Any) -> Angle | float:
        """A symbolic factor is a power: Cirq writes `1j ** t`, or `exp(1j * t)`."""
        if not cirq.is_parameterized(coefficient):
            return cmath.phase(coefficient)
        import sympy

        logarithm = sympy.expand_log(sympy.log(coefficient), force=True)
        return from_sympy(sympy.expand(logarithm / sympy.I), self.importer.symbol)


def _key(condition: Any) -> str:
    if not isinstance(condition, cirq.KeyCondition) or condition.index != -1:
        raise unreadable(f"the condition {condition}")
    return str(condition.key)
