import itertools
import json
from fractions import Fraction

import numpy as np
import pytest
from numpy.polynomial import chebyshev, polynomial

import qbnn_ir as qbnn
from qbnn_ir.fourier.algebra.target import Target
from qbnn_ir.fourier.construction.weights import choose_weights
from tests.fourier.reference import pauli_matrix, values


def run(result, points):
    """Load the written text, count its encoding gates and simulate it."""
    model = qbnn.loads(result.text)
    assert qbnn.analyze(model, coefficients=False).inputs["x"].redundancy == result.redundancy
    return qbnn.compile(model).expectation(points[:, None])


@pytest.mark.parametrize(("degree", "gates"), [(1, 1), (4, 2), (13, 3), (40, 4), (121, 5)])
def test_trigonometric_polynomials_are_exact(degree, gates):
    rows = list(enumerate(np.random.default_rng(degree).normal(size=(degree + 1, 2))))
    result = qbnn.synthesize(" + ".join(f"{a} * cos({k} * x + {b})" for k, (a, b) in rows))
    points = np.linspace(-np.pi, np.pi, 1001)
    wanted = sum(a * np.cos(k * points + b) for k, (a, b) in rows)
    assert result.redundancy == result.min_redundancy == gates
    assert abs(run(result, points) - wanted).max() < 1e-10


@pytest.mark.parametrize("degree", [0, 1, 2, 17, 100])
@pytest.mark.parametrize(
    ("term", "evaluate"), [("x^{}", polynomial.polyval), ("cos({} * arccos(x))", chebyshev.chebval)]
)
def test_polynomials_are_exact(degree, term, evaluate):
    sizes = np.random.default_rng(degree).normal(size=degree + 1)
    function = " + ".join(f"{size} * {term.format(k)}" for k, size in enumerate(sizes))
    result = qbnn.synthesize(function, encoding="arcsine")
    points = np.linspace(-1, 1, 1001)
    assert result.redundancy == result.min_redundancy == degree
    assert abs(run(result, points) - evaluate(points, sizes)).max() < 1e-10


@pytest.mark.parametrize(
    ("function", "interval", "gates"),
    [
        ("0", None, 0),
        ("-2.5", None, 0),
        ("cos(40 * x)", None, 1),
        ("1 - sin(x / 3 + 1)", None, 1),
        ("cos(1000 * x) * sin(x) + cos(x)", None, 2),
        ("cos(pi * x) + cos(2 * pi * x) + sin(3 * pi * x) + cos(4 * pi * x)", None, 2),
        ("cos(0.3 * x) + sin(sqrt(2) * x) + cos((sqrt(2) + 0.3) * x)", None, 2),
        ("cos(x) + cos(sqrt(2) * x) + cos(pi * x)", None, 3),
        ("sin(x) * cos(sqrt(2) * x) * cos(pi * x) * cos(exp(1) * x) * sin(sqrt(3) * x)", None, 5),
        ("x^100", None, 100),
        ("x^3 - 2 * x", (-2, 3), 3),
        ("(x - 1000)^4", (999.1, 1000.7), 4),
        ("x^2", (0.1, 0.7), 2),
        ("x * sqrt(1 - x^2) + x", None, 2),
        ("sqrt(x * (1 - x))", None, 1),
    ],
)
def test_the_fewest_gates(function, interval, gates):
    result = qbnn.synthesize(function, interval=interval)
    points = np.linspace(*result.interval, 11)
    wanted = Target.of(function, None, False)(points)
    model = result.model().circuit()
    assert result.min_redundancy <= result.redundancy == gates
    assert abs(run(result, points) - wanted).max() < 1e-10
    assert abs(values(model, points) - wanted).max() < 1e-10
    observable = pauli_matrix(model.observables[0], model.qubit_count)
    assert result.norm == pytest.approx(np.linalg.norm(observable, 2))
    assert result.error < 1e-10


