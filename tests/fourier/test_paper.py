"""Each example and formula of Gil Vidal and Theis, as docs/encodings.md corrects them."""

import itertools
import math

import mpmath
import numpy as np
import pytest

import qbnn_ir as qbnn
from qbnn_ir.fourier.bounds.ranks import least_redundancy
from tests.fourier.reference import circuit, found, rotations, values

POINTS = np.linspace(-0.9, 0.9, 7)


def test_equation_1_has_the_whole_arcsine_as_its_angle():
    assert np.allclose(values(circuit("ry(arcsin(x)) q[0]", observe="X(q[0])"), POINTS), POINTS)
    assert np.allclose(values(circuit("ry(arcsin(x)) q[0]"), POINTS), np.sqrt(1 - POINTS**2))
    halved = circuit("ry(arcsin(x) / 2) q[0]", observe="X(q[0])")
    assert not np.allclose(values(halved, POINTS), POINTS, atol=0.1)


def slope(model):
    return (values(model, POINTS + 1e-6) - values(model, POINTS - 1e-6)) / 2e-6


def shifted(model, by):
    return values(model, POINTS + by) - values(model, POINTS - by)


def test_equation_4_holds_for_one_gate_with_one_gap_only():
    once, twice = circuit(*rotations("x")), circuit(*rotations("xx"))
    assert np.allclose(shifted(once, np.pi / 2) / 2, slope(once))
    assert not np.allclose(shifted(twice, np.pi / 2) / 2, slope(twice), atol=0.01)


def test_equation_4_needs_four_terms_for_a_controlled_rotation():
    model = circuit("h q[0]", "crx(x) q[0], q[1]", qubits=2, observe="X(q[0]) + Z(q[1])")
    near, far = ((math.sqrt(2) + sign) / math.sqrt(32) for sign in (1, -1))
    four_terms = near * shifted(model, np.pi / 2) - far * shifted(model, 3 * np.pi / 2)
    assert np.allclose(four_terms, slope(model))
    assert not np.allclose(shifted(model, np.pi / 2) / 2, slope(model), atol=0.01)


def test_section_4_has_no_two_pi_inside_the_arcsine():
    model = circuit("ry(arcsin(0.5 * x + 0.2)) q[0]", observe="X(q[0])")
    assert np.allclose(values(model, POINTS), 0.5 * POINTS + 0.2)


def test_interval_15_is_intersected_and_allows_negative_weights():
    assert found("ry(arcsin(-2 * x + 0.5)) q[0]").interval == (-0.25, 0.75)
    assert found(*rotations(["arcsin(-2 * x + 0.5)", "arcsin(x + 0.5)"])).interval == (-0.25, 0.5)


@pytest.mark.parametrize(
    ("function", "rank"),
    [
        ("7", 0),
        ("cos(2.5 * x + 0.3)", 1),
        ("cos(x) + cos(x)^2 + cos(x)^3", 3),
        ("cos(x)^4", 2),
        ("cos(x)^2 - cos(2 * x) / 2", 0),
        ("x", None),
    ],
)
def test_the_examples_of_fourier_rank(function, rank):
    result = qbnn.bound(function)
    assert (result.rank, result.status) == (rank, "impossible" if rank is None else "bounded")


def test_the_rectified_sine_has_rank_one_between_whole_numbers_only():
    assert qbnn.bound("abs(sin(pi * x))", interval=(1.1, 1.9)).rank == 1
    assert qbnn.bound("abs(sin(pi * x))", interval=(0.999, 1.5)).status == "impossible"


def test_corollary_5_is_tight_with_twice_the_rank():
    ranks = [0, 1, 2, 4, 5, 13, 14, 121, 122]
    assert list(map(least_redundancy, ranks)) == [0, 1, 2, 2, 3, 3, 4, 5, 6]
    for rank in ranks[1:7]:
        function = " + ".join(f"cos({k} * x)" for k in range(1, rank + 1))
        least = qbnn.bound(function).min_redundancy
        assert least == qbnn.synthesize(function).redundancy >= math.log(rank + 1, 3)


def test_remark_6_on_equal_and_random_weights():
    assert found(*rotations(["2 * x", "-2 * x", "2 * x", "2 * x"])).spread == 4
    weights = np.random.default_rng(0).random(5)
    assert found(*rotations(f"{a} * x" for a in weights)).spread == (3**5 - 1) // 2


