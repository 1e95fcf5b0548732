from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qbnn_ir as qbnn
from qbnn_ir.angles import FUNCTIONS, OPERATORS, PI, Number, Symbol, apply
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Call, Definition, Gate, Repeat, Section, Seq, Within, gate, seq
from qbnn_ir.ir.parse import from_text
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.text import to_text
from qbnn_ir.paulis import PauliSum
from tests.models import EXAMPLES

WIDTH = 5
INPUTS = (Symbol("x"), Symbol("pi"), Symbol("q", (0,)), Symbol("sin"))
PARAMETERS = (Symbol("\N{GREEK SMALL LETTER THETA}", (1, 2)), Symbol('a "b"'), Symbol("line"))
names = st.text(max_size=4).filter(lambda name: "#" not in name) | st.sampled_from(["line", "q"])
fractions = st.fractions(-9, 9, max_denominator=12) | st.just(Fraction(1, 10**20))
numbers = st.builds(Number, fractions, fractions | st.just(Fraction(0)))
angles = st.recursive(
    numbers | st.sampled_from(INPUTS + PARAMETERS),
    lambda inner: (
        st.builds(apply, st.sampled_from([*FUNCTIONS, "neg"]), inner)
        | st.builds(apply, st.sampled_from(sorted(OPERATORS.keys() - {"neg"})), inner, inner)
    ),
    max_leaves=5,
)
orders = st.permutations(range(WIDTH)).map(tuple)


@st.composite
def gates(draw):
    name = draw(st.sampled_from([name for name, kind in GATES.items() if kind.base]))
    qubits = draw(orders)[: GATES[name].arity or draw(st.integers(1, WIDTH))]
    return Gate(name, qubits, tuple(draw(angles) for _ in range(GATES[name].angle_count)))


nodes = st.recursive(
    gates(),
    lambda inner: (
        st.lists(inner, max_size=4).map(lambda parts: Seq(tuple(parts)))
        | st.builds(Within, inner, inner)
        | st.builds(Repeat, st.integers(0, 10**15), inner)
        | st.builds(Section, names, inner, st.integers(0, 9))
        | st.builds(
            Call, st.builds(Definition, names, st.just(WIDTH), inner), orders, st.booleans()
        )
    ),
    max_leaves=8,
)
products = st.dictionaries(st.integers(0, WIDTH - 1), st.sampled_from("XYZ"), max_size=3)
observables = st.lists(
    st.tuples(products.map(lambda p: tuple(sorted(p.items()))), numbers), max_size=3
)


@settings(max_examples=80)
@given(names, nodes, st.lists(observables.map(PauliSum.of), max_size=2), orders, numbers)
def test_a_random_program_reads_back_equal(name, body, observed, layout, phase):
    registers, readout = (("a b", (0, 1, 2)), ("anc", (4, 3))), (("c", (1, None, 0)),)
    program = Program(
        name, WIDTH, body, 2, INPUTS, PARAMETERS, tuple(observed), layout, phase, registers, readout
    )
    assert from_text(to_text(program)) == program


def test_programs_that_differ_are_not_equal():
    def program(name="x", count=2, inverted=False, angle=PI):
        body = Call(
            Definition("d", 1, seq(gate(name, 0), gate("p", 0, angle=angle))), (0,), inverted
        )
        return Program("p", 1, Repeat(count, body))

    assert program() == program()
    others = program("y"), program(count=3), program(inverted=True), program(angle=PI / 2)
    assert program() not in others


@pytest.mark.parametrize(
    "options",
    [
        {"search": "staged"},
        {"optimize": 0, "method": "qpe"},
        {"exact_amplification": True},
        {"part": "bit-oracle", "basis": "clifford+t", "measured_uncompute": True},
        {"device": "line", "iterations": 2},
    ],
    ids=str,
)
def test_a_compiled_search_reads_back_equal(options):
    compiled = qbnn.compile(qbnn.load(EXAMPLES / "edge2x2.qbnn"), **options)
    text = compiled.to("ir")
    assert from_text(text) == compiled.compilation.program
    assert from_text(text.replace("\n", "\r\n\r\n")) == compiled.compilation.program


HEAD = "qbnn-ir 1\nqubits 2\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("program old\n", ":1: error: the first line must be"),
        ("qbnn-ir 2\n", "version 2"),
        ("qbnn-ir 1\n", "no `qubits` line"),
        (HEAD + "cz q[0], q[2]", ":3: error: this uses a qubit outside"),
        (HEAD + "cnot q[0], q[1]", "unknown gate 'cnot'"),
        (HEAD + "rz(a) q[0]", "undeclared a"),
        (HEAD + "rz(1 +) q[0]", ":3:7: error: this is not valid IR"),
        (HEAD + "h q[0:99999999999]", "too many numbers"),
        (HEAD + "call d q[0]", "unknown definition"),
        (HEAD + "repeat 2 {\nh q[0]", "ends inside a `repeat`"),
        (HEAD + "}", "nothing to close"),
        (HEAD + "within {\n}", "go together"),
        (HEAD + "within {\nmeasure q[0]\n} apply {\n}", "must undo a measurement"),
        (HEAD + "amplify 1 {\nh q[0]\n}", "`amplify` holds"),
        (HEAD + "repeat 1 {\n" * 200, "too many nested"),
        (HEAD + "input x\nrz(" + "sin(" * 3000 + "x" + ")" * 3001 + " q[0]", "too many nested"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_text_names_its_line_and_cause(text, message):
    with pytest.raises(qbnn.QbnnError) as raised:
        from_text(text)
    assert message in str(raised.value)
