"""The OpenQASM reader, beside Qiskit's loaders and the specification."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qiskit import QuantumCircuit, qasm2, qasm3
from qiskit.quantum_info import Operator

from qbnn_ir import QbnnError
from qbnn_ir.angles import Symbol, evaluate
from qbnn_ir.ir.walk import unroll
from qbnn_ir.targets.readers.reading import read
from tests.backends.programs import unitary_of

FILES = Path(__file__).with_name("qasm")
TWO = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[4];\ncreg c[2];\n'
THREE = 'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[4] q;\nbit[2] c;\n'
# The numbers of angles and of qubits.
SHARED = {
    "x": (0, 1), "y": (0, 1), "z": (0, 1), "h": (0, 1), "s": (0, 1), "tdg": (0, 1), "id": (0, 1),
    "rx": (1, 1), "ry": (1, 1), "rz": (1, 1), "u1": (1, 1), "u2": (2, 1), "u3": (3, 1),
    "U": (3, 1),
    "cx": (0, 2), "CX": (0, 2), "cy": (0, 2), "cz": (0, 2), "ch": (0, 2), "crz": (1, 2),
    "ccx": (0, 3),
}  # fmt: skip
OWN = {
    2: {"cu1": (1, 2), "cu3": (3, 2)},
    3: {"sx": (0, 1), "p": (1, 1), "swap": (0, 2), "cry": (1, 2), "cu": (4, 2), "gphase": (1, 0)},
}
GAPS = [" ", "\n", "\t ", " // a; $3 {\n"]


class Writer:
    """Writes random programs that Qiskit loads too."""

    def __init__(self, random, version):
        self.random, self.version = random, version
        self.gates = SHARED | OWN[version]

    def number(self, names, depth=2):
        random = self.random
        if not depth or random.random() < 0.4:
            return random.choice([*names, "pi", "0.25", "1.5e-1", ".5", "1", "2", "3"])
        a, b = (self.number(names, depth - 1) for _ in "ab")
        forms = [f"{a} + {b}", f"({a})*{b}", f"({a} - {b} / 2.0)", "1/2*pi", "7/2", f"(-({a})*1.0)"]
        return random.choice(forms + [f"sin({a})", f"-({a})^2"] * (self.version == 2))

    def call(self, qubits, names):
        random = self.random
        name = random.choice([name for name, (_, n) in self.gates.items() if n <= len(qubits)])
        angles, arity = self.gates[name]
        prefix = ""
        while self.version == 3 and random.random() < 0.35:
            choices = {"inv": 0, "pow(2)": 0, "pow(-1)": 0, "ctrl": 1, "negctrl": 1, "ctrl(2)": 2}
            if arity + choices[modifier := random.choice(list(choices))] <= len(qubits):
                prefix, arity = f"{modifier} @ {prefix}", arity + choices[modifier]
        arguments = ", ".join(self.number(names) for _ in range(angles))
        operands = f",{random.choice(GAPS)}".join(random.sample(qubits, arity))
        return f"{prefix}{name}{f'({arguments})' if angles else ''} {operands};"

    def statement(self, depth):
        random, qubits = self.random, ["q[0]", "q[1]", "r[0]", "r[1]"]
        kind = random.random()
        if kind < 0.2:
            whole = ["h q;", "cx q, r;", "cz q[0], r;", "barrier q, r[0];"]
            sliced = ["s q[1:];", "cx q[:0], r[-1];", "cy q[{1, 0}], r;", "t r[0:2:1];"]
            return random.choice(whole + sliced * (self.version == 3))
        if kind < 0.4 and depth and self.version == 3:
            body = [self.statement(depth - 1) for _ in range(random.choice([1, 1, 3]))]
            over = random.choice(["[0:1]", "[3:-2:0]", "{4, 2}"])
            block = body[0] if len(body) == 1 else f"{{ {' '.join(body)} }}"
            return f"for int i{depth} in {over} {block}"
        return self.call(qubits, [])

    def program(self):
        random, lines = self.random, []
        for index in range(random.randrange(3)):
            qubits = ["a", "b", "d"][: random.randint(1, 3)]
            names = ["theta"] * (self.version == 2)
            body = " ".join([*(self.call(qubits, names) for _ in range(2)), "rz(theta) a;"])
            lines.append(f"gate own{index}(theta) {', '.join(qubits)} {{ {body} }}")
            self.gates[f"own{index}"] = 1, len(qubits)
        lines += (self.statement(2) for _ in range(random.randint(1, 6)))
        header = (TWO if self.version == 2 else THREE).split("\n")[:2]
        registers = "qreg q[2]; qreg r[2];" if self.version == 2 else "qubit[2] q; qreg r[2];"
        return "".join(line + random.choice(GAPS) for line in [*header, registers, *lines])


def matrix_of(circuit):
    """Qiskit's matrix, where it has none for a loop."""
    product = Operator(QuantumCircuit(circuit.num_qubits, global_phase=circuit.global_phase))
    for step in circuit.data:
        if step.name == "for_loop":
            part = Operator(matrix_of(step.params[2])).power(len(step.params[0]))
        elif step.name != "barrier":
            part = Operator(step.operation)
        else:
            continue
        product = product.compose(part, [circuit.find_bit(q).index for q in step.qubits])
    return product


