import json

import numpy as np
import pytest
from hypothesis import given
from sklearn import metrics

import qbnn_ir as qbnn
from qbnn_ir.model import reference, strings
from tests.models import EXAMPLES, tasks

EDGES = EXAMPLES / "edge3x3.qbnn"


def test_the_papers_confusion_matrix(cli):
    arguments = ("evaluate", EDGES, "--weights", "111_000_111_000", "--on", "every_patch")
    result = json.loads(cli(*arguments, "--json").out)
    assert result["confusion"] == {"tp": 2, "fp": 20, "fn": 0, "tn": 490}
    assert (result["accuracy"], result["precision"], result["recall"]) == (492 / 512, 2 / 22, 1)
    assert "492 of 512 correct, accuracy 96.1%" in cli(*arguments).out


@given(tasks())
def test_scores_agree_with_scikit_learn(task):
    string = np.random.default_rng(0).integers(0, 2, (1, task.network.weight_count), np.uint8)
    said = strings.to_text(reference.predict(task.network, string, task.dataset.inputs)[0])
    truth, points = strings.to_text(task.dataset.labels), task.dataset.points
    result = qbnn.evaluate(task, string)
    assert result.accuracy == pytest.approx(np.average(np.equal(truth, said), weights=points))
    matrices = metrics.multilabel_confusion_matrix(
        truth, said, sample_weight=points, labels=list(result.classes)
    )
    assert [[[m.tn, m.fp], [m.fn, m.tp]] for m in result.classes.values()] == matrices.tolist()
    json.dumps(result.as_dict(), allow_nan=False)


def test_without_a_train_job_the_rows_must_be_named():
    model = qbnn.loads("""
        network n { input x
                    output y = neuron(x) }
        dataset same { 1 -> 1 }
        dataset opposite { 1 -> 0 }""")
    assert qbnn.evaluate(model, [-1], on="opposite").confusion["fp"] == 1
    with pytest.raises(qbnn.QbnnError, match="pick one with --on: same, opposite"):
        qbnn.evaluate(model, "0")
    with pytest.raises(qbnn.QbnnError, match="pass the rows"):
        qbnn.evaluate(model.networks["n"], "0")


def test_classes_match_by_name_between_datasets():
    model = qbnn.loads("""
        network n { input x
                    output y = neuron(x) }
        dataset both { 0 -> cat
                       1 -> dog }
        dataset dogs { 1 -> dog }
        dataset eels { 1 -> eel }
        train n on both""")
    result = qbnn.evaluate(model, "0", on="dogs")
    assert (result.accuracy, result.classes["dog"].tp, result.classes["cat"].recall) == (1, 1, None)
    with pytest.raises(qbnn.QbnnError, match="class 'eel' is not a class of 'both'"):
        qbnn.evaluate(model, "0", on="eels")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--weights", "0101"], "expected 12 weights, found 4"),
        (["--weights", "01010101010x"], "weights are written with 0 and 1"),
        (["--weights", "0" * 12, "--on", "every_path"], "did you mean 'every_patch'?"),
        (["--weights", "0" * 12, "--name", "detecter"], "did you mean 'detector'?"),
    ],
)
def test_bad_usage_leaves_the_exported_file_alone(arguments, message, cli, tmp_path):
    (tmp_path / "w.npz").write_text("old")
    outcome = cli("evaluate", EDGES, *arguments, "--export", tmp_path / "w.npz")
    assert outcome.status == 2 and message in outcome.err
    assert (tmp_path / "w.npz").read_text() == "old"


def test_exported_layers_load_again_as_fixed_weights(cli, tmp_path):
    template = """
        network n {{
            input x[2, 3]
            file = conv2d(x, kernel=[1, 3], filters=2, product=xnor, {0})
            output y = dense(file, units=2, {0})
        }}
        dataset d {{ 000_000 -> 00 }}"""
    (tmp_path / "m.qbnn").write_text(template.format("threshold=trainable"))
    weights = "011_01 100_11 0110_10 1000_00"
    cli("evaluate", tmp_path / "m.qbnn", "--weights", weights, "--export", tmp_path / "w.npz")
    assert {name: array.tolist() for name, array in np.load(tmp_path / "w.npz").items()} == {
        "file": [[0, 1, 1], [1, 0, 0]],
        "file.threshold": [2, 4],
        "y": [[0, 1, 1, 0], [1, 0, 0, 0]],
        "y.threshold": [3, 1],
        "file.product": "xnor",
        "y.product": "xor",
        "file.kernel": [1, 3, 1],
    }
    trained = qbnn.load(tmp_path / "m.qbnn").networks["n"]
    frozen = qbnn.loads(template.format('weights="w.npz"'), folder=tmp_path).networks["n"]
    string, inputs = (
        strings.from_text([weights.replace("_", "").replace(" ", "")]),
        strings.every_string(6),
    )
    assert frozen.weight_count == 0
    assert (
        reference.predict(frozen, string, inputs) == reference.predict(trained, string, inputs)
    ).all()


@given(tasks(argmax=True))
def test_exported_arrays_give_back_a_string_that_acts_the_same(task):
    string = np.random.default_rng(0).integers(0, 2, task.network.weight_count, np.uint8)
    arrays = qbnn.export_weights(task.network, string)
    again = strings.from_text([qbnn.evaluate(task, arrays).weights])
    inputs = np.random.default_rng(1).integers(0, 2, (64, task.network.input_count), np.uint8)
    said = reference.predict(task.network, np.vstack([string, again]), inputs)
    assert (said[0] == said[1]).all()
