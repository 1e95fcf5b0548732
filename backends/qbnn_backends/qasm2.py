"""OpenQASM 2 that strict Qiskit, Cirq and tket all load."""

from functools import partial

from qbnn_backends.qasm import Dialect, Statement, real, write
from qbnn_ir.angles import ZERO, Angle
from qbnn_ir.ir.controls import break_down
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.readers.reading import read
from qbnn_ir.targets.sdk import exactly
from qbnn_ir.targets.symbols import translate

__all__ = ["emit", "read", "serialize"]

_DIALECT = Dialect(
    qubit_register="qreg {name}[{size}];",
    bit_register="creg {name}[{size}];",
    measurement="measure {qubit} -> {bit};",
    most_bits=32,  # all that tket takes by default
)
# Other gates are written out, not declared: importers replace a file's own `rccx` with theirs.
_SAME = "x y z h s sdg t tdg rx ry rz u3 cx cy cz crz ccx"
_PORTABLE = {name: name for name in _SAME.split()} | {"p": "u1", "cp": "cu1"}


def emit(program: Program) -> str:
    header = ["OPENQASM 2.0;", 'include "qelib1.inc";']
    if program.global_phase != ZERO:  # the language has no statement for it
        header.append(f"// qbnn global phase: {_number(program.global_phase)}")
    return write(program, _DIALECT, header, partial(_statements, width=program.width))


serialize = emit


def _number(angle: Angle) -> str:
    return str(translate(angle, "QASM 2", {}, {}, real))


def _statements(gate: Gate, width: int) -> list[Statement]:
    steps = [gate] if GATES[gate.name].arity else break_down(gate, width)
    return [
        Statement(_PORTABLE[name], qubits, map(_number, angles))
        for step in steps
        for name, qubits, angles in exactly(step, _PORTABLE.__contains__)
    ]