def gates(text):
    return [(gate.name, *gate.qubits) for gate in unroll(read(text).body)]


@pytest.mark.parametrize(("version", "loads"), [(2, qasm2.loads), (3, qasm3.loads)])
@settings(max_examples=25, derandomize=True, deadline=None)
@given(random=st.randoms(use_true_random=True))
def test_random_programs_mean_what_they_do_to_qiskit(version, loads, random):
    text = Writer(random, version).program()
    assert np.allclose(unitary_of(read(text)), matrix_of(loads(text)).reverse_qargs().data), text


MARKS_01 = np.diag([1, -1, 1, 1])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("braceless_for", np.kron(*[np.array([[1, 1], [1, -1]])] * 2) / 2 @ MARKS_01),
        ("int_division", np.eye(4)),
        *((name, MARKS_01) for name in ("dollar_comment", "xor_index", "ctrl_declared")),
        *((name, MARKS_01) for name in ("let_alias", "int_variable")),
    ],
)
def test_oracles_that_were_once_misread(name, expected):
    assert np.allclose(unitary_of(read(FILES / f"{name}.qasm")), expected)


@pytest.mark.parametrize(
    ("name", "bits"),
    [("crossed_bits", (1, 0)), ("one_bit", (1, None)), ("decl_measure", (0, 1)), ("reset", (0, 1))],
)
def test_searches_say_which_bit_holds_which_qubit(name, bits):
    program = read(FILES / f"search_{name}.qasm")
    assert program.readout == (("c", bits),)
    assert abs(unitary_of(program)[1, 0]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x q[1:];", [1, 2, 3]),
        ("x q[:-2];", [0, 1, 2]),
        ("x q[3:-2:0];", [3, 1]),
        ("let w = q[2:] ++ q[0]; x w[{2, 0}];", [0, 2]),
        ("for i in {2, 1} x q[i]; x q[0];", [2, 1, 0]),
        ("for int i in [0:1] for int j in [i:1] x q[j]; x q[3];", [0, 1, 1, 3]),
        ("for uint i in [1:0] { x q[i]; }", []),
        ("int k = 0; x q[k]; k += 2; x q[k]; { int k = 3; x q[k]; } x q[k];", [0, 2, 3, 2]),
        (
            "int k = 0; while (true) { k += 1; if (k == 1) continue; x q[k]; if (k > 2) break; }",
            [2, 3],
        ),
        ("if (1 > 2) x q[0]; else if (false) x q[1]; /* ; */ else x q[2]; x q[3];", [2, 3]),
        ("if (true) { x q[0]; } else { x q[1]; } x q[3];", [0, 3]),
        ("if (true) if (false) x q[0]; else x q[1];", [1]),
        ('bit[4] b = "0110"; for int i in [0:3] if (!b[i]) x q[i];', [0, 3]),
        ("const uint[3] n = 5; for int i in [0:2] if (n[i] == 1) x q[i];", [0, 2]),
        ("uint[2] k = 3; k += 2; x q[k]; x q[~k]; x q[popcount(0b111)];", [1, 2, 3]),
        ("x q[1 + 1 << 1 >> 2 | 2 & 3 ^ 1]; x q[-6 / 2 + 3]; x q[-7 % 4 + 4];", [3, 0, 1]),
        ("x q[int(2.9)]; x q[2 ** 3 ** 0]; x q[-2 ** 2 + 0x4];", [2, 2, 0]),
        ("box [1us] { x q[1]; } delay[20ns] q; barrier; x q[0];", [1, 0]),
        ("x q[1];\npragma a; x q[2];\n@note x q[3];\nx q[0];", [1, 0]),
        ("include 'stdgates.inc'; const int n = 2; gate g a { pow(n - 1) @ x a; } g q[n];", [2]),
    ],
)
def test_classical_statements_pick_the_qubits(text, expected):
    assert gates(THREE + text) == [("x", qubit) for qubit in expected]


