import json

import numpy as np
import pytest
from scipy.optimize import least_squares

import qbnn_ir as qbnn
from qbnn_ir.angles import Symbol, apply
from qbnn_ir.fourier.algebra.constants import precise
from qbnn_ir.fourier.algebra.rounding import Rounded, evaluate_rounded
from qbnn_ir.fourier.algebra.target import Target
from qbnn_ir.fourier.bounds.floors import crossing_bound, error_floor
from tests.fourier.reference import source

NEVER, UNKNOWN = "impossible", "unknown"


@pytest.mark.parametrize(
    ("function", "linear", "arcsine"),
    [
        ("0", 0, 0),
        ("sin(pi) * cos(x)", 0, 0),
        ("cos(x) + cos(x + 2 * pi / 3) + cos(x + 4 * pi / 3)", 0, 0),
        ("cos(log(9) * x) - cos(2 * log(3) * x)", 0, 0),
        ("cos(0.1 * x + 0.2 * x) - cos(0.3 * x)", 0, 0),
        ("cosh(x)^2 - sinh(x)^2", 0, 0),
        ("cos(x) + 1e-40 * cos(2 * x)", 2, NEVER),
        ("cos(x) - cos(1.00000000000000000001 * x)", 2, NEVER),
        ("sin(5 * x) / sin(x)", 2, NEVER),
        ("tan(x) * cos(x)", 1, NEVER),
        ("abs(cos(x) + 2)", 1, NEVER),
        ("sin(x)^200", 5, NEVER),
        ("(x^2 - 1) / (x - 1)", NEVER, 1),
        ("(x + 1)^3 - x^3", NEVER, 2),
        ("abs(x)^2", NEVER, 2),
        ("sqrt(1 + x^2)^2", NEVER, 2),
        ("cos(7 * arccos(x))", NEVER, 7),
        ("x^100000", NEVER, 100000),
        ("sqrt(x) * sqrt(1 - x)", NEVER, 1),
        *(
            (function, NEVER, NEVER)
            for function in (
                "abs(x)", "x % 1", "tan(x)", "tanh(x)", "sin(x) / x", "1 / (1 + x^2)", "2^x",
                "x * exp(-x^2)", "sin(sin(x))", "log(x)", "sqrt(x)", "sqrt(1 + x^2)", "x * sin(x)",
            )
        ),
        # Each of these could be represented, or comes close to one that could.
        *(
            (function, UNKNOWN, UNKNOWN)
            for function in (
                "exp(x^2) * exp(-x^2)", "log(exp(x))", "arctan(tan(x))", "(x^3)^(1/3)",
                "sin(x * (cos(x)^2 + sin(x)^2))", "arcsin(x) + arccos(x)", "(1 + x)^1200",
            )
        ),
    ],
)  # fmt: skip
def test_the_least_redundancy_under_each_encoding(function, linear, arcsine):
    needs = qbnn.bound(function).encodings.values()
    answers = [n.min_redundancy if n.status == "bounded" else n.status for n in needs]
    assert answers == [linear, arcsine]


@pytest.mark.parametrize("seed", range(10))
def test_the_rank_is_that_found_numerically(seed):
    random = np.random.default_rng(seed)

    def wave():
        return (
            f"{random.choice(['sin', 'cos'])}({random.integers(1, 6)} * x + {random.integers(2)})"
        )

    function = f"({wave()} - {wave()})^{random.integers(1, 4)} * {wave()} + {wave()}^2"
    samples = Target.of(function, None, False)(np.arange(64) * 2 * np.pi / 64)
    assert qbnn.bound(function).rank == np.count_nonzero(abs(np.fft.rfft(samples)[1:]) > 1e-9)


def test_an_angle_serves_as_well_as_text():
    assert qbnn.bound(apply("cos", 3 * Symbol("x")) ** 3).rank == 2
    with pytest.raises(qbnn.QbnnError, match="unknown variable 'y'"):
        qbnn.bound(Symbol("y"))


TARGETS = ["abs(x)", "tanh(8 * x)", "sin(9 * x^2)", "cos(3 * x) + cos(11 * x) / 2 + abs(x - 0.3)"]


