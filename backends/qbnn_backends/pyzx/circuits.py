"""Programs as PyZX circuits and back, up to global phase. PyZX's angles are in units of pi."""

import math
from fractions import Fraction
from typing import Any

import pyzx

from qbnn_ir.angles import Angle, Number, as_angle, pi_times
from qbnn_ir.ir.controls import break_down
from qbnn_ir.ir.gates import GATES, decompose
from qbnn_ir.ir.nodes import Gate, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.support.diagnostics import error
from qbnn_ir.targets.sdk import check_room
from qbnn_ir.targets.symbols import translate

_NAMES = {"cx": "CNOT", "cz": "CZ", "h": "HAD", "x": "NOT"}
_PHASES = {"z": 4, "s": 2, "sdg": 6, "t": 1, "tdg": 7}  # in eighths of a turn
_EXACT_DENOMINATORS = 2**20


def emit(program: Program) -> Any:
    """In CX, CZ, H, X and phase gates."""
    check_room("PyZX", program, bytes_a_gate=3_000)
    circuit = pyzx.Circuit(program.width)

    def add(name: str, *qubits: int) -> None:
        if name in _NAMES:
            circuit.add_gate(_NAMES[name], *qubits)
        elif name in _PHASES:
            circuit.add_gate("ZPhase", *qubits, phase=Fraction(_PHASES[name], 4))
        else:  # y
            add("z", *qubits)
            add("x", *qubits)

    for whole in unroll(program.body):
        if GATES[whole.name].base is None:
            raise error("PyZX's optimisers take no measurements", help="use --part oracle")
        parts = [whole] if whole.name in _NAMES else break_down(whole, program.width)
        for name, qubits, angles in (s for part in parts for s in decompose(part, lambda _: False)):
            if not angles:
                add(name, *qubits)
                continue
            for before in ("sdg", "h") * (name == "ry"):
                add(before, *qubits)
            circuit.add_gate("ZPhase", *qubits, phase=_half_turns(angles[0]))
            for after in ("h", "s") * (name == "ry"):
                add(after, *qubits)
    return circuit


def read(circuit: Any) -> Program:
    """A circuit of PyZX's optimisers."""
    names = {theirs: ours for ours, theirs in _NAMES.items()}
    gates = []
    for step in circuit.to_basic_gates().gates:
        qubits = (step.control, step.target) if step.name in ("CNOT", "CZ") else (step.target,)
        if step.name in names:
            gates.append(Gate(names[step.name], qubits))
        else:
            axis = "rx" if isinstance(step, pyzx.gates.XPhase) else "rz"
            gates.append(Gate(axis, qubits, (_radians(step.phase),)))
    return Program("pyzx", circuit.qubits, Seq(tuple(gates)))


def _half_turns(angle: Angle) -> Fraction:
    if type(angle) is Number and not angle.rational:
        return angle.pi % 2
    return Fraction(translate(angle, "PyZX", {}, {}) / math.pi) % 2


def _radians(phase: Fraction) -> Angle:
    is_exact = Fraction(phase).denominator <= _EXACT_DENOMINATORS
    return pi_times(phase) if is_exact else as_angle(math.pi * phase)
