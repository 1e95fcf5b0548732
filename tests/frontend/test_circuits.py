import math
import re
from fractions import Fraction

import numpy as np
import pytest

import qbnn_ir as qbnn
from qbnn_ir.angles import ONE, PI, Symbol, apply, as_angle, evaluate, show
from qbnn_ir.frontend.builders.circuit import GATE_NAMES
from qbnn_ir.frontend.expressions.scope import parse_expression
from qbnn_ir.model.circuit import Evolution, Operation
from tests.models import EXAMPLES

X = Symbol("x")


def circuit(*lines):
    return qbnn.loads(
        "\n".join(["circuit c {", "qubits q[4]", *lines, "observe Z(q[0])}"])
    ).circuit()


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        ("0.1 + 0.2", Fraction(3, 10)),
        ("1e-3 * 1_000", 1),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-2", Fraction(1, 4)),
        ("1 - 2 - 3", -4),
        ("12 / 2 / 3", 2),
        ("-1 % 4 + 7%(3)", 4),
        ("(pi + pi) / pi", 2),
        ("abs(-.5)", Fraction(1, 2)),
        ("1^(10^100)", 1),
    ],
)
def test_numbers_are_exact(text, exact):
    assert parse_expression(text) == as_angle(exact)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("asin(x) + ln(2)", math.asin(0.3) + math.log(2)),
        ("-x^2 * -3", 0.27),
        ("2^x / sqrt(pi)", 2**0.3 / math.sqrt(math.pi)),
        (" - ".join(["x"] * 5_000), 0.3 * -4_998),
    ],
    ids=range(4),
)
def test_an_expression_has_its_value_and_prints_as_itself(text, value):
    expression = parse_expression(text)
    assert evaluate(expression, {X: 0.3}) == pytest.approx(value)
    assert evaluate(parse_expression(show(expression)), {X: 0.3}) == pytest.approx(value)


@pytest.mark.parametrize(
    "text", ["", "x +", "2 x", "y", "__import__('os')", "x" + "*x" * 5_000], ids=range(6)
)
def test_a_bad_expression_is_an_error(text):
    with pytest.raises(qbnn.QbnnError, match=r"^<expression>:1"):
        parse_expression(text)


def test_loops_registers_and_aliases():
    found = circuit(
        "for i in 3:0:-2 { for j in 0:i { CNOT q[i], q[j] } }",
        "h q[2:]",
        "cz q[0], q[1:3]",
        "u(1, 2, pi) q[(3 + 1) % 4]",
    ).operations
    assert found == (
        *(Operation("cx", pair) for pair in [(3, 0), (3, 1), (3, 2), (1, 0)]),
        *(Operation("h", (qubit,)) for qubit in (2, 3)),
        *(Operation("cz", (0, qubit)) for qubit in (1, 2)),
        Operation("u3", (0,), (ONE, as_angle(2), PI)),
    )


def test_starting_values():
    found = circuit("param a[2, 2] = [[1, 2], [3, 4]], b[2] = pi", "param c").parameters
    assert [p.start for p in found] == [tuple(map(as_angle, [1, 2, 3, 4])), (PI, PI), None]


@pytest.mark.parametrize("name", ["e", "I", "t", "gamma", "sin", "rx", "Z", "for", "input", "θ"])
def test_a_parameter_may_be_called(name):
    (operation,) = circuit(f"param {name}", f"rx(sin({name})) q[0]").operations
    assert operation.angles == (apply("sin", Symbol(name)),)


def test_pauli_sums_are_expanded_and_collected():
    text = "observe (1 + Z(q[1])) * (Z(q[1]) - X(q[0]) * I(q[2])) / 2 + 0.5 * X(q[0]), 3"
    first, second, _ = circuit(text).observables
    half = as_angle(0.5)
    assert dict(first.terms) == {((1, "Z"),): half, (): half, ((0, "X"), (1, "Z")): -half}
    assert second.terms == (((), as_angle(3)),)


def test_the_builder_gives_what_the_text_gives():
    text = circuit(
        "input x",
        "param a[2] = [0.1, 3]",
        "ry(a[0] * x + 0.5) q[1]",
        "evolve(a[1]) X(q[0]) * X(q[1]) - 0.1 * Y(q[0]) * Y(q[1])",
    )
    builder = qbnn.CircuitBuilder()
    q, x, a = (
        builder.qubits("q", 4),
        builder.input("x"),
        builder.param("a", 2, start=np.array([0.1, 3])),
    )
    builder.gate("ry", q[1], angle=a[0] * x + 0.5)
    xx, yy = (builder.pauli(letter, q[0]) * builder.pauli(letter, q[1]) for letter in "XY")
    builder.evolve(a[1], xx - np.float64(0.1) * yy)
    builder.observe(builder.pauli("Z", q[0]))
    built = builder.build()
    assert isinstance(built.operations[1], Evolution)
    for part in ("inputs", "parameters", "operations", "observables"):
        assert getattr(built, part) == getattr(text, part)


@pytest.mark.parametrize("angle", [math.nan, "x", Symbol("other")])
def test_the_builder_refuses_a_bad_angle(angle):
    builder = qbnn.CircuitBuilder()
    with pytest.raises(qbnn.QbnnError, match=r"expected a number|not an input or a parameter"):
        builder.gate("rx", builder.qubits("q"), angle=angle)


def test_fit_jobs():
    model = qbnn.loads("""
        circuit c { qubits q[1]
                    input x[2]
                    observe Z(q[0]) }
        dataset d { 0.5, -1e-1 -> 2
                    0, 1 -> -0.25 }
        fit c to x[0] * x[1] on [-pi, 1] as product { points = 9 }
        fit c on d { steps = 7 }""")
    product, rows = model.fits["product"], model.fits["c"]
    assert show(product.target.expression) == "x[0] * x[1]"
    assert (product.target.interval, product.points, rows.steps) == ((-math.pi, 1), 9, 7)
    assert rows.target.inputs.tolist() == [[0.5, -0.1], [0, 1]]
    assert rows.target.targets.tolist() == [[2], [-0.25]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((X, 1), "an interval has two ends"), ((Symbol("y"),), "'y' is not an input of 'c'")],
)
def test_bad_fit_jobs_from_python(arguments, message):
    with pytest.raises(qbnn.QbnnError, match=message):
        qbnn.fit_job(circuit("input x"), *arguments)


def test_the_manual_lists_every_gate():
    manual = (EXAMPLES.parent / "docs" / "language.md").read_text("utf-8")
    assert set(GATE_NAMES) <= set(" ".join(re.findall(r"`([a-z\d ]+)`", manual)).split())
