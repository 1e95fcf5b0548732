"""QuantumCircuits as Programs."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from qiskit import ClassicalRegister, QuantumCircuit, qpy
from qiskit.circuit import (
    AnnotatedOperation,
    Barrier,
    BoxOp,
    Clbit,
    ControlFlowOp,
    ControlledGate,
    Delay,
    ForLoopOp,
    Measure,
    Parameter,
    ParameterExpression,
    ParameterVectorElement,
    Reset,
    Store,
    library,
)
from qiskit.transpiler.passes import HighLevelSynthesis

from qbnn_backends.qiskit.emitter import GATE_CLASSES
from qbnn_backends.sympy_angles import from_sympy
from qbnn_ir.angles import Angle, Symbol
from qbnn_ir.ir.gates import MULTI_CONTROLLED
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.readers.importing import Importer, phase_gate, unreadable, with_open_controls

# By class, since a custom gate may carry a standard gate's name.
_NAMES = {kind: name for name, kind in GATE_CLASSES.items()}
_WITH_CONTROLS = {GATE_CLASSES[base]: name for name, base in MULTI_CONTROLLED.items()}


def deserialize(content: bytes) -> Any:
    circuits = qpy.load(io.BytesIO(content))
    if len(circuits) != 1:
        raise unreadable(f"a QPY file of {len(circuits)} circuits", "save one circuit to a file")
    return circuits[0]


def read(circuit: Any) -> Program:
    if not isinstance(circuit, QuantumCircuit):
        raise unreadable(f"a {type(circuit).__name__}", "give a QuantumCircuit")
    importer = Importer()
    vectors = set()
    for parameter in circuit.parameters:
        if not isinstance(parameter, ParameterVectorElement):
            importer.symbol(parameter.name)
        elif parameter.vector.name not in vectors:  # it stays whole, however much of it is used
            vectors.add(parameter.vector.name)
            for element in parameter.vector:
                importer.symbol(element.name)
    importer.bit_registers = {register.name: list(register) for register in circuit.cregs}
    if loose := [bit for bit in circuit.clbits if not circuit.find_bit(bit).registers]:
        importer.bit_registers["bits"] = loose
    _Reader(importer, importer.symbol).walk(circuit, range(circuit.num_qubits), circuit.clbits)
    if not circuit.layout:
        for register in circuit.qregs:
            importer.registers[register.name] = [circuit.find_bit(q).index for q in register]
        return importer.program(circuit.name, circuit.num_qubits)
    start = circuit.layout.initial_index_layout(filter_ancillas=True)
    end = circuit.layout.final_index_layout(filter_ancillas=True)
    return importer.program(circuit.name, circuit.num_qubits, start, end)


@dataclass(frozen=True)
class _Reader:
    importer: Importer
    symbol: Callable[[str], Symbol]

    def walk(self, circuit: Any, qubits: Sequence[int], bits: Sequence[Any]) -> None:
        qubit_of = dict(zip(circuit.qubits, qubits, strict=True))
        bit_of = dict(zip(circuit.clbits, bits, strict=True))
        if circuit.global_phase != 0:
            self.importer.add([phase_gate(self._angle(circuit.global_phase))])
        for instruction in circuit.data:
            operation = instruction.operation
            operands = [qubit_of[qubit] for qubit in instruction.qubits]
            if name := _NAMES.get(getattr(operation, "base_class", None)):
                self._table_gate(name, operation, operands)
            elif operation.name == "if_else":
                tested, value = _condition(operation)
                for block, wanted in zip(operation.blocks, (value, 1 - value), strict=False):
                    gates = self._gates(block, operands)
                    self.importer.conditional([bit_of[bit] for bit in tested], wanted, gates)
            else:
                self._other(operation, operands, [bit_of[bit] for bit in instruction.clbits])

    def _other(self, operation: Any, qubits: list[int], bits: list[Any]) -> None:
        if isinstance(operation, Measure):
            self.importer.measure(qubits[0], bits[0])
        elif isinstance(operation, Reset):
            self.importer.reset(qubits[0])
        elif isinstance(operation, ForLoopOp):
            values, variable, body = operation.params
            for value in values:
                binding = {} if variable is None else {variable: value}
                self.walk(body.assign_parameters(binding, strict=False), qubits, bits)
        elif isinstance(operation, BoxOp):
            self.walk(operation.blocks[0], qubits, bits)
        elif name := _controlled_name(operation):
            self._table_gate(name, operation, qubits)
        elif not isinstance(operation, Barrier | Delay):
            self.walk(_definition(operation), qubits, bits)

    def _table_gate(self, name: str, operation: Any, qubits: list[int]) -> None:
        controls = enumerate(qubits[: getattr(operation, "num_ctrl_qubits", 0)])
        zeros = [qubit for index, qubit in controls if not operation.ctrl_state >> index & 1]
        gate = Gate(name, tuple(qubits), tuple(map(self._angle, operation.params)))
        self.importer.add(with_open_controls([gate], zeros))

    def _angle(self, value: Any) -> Angle:
        if not (isinstance(value, ParameterExpression) and value.parameters):
            return from_sympy(value, self.symbol)
        if isinstance(value, Parameter):
            return self.symbol(value.name)
        return from_sympy(value.sympify(), self.symbol)

    def _gates(self, circuit: Any, qubits: list[int]) -> list[Gate]:
        inner = Importer()
        _Reader(inner, self.symbol).walk(circuit, qubits, circuit.clbits)
        return inner.gates


def _controlled_name(operation: Any) -> str | None:
    """Some controlled gates also act on ancillas, or on several targets."""
    plain = isinstance(operation, ControlledGate)
    if plain and operation.num_qubits == operation.num_ctrl_qubits + 1:
        return _WITH_CONTROLS.get(operation.base_gate.base_class)
    return None


def _definition(operation: Any) -> Any:
    if (definition := getattr(operation, "definition", None)) is not None:
        return definition
    circuit = QuantumCircuit(operation.num_qubits, operation.num_clbits)
    if isinstance(operation, library.IGate):
        return circuit
    missing = unreadable(f"the instruction '{operation.name}', which has no definition in gates")
    if isinstance(operation, ControlFlowOp | Store) or operation.name.endswith("_loop"):
        raise missing
    circuit.append(operation, circuit.qubits, circuit.clbits)
    synthesised = HighLevelSynthesis(qubits_initially_zero=False)(circuit)
    if not isinstance(operation, AnnotatedOperation) and operation.name in synthesised.count_ops():
        raise missing
    return synthesised


def _condition(operation: Any) -> tuple[list[Any], int]:
    if not isinstance(operation.condition, tuple):
        raise unreadable("a condition that is an expression")
    tested: Clbit | ClassicalRegister = operation.condition[0]
    return [tested] if isinstance(tested, Clbit) else list(tested), int(operation.condition[1])
