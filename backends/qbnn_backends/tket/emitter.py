"""Programs as tket circuits."""

import json
import math
from functools import partial
from typing import Any, TypeAlias

from pytket import Bit, Circuit, OpType, Qubit
from pytket.circuit import CircBox

from qbnn_backends.sympy_angles import sympy_angles
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.listing import Listing, layout_remark, placed_observables
from qbnn_ir.targets.registers import (
    QUBIT_REGISTER,
    Register,
    addresses,
    flag_register,
    qubit_registers,
)
from qbnn_ir.targets.sdk import check_room, exactly

_TYPE_NAMES = {
    "x": "X", "y": "Y", "z": "Z", "h": "H", "s": "S", "sdg": "Sdg", "t": "T", "tdg": "Tdg",
    "sx": "SX", "sxdg": "SXdg", "rx": "Rx", "ry": "Ry", "rz": "Rz", "p": "U1", "u3": "U3",
    "cx": "CX", "cy": "CY", "cz": "CZ", "ch": "CH", "swap": "SWAP", "cp": "CU1", "crx": "CRx",
    "cry": "CRy", "crz": "CRz", "rxx": "XXPhase", "ryy": "YYPhase", "rzz": "ZZPhase",
    "ccx": "CCX", "cswap": "CSWAP", "mcx": "CnX", "mcz": "CnZ",
}  # fmt: skip
OP_TYPES = {name: OpType[type_name] for name, type_name in _TYPE_NAMES.items()}
# tket parses its own JSON with SymEngine, to which these are constants.
_CONSTANTS = (
    "e", "E", "I", "pi", "oo", "inf", "zoo", "nan", "EulerGamma", "Catalan", "GoldenRatio",
    "True", "False", "Piecewise",
)  # fmt: skip

Command: TypeAlias = tuple[tuple[Any, ...], dict[str, Any]]  # the arguments of `add_gate`


def emit(program: Program) -> Any:
    listing = Listing.of(program)
    radians = sympy_angles(program, "tket", _CONSTANTS)
    registers = _sorted_registers(program)
    wires, formal = _wires(program), [Qubit(qubit) for qubit in range(program.width)]

    def command(gate: Gate, wires: list[Any]) -> Command:
        qubits = [wires[qubit] for qubit in gate.qubits]
        if gate.name in OP_TYPES:
            half_turns = [radians(angle) / math.pi for angle in gate.angles]
            return (OP_TYPES[gate.name], half_turns, qubits), {}
        flag = Bit(flag_register(gate.qubits[0]), 0)
        condition = {"condition_bits": [flag], "condition_value": 1}
        match gate.name:
            case "measure":
                return (OpType.Measure, [*qubits, flag]), {}
            case "if_x":
                return (OpType.X, qubits), condition
        return (OpType.CZ, qubits[1:]), condition

    def commands(gate: Gate, wires: list[Any]) -> list[Command]:
        if gate.name != "mcp":
            return [command(part, wires) for part in exactly(gate, OP_TYPES.__contains__)]
        # tket has no such gate: the phase is a controlled rz, and half of it on the controls.
        (angle,), (*controls, target) = gate.angles, gate.qubits
        if not controls:
            return commands(Gate("p", (target,), (angle,)), wires)
        turn = OpType.CnRz, [radians(angle) / math.pi], [wires[q] for q in gate.qubits]
        return [(turn, {}), *commands(Gate("mcp", tuple(controls), (angle / 2,)), wires)]

    def blank() -> Any:
        circuit = Circuit(name=layout_remark(program) if program.layout else program.name)
        for name, size in registers:
            circuit.add_q_register(name, size)
        for name, size in listing.bit_registers:
            circuit.add_c_register(name, size)
        for qubit in listing.flags:
            circuit.add_c_register(flag_register(qubit), 1)
        return circuit

    def define(name: str, body: list[Command]) -> Command:
        return (CircBox(_filled(Circuit(program.width, name=name), body)), formal), {}

    circuit = blank()
    for run, repeats in listing.translated(partial(commands, wires=wires)):
        piece = _filled(blank(), run)
        for _ in range(repeats):
            circuit.append(piece)
    for (box, _), _ in listing.defined(partial(commands, wires=formal), define):
        circuit.add_gate(box, [wires[qubit] for qubit in listing.call_qubits])
    for qubit, register, bit in listing.results:
        circuit.Measure(wires[qubit], Bit(register, bit))
    return circuit.add_phase(radians(program.global_phase) / math.pi)


def observables(program: Program) -> list[Any]:
    from pytket.pauli import Pauli, QubitPauliString
    from pytket.utils import QubitPauliOperator

    wires = _wires(program)

    def product(letters: dict[int, str]) -> Any:
        return QubitPauliString({wires[qubit]: Pauli[letter] for qubit, letter in letters.items()})

    return [
        QubitPauliOperator({product(letters): factor for letters, factor in terms})
        for terms in placed_observables(program)
    ]


def serialize(program: Program) -> str:
    check_room("tket", program, bytes_a_gate=2_600)
    return json.dumps(emit(program).to_dict())


def _sorted_registers(program: Program) -> list[Register]:
    """tket orders qubits by name, so names that would change their order are given up."""
    registers = qubit_registers(program)
    return (
        registers if registers == sorted(registers) else [Register(QUBIT_REGISTER, program.width)]
    )


def _wires(program: Program) -> list[Any]:
    return [Qubit(*address) for address in addresses(_sorted_registers(program))]


def _filled(circuit: Any, commands: list[Command]) -> Any:
    for arguments, keywords in commands:
        circuit.add_gate(*arguments, **keywords)
    return circuit