@pytest.mark.parametrize("function", TARGETS)
def test_no_freely_fitted_sum_of_waves_beats_the_hankel_bound(function):
    target, random = Target.of(function, (-1, 1), True), np.random.default_rng(0)
    points = target.grid(201)
    wanted = target(points)

    def residual(frequencies):
        angles = np.outer(points, [0, *frequencies])
        basis = np.hstack([np.cos(angles), np.sin(angles)])
        return basis @ np.linalg.lstsq(basis, wanted)[0] - wanted

    for gates, spread in [(1, 1), (2, 4)]:
        fits = (least_squares(residual, 20 * random.random(spread), max_nfev=30) for _ in range(6))
        best = min(abs(fit.fun).max() for fit in fits)
        assert 0 < error_floor(target, "linear", gates) <= best


@pytest.mark.parametrize("function", TARGETS)
@pytest.mark.parametrize("gates", [1, 2])
def test_no_trained_circuit_beats_the_bound(function, gates):
    layers = [f"rx(a[{j}] * x + t[{j}, 0]) q[0]\nry(t[{j}, 1]) q[0]" for j in range(gates)]
    header = f"param a[{gates}]", f"param t[{gates}, 2]", "param s", "ry(s) q[0]"
    text = source(*header, *layers, observe="2.5 * Z(q[0])")
    model = qbnn.loads(f"{text}fit c to {function} on [-1, 1] {{ steps = 100 }}")
    target = Target.of(function, (-1, 1), True)
    points = target.grid(501)
    trained = qbnn.compile(model).expectation(points[:, None], qbnn.fit(model).params)
    assert abs(trained - target(points)).max() >= error_floor(target, "linear", gates) > 0


@pytest.mark.parametrize("function", ["x", "exp(x)", "1e9 * cos(3 * x + 1) + 1e9"])
def test_rounding_never_makes_a_bound_out_of_nothing(function):
    assert error_floor(Target.of(function, (100, 100.001), True), "linear", 1) == 0


@pytest.mark.parametrize(
    "function",
    ["sin(9 * x^2) / 3", "(1 + x)^30 - x^30", "cos(1e9 * x)", "exp(40 * x) % 1", "tan(pi * x)",
     "(1e8 + x)^2 - 1e16", "sqrt(1 - x^2) + log(2 + x)", "abs(x - 0.3)^0.1"],
)  # fmt: skip
def test_rounding_errors_are_within_their_bounds(function):
    target, points = Target.of(function, (-1, 1), True), np.linspace(-1, 1, 41)
    values, errors = evaluate_rounded(target.expression, Rounded(points, 0.0))
    true = np.array([target.limit(precise(x)) for x in points])
    assert not (abs(values - true) > errors).any()
    assert np.isfinite(errors).any() or "1e9" in function


def test_swings_bound_arcsine_gates():
    assert crossing_bound(Target.of("cos(40 * x)", (-1, 1), True), 0.1) == 4  # 3 * 2^3 < 26
    assert crossing_bound(Target.of("cos(40 * x)", (-1, 1), True), 1) == 0
    for degree in range(1, 6):
        assert crossing_bound(Target.of(f"cos({degree} * arccos(x))", None, True), 1e-9) <= degree


def test_the_command_takes_leading_minus_signs(cli):
    outcome = cli("bound", "-cosh(x)", "--tolerance", "0.05", "--interval", "-pi", "-1", "--json")
    result = json.loads(outcome.out)
    assert result["interval"] == [-np.pi, -1]
    assert result["min_redundancy"] <= result["achieved_redundancy"]
    assert result["achieved_error"] <= 0.05
    assert "at least 2 encoding gates" in cli("bound", "-x^2", "--encoding", "arcsine").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cos("], "error"),
        (["y"], "unknown name 'y'"),
        (["__import__('os')"], "error"),
        (["x", "--encoding", "arcsin"], "did you mean 'arcsine'"),
        (["x", "--tolerance", "-1"], "positive"),
        (["x", "--tolerance", "nan"], "positive"),
        (["x", "--interval", "1", "-1"], "not an interval"),
        (["log(x)", "--tolerance", "0.1"], "undefined"),
        (["sqrt(x - 50)"], "--interval"),
    ],
)
@pytest.mark.parametrize("command", ["bound", "synthesize"])
def test_bad_requests_are_errors(cli, command, arguments, message):
    outcome = cli(command, *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
