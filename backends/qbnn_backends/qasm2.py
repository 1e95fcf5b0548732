"""OpenQASM 2 that strict Qiskit, Cirq and tket all load."""

from functools import partial

from qbnn_backends.qasm import real, statement, write
from qbnn_ir.ir.controls import break_down
from qbnn_ir.ir.gates import GATES, decompose
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.readers.qasm import parse as read
from qbnn_ir.targets.symbols import translate

__all__ = ["emit", "read", "serialize"]

# Other gates are written out, not declared: importers replace a file's own `rccx` with theirs.
_SAME = "x y z h s sdg t tdg rx ry rz u3 cx cy cz crz ccx"
_PORTABLE = {name: name for name in _SAME.split()} | {"p": "u1", "cp": "cu1"}


def emit(program: Program) -> str:
    return write(
        program,
        header=["OPENQASM 2.0;", 'include "qelib1.inc";'],
        qubit_register="qreg q[{size}];",
        bit_register="creg {register}[{size}];",
        measurement="measure q[{qubit}] -> {register}[{bit}];",
        register_bits=32,  # all that tket takes by default
        unitary=partial(_statements, width=program.width),
    )


serialize = emit


def _statements(gate: Gate, width: int) -> list[str]:
    steps = [gate] if GATES[gate.name].arity else break_down(gate, width)
    return [
        statement(_PORTABLE[name], qubits, (translate(a, "QASM 2", {}, {}, real) for a in angles))
        for step in steps
        for name, qubits, angles in decompose(step, lambda part: part.name in _PORTABLE)
    ]
