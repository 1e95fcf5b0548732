"""QuantumCircuits as Programs."""

import io
from collections.abc import Sequence
from typing import Any

from qiskit import ClassicalRegister, QuantumCircuit, qpy
from qiskit.circuit import AnnotatedOperation, Clbit, ControlledGate, library
from qiskit.transpiler.passes import HighLevelSynthesis

from qbnn_backends.qiskit.emitter import GATE_CLASSES
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.readers.importing import Importer, table_gate, unreadable, with_open_controls

# By class, since a custom gate may carry a standard gate's name.
_NAMES = {kind: name for name, kind in GATE_CLASSES.items()}
_CONTROLLED = {library.XGate: "mcx", library.ZGate: "mcz", library.PhaseGate: "mcp"}
_NO_EFFECT = ("barrier", "delay")


def deserialize(content: bytes) -> Any:
    circuits = qpy.load(io.BytesIO(content))
    if len(circuits) != 1:
        raise unreadable(f"a QPY file of {len(circuits)} circuits", "save one circuit to a file")
    return circuits[0]


def read(circuit: Any) -> Program:
    if not isinstance(circuit, QuantumCircuit):
        raise unreadable(f"a {type(circuit).__name__}", "give a QuantumCircuit")
    importer = Importer()
    _walk(circuit, range(circuit.num_qubits), circuit.clbits, importer)
    if not circuit.layout:
        return importer.program(circuit.name, circuit.num_qubits)
    start = circuit.layout.initial_index_layout(filter_ancillas=True)
    end = circuit.layout.final_index_layout(filter_ancillas=True)
    return importer.program(circuit.name, circuit.num_qubits, start, end)


def _walk(circuit: Any, qubits: Sequence[int], bits: Sequence[Any], importer: Importer) -> None:
    qubit_of = dict(zip(circuit.qubits, qubits, strict=True))
    bit_of = dict(zip(circuit.clbits, bits, strict=True))
    for instruction in circuit.data:
        operation = instruction.operation
        operands = [qubit_of[qubit] for qubit in instruction.qubits]
        if name := _NAMES.get(getattr(operation, "base_class", None)):
            importer.add(_table_gates(name, operation, operands))
        elif operation.name == "if_else":
            tested, value = _condition(operation)
            gates = _gates(operation.blocks[0], operands)
            importer.conditional([bit_of[bit] for bit in tested], value, gates)
        else:
            _other(operation, operands, [bit_of[bit] for bit in instruction.clbits], importer)


def _other(operation: Any, qubits: list[int], bits: list[Any], importer: Importer) -> None:
    if operation.name == "measure":
        importer.measure(qubits[0], bits[0])
    elif operation.name == "reset":
        importer.reset(qubits[0])
    elif operation.name == "for_loop":
        values, variable, body = operation.params
        for value in values:
            bound = (
                body.assign_parameters({variable: value}, strict=False)
                if variable is not None
                else body
            )
            _walk(bound, qubits, bits, importer)
    elif operation.name == "box":
        _walk(operation.blocks[0], qubits, bits, importer)
    elif name := _controlled_name(operation):
        importer.add(_table_gates(name, operation, qubits))
    elif operation.name not in _NO_EFFECT:
        _walk(_definition(operation), qubits, bits, importer)


def _table_gates(name: str, operation: Any, qubits: list[int]) -> list[Gate]:
    controls = enumerate(qubits[: getattr(operation, "num_ctrl_qubits", 0)])
    zeros = [qubit for index, qubit in controls if not operation.ctrl_state >> index & 1]
    return with_open_controls([table_gate(name, qubits, operation.params)], zeros)


def _controlled_name(operation: Any) -> str | None:
    """Some controlled gates also act on ancillas, or on several targets."""
    plain = isinstance(operation, ControlledGate)
    if plain and operation.num_qubits == operation.num_ctrl_qubits + 1:
        return _CONTROLLED.get(operation.base_gate.base_class)
    return None


def _definition(operation: Any) -> Any:
    if definition := getattr(operation, "definition", None):
        return definition
    circuit = QuantumCircuit(operation.num_qubits, operation.num_clbits)
    if isinstance(operation, library.IGate | library.GlobalPhaseGate) or definition is not None:
        return circuit
    circuit.append(operation, circuit.qubits, circuit.clbits)
    synthesised = HighLevelSynthesis(qubits_initially_zero=False)(circuit)
    if not isinstance(operation, AnnotatedOperation) and operation.name in synthesised.count_ops():
        raise unreadable(f"the instruction '{operation.name}', which has no definition in gates")
    return synthesised


def _condition(operation: Any) -> tuple[list[Any], int]:
    if len(operation.blocks) > 1 or not isinstance(operation.condition, tuple):
        raise unreadable("an `else` branch, or a condition that is an expression")
    tested: Clbit | ClassicalRegister = operation.condition[0]
    return [tested] if isinstance(tested, Clbit) else list(tested), int(operation.condition[1])


def _gates(circuit: Any, qubits: list[int]) -> list[Gate]:
    importer = Importer()
    _walk(circuit, qubits, circuit.clbits, importer)
    return importer.gates
