"""Binarising and selecting inputs, fitted on the training rows alone."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import OneHotEncoder

import qbnn_ir as qbnn
from tests.models import EXAMPLES

X, Y = load_wine(return_X_y=True)


def meanings(rows):
    return list(map(str, rows.schema.inputs))


@pytest.mark.parametrize(
    ("threshold", "shares"),
    [("median", [0.5]), ("quantile(25%)", [0.25]), ("thermometer(3)", [0.25, 0.5, 0.75])],
)
def test_quantiles_come_from_the_training_rows_alone(threshold, shares):
    training, test = qbnn.split(qbnn.dataset(X, Y, threshold=threshold), test=0.3, seed=1)
    numbered = qbnn.samples(np.arange(len(Y)), Y, classes=[0, 1, 2])
    seen, held = (
        X[part.inputs[:, 0].astype(int)] for part in qbnn.split(numbered, test=0.3, seed=1)
    )
    levels = np.quantile(seen, shares, axis=0).T
    assert [feature.value for feature in training.schema.inputs] == pytest.approx(levels.ravel())
    assert not np.allclose(levels, np.quantile(X, shares, axis=0).T)
    used = np.array([feature.value for feature in training.schema.inputs]).reshape(levels.shape)
    for rows, values in ((training, seen), (test, held)):
        assert (rows.inputs == (values[:, :, None] >= used).reshape(len(values), -1)).all()


def test_a_row_counts_towards_a_median_as_often_as_its_weight():
    rows = qbnn.dataset([2, 4, 6, 8], [0, 0, 1, 1], weights=[1, 1, 1, 3], threshold="median")
    assert meanings(rows) == [f"inputs >= {np.median([2, 4, 6, 8, 8, 8]):g}"]


def test_ties_do_not_waste_a_bit():
    rows = qbnn.dataset([0] * 8 + [3, 7], [0] * 8 + [1, 1], threshold="thermometer(2)")
    assert meanings(rows) == ["inputs >= 3", "inputs >= 7"]


def test_one_hot_codes_agree_with_scikit_learn():
    codes = np.random.default_rng(0).integers(1, 12, (60, 3))
    rows = qbnn.dataset(codes, codes[:, 0] > 5, one_hot="all")
    assert (rows.inputs == OneHotEncoder(sparse_output=False).fit_transform(codes)).all()


def test_the_best_input_has_the_most_mutual_information():
    every = qbnn.dataset(X, Y, threshold="median")
    best = np.argmax([mutual_info_score(Y, bits) for bits in every.inputs.T])
    assert meanings(qbnn.dataset(X, Y, threshold="median", best=1)) == [meanings(every)[best]]


@pytest.mark.parametrize("make", [qbnn.dataset, qbnn.samples])
def test_selection_passes_over_noise_constants_and_copies(make):
    a, b, noise = np.random.default_rng(0).integers(0, 2, (3, 400))
    inputs = np.stack([0 * a, noise, a, a, b], axis=1)
    assert meanings(make(inputs, a | b, best=2)) == ["inputs[2]", "inputs[4]"]


def test_selection_sees_only_the_training_rows():
    random = np.random.default_rng(0)
    inputs, labels = random.random((60, 200)), np.arange(60) % 2
    training, test = qbnn.split(qbnn.dataset(inputs, labels, threshold="median", best=5), test=0.5)
    numbered = qbnn.split(qbnn.samples(np.arange(60), labels, classes=[0, 1]), test=0.5)[0]
    seen = numbered.inputs[:, 0].astype(int)
    alone = qbnn.dataset(inputs[seen], labels[seen], threshold="median", best=5)
    assert meanings(training) == meanings(test) == meanings(alone)


def test_every_step_in_a_model_file(tmp_path):
    (tmp_path / "d.csv").write_text(
        "id,job,age,pay,risk\n7,chef,20,1,low\n8,Nurse,40,3,high\n9,chef,60,9,low\n5,pilot,9,9,odd\n"
    )
    (tmp_path / "new.csv").write_text("pay,age,job\n2.9,55,pilot\n3,30,nurse\n")
    model = qbnn.loads(
        """network n { input x[5]
                       output y = argmax(x, units=2) }
        dataset d = csv("d.csv", keep=[low, high], one_hot=[job],
                        threshold=[age=[30, 50], else=median])
        dataset new = csv("new.csv")
        train n on d""",
        folder=tmp_path,
    )
    expected = ["job == 'chef'", "job == 'Nurse'", "age >= 30", "age >= 50", "pay >= 3"]
    assert list(qbnn.check(model).inputs["train n"].values()) == expected
    assert "x[4]  pay >= 3" in str(qbnn.check(model))
    assert model.task().dataset.labels.ravel().tolist() == [0, 1, 0]
    assert model.datasets["new"].inputs.tolist() == [[0, 0, 1, 1, 0], [0, 1, 1, 0, 1]]
    assert [path.name for path in model.sources] == ["d.csv", "new.csv"]
    assert len(pickle.loads(pickle.dumps(model)).datasets["new"]) == 2


@pytest.mark.parametrize("labels", ["0 1 2", "100 010 001", "c b a"])
def test_an_argmax_numbers_the_classes_however_they_are_written(labels):
    rows = "\n".join(f"{i:02b} -> {label}" for i, label in enumerate(labels.split()))
    classes = "classes = [c=001, b=111, a=010]" if "a" in labels else ""
    text = "network n { input x[2]\noutput y = argmax(x, units=3) }\ntrain n on d\n"
    task = qbnn.loads(text + f"dataset d {{\n{classes}\n{rows}\n}}").task()
    assert task.dataset.labels.tolist() == [[0, 0], [0, 1], [1, 0]]
    with pytest.raises(qbnn.QbnnError, match="3 classes, but the argmax of 'n' has 4 units"):
        qbnn.loads(text.replace("=3", "=4") + "dataset d {\n00 -> a\n01 -> b\n10 -> c\n}")


def test_the_iris_example_holds_scikit_learns_measurements():
    measured = np.loadtxt(EXAMPLES / "iris.csv", delimiter=",", skiprows=1, usecols=range(4))
    assert (measured == load_iris().data).all()


def test_yes_and_no_are_classes_for_a_circuit():
    rows = qbnn.samples([0.1, 0.2, 0.3], ["Yes", "No", "yes"])
    assert (rows.classes, rows.targets.ravel().tolist()) == (("No", "Yes"), [1, 0, 1])
