import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks

import qbnn_ir as qbnn


@parametrize_with_checks([qbnn.NetworkClassifier(max_weights=4, confidence=0.5)])
def test_scikit_learns_own_checks(estimator, check):
    if check.func.__name__ == "check_classifiers_train":  # it asks for accuracy, which takes time
        if "X_dtype" not in check.keywords:
            pytest.skip("the same check runs on a read-only file of float32")
        estimator = qbnn.NetworkClassifier(max_weights=9, confidence=0.9)
    check(estimator)


def test_a_data_frame_names_the_inputs():
    pytest.importorskip("pandas")
    X, y = load_iris(return_X_y=True, as_frame=True)
    fitted = qbnn.NetworkClassifier(max_weights=9).fit(X[::2], y[::2])
    assert fitted.score(X[1::2], y[1::2]) > 0.85
    assert fitted.score(X[::2], y[::2]) == fitted.training_.correct / 75
    assert "petal" in str(qbnn.check(fitted.task_))


def test_a_network_of_ones_own_with_an_output_for_each_class():
    model = qbnn.loads("""network n { input x[3]
                                      output y = dense(x, units=3, threshold=3) }""")
    X, y = np.eye(3)[[0, 1, 1, 2]], ["a", "b", "b", "c"]
    fitted = qbnn.NetworkClassifier(model).fit(X, y)
    assert fitted.predict([*X, [1, 1, 1]]).tolist() == [*y, "b"]
