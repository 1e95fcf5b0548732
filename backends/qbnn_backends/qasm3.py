"""OpenQASM 3, with symbols as `input` variables.

Some readers, QDK among them, take a gate's argument modulo 2 pi, and others do not. A rotation has
the period 4 pi, so they disagree on its sign. What is written here means the same to both.
"""

import math
import warnings
from collections.abc import Iterator

from qbnn_backends.qasm import Dialect, Statement, real, write
from qbnn_ir.angles import (
    ONE,
    ZERO,
    Angle,
    Apply,
    Number,
    apply,
    as_angle,
    evaluate,
    fold,
    show,
    symbols,
)
from qbnn_ir.ir.gates import MULTI_CONTROLLED, decompose
from qbnn_ir.ir.nodes import Gate, Oracle
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import Diagnostic
from qbnn_ir.targets.readers.reading import read
from qbnn_ir.targets.registers import QASM_WORDS, RESULT_REGISTER, flag_register, qubit_registers
from qbnn_ir.targets.sdk import exactly
from qbnn_ir.targets.symbols import Functions, symbol_names, translate

__all__ = ["emit", "read", "serialize"]

_DIALECT = Dialect(
    qubit_register="qubit[{size}] {name};",
    bit_register="bit[{size}] {name};",
    measurement="{bit} = measure {qubit};",
)
_STANDARD_GATES = "p x y z h s sdg t tdg sx rx ry rz cx cy cz cp crx cry crz ch swap ccx cswap u3"
_ROTATIONS = ("rx", "ry", "rz")
_LARGEST_POWER = 16  # that is written as a product
_ARITHMETIC: Functions = {
    **{sign: f"({{}} {sign} {{}})".format for sign in "+-*/"},
    "neg": "(-{})".format,
}
_FUNCTIONS: Functions = {
    **_ARITHMETIC,
    **{
        name: f"{name}({{}})".format
        for name in ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "sqrt")
    },
    "^": "({} ** {})".format,
}


def emit(program: Program) -> str:
    taken = [name for name, _ in (*qubit_registers(program), *program.readout)]
    flags = map(flag_register, program.layout or range(program.width))
    names = symbol_names(program, {*QASM_WORDS, RESULT_REGISTER, *taken, *flags})
    # Its user may control a bare oracle, and then even the sign of the whole of it shows.
    keeps_sign = not program.search and bool(program.parts(Oracle))
    has_gate = (set(_STANDARD_GATES.split()) - {"u3" if keeps_sign else ""}).__contains__
    unloadable: list[Angle] = []

    def text(angle: Angle) -> str:
        if any(symbols(angle)):
            angle = fold(angle, as_angle, as_angle, _with_products)
            unloadable.extend(_functions_of_symbols(angle))
        return str(translate(angle, "QASM 3", names, _FUNCTIONS, _literal))

    def statements(gate: Gate) -> list[Statement]:
        parts = (step for part in exactly(gate, has_gate) for step in decompose(part, _is_safe))
        return [
            _signed_rotation(part)
            if keeps_sign and part.name in _ROTATIONS
            else Statement(_spelling(part), part.qubits, map(text, part.angles))
            for part in parts
        ]

    inputs = [f"input float[64] {name};" for name in names.values()]
    phase = [] if program.global_phase == ZERO else [f"gphase({text(program.global_phase)});"]
    header = ["OPENQASM 3.0;", 'include "stdgates.inc";', *inputs]
    written = write(program, _DIALECT, header, statements, phase)
    if unloadable:
        doubt = f"this OpenQASM 3 is valid, but neither Qiskit nor QDK loads {show(unloadable[0])}"
        advice = "use `--to qiskit`, or give the symbols values with --params and --input"
        warning = Diagnostic(f"{doubt}, a function of an input", None, advice, "warning")
        warnings.warn(str(warning), stacklevel=2)
    return written


serialize = emit


def _is_safe(gate: Gate) -> bool:
    """A controlled rotation shows its sign, so its angle must be one that no reader wraps.

    Its decomposition has two opposite rotations, whose signs can only change the global phase.
    """
    if gate.name[1:] not in _ROTATIONS:
        return True
    return not any(symbols(gate.angles[0])) and 0 <= evaluate(gate.angles[0]) < math.tau


def _signed_rotation(gate: Gate) -> Statement:
    """With an angle from 0 up to 2 pi: the inverse of a rotation is the opposite one."""
    radians = math.remainder(evaluate(gate.angles[0]), 2 * math.tau)
    if abs(radians) == math.tau:
        return Statement(f"pow(2) @ {gate.name}", gate.qubits, [real(math.pi)])
    return Statement("inv @ " * (radians < 0) + gate.name, gate.qubits, [real(abs(radians))])


def _with_products(function: str, *arguments: Angle) -> Angle:
    """Neither Qiskit nor QDK loads `**` on an input, so a whole power becomes a product."""
    match function, arguments:
        case "^", (base, Number(power, 0)) if (
            power.denominator == 1 and abs(power) <= _LARGEST_POWER
        ):
            product: Angle = math.prod([base] * abs(int(power)), start=ONE)
            return product if power >= 0 else 1 / product
    return apply(function, *arguments)


def _functions_of_symbols(angle: Angle) -> Iterator[Angle]:
    if isinstance(angle, Apply) and any(symbols(angle)):
        if angle.function not in _ARITHMETIC:
            yield angle
        for argument in angle.arguments:
            yield from _functions_of_symbols(argument)


def _literal(value: float) -> str:
    return f"({real(value)})" if value < 0 else real(value)


def _spelling(gate: Gate) -> str:
    if gate.name not in MULTI_CONTROLLED:
        return gate.name
    controls = len(gate.qubits) - 1
    return (f"ctrl({controls}) @ " if controls else "") + MULTI_CONTROLLED[gate.name]