def test_remark_7_on_generators_with_more_levels():
    controlled = found("h q[0]", "crx(x) q[0], q[1]", qubits=2, observe="X(q[0])")
    assert controlled.frequencies == (0, 0.5, 1)
    assert found("evolve(x) X(q[0]) + 3 * X(q[1])", qubits=2).frequencies == (0, 1, 2, 3, 4)


@pytest.mark.parametrize(("count", "size"), [(3, 13), (10, 111)])
def test_decimal_weights_add_up_exactly(count, size):
    result = found(*rotations(f"{k / 10} * x" for k in range(1, count + 1)))
    assert result.frequencies == tuple(k / 10 for k in range(size // 2 + 1))
    assert 2 * result.spread + 1 == size


def test_corollary_9_and_the_copies_of_mitarai_et_al():
    assert qbnn.bound("x^5 - x", encoding="arcsine").min_redundancy == 5
    lines = [f"ry(arcsin(x)) q[{j}]" for j in range(3)]
    settings = {"qubits": 3, "observe": "X(q[0]) * X(q[1]) * X(q[2])"}
    assert np.allclose(values(circuit(*lines, **settings), POINTS), POINTS**3)
    assert found(*lines, **settings).degree == 3


@pytest.mark.parametrize("function", ["sin(x)", "exp(x)", "1 / (1 + exp(-x))", "arctan(x)"])
def test_no_arcsine_circuit_gives_an_analytic_function_that_is_no_polynomial(function):
    assert qbnn.bound(function, encoding="arcsine").status == "impossible"


def rank_of_sc_monomials(lines):
    """By Gram-Schmidt in 300 digits: float64 ranks are wrong from three gates on."""
    mp = mpmath.MPContext()
    mp.dps = 300
    points = mp.linspace(-0.5, 0.5, 3 ** len(lines) // 2 + 15)
    sines = [np.array([mp.mpf(str(a)) * x + mp.mpf(str(b)) for x in points]) for a, b in lines]
    basis = []
    for factors in itertools.product(*([s**0, s, (1 - s * s) ** 0.5] for s in sines)):
        vector = math.prod(factors)
        for other in basis:
            vector = vector - other * mp.fdot(other, vector)
        if (length := mp.norm(vector)) > mp.mpf("1e-150"):
            basis.append(vector / length)
    return len(basis)


GENERAL = [(0.9, 0.1), (0.7, -0.23), (0.53, 0.31), (-0.81, 0.07), (0.37, -0.4)]


@pytest.mark.parametrize(
    ("lines", "dimension"),
    [
        *((GENERAL[:n], size) for n, size in [(1, 3), (2, 8), (3, 20), (4, 48)]),
        ([(0.9, 0.1)] * 3, 7),
        ([(0.9, 0.1), (-0.9, -0.1), (0.7, 0.2)], 12),
        ([(0.9, 0.1), (0.9, 0.2), (0.9, 0.3)], 20),  # equal a alone saves nothing
    ],
)
def test_proposition_10_and_remark_12_on_the_dimension(lines, dimension):
    result = found(*rotations(f"arcsin({a} * x + {b})" for a, b in lines))
    assert result.dimension == rank_of_sc_monomials(lines) == dimension


def test_five_arcsine_gates_span_112_functions():
    assert found(*rotations(f"arcsin({a} * x + {b})" for a, b in GENERAL)).dimension == 112


def test_corollary_11_counts_independent_square_roots():
    function = " + ".join(f"sqrt(1 - (x / {k})^2)" for k in range(1, 5))
    result = qbnn.bound(function, encoding="arcsine")
    assert (result.rank, result.min_redundancy) == (4, 4)
    assert qbnn.bound("x * sqrt(1 - x^2)", encoding="arcsine").min_redundancy == 2


def test_the_hankel_bound_on_the_absolute_value():
    rows = qbnn.bound("abs(x)", tolerance=0.01, interval=(-1, 1)).errors
    assert [row.at_least for row in rows] == pytest.approx([0.5, 0.0556, 0.0072, 0.0013], rel=0.08)
    assert all(row.at_least <= row.achieved for row in rows)
