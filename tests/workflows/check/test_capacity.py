import pytest

import qbnn_ir as qbnn
from qbnn_ir.workflows.check.capacity import fit_warnings
from tests.fourier.reference import rotations, source


def model(angles, target):
    text = source("param a[2]", *rotations(angles), inputs="x y", observe="2 * Z(q[0])")
    return f"{text}fit c to {target} on [-1, 1]\n"


def warnings(angles, target):
    return [w.message for w in fit_warnings(qbnn.loads(model(angles, target)).fits["c"])]


@pytest.mark.parametrize(
    ("angles", "target", "message"),
    [
        (["x", "x"], "sin(3 * x)", "lacks the target's frequency 3"),
        (["a[0] * x"], "sin(x) + cos(5 * x)", "Fourier rank 2"),
        (["a[0] * x"] * 2, "(sin(x) + sin(2 * x) + sin(4 * x)) / 2", "is at most 2"),
        (["a[0] * x"], "abs(x)", "some error will be 0.056 or more"),
        (["arcsin(x)"] * 2, "x^3", "reach degree 2"),
        (["arcsin(a[0] * x)"], "sin(x)", "can only approximate"),
        (["x"], "3 * cos(x)", "stays in [-2, 2]"),
        (["x"], "cos(x) * cos(y)", "no gate brings y"),
        (["x", "y"], "cos(x + 2 * y)", "spectrum in y lacks"),
    ],
)
def test_a_fit_that_asks_too_much_is_warned_of(angles, target, message):
    (warning,) = warnings(angles, target)
    assert message in warning


@pytest.mark.parametrize(
    ("angles", "target"),
    [
        (["x", "2 * x"], "2 * sin(3 * x)"),
        (["0.1 * x", "0.2 * x"], "sin(0.3 * x)"),
        (["pi * x", "x"], "sin((pi - 1) * x)"),
        (["a[0] * x"], "sin(17 * x)"),
        (["a[0] * x", "a[1] * x"], "sin(x)^4"),
        (["3 * arcsin(x)"], "x^3"),
        (["a[0] * arcsin(x)"], "x^3"),
        (["x", "arcsin(x)"], "x * sin(x)"),
        (["x^2"], "cos(x^2)"),
        (["x * y"], "cos(x * y)"),
        (["x + y"], "cos(x + y)"),
        (["x"], "log(exp(cos(x)))"),
        (["x"], "1"),
    ],
)
def test_there_is_no_warning_without_proof(angles, target):
    assert warnings(angles, target) == []


@pytest.mark.parametrize(
    ("lines", "observe", "target", "message"),
    [
        (["ry(x) q[0]", "ry(x + a) q[0]", "ry(x) q[0]"], "Z(q[0])", "cos(x)", "frequency 1"),
        (["ry(a * x) q[0]", "ry(x) q[0]"], "Z(q[0])", "cos(x)^4", "is at most 1"),
        (["ry(x) q[0]", "ry(a - x) q[0]", "ry(-a) q[0]"], "Z(q[0])", "cos(x)", "no gate brings"),
        (["ry(x * y) q[0]"], "Z(q[0])", "cos(2 * x * y)", "lacks the target's frequency"),
        (["ry(x + a) q[0]"], "Z(q[0]) + X(q[0])", "1.8 * cos(x)", "[-1.41421, 1.41421]"),
    ],
)
def test_gates_and_products_that_act_together_are_judged_together(lines, observe, target, message):
    text = source("param a", *lines, inputs="x y", observe=observe)
    found = qbnn.check(qbnn.loads(f"{text}fit c to {target} on [-3, 3]\n")).warnings
    assert any(message in warning.message for warning in found)


def test_a_dataset_beyond_the_observable_is_warned_of(tmp_path):
    (tmp_path / "rows.csv").write_text("x,y\n0.1,0.5\n0.2,-4.5\n")
    text = source("ry(x) q[0]") + 'dataset rows = csv("rows.csv", label="y")\nfit c on rows\n'
    (file := tmp_path / "c.qbnn").write_text(text)
    (warning,) = fit_warnings(qbnn.load(file).fits["c"])
    assert "reaches -4.5" in warning.message


def test_check_prints_the_warning_at_the_fit(cli, tmp_path):
    (file := tmp_path / "c.qbnn").write_text(text := model(["x"], "sin(3 * x)"))
    outcome = cli("check", file)
    assert outcome.status == 0
    assert f":{len(text.splitlines())}:5: warning: the circuit's spectrum" in outcome.err
