"""Exact fits that one descent from the start does not find."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import qbnn_ir as qbnn
from tests.workflows.circuits.judge import small

ARCSINE = "param a, b, t; ry(arcsin(a * x + b) + t) q[0]; observe Z(q[0])"
LINEAR = "param a = 1, t; ry(a * x + t) q[0]; observe Z(q[0])"


def successes(model, seeds, **settings):
    return sum(qbnn.fit(model, seed=seed, **settings).loss < 1e-8 for seed in range(seeds))


def test_the_papers_arcsine_encoding():
    model = small(ARCSINE, "fit c to sqrt(1 - x^2) on [-1, 1]")
    assert successes(model, 20, steps=120) >= 18
    assert abs(qbnn.fit(model).params["a"]) == pytest.approx(1)


@pytest.mark.parametrize(
    "target",
    [
        "-sqrt(1 - (0.7 * x + 0.3)^2) on [-1, 1]",
        "sqrt(1 - (x - 11)^2) on [10, 12]",
        "20 * x on [-0.05, 0.05]",
    ],
)
def test_other_arcsines(target):
    assert successes(small(ARCSINE, f"fit c to {target}"), 2) == 2


@pytest.mark.parametrize(
    ("body", "frequency", "interval"),
    [
        (LINEAR, 40, (-1, 1)),
        (LINEAR, 100, (-1, 1)),
        (LINEAR, 97.3, (20, 30)),  # on 256 points it would look like a lower one
        ("param a, t; rx(2 * pi * (a * x + t)) q[0]; observe Y(q[0])", 77, (0, 1)),
        ("param a, t; ry((x - t) / a) q[0]; observe Z(q[0])", 33, (-1, 1)),
    ],
)
def test_high_frequencies(body, frequency, interval):
    model = small(body, f"fit c to cos({frequency} * x) on {list(interval)}")
    assert successes(model, 20) >= 18
    x = np.random.default_rng(0).uniform(*interval, 50)
    found = qbnn.compile(model).expectation(x, qbnn.fit(model).params)
    assert_allclose(found, np.cos(frequency * x), atol=1e-6)


def test_a_high_frequency_in_scattered_rows_of_two_inputs():
    model = small("input y; param a, b, t; ry(a * x + b * y + t) q[0]; observe Z(q[0])")
    X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    assert successes(qbnn.fit_job(model.circuit(), qbnn.samples(X, np.cos(X @ [40, -23]))), 2) == 2


def test_memory_is_linear_in_the_parameters():
    """The slopes of 4,500 points by 1,500 parameters would take 54 MB."""
    body = "param t[750, 2]; for l in 0:750 {; rx(x / 200 + t[l, 0]) q[0]; ry(t[l, 1]) q[0]; }"
    model = small(f"{body}; observe Z(q[0])", "fit c to x / 9 on [-1, 1]", qubits=1)
    qbnn.fit(small(LINEAR, "fit c to x on [0, 1]"), steps=0)  # imports are not counted
    tracemalloc.start()
    try:
        result = qbnn.fit(model, steps=8, restarts=False)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result.method, len(result.inputs)) == ("l-bfgs", 4500)
    assert peak < 15e6
    assert result.loss < result.history[0] / 100