@pytest.mark.parametrize(
    ("text", "radians"),
    [
        ("const angle a = 3 * pi; rz(a) q[0];", math.pi),
        ("angle[2] a = 0.9 * pi; rz(a) q[0];", math.pi),
        ("angle a = 3 * pi / 2; rz(2 * a) q[0];", math.pi),
        ("angle a = 1.0; rz(-a) q[0];", math.tau - 1),
        ("const angle a = 3 * pi; rz(a / 2) q[0];", math.pi / 2),
        ("float f = 1; rz(f / 2 + 1 / 2) q[0];", 0.5),
        ("gate g(t) a { rz(t / 2) a; } g(1) q[0];", 0.5),
        ("rz(τ / 1_0 + arcsin(1.) - log(ℇ)) q[0];", 0.7 * math.pi - 1),
    ],
)
def test_angles(text, radians):
    assert evaluate(unroll(read(THREE + text).body)[0].angles[0]) == pytest.approx(radians)


@pytest.mark.parametrize(
    "call",
    [
        "pow(0.5) @ x q[0]",
        "pow(0.5) @ inv @ z q[0]",
        "ctrl @ pow(0.25) @ h q[1], q[0]",
        "pow(-0.3) @ cz q[1], q[0]",
        "pow(0.5) @ swap q[1], q[2]",
        "ctrl(2) @ cswap q[0], q[1], q[2], q[3], r",
    ],
)
def test_fractional_powers_and_deep_controls(call):
    text = f"{THREE}qubit r; {call};"
    assert np.allclose(unitary_of(read(text)), Operator(qasm3.loads(text)).reverse_qargs().data)


def test_a_files_own_gate_wins_and_changes_no_other():
    own = TWO + "gate rccx a, b, c { x c; } gate cry(t) a, b { x a; }"
    assert gates(own + "rccx q[0], q[1], q[2];") == [("x", 2)]
    assert gates(own + "cu3(1, 2, 3) q[0], q[1];") == gates(TWO + "cu3(1, 2, 3) q[0], q[1];")
    late = "gate g a { sx a; } sx q[0]; gate sx a { y a; } g q[0]; sx q[0];"
    assert gates(TWO + late) == [("sx", 0), ("sx", 0), ("y", 0)]


def test_keywords_of_version_3_are_names_in_version_2():
    text = (
        TWO + "qreg input[1]; gate g(angle) ctrl, in { crz(angle) ctrl, in; } g(1) input[0], q[0];"
    )
    assert gates(text) == [("crz", 4, 0)]


def test_conditions_on_a_measurement():
    start = THREE + "c[1] = measure q[0];"
    for condition in "c[1]", "c[1] == true", "c[1] != 0", "bool(c[1])", "1 == int(c[1])":
        assert gates(f"{start} if ({condition}) {{ x q[0]; }}")[1:] == [("if_x", 0)]
    for branch in "if (!c[1]) x q[0];", "if (c[1]) { } else x q[0];":
        assert gates(start + branch)[1:] == [("x", 0), ("if_x", 0)]


def test_a_reset_is_dropped_only_at_the_start_of_a_whole_circuit():
    assert gates(THREE + "reset q[0]; h q[0];") == [("measure", 0), ("if_x", 0), ("h", 0)]
    whole = THREE + "reset q; h q[0]; reset q[0]; c[0] = measure q[0];"
    assert gates(whole) == [("h", 0), ("measure", 0), ("if_x", 0), ("measure", 0)]


def test_a_bit_that_is_overwritten_holds_no_qubit():
    assert read(THREE + "c = measure q[:1]; c[0] = 1;").readout == (("c", (None, 1)),)
    assert read(THREE + "measure q;").readout == (("c", (None,)),)


