"""Classification and regression on data, and what is saved of them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import qbnn_ir as qbnn
from qbnn_ir.workflows.circuits.evaluator import Evaluator
from qbnn_ir.workflows.circuits.trained import Scaling, Surroundings
from qbnn_ir.workflows.fit.losses import class_targets
from qbnn_ir.workflows.fit.objective import Objective
from tests.models import EXAMPLES
from tests.workflows.circuits.judge import expectations, random_circuit, random_values, small

IRIS = EXAMPLES / "iris_circuit.qbnn"
STORED = Path(__file__).parents[1] / "circuits" / "stored" / "version-2.json"
WAVE = "param a = 1, b; ry(a * x + b) q[0]; observe Z(q[0])"
X = np.linspace(-1, 1, 60)


def job(body, y, **settings):
    return qbnn.fit_job(small(body).circuit(), qbnn.samples(X, y), **settings)


def test_fit_evaluate_and_predict_agree_on_a_csv_file(cli, tmp_path):
    saved, picture = tmp_path / "iris.json", tmp_path / "iris.svg"
    fitted = json.loads(
        cli("fit", IRIS, "--test", "test", "-o", saved, "--plot", picture, "--json").out
    )
    assert fitted["test"]["accuracy"] > 0.9
    assert fitted["rows"] + fitted["validation"]["rows"] == 105
    scored = json.loads(cli("evaluate", IRIS, "--params", saved, "--on", "test", "--json").out)
    assert (scored["loss"], scored["accuracy"]) == (
        fitted["test"]["loss"],
        fitted["test"]["accuracy"],
    )
    said = json.loads(cli("predict", IRIS, "--params", saved, "--on", "test", "--json").out)
    rows = qbnn.load(IRIS).datasets["test"]
    truth = np.array(rows.classes)[rows.class_indices]
    assert np.mean(truth == said["predictions"]) == scored["accuracy"]
    assert "versicolor" in picture.read_text()


def test_a_version_2_file_still_opens_and_its_scaling_applies_everywhere():
    model, document = qbnn.load(IRIS), json.loads(STORED.read_text())
    circuit, program = model.circuit(), qbnn.compile(model)
    rows = model.datasets["test"].inputs[::15]
    scaled = rows * document["inputs"]["scale"] + document["inputs"]["bias"]
    expected = expectations(circuit, scaled, document["parameters"])
    assert_allclose(program.expectation(rows, STORED), expected, atol=1e-12)
    assert_allclose(program.state(rows, STORED), program.state(scaled, document["parameters"]))
    by_inputs = program.vjp(scaled, document["parameters"], expected)[1]
    assert_allclose(program.vjp(rows, STORED, expected)[1], by_inputs * document["inputs"]["scale"])
    bound = qbnn.import_circuit(
        program.to("qasm3", params=STORED), inputs=["x"], observables=["ZIII"]
    )
    assert_allclose(qbnn.compile(bound).expectation(rows), expected[:, 0], atol=1e-9)
    found = qbnn.predict(model, params=STORED, on=rows).predictions
    assert found == ["setosa", "versicolor", "virginica"]
    assert qbnn.fit(model, params=STORED, steps=0).accuracy > 0.95


@pytest.mark.parametrize(("loss", "seed"), [("cross_entropy", 0), ("cross_entropy", 1), ("mse", 1)])
def test_the_gradient_with_a_scale_and_a_bias(loss, seed):
    circuit = random_circuit(seed)
    inputs, _, _ = random_values(circuit, seed, rows=7)
    count = len(circuit.observables)
    around = Surroundings(outputs=Scaling((2.0,) * count, (0.5,) * count), loss=loss)
    targets = class_targets(np.arange(7) % 2, 2, count)
    objective = Objective(Evaluator(qbnn.compile(circuit).compilation), inputs, targets, around)
    point, along = np.random.default_rng(seed).uniform(-1, 1, (2, objective.size))
    behind, ahead = (objective.at(point + step * along) for step in (-1e-6, 1e-6))
    slope = objective.loss_and_gradient(point)[1] @ along
    assert slope == pytest.approx((ahead.loss - behind.loss) / 2e-6, abs=1e-6)
    changes = (ahead.outputs - behind.outputs).ravel() / 2e-6
    assert_allclose(objective.jacobian(point) @ along, changes, atol=1e-6)


@pytest.mark.parametrize(
    ("body", "labels", "settings"),
    [
        (WAVE, ["cat", "dog"], {}),
        (WAVE, ["cat", "dog"], {"loss": "mse", "batch": 8}),
        (WAVE, [3, 7], {"loss": "cross_entropy", "validation": 0}),
        (WAVE + ", X(q[0])", [0, 1], {}),
        (WAVE.replace("a * x + b", "arcsin(a * x) + b"), ["cat", "dog"], {}),
        (WAVE, ["cat", "dog"], {"shots": 200}),
    ],
)
def test_two_classes(body, labels, settings):
    shots = settings.pop("shots", None)
    result = qbnn.fit(job(body, np.take(labels, X > 0.2), **settings), steps=300, shots=shots)
    assert result.job.classes == tuple(map(str, labels))
    assert result.accuracy > 0.9


def test_classes_are_matched_by_name():
    classifier = job(WAVE, np.where(X > 0, "b", "a"))
    assert qbnn.fit(classifier, steps=100, test=qbnn.samples([0.9], ["b"])).test.accuracy == 1
    with pytest.raises(qbnn.QbnnError, match="'c'"):
        qbnn.fit(classifier, test=qbnn.samples([0.9], ["c"]))


def test_labels_far_outside_the_range_get_a_warning_and_a_scale():
    regression = job(WAVE, 185 + 160 * np.sin(3 * X))
    with pytest.warns(UserWarning, match=r"observable stays in \[-1, 1\]"):
        result = qbnn.fit(regression, test=qbnn.samples([0.123], [185 + 160 * np.sin(0.369)]))
    assert max(result.loss, result.test.loss) < 1e-12
    assert "predict" in qbnn.compile(regression.circuit).run(inputs=[0], params=result.params).note


def test_labels_within_the_range_are_the_bare_observable():
    regression = job(WAVE, np.sin(3 * X) + 0.03 * np.cos(40 * X))
    with pytest.warns(UserWarning, match="the target reaches"):
        result = qbnn.fit(regression, steps=40)
    assert_allclose(expectations(regression.circuit, X[:, None], result.params), result.predictions)
    assert type(result.params) is dict


def test_validation_stops_training_on_noise():
    random = np.random.default_rng(0)
    rows = qbnn.samples(random.normal(size=(60, 4)), random.integers(3, size=60))
    circuit = qbnn.load(IRIS).circuit()
    stopped, whole = (qbnn.fit(qbnn.fit_job(circuit, rows, validation=v)) for v in ("25%", 0))
    assert (stopped.validation.rows, whole.validation) == (15, None)
    assert stopped.steps < whole.steps == 1000
    assert whole.loss < stopped.loss


@pytest.mark.parametrize("weights", [(1, -0.5, 2), (9, -12, 7)])
def test_an_exact_fit_on_many_inputs_is_still_exact(weights):
    body = "input y, z; param w[3], t; ry(w[0] * x + w[1] * y + w[2] * z + t) q[0]; observe Z(q[0])"
    inputs = np.random.default_rng(0).uniform(-1, 1, (200, 3))
    rows = qbnn.samples(inputs, np.sin(inputs @ weights))
    result = qbnn.fit(qbnn.fit_job(small(body).circuit(), rows))
    assert max(result.loss, result.validation.loss) < 1e-12


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        (np.take(list("abc"), np.arange(60) % 3), {}, "has 1 observable, but .* 3 classes"),
        (np.ones(60), {"loss": "cross_entropy"}, "all of one class"),
        (X, {"loss": "cross_entropy"}, "60 classes"),
    ],
)
def test_classes_that_do_not_suit_the_circuit(y, settings, message):
    with pytest.raises(qbnn.QbnnError, match=message):
        job(WAVE, y, **settings)


@pytest.mark.parametrize("name", ["iris_circuit.qbnn", "iris.csv", "start.json", "held.csv"])
def test_no_input_is_overwritten(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    sources = {IRIS.name: IRIS, "start.json": STORED}
    for each in (IRIS.name, "iris.csv", "start.json", "held.csv"):
        shutil.copy(sources.get(each, EXAMPLES / "iris.csv"), each)
    before = Path(name).read_bytes()
    outcome = cli("fit", IRIS.name, "--params", "start.json", "--test", "held.csv", "-o", name)
    assert (outcome.status, Path(name).read_bytes()) == (2, before)
    assert "would be overwritten" in outcome.err
