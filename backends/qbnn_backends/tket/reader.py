"""tket circuits as Programs."""

import json
import math
from typing import Any

from pytket import Circuit, OpType
from pytket.passes import AutoRebase, DecomposeBoxes

from qbnn_backends.tket.emitter import OP_TYPES
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.readers.importing import Importer, read_layout, table_gate, unreadable

_NAMES = {kind: name for name, kind in OP_TYPES.items()}
_NO_EFFECT = (OpType.Barrier, OpType.noop, OpType.Phase)


def deserialize(content: bytes) -> Any:
    return Circuit.from_dict(json.loads(content))


def read(circuit: Any) -> Program:
    if not isinstance(circuit, Circuit):
        raise unreadable(f"a {type(circuit).__name__}", "give a pytket Circuit")
    circuit = circuit.copy()
    DecomposeBoxes().apply(circuit)
    AutoRebase(set(_NAMES)).apply(circuit)
    index = {qubit: place for place, qubit in enumerate(circuit.qubits)}
    importer = Importer()
    for command in circuit.get_commands():
        operation, qubits = command.op, [index[qubit] for qubit in command.qubits]
        if operation.type == OpType.Measure:
            importer.measure(qubits[0], command.bits[0])
        elif operation.type == OpType.Reset:
            importer.reset(qubits[0])
        elif operation.type == OpType.Conditional:
            bits = command.args[: operation.width]
            importer.conditional(bits, operation.value, _gates(operation.op, qubits))
        else:
            importer.add(_gates(operation, qubits))
    # The wire that starts as one qubit may end as another, by a swap that no command shows.
    wire_of = {end: start for start, end in circuit.implicit_qubit_permutation().items()}
    ends = [index[wire_of[qubit]] for qubit in index]
    name = circuit.name or "tket"
    start = [qubit for qubit in read_layout([name]) if qubit < len(ends)] or range(len(ends))
    return importer.program(name, len(ends), start, [ends[qubit] for qubit in start])


def _gates(operation: Any, qubits: list[int]) -> list[Gate]:
    if operation.type in _NO_EFFECT:
        return []
    if operation.type not in _NAMES:
        raise unreadable(f"the operation {operation.get_name()}, which has no definition in gates")
    return [table_gate(_NAMES[operation.type], qubits, (t * math.pi for t in operation.params))]
