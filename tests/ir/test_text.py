from dataclasses import dataclass
from fractions import Fraction

import qbnn_ir as qbnn
from qbnn_ir.angles import ONE, PI, Symbol, as_angle
from qbnn_ir.ir.evolve import Evolve
from qbnn_ir.ir.nodes import Block, Call, Definition, Repeat, Section, Within, gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.text import to_text
from qbnn_ir.paulis import PauliSum
from tests.models import EXAMPLES


def test_structure_stays_rolled_and_equal_names_are_told_apart():
    first = Definition("step", 2, seq(gate("cx", 0, 1), gate("rz", 1, angle=PI / 4)))
    second = Definition("step", 1, gate("x", 0))
    oracle = Within(seq(Call(first, (3, 2)), Call(second, (0,), True)), gate("mcz", 0, 1, 2, 3))
    program = Program("demo", 4, Repeat(10**12, Section('an "oracle"\n', oracle)), 2)
    assert to_text(program).splitlines() == [
        "qbnn-ir 1",
        "program demo",
        "qubits 4",
        "weights 2",
        "",
        "def step q[0], q[1] {",
        "  cx q[0], q[1]",
        "  rz(pi/4) q[1]",
        "}",
        "",
        "def step#2 q[0] {",
        "  x q[0]",
        "}",
        "",
        "repeat 1000000000000 {",
        r'  section "an \"oracle\"\n" {',
        "    within {",
        "      call step q[3], q[2]",
        "      undo step#2 q[0]",
        "    } apply {",
        "      mcz q[0:4]",
        "    }",
        "  }",
        "}",
    ]


def test_a_new_kind_of_block_prints_the_fields_that_are_not_defaults():
    @dataclass(frozen=True)
    class Novel(Block):
        wires: tuple
        amount: Fraction = Fraction(0)
        inverted: bool = False
        qubits = inverse = None

    text = to_text(Program("p", 2, Novel((0, (1,)), Fraction(1, 2))))
    assert text.endswith("\nNovel(wires=[0, [1]], amount=1/2)\n")


def test_symbols_and_observables_read_as_in_a_model_file():
    x, a = Symbol("x"), Symbol("a", (1,))
    terms = PauliSum(((((0, "Z"),), ONE), (((0, "X"), (1, "Y")), as_angle(0.5))))
    text = to_text(Program("p", 2, Evolve(terms, a * x), 0, (x,), (a,), (terms,)))
    total = "Z(q[0]) + (0.5) * X(q[0]) * Y(q[1])"
    assert "input x\nparam a[1]\n" in text
    assert text.endswith(f"Evolve(generator={total}, angle=a[1] * x)\nobserve {total}\n")


def test_iterations_change_one_line():
    model = qbnn.load(EXAMPLES / "edge2x2.qbnn")
    few, many = (to_text(qbnn.compile(model, iterations=n).compilation.logic) for n in (2, 999))
    assert few != many == few.replace("amplify 2 {", "amplify 999 {")
