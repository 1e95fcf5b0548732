"""OpenQASM 3, with symbols as `input` variables."""

from qbnn_backends.qasm import real, statement, write
from qbnn_ir.angles import Angle
from qbnn_ir.ir.gates import decompose
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.listing import RESULT_REGISTER, flag_register
from qbnn_ir.targets.readers.qasm import parse as read
from qbnn_ir.targets.symbols import Functions, symbol_names, translate

__all__ = ["emit", "read", "serialize"]

_STANDARD_GATES = """p x y z h s sdg t tdg sx rx ry rz cx cy cz cp crx cry crz ch swap ccx cswap cu
    CX phase cphase id u1 u2 u3""".split()  # noqa: SIM905
_KEYWORDS = """OPENQASM include defcalgrammar def cal defcal gate extern box let break continue if
    else end return for while in switch case default nop pragma input output const readonly mutable
    qreg qubit creg bool bit int uint float angle complex array void duration stretch gphase inv
    pow ctrl negctrl durationof delay reset measure barrier true false im dt ns us µs ms U pi π tau
    τ euler ℇ arccos arcsin arctan ceiling cos exp floor log mod popcount rotl rotr sin sqrt tan
    real imag sizeof""".split()  # noqa: SIM905
_CONTROLLED = {"mcx": "x", "mcz": "z", "mcp": "p"}
_FUNCTIONS: Functions = {
    **{sign: f"({{}} {sign} {{}})".format for sign in "+-*/"},
    **{
        name: f"{name}({{}})".format
        for name in ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "sqrt")
    },
    "^": "({} ** {})".format,
    "neg": "(-{})".format,
}


def emit(program: Program) -> str:
    registers = ["q", RESULT_REGISTER, *map(flag_register, program.layout or range(program.width))]
    names = symbol_names(program, {*_STANDARD_GATES, *_KEYWORDS, *registers})

    def text(angle: Angle) -> str:
        return str(translate(angle, "QASM 3", names, _FUNCTIONS, _literal))

    def statements(gate: Gate) -> list[str]:
        return [
            statement(_spelling(part), part.qubits, map(text, part.angles))
            for part in decompose(gate, lambda part: part.name in _STANDARD_GATES)
        ]

    inputs = [f"input float[64] {name};" for name in names.values()]
    return write(
        program,
        header=["OPENQASM 3.0;", 'include "stdgates.inc";', *inputs],
        qubit_register="qubit[{size}] q;",
        bit_register="bit[{size}] {register};",
        measurement="{register}[{bit}] = measure q[{qubit}];",
        unitary=statements,
    )


serialize = emit


def _literal(value: float) -> str:
    return f"({real(value)})" if value < 0 else real(value)


def _spelling(gate: Gate) -> str:
    if gate.name not in _CONTROLLED:
        return gate.name
    controls = len(gate.qubits) - 1
    return (f"ctrl({controls}) @ " if controls else "") + _CONTROLLED[gate.name]
