"""The names under which a program's qubits and results are written."""

import re
from typing import NamedTuple

from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Oracle
from qbnn_ir.ir.program import Program

RESULT_REGISTER = "c"
# tket and Cirq order qubits by the names of their registers, so these sort as the qubits do.
QUBIT_REGISTER, ANCILLA_REGISTER = "q", "q_work"
_EXTRA_QUBIT = {"controlled": "q_control", "bit": "q_flag"}

QASM_WORDS = frozenset(
    """OPENQASM include defcalgrammar def cal defcal gate opaque extern box let break continue if
    else end return for while in switch case default nop pragma input output const readonly mutable
    qreg qubit creg bool bit int uint float angle complex array void duration stretch gphase inv
    pow ctrl negctrl durationof delay reset measure barrier true false im dt ns us µs ms U pi π tau
    τ euler ℇ arccos arcsin arctan ceiling cos exp floor log ln mod popcount rotl rotr sin sqrt tan
    real imag sizeof CX phase cphase id u u0 u1 u2 cu cu1 cu3 csx c3x c4x c3sqrtx rc3x""".split()  # noqa: SIM905
).union(GATES)


class Register(NamedTuple):
    name: str
    size: int


def flag_register(qubit: int) -> str:
    """Holds a mid-circuit measurement. QASM 2 can only test a whole register, so each has one."""
    return f"m{qubit}"


def qubit_registers(program: Program) -> list[Register]:
    """In the order of the qubits. A routed program has one register: the device's."""
    width = max(program.layout, default=program.width - 1) + 1
    oracles = [] if program.search or program.layout else program.parts(Oracle)
    if oracles:
        extra = [Register(_EXTRA_QUBIT[kind], 1)] if (kind := oracles[0].kind) != "phase" else []
        ancillas = Register(ANCILLA_REGISTER, width - program.kept_qubits)
        registers = [Register(QUBIT_REGISTER, program.weight_count), *extra, ancillas]
        return [register for register in registers if register.size]
    in_order = [qubit for _, qubits in program.registers for qubit in qubits] == list(range(width))
    if program.registers and in_order and not program.layout and _keeps_names(program):
        return [Register(name, len(qubits)) for name, qubits in program.registers]
    return [Register(QUBIT_REGISTER, width)]


def result_registers(program: Program, weights: list[int]) -> dict[str, list[int | None]]:
    """The qubit that each bit holds at the end. `weights` are those that the body measures last."""
    if not program.readout:
        bits = range(max(weights, default=-1) + 1)
        return {RESULT_REGISTER: [bit if bit in weights else None for bit in bits]} if bits else {}
    if _keeps_names(program):
        return {name: list(held) for name, held in program.readout}
    return {RESULT_REGISTER: [qubit for _, held in program.readout for qubit in held]}


def addresses(registers: list[Register]) -> list[tuple[str, int]]:
    """The register and index of each qubit."""
    return [(name, index) for name, size in registers for index in range(size)]


def _keeps_names(program: Program) -> bool:
    """Whether every target can use the names that a circuit was read with."""
    quantum, classical = (
        [name for name, _ in part] for part in (program.registers, program.readout)
    )
    names = quantum + classical
    return (
        len(set(names)) == len(names)
        and QUBIT_REGISTER not in classical
        and RESULT_REGISTER not in quantum
        and all(re.fullmatch(r"(?!m\d+$)[a-z][A-Za-z0-9_]*", name) for name in names)
        and QASM_WORDS.isdisjoint(names)
    )
