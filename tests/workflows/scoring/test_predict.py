import csv
import json
import shutil

import numpy as np
import pytest
from sklearn.datasets import load_iris

import qbnn_ir as qbnn
from tests.models import EXAMPLES

WEIGHTS = "00110000" + "10001010" + "11101111"
NAMES = ["setosa", "versicolor", "virginica"]


@pytest.fixture
def iris(tmp_path, monkeypatch):
    for name in ("iris.qbnn", "iris.csv"):
        shutil.copy(EXAMPLES / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    model = qbnn.load("iris.qbnn")
    qbnn.export_weights(model, WEIGHTS, "w.npz")
    return model


def by_hand(model, measurements):
    levels = np.array([feature.value for feature in model.task().dataset.schema.inputs])
    bits = np.repeat(measurements, 2, axis=1) >= levels
    units = np.array(list(map(int, WEIGHTS))).reshape(3, 8)
    return [NAMES[best] for best in (bits[:, None] == units).sum(axis=2).argmax(axis=1)]


def test_predictions_are_the_units_that_agree_most(iris, cli):
    data = load_iris()
    said = json.loads(
        cli("predict", "iris.qbnn", "--weights", "w.npz", "--on", "flowers", "--json").out
    )
    assert said["predictions"] == by_hand(iris, data.data)
    assert said["labels"] == data.target_names[data.target].tolist()
    assert qbnn.predict(iris, WEIGHTS, on=data.data).predictions == said["predictions"]
    correct = sum(map(str.__eq__, said["predictions"], said["labels"]))
    assert qbnn.evaluate(iris, "w.npz", on="iris.csv").correct == correct > 120


@pytest.mark.parametrize(
    "text",
    [
        "5.0,3.4,1.5,0.2\n6.9,3.1,5.4,2.1\n",
        "petal_width;petal_length;sepal_width;sepal_length\n0,2;1,5;3,4;5\n2,1;5,4;3,1;6,9\n",
        "sepal_length,sepal_width,petal_length,petal_width,species\n5,3.4,1.5,0.2,\n6.9,3.1,5.4,2.1,?\n",
    ],
)
def test_rows_with_no_labels(text, iris, tmp_path):
    (tmp_path / "new.csv").write_text(text)
    assert qbnn.predict(iris, "w.npz", on="new.csv").predictions == ["setosa", "virginica"]
    declared = qbnn.loads((tmp_path / "iris.qbnn").read_text() + 'dataset new = csv("new.csv")')
    said = qbnn.predict(declared, "w.npz", on="new")
    assert (said.predictions, said.labels) == (["setosa", "virginica"], None)


def test_a_csv_file_keeps_identifiers_and_text_stays_text(iris, cli, tmp_path):
    (tmp_path / "new.csv").write_text(
        "id,sepal_length,sepal_width,petal_length,petal_width\n=1+1,5,3.4,1.5,0.2\n"
    )
    outcome = cli("predict", "iris.qbnn", "--weights", "w.npz", "--on", "new.csv", "-o", "out.csv")
    assert (outcome.status, outcome.out) == (0, "")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["id", "prediction"], ["'=1+1", "setosa"]]


@pytest.mark.parametrize("victim", ["iris.qbnn", "iris.csv", "w.npz", "new.csv"])
@pytest.mark.parametrize("command", ["predict -o", "evaluate --export"])
def test_no_input_is_overwritten(command, victim, iris, cli, tmp_path):
    shutil.copy("iris.csv", "new.csv")
    before = (tmp_path / victim).read_bytes()
    name, option = command.split()
    outcome = cli(name, "iris.qbnn", "--weights", "w.npz", "--on", "new.csv", option, victim)
    assert outcome.status == 2 and (tmp_path / victim).read_bytes() == before


def test_saved_weights_keep_their_thresholds_when_the_training_rows_change(iris, tmp_path):
    text = (tmp_path / "iris.qbnn").read_text().replace("test=30%, seed=0", "test=90%, seed=1")
    changed, expected = qbnn.loads(text), by_hand(iris, load_iris().data)
    assert qbnn.predict(changed, WEIGHTS, on="flowers").predictions != expected
    assert qbnn.predict(changed, "w.npz", on="flowers").predictions == expected
    assert qbnn.predict(iris.networks["iris"], "w.npz", on="iris.csv").predictions == expected


def test_rows_with_no_class_are_counted(cli, tmp_path):
    (tmp_path / "m.qbnn").write_text("""
        network n { input a, b
                    output u = neuron(a)
                    output v = neuron(b) }
        dataset d { 00 -> cat
                    01 -> dog
                    11 -> eel weight=2 }
        train n on d""")
    model = qbnn.load(tmp_path / "m.qbnn")
    assert qbnn.predict(model, "00").predictions == ["cat", "dog", None]
    assert qbnn.evaluate(model, "00").as_dict()["unclassified"] == 2
    assert "no class for 1" in cli("predict", tmp_path / "m.qbnn", "--weights", "00").out
    assert "no class for 2 rows" in cli("evaluate", tmp_path / "m.qbnn", "--weights", "00").out