def test_inputs_are_symbols():
    text = THREE + "input angle a; input array[float[64], 2] v; gphase(a); rx(v[-1] * sin(a)) q[0];"
    program = read(text)
    assert program.parameters == (Symbol("a"), Symbol("v", (0,)), Symbol("v", (1,)))
    angle = unroll(program.body)[0].angles[0]
    assert evaluate(angle, dict(zip(program.parameters, (1, 2, 3), strict=True))) == 3 * np.sin(1)
    assert program.global_phase == Symbol("a")


def test_physical_qubits():
    assert gates("OPENQASM 3; cx $2, $0;") == [("cx", 2, 0)]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("hh q[0];", "unknown gate 'hh'"),
        ("h r[0];", "unknown register 'r'"),
        ("h c[0];", "holds bits"),
        ("h q[4];", "outside a register"),
        ("h q[0.5];", "whole number"),
        ("cx q[0];", "takes 0 angles and 2 qubits"),
        ("ctrl @ x q[0];", "2 qubits with these modifiers"),
        ("cx q[0], q[0];", "twice on one qubit"),
        ("cx q[:1], q[1:];", "differ in size"),
        ("barrier r;", "unknown register"),
        ("rz(theta) q[0];", "the symbol 'theta'"),
        ("rz(1 / 0) q[0];", "division by zero"),
        ("rz(9 ** 9 ** 9) q[0];", "too many bits"),
        ("rz(9. ** 9 ** 9) q[0];", "as a real number"),
        ("rz(2.0 ^ 2) q[0];", r"`\^` between"),
        ("rz(-7 / 2) q[0];", "round a negative quotient differently"),
        ("rz(2im) q[0];", "as a real number"),
        ("rz(1e999) q[0];", "not a finite number"),
        ("rz(f(1)) q[0];", "the function 'f'"),
        ("h q[0]", "no closing ';'"),
        ("h q[0]\nh q[1];", "no closing ';'"),
        ("h q[0]; ) x;", "cannot stand here"),
        ("/* h q[0];", "cannot stand here"),
        ("gate g a { h a;", "never closed"),
        ("gate g a { g a; } g q[0];", "before its declaration ends"),
        ("gate g a { h q; } g q[0];", "unknown register 'q'"),
        ("gate g a { reset a; } g q[0];", "reset inside a gate"),
        ("gate g a { } gate g a { }", "declared twice"),
        ("opaque magic a; magic q[0];", "opaque gate 'magic'"),
        ("qubit q;", "declared twice"),
        ("if (true) { qubit r; }", "outside every block"),
        ("qreg wide[99999999999];", "too many qubits"),
        ('include "mine.inc";', "include file 'mine.inc'"),
        ("OPENQASM 2.0;", "must begin with"),
        ("def f(qubit a) { h a; }", "`def`"),
        ("h q[0]; end;", "`end`"),
        ("switch (1) { case 1 { h q; } }", "`switch`"),
        ("input int n;", "input of type int"),
        ("int k; x q[k];", "before it has a value"),
        ("const int k = 0; k = 1;", "a constant"),
        ("c = measure q;", "4 qubits into 2 bits"),
        ("if (c == 2) x q[0];", "one bit is 1"),
        ("c[0] = measure q[0]; if (c[0]) h q[1];", "conditional h"),
        ("int k = 0; c[0] = measure q[0]; if (c[0]) k = 1;", "assignment under a measured"),
        ("c[0] = measure q[0]; c[1] = c[0];", "copy of a measured bit"),
        ("c[0] = measure q[0]; while (c[0]) { h q; }", "depends on a measurement"),
        ("break;", "outside a loop"),
        ("while (true) { h q; }", "never ends"),
        ("for int i in [0:99999999999] { h q; }", "too many loop trips"),
        ("pow(1e12) @ h q[0];", "too many gates"),
        ("gate g a, b { cx a, b; h a; } pow(0.5) @ g q[0], q[1];", "fractional power"),
    ],
)
def test_what_is_not_read_is_refused_by_name_with_its_line(line, complaint):
    with pytest.raises(QbnnError, match=f"(?s)<qasm>:5:.*{complaint}"):
        read(THREE + line)


def test_deep_nesting_is_refused():
    with pytest.raises(QbnnError, match="nested too deeply"):
        read(f"{THREE}rz({'-(' * 2000}1{')' * 2000}) q[0];")


def test_an_error_names_its_own_line_among_lines_that_are_alike():
    with pytest.raises(QbnnError, match=r":7:3: error: q\[9\]"):
        read(THREE + "x q[0];\nx q[0];\n  x q[9];")
