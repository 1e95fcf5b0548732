import numpy as np
import pytest

import qbnn_ir as qbnn
from tests.workflows.circuits.judge import small

ARCSINES = "param a = 0.5; ry(arcsin(a * x + 0.1)) q[0]; ry(arcsin(x / 2)) q[0]; observe X(q[0])"


@pytest.mark.parametrize("settings", [{}, {"shots": 10}, {"backend": "qiskit"}])
def test_outside_the_arcsine_interval_names_the_line_and_the_interval(settings):
    with pytest.raises(qbnn.QbnnError) as caught:
        qbnn.compile(small(ARCSINES)).expectation([0, 1.9], **settings)
    (problem,) = caught.value.diagnostics
    assert problem.span.line == 5
    assert "x = 1.9" in problem.message
    assert problem.help == "the valid interval of x is [-2, 1.8]"


@pytest.mark.parametrize("backend", ["native", "qiskit"])
def test_the_ends_of_the_interval_are_inside_despite_rounding(backend):
    assert 0.1 * 12 - 0.2 > 1
    program = qbnn.compile(small("ry(arcsin(0.1 * x - 0.2)) q[0]; observe X(q[0])"))
    assert program.expectation([12, -8], backend=backend) == pytest.approx([1, -1])


@pytest.mark.parametrize("backend", ["native", "qiskit"])
def test_pruning_a_gate_does_not_hide_its_error(backend):
    program = qbnn.compile(small("ry(arcsin(x)) q[1]; ry(x) q[0]; observe Z(q[0])"))
    with pytest.raises(qbnn.QbnnError, match=r"valid interval of x is \[-1, 1\]"):
        program.expectation([2], backend=backend)


@pytest.mark.parametrize(
    ("angle", "x", "message"),
    [
        ("log(x)", -1, r"log\(x\) is undefined at x = -1"),
        ("arctan(1 / x)", 0, "1 / x is undefined at x = 0"),
        ("x^0.5", -2, "undefined at x = -2"),
        ("exp(x)", 1000, "undefined at x = 1000"),
        ("arccos(x^2)", 2, r"its argument is 4, outside \[-1, 1\]"),
        ("x", 1e200, "too large to be accurate"),
        ("x", np.nan, "must be finite"),
    ],
)
def test_an_angle_that_does_not_exist_is_an_error(angle, x, message):
    program = qbnn.compile(small(f"ry({angle}) q[0]; observe Z(q[0])"))
    with pytest.raises(qbnn.QbnnError, match=message):
        program.expectation([0.5, x])
    with pytest.raises(qbnn.QbnnError, match=message):
        program.loss_and_gradient(np.array([0.5, x]), [0, 0])


@pytest.mark.parametrize("backend", ["native", "qiskit"])
def test_an_infinite_slope_is_an_error_only_if_a_parameter_feels_it(backend):
    def gradient(angle, x):
        program = qbnn.compile(small(f"param a = 1; ry({angle}) q[0]; observe X(q[0]) + Z(q[0])"))
        return program.loss_and_gradient([x], [0], backend=backend)[1]["a"]

    assert gradient("a * arcsin(x)", 1) == pytest.approx(-np.pi)
    assert gradient("sqrt(a * x)", 0) == 0
    with pytest.raises(qbnn.QbnnError, match="no finite slope at a = 1, x = 1"):
        gradient("arcsin(a * x)", 1)


@pytest.mark.parametrize(
    ("X", "y", "params", "message"),
    [
        (np.zeros((3, 2)), np.zeros(3), None, r"X must have shape \(rows, 1\), not \(3, 2\)"),
        ([1, 2], [1], None, "X has 2 rows and y has 1"),
        ([], [], None, "X has 0 rows"),
        (["one"], [1], None, "X must be real numbers"),
        ([1j], [1], None, "X must be real numbers"),
        ([1], [np.inf], None, "y must be finite"),
        ([1], [1e200], None, "too large"),
        ([1], [1], {"w": [1, 2, 3]}, r"'w' has shape \(2,\), not \(3,\)"),
        ([1], [1], {"w": [1, np.nan]}, "'w' must be finite"),
        ([1], [1], {"W": [1, 2]}, "did you mean 'w'"),
        ([1], [1], {}, "no value for parameter 'w'"),
        ([1], [1], [1, 2], "params must map"),
        ([1], [1], np.ones(2), "params must map"),
    ],
)
def test_bad_arrays_are_named(X, y, params, message):
    program = qbnn.compile(small("param w[2]; ry(w[0] * x + w[1]) q[0]; observe Z(q[0])"))
    with pytest.raises(qbnn.QbnnError, match=message):
        program.loss_and_gradient(X, y, params)
