"""Cirq circuits as Programs."""

import math
from collections.abc import Mapping
from typing import Any

import cirq

from qbnn_backends.cirq.emitter import FIXED_GATES
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.readers.importing import (
    Importer,
    one_qubit_gate,
    read_layout,
    table_gate,
    unreadable,
    with_open_controls,
)

_NAMES = {kind: name for name, kind in FIXED_GATES.items()}
# Equal up to global phase, with the exponent in half-turns.
_POWERS = {
    cirq.XPowGate: "rx", cirq.YPowGate: "ry", cirq.ZPowGate: "rz", cirq.CZPowGate: "cp",
    cirq.CCZPowGate: "mcp", cirq.XXPowGate: "rxx", cirq.YYPowGate: "ryy", cirq.ZZPowGate: "rzz",
}  # fmt: skip


def deserialize(content: bytes) -> Any:
    return cirq.read_json(json_text=content.decode())


def read(circuit: Any) -> Program:
    if not isinstance(circuit, cirq.AbstractCircuit):
        raise unreadable(f"a {type(circuit).__name__}", "give a cirq.Circuit")
    if cirq.is_parameterized(circuit):
        raise unreadable("a circuit with unbound symbols", "give each a value first")
    qubits = sorted(circuit.all_qubits())
    # Numbered qubits keep their numbers, so that an idle weight does not shift the others.
    numbered = all(isinstance(qubit, cirq.LineQubit) and qubit.x >= 0 for qubit in qubits)
    index = {qubit: qubit.x if numbered else place for place, qubit in enumerate(qubits)}
    importer = Importer()
    key_sizes: dict[str, int] = {}
    unrolled = cirq.unroll_circuit_op(circuit, deep=True, tags_to_check=None)
    for operation in unrolled.all_operations():
        if isinstance(operation.gate, cirq.MeasurementGate):
            if any(operation.gate.invert_mask):
                raise unreadable("an inverted measurement")
            key_sizes[operation.gate.key] = len(operation.qubits)
            for place, qubit in enumerate(operation.qubits):
                importer.measure(index[qubit], (operation.gate.key, place))
        elif isinstance(operation.gate, cirq.ResetChannel):
            importer.reset(index[operation.qubits[0]])
        elif operation.classical_controls:
            keys = [_key(condition) for condition in operation.classical_controls]
            bits = [(key, place) for key in keys for place in range(key_sizes.get(key, 1))]
            importer.conditional(bits, 1, _gates(operation.without_classical_controls(), index))
        else:
            importer.add(_gates(operation, index))
    layout = read_layout(map(str, circuit.tags))
    return importer.program("cirq", max(index.values(), default=-1) + 1, layout)


def _key(condition: Any) -> str:
    if not isinstance(condition, cirq.KeyCondition) or condition.index != -1:
        raise unreadable(f"the condition {condition}")
    return str(condition.key)


def _gates(operation: Any, index: Mapping[Any, int]) -> list[Gate]:
    if any(qubit not in index for qubit in operation.qubits):
        raise unreadable("a gate that allocates qubits of its own", "decompose it first")
    kind, qubits = operation.gate, [index[qubit] for qubit in operation.qubits]
    if not qubits or isinstance(kind, cirq.IdentityGate):
        return []
    if name := next((name for fixed, name in _NAMES.items() if kind == fixed), None):
        return [table_gate(name, qubits)]
    if name := next((name for power, name in _POWERS.items() if isinstance(kind, power)), None):
        return [table_gate(name, qubits, [kind.exponent * math.pi])]
    if len(qubits) == 1 and cirq.has_unitary(operation):
        return [one_qubit_gate(cirq.unitary(operation), qubits[0])]
    if isinstance(kind, cirq.ControlledGate) and (gates := _controlled(kind, qubits)):
        return gates
    parts = cirq.decompose_once(operation, None)
    if parts is None:
        raise unreadable(f"the operation {operation}, which has no definition in gates")
    return [gate for part in parts for gate in _gates(part, index)]


def _controlled(kind: Any, qubits: list[int]) -> list[Gate]:
    """X or a phase, under controls that must have one pattern. Otherwise nothing."""
    patterns, base = list(kind.control_values.expand()), kind.sub_gate
    if len(patterns) != 1:
        return []
    if base == cirq.X:
        gate = table_gate("mcx", qubits)
    elif isinstance(base, cirq.ZPowGate) and base.global_shift == 0:
        gate = table_gate("mcp", qubits, [base.exponent * math.pi])
    else:
        return []
    zeros = [qubit for qubit, value in zip(qubits[:-1], patterns[0], strict=True) if not value]
    return with_open_controls([gate], zeros)