LAYER = "network n {{ input x[3]\noutput y = dense(x, {}) }}\ndataset d {{ 011 -> 1\nelse -> 0 }}"


def test_weights_saved_under_one_product_mean_the_same_under_the_other(tmp_path):
    xnor, xor = (
        qbnn.loads(LAYER.format(f"units=1, threshold=3, product={p}")) for p in ("xnor", "xor")
    )
    qbnn.export_weights(xnor, "011", tmp_path / "w.npz")
    assert [qbnn.evaluate(model, tmp_path / "w.npz").accuracy for model in (xnor, xor)] == [1, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("units=2", r"has shape \(1, 3\), but 'n' needs \(2, 3\)"),
        ("units=1, threshold=1", r"saved with threshold \[3\], but in 'n' it has \[1\]"),
        ("units=1, threshold=3, weights=000", "fixes or shares"),
    ],
)
def test_weights_of_another_network_are_refused(settings, message, tmp_path):
    qbnn.export_weights(qbnn.loads(LAYER.format("units=1, threshold=3")), "011", tmp_path / "w.npz")
    with pytest.raises(qbnn.QbnnError, match=message):
        qbnn.evaluate(qbnn.loads(LAYER.format(settings)), tmp_path / "w.npz")


@pytest.mark.parametrize("wrong", [None, 3, object(), np.zeros(3), [1]])
@pytest.mark.parametrize(
    "call",
    [
        qbnn.check,
        qbnn.load,
        qbnn.loads,
        qbnn.split,
        lambda thing: qbnn.task(thing, thing),
        lambda thing: qbnn.evaluate(thing, "0"),
        lambda thing: qbnn.predict(thing, params={}),
        lambda thing: qbnn.export_weights(thing, "0"),
        lambda thing: qbnn.predict(qbnn.loads(LAYER.format("units=1")), "000", on=[thing, "x"]),
        lambda thing: qbnn.evaluate(qbnn.loads(LAYER.format("units=1")), [thing, 7]),
        lambda thing: qbnn.dataset([2, 3], [0, 1], threshold=[thing, thing], one_hot=thing, best=0),
    ],
)
def test_the_wrong_kind_of_object_is_a_qbnn_error(call, wrong):
    with pytest.raises(qbnn.QbnnError):
        call(wrong)


def test_check_takes_any_part_of_a_model(iris):
    wave = qbnn.load(EXAMPLES / "wave.qbnn")
    for part in (iris.task(), iris.networks["iris"], wave.circuit(), *wave.fits.values()):
        assert qbnn.check(part).declarations


def test_inputs_that_are_binarised_already_are_not_binarised_again(iris):
    test = iris.datasets["test"]
    said = qbnn.predict(iris, WEIGHTS, on="test").predictions
    assert qbnn.predict(iris, WEIGHTS, on=test.inputs).predictions == said
    rows = qbnn.dataset(load_iris().data, load_iris().target > 0, threshold="median")
    task = qbnn.task(qbnn.loads(LAYER.replace("3", "4").format("units=1")).networks["n"], rows)
    said = qbnn.predict(task, "1011").predictions
    assert qbnn.predict(task, "1011", on=rows.inputs).predictions == said
    with pytest.raises(qbnn.QbnnError, match="could be measurements, or binarised"):
        qbnn.predict(task, "1011", on=rows.inputs[:1])


def test_a_circuit_reads_columns_by_name_too(iris, cli, tmp_path):
    shutil.copy(EXAMPLES / "iris_circuit.qbnn", "c.qbnn")
    assert cli("fit", "c.qbnn", "--steps", "200", "-o", "p.json").status == 0
    (tmp_path / "new.csv").write_text(
        "petal_width,petal_length,sepal_width,sepal_length\n0.2,1.5,3.4,5\n2.3,6.1,3.1,7.4\n"
    )
    outcome = cli("predict", "c.qbnn", "--params", "p.json", "--on", "new.csv", "--json")
    said = json.loads(outcome.out)
    assert said["predictions"] == ["setosa", "virginica"]
    assert np.argmax(said["probabilities"], axis=1).tolist() == [0, 2]
    model = qbnn.load("c.qbnn")
    alone = qbnn.predict(model.circuit(), params="p.json", on="new.csv")
    assert alone.predictions == said["predictions"]
    held = qbnn.predict(model, params="p.json", on="test")
    right = sum(map(str.__eq__, held.predictions, held.labels))
    assert qbnn.evaluate(model, params="p.json", on="test").correct == right
    assert (
        "have no labels" in cli("evaluate", "c.qbnn", "--params", "p.json", "--on", "new.csv").err
    )
