import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import qbnn_ir as qbnn
from qbnn_ir.workflows.circuits.evaluator import Evaluator
from tests.models import EXAMPLES
from tests.workflows.circuits.judge import expectations, random_circuit, random_values, small

pytestmark = pytest.mark.filterwarnings("ignore::qbnn_ir.workflows.fit.command.FitWarning")

WAVE = EXAMPLES / "wave.qbnn"
ONE_GATE = "param a = 1, b; rx(a * x + b) q[0]; observe Z(q[0])"
ARCSINE = "ry(arcsin(a * x + b)) q[0]; observe X(q[0])"


def test_fit_then_run(cli, tmp_path):
    saved, picture = tmp_path / "wave.json", tmp_path / "wave.svg"
    result = json.loads(cli("fit", WAVE, "-o", saved, "--plot", picture, "--json").out)
    assert result["loss"] < 1e-12
    assert 0 < result["steps"] <= 500
    run = json.loads(cli("run", WAVE, "--params", saved, "--input", "x=0.123,-0.9", "--json").out)
    assert_allclose(run["expectation"], np.sin([0.369, -2.7]), atol=1e-5)
    assert "mean squared error" in picture.read_text()


def test_fit_gives_the_warnings_of_check(cli):
    file = EXAMPLES / "encoding_weights.qbnn"
    (warning,) = qbnn.check(file).warnings
    assert cli("fit", file, "--name", "fixed", "--steps", 1).err == f"{warning}\n"
    assert cli("fit", file, "--name", "trained", "--steps", 1).err == ""


def test_trained_weights_beat_fixed_ones_at_equal_redundancy():
    model = qbnn.load(EXAMPLES / "encoding_weights.qbnn")
    fixed, trained = (qbnn.fit(model, name=name) for name in ("fixed", "trained"))
    x = fixed.inputs
    basis = np.hstack([np.cos(x * [0, 1, 2]), np.sin(x * [1, 2])])
    floor = np.linalg.lstsq(basis, fixed.targets)[1].item() / len(x)
    assert 0.1 < floor <= fixed.loss < 1.2 * floor
    assert trained.loss < 1e-12


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("target", ["sin(9 * x) on [-1, 1]", "cos(0.13 * x + 1) on [0, 100]"])
def test_restarts_find_a_distant_frequency(target, seed):
    assert qbnn.fit(small(ONE_GATE, f"fit c to {target}"), seed=seed).loss < 1e-12


def test_the_reported_loss_is_that_of_the_reported_parameters():
    model = small(ONE_GATE, "fit c to abs(x) on [-1, 1] { points = 20 }")
    result = qbnn.fit(model, steps=30)
    values = expectations(model.circuit(), result.inputs, result.params)
    assert result.loss == pytest.approx(np.mean((values - abs(result.inputs)) ** 2))
    assert result.history == sorted(result.history, reverse=True)
    assert result.steps <= 30
    assert result.as_dict() == qbnn.fit(model, steps=30).as_dict()


@pytest.mark.parametrize("params", ["param a, b", "param a = 0.25, b = 0"])
def test_training_stays_inside_the_arcsine_interval(params):
    """The target is out of reach, and pulls the weight to the edge. One start is on the edge."""
    result = qbnn.fit(small(f"{params}; {ARCSINE}", "fit c to x on [-4, 4]"), steps=60)
    a, b = result.params.values()
    assert 1 - 1e-6 < 4 * a + abs(b) <= 1 + 1e-14


def test_a_declared_start_outside_the_interval_is_an_error():
    with pytest.raises(qbnn.QbnnError, match=r"valid interval of x is \[-1, 1\]"):
        qbnn.fit(small(f"param a = 1, b = 0; {ARCSINE}", "fit c to x on [-2, 2]"))


def test_several_inputs_and_observables_from_arrays():
    circuit = random_circuit(1)
    X, _, teacher = random_values(circuit, 1, rows=40)
    result = qbnn.fit(qbnn.fit_job(circuit, qbnn.samples(X, expectations(circuit, X, teacher))))
    assert result.targets.shape == (40, 2)
    assert result.loss < 1e-10 < 1e-2 < result.history[0]
    assert qbnn.plot_fit(result).axes[0].get_xlabel() == "target"


@pytest.mark.parametrize("seed", range(8))
def test_slopes_by_row_add_up_to_the_gradient(seed):
    circuit = random_circuit(seed)
    X, y, params = random_values(circuit, seed, rows=11)
    evaluator = Evaluator(qbnn.compile(circuit).compilation)
    engine, parameters = evaluator.engine, evaluator.layout.flatten(params)
    misses = engine.expectations(parameters, X) - y
    total = np.tensordot(2 * misses / misses.size, engine.jacobian(parameters, X))
    assert_allclose(total, engine.loss_and_gradient(parameters, X, y)[1], atol=1e-12)


@pytest.mark.parametrize(
    ("settings", "most"), [({"backend": "qiskit"}, 1e-12), ({"shots": 10_000}, 1e-3)]
)
def test_fitting_by_parameter_shifts(settings, most):
    model = small(ONE_GATE, "fit c to cos(1.5 * x + 0.5) on [-1, 1] { points = 6 }")
    assert qbnn.fit(model, params={"b": 0}, steps=20, **settings).loss < most


@pytest.mark.parametrize(
    ("body", "job", "message"),
    [
        (ONE_GATE, "", "no fit job"),
        (ONE_GATE, "fit c to log(x) on [-1, 1]", "undefined|not a finite"),
        ("rx(x) q[0]; observe Z(q[0])", "fit c to x on [0, 1]", "no parameters"),
    ],
)
def test_what_cannot_be_fitted(body, job, message):
    with pytest.raises(qbnn.QbnnError, match=message):
        qbnn.fit(small(body, job))