@pytest.mark.parametrize("seed", range(12))
def test_hidden_weights_are_found_from_some_of_their_sums(seed):
    random, count = np.random.default_rng(seed), 2 + seed % 3
    hidden = [Fraction(int(n), 1000) for n in random.integers(1, 10**7, count)]
    sums = {abs(np.dot(signs, hidden)) for signs in itertools.product((-1, 0, 1), repeat=count)}
    frequencies = list(random.permutation(sorted(sums - {0}))[: 3 * count - 2])
    weights, digits = choose_weights(frequencies)
    assert len(weights) <= count
    assert [np.dot(digits[f], weights) for f in frequencies] == frequencies


@pytest.mark.parametrize("encoding", ["linear", "arcsine"])
@pytest.mark.parametrize(
    ("function", "interval", "tolerance"),
    [
        ("abs(x - 0.3)", (-1, 1), 0.02),
        ("exp(x)", (-3, -1), 1e-9),
        ("sqrt(x)", (0, 4), 0.1),
        ("x^3 + cos(9 * x)", (0, 1), 1e-4),
        ("sqrt(1 - x^2)", (0, 0.5), 1e-6),
        ("0.01 * x", (-1, 1), 0.1),
    ],
)
def test_other_functions_are_met_to_a_tolerance(function, interval, tolerance, encoding):
    result = qbnn.synthesize(function, encoding=encoding, tolerance=tolerance, interval=interval)
    points = np.linspace(*interval, 20001)
    measured = abs(run(result, points) - Target.of(function, None, False)(points)).max()
    assert result.error <= tolerance
    assert measured <= result.error * 1.001 + 1e-12
    assert result.min_redundancy <= result.redundancy


def test_a_hole_in_the_function_is_filled_but_a_jump_is_not():
    result = qbnn.synthesize("sin(5 * x) / x", tolerance=1e-3)
    assert run(result, np.zeros(1)) == pytest.approx([5], abs=1e-3)
    assert result.min_redundancy > 0
    with pytest.raises(qbnn.QbnnError, match="undefined or too large at x = 0"):
        qbnn.synthesize("abs(x) / x", tolerance=0.1)


def test_a_tolerance_saves_gates():
    assert qbnn.synthesize("cos(40 * x) + 0.001 * sin(x)", tolerance=0.01).redundancy == 1
    assert qbnn.synthesize("cos(40 * x) + 0.01 * abs(x)", tolerance=0.02).redundancy == 1
    # The best error of degree d is 0.2801 / d in the limit (Bernstein), and just above at 28.
    assert qbnn.synthesize("abs(x)", tolerance=0.0101, encoding="arcsine").redundancy == 28


@pytest.mark.parametrize(
    ("function", "settings", "message"),
    [
        ("x", {"encoding": "linear"}, "use --encoding arcsine"),
        ("sin(x)", {"encoding": "arcsine"}, "use --encoding linear"),
        ("exp(x)", {}, "no circuit can"),
        ("x^(1/3)", {}, "we cannot"),
        ("x^100000", {}, "the limit is 512"),
        ("x^40", {"interval": (0, 1000)}, "scale it down"),
        ("sqrt(1 - x^2) + sqrt(4 - x^2)", {}, "one square root"),
        ("exp(x)", {"tolerance": 1e-20, "encoding": "arcsine"}, "found no circuit"),
    ],
)
def test_what_cannot_be_built_is_refused(function, settings, message):
    with pytest.raises(qbnn.QbnnError, match=message):
        qbnn.synthesize(function, **settings)


def test_the_command_writes_a_file_that_runs(cli, tmp_path):
    file = tmp_path / "square.qbnn"
    report = json.loads(cli("synthesize", "-x^2", "--interval", -2, 3, "-o", file, "--json").out)
    assert (report["encoding"], report["redundancy"], report["min_redundancy"]) == ("arcsine", 2, 2)
    assert cli("synthesize", "-x^2", "--interval", -2, 3).out == file.read_text()
    assert cli("check", file).err == ""
    outcome = cli("run", file, "--input", "x=-2,0.5,3", "--json")
    assert json.loads(outcome.out)["expectation"] == pytest.approx([-4, -0.25, -9])
