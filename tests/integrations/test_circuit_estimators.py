import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.utils.estimator_checks import parametrize_with_checks

import qbnn_ir as qbnn
from tests.models import EXAMPLES

IRIS = EXAMPLES / "iris_circuit.qbnn"


@parametrize_with_checks([qbnn.CircuitClassifier(steps=60), qbnn.CircuitRegressor(steps=60)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("load", "least"), [(load_wine, 0.93), (load_breast_cancer, 0.93), (load_digits, 0.8)]
)
def test_held_out_accuracy_on_raw_data(load, least):
    X, y = load(return_X_y=True)
    X, unseen, y, answers = train_test_split(X, y, test_size=0.3, random_state=0, stratify=y)
    assert qbnn.CircuitClassifier().fit(X, y).score(unseen, answers) > least


def test_a_regression_on_noisy_data_is_near_a_linear_one():
    X, y = load_diabetes(return_X_y=True)
    assert qbnn.CircuitRegressor().fit(X[:330], y[:330]).score(X[330:], y[330:]) > 0.4


def test_a_model_of_ones_own_with_named_classes():
    X, numbers = load_iris(return_X_y=True)
    y = np.array(["c", "a", "b"])[numbers]
    classifier = qbnn.CircuitClassifier(qbnn.load(IRIS), steps=300)
    assert cross_val_score(classifier, X, y, cv=3).mean() > 0.9
    classifier.fit(X, y)
    assert qbnn.predict(classifier.circuit_, params=classifier.params_, on=X).predictions == list(
        classifier.predict(X)
    )
    with pytest.raises(qbnn.QbnnError, match="have 3 inputs, but 'iris' takes 4"):
        qbnn.CircuitClassifier(IRIS).fit(X[:, :3], y)
