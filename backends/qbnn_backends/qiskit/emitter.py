"""Programs as QuantumCircuits."""

import io
from functools import partial
from operator import methodcaller
from typing import Any

from qiskit import AncillaRegister, ClassicalRegister, QuantumCircuit, QuantumRegister, qpy
from qiskit.circuit import CircuitInstruction, IfElseOp, Measure, Parameter, library
from qiskit.circuit import Gate as CustomGate
from qiskit.quantum_info import SparsePauliOp
from qiskit.transpiler import Layout, TranspileLayout

from qbnn_ir.ir.gates import GATES, MULTI_CONTROLLED
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.listing import Listing, placed_observables
from qbnn_ir.targets.registers import ANCILLA_REGISTER, flag_register
from qbnn_ir.targets.sdk import check_room, exactly
from qbnn_ir.targets.symbols import ARITHMETIC, symbol_names, translate

# Qiskit's names are the table's, but for `u`.
_STANDARD = library.get_standard_gate_name_mapping() | {"u3": library.UGate(0, 0, 0)}
GATE_CLASSES = {
    name: _STANDARD[name].base_class
    for name, kind in GATES.items()
    if kind.base and kind.arity and name in _STANDARD
}
_METHODS = ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "abs")
_FUNCTIONS: dict[str, Any] = {**ARITHMETIC, **{name: methodcaller(name) for name in _METHODS}}


def emit(program: Program) -> Any:
    listing = Listing.of(program)
    results = {name: ClassicalRegister(size, name) for name, size in listing.bit_registers}
    flags = {qubit: ClassicalRegister(1, flag_register(qubit)) for qubit in listing.flags}
    # Qiskit's own Grover operator leaves an AncillaRegister out of its reflection.
    registers = [
        (AncillaRegister if name == ANCILLA_REGISTER else QuantumRegister)(size, name)
        for name, size in listing.registers
    ]
    circuit = QuantumCircuit(*registers, *results.values(), *flags.values(), name=program.name)
    parameters = {symbol: Parameter(name) for symbol, name in symbol_names(program).items()}
    radians = partial(translate, target="Qiskit", variables=parameters, functions=_FUNCTIONS)

    def instructions(gate: Gate, wires: list[Any]) -> list[Any]:
        qubits = [wires[qubit] for qubit in gate.qubits]
        match gate.name:
            case "measure":
                return [CircuitInstruction(Measure(), qubits, flags[gate.qubits[0]][:])]
            case "if_x":
                return [_conditional(flags[gate.qubits[0]], library.XGate(), qubits)]
            case "if_cz":
                return [_conditional(flags[gate.qubits[0]], library.CZGate(), qubits[1:])]
        if (parts := exactly(gate, GATE_CLASSES.__contains__)) != [gate]:
            return [step for part in parts for step in instructions(part, wires)]
        angles = map(radians, gate.angles)
        if gate.name in MULTI_CONTROLLED:
            return [CircuitInstruction(_controlled(gate.name, len(qubits) - 1, *angles), qubits)]
        return [CircuitInstruction(GATE_CLASSES[gate.name](*angles), qubits)]

    blank = QuantumCircuit(program.width)
    wires, formal = list(circuit.qubits), list(blank.qubits)

    def define(name: str, body: list[Any]) -> Any:
        routine = CustomGate(name, program.width, [])
        routine.definition = _filled(blank, body)
        return CircuitInstruction(routine, formal)

    for run, repeats in listing.translated(partial(instructions, wires=wires)):
        piece = _filled(circuit, run)
        for _ in range(repeats):
            circuit.compose(piece, inplace=True, copy=False)
    for call in listing.defined(partial(instructions, wires=formal), define):
        circuit._append(call.replace(qubits=[wires[qubit] for qubit in listing.call_qubits]))
    for qubit, register, bit in listing.results:
        circuit.measure(qubit, results[register][bit])
    circuit.global_phase = radians(program.global_phase)
    if program.layout:
        circuit._layout = _transpile_layout(program.layout, wires)  # Qiskit has no setter
    return circuit


def observables(program: Program) -> list[Any]:
    width = max(program.layout, default=program.width - 1) + 1
    return [
        SparsePauliOp.from_sparse_list(
            [("".join(letters.values()), list(letters), factor) for letters, factor in terms], width
        )
        for terms in placed_observables(program)
    ]


def serialize(program: Program) -> bytes:
    check_room("Qiskit", program, bytes_a_gate=700)
    stream = io.BytesIO()
    qpy.dump(emit(program), stream)
    return stream.getvalue()


def _filled(like: Any, instructions: list[Any]) -> Any:
    circuit = like.copy_empty_like()
    for instruction in instructions:
        circuit._append(instruction)  # documented as the fast path for checked input
    return circuit


def _controlled(name: str, controls: int, *angles: Any) -> Any:
    base = GATE_CLASSES[MULTI_CONTROLLED[name]](*angles)
    return base.control(controls, annotated=False) if controls else base


def _conditional(flag: Any, operation: Any, qubits: list[Any]) -> Any:
    """Tests the whole register and guards one gate, as Qiskit's QASM 2 export requires."""
    body = QuantumCircuit(qubits, flag)
    body.append(operation, qubits)
    return CircuitInstruction(IfElseOp((flag, 1), body), qubits, flag[:])


def _transpile_layout(layout: tuple[int, ...], wires: list[Any]) -> Any:
    spare = sorted(set(range(len(wires))) - set(layout))
    virtual = [*QuantumRegister(len(layout), "q"), *QuantumRegister(len(spare), "ancilla")]
    return TranspileLayout(
        initial_layout=Layout(dict(zip(virtual, [*layout, *spare], strict=True))),
        input_qubit_mapping={qubit: index for index, qubit in enumerate(virtual)},
        _input_qubit_count=len(layout),
        _output_qubit_list=wires,
    )
