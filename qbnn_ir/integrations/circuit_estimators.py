"""`fit` and `predict` for circuits, as scikit-learn estimators."""

import operator
import os
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.frontend.builders.circuit import CircuitBuilder
from qbnn_ir.frontend.builders.fit import fit_job
from qbnn_ir.frontend.load import load
from qbnn_ir.integrations.differentiable import evaluator_for
from qbnn_ir.model.circuit import CROSS_ENTROPY, MSE, Circuit
from qbnn_ir.model.dataset import Samples
from qbnn_ir.model.model import Model
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.extras import import_extra
from qbnn_ir.workflows.circuits.evaluator import squeezed
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.fit.command import train
from qbnn_ir.workflows.fit.losses import chosen_classes, log_probabilities
from qbnn_ir.workflows.fit.scoring import outputs_of
from qbnn_ir.workflows.fit.training import Training

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

CircuitSource: TypeAlias = (
    Model | Circuit | str | os.PathLike[str] | Callable[[int, int], Model | Circuit] | None
)

_QUBITS, _LAYERS = 4, 3


class _CircuitEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        model: CircuitSource = None,
        *,
        steps: int | None = None,
        batch: int | None = None,
        validation: float | None = None,
        scale_inputs: bool | None = None,
        backend: Any = "native",
        shots: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.model = model
        self.steps = steps
        self.batch = batch
        self.validation = validation
        self.scale_inputs = scale_inputs
        self.backend = backend
        self.shots = shots
        self.random_state = random_state

    def _train(self, rows: Samples, outputs: int, loss: str) -> None:
        model = _reuploading if self.model is None else self.model
        model = model(rows.inputs.shape[1], outputs) if callable(model) else model
        model = load(model) if isinstance(model, str | os.PathLike) else model
        seed = self.random_state
        seed = int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31))
        evaluator = evaluator_for(model, self.backend, self.shots, False, {"seed": seed})
        settings: dict[str, Any] = {"batch": self.batch, "validation": self.validation}
        job = fit_job(evaluator.circuit, rows, steps=self.steps, loss=loss, **settings)
        if loss == MSE and job.classes:
            raise error(f"'{job.name}' must have one observable for each column of y")
        job = replace(job, scaled=True)
        result = train(Training(job, evaluator, None, None, None, self.scale_inputs, seed))
        self._evaluator, self.circuit_, self.params_ = evaluator, job.circuit, result.params
        self.loss_curve_, self.n_iter_ = result.history, result.steps

    def _outputs(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64)
        return outputs_of(self._evaluator, rows, self.params_)


class CircuitClassifier(ClassifierMixin, _CircuitEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that trains a circuit by cross-entropy, as `qbnn fit` does.

    Args:
        model: A circuit with an input for each feature and an observable for each class, or one
            observable for two classes. It may be a model, a model file, or a function of the
            numbers of features and classes that gives one. The default is a circuit of four qubits
            and three layers, each of which reads every feature with a trained weight.
        steps: The most mini-batches to train on.
        batch: Rows in each mini-batch. The default is 32.
        validation: The share of the rows held back to choose when to stop. The default is 0.1.
        scale_inputs: Whether to map each feature onto [-1, 1]. By default it does if features that
            do not look like angles then train better.
        backend: Where to run. Any but "native" takes gradients by parameter shifts.
        shots: Estimate each value from this many shots.
        random_state: Fixes every random choice.

    Attributes:
        circuit_: The circuit that was trained.
        params_: Its parameters, for `save_params` or a compiled program.
        classes_: The labels, in the order of the observables.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> qbnn.CircuitClassifier(steps=200).fit(X, y).score(X, y) > 0.9
        True
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only 1 class, and a classifier needs at least 2")
        names = tuple(map(str, self.classes_))
        numbers = indices[:, None].astype(np.float64)
        samples = Samples("X", rows, numbers, classes=names, class_indices=indices)
        self._train(samples, len(names), CROSS_ENTROPY)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        chosen = chosen_classes(self._outputs(X))
        return np.asarray(self.classes_[chosen])

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        return log_probabilities(self._outputs(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        return np.exp(self.predict_log_proba(X))


class CircuitRegressor(RegressorMixin, _CircuitEstimator):  # type: ignore[misc]
    """A scikit-learn regressor that trains a circuit, and a scale and a bias for each output.

    Args:
        model: A circuit with an input for each feature and an observable for each column of y. It
            may be a model, a model file, or a function of those two numbers that gives one. The
            default is that of `CircuitClassifier`.
        steps: The most gradients to take.
        batch: Rows in each mini-batch. The default is 32.
        validation: The share of the rows held back to choose when to stop. The default is 0.1.
            With 0 and no `batch`, all the rows are fitted as closely as possible.
        scale_inputs: Whether to map each feature onto [-1, 1]. By default it does if features that
            do not look like angles then train better.
        backend: Where to run. Any but "native" takes gradients by parameter shifts.
        shots: Estimate each value from this many shots.
        random_state: Fixes every random choice.

    Attributes:
        circuit_: The circuit that was trained.
        params_: Its parameters, for `save_params` or a compiled program.

    Examples:
        >>> X = np.linspace(-1, 1, 60)[:, None]
        >>> y = 100 + 30 * np.sin(2 * X[:, 0])
        >>> qbnn.CircuitRegressor(steps=200).fit(X, y).score(X, y) > 0.99
        True
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, targets = validate_data(
            self, X, y, dtype=np.float64, multi_output=True, y_numeric=True
        )
        self._is_flat = np.ndim(targets) == 1
        columns = np.asarray(targets, float).reshape(len(rows), -1)
        self._train(Samples("X", rows, columns), columns.shape[1], MSE)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        outputs = self._outputs(X)
        return squeezed(outputs) if self._is_flat else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _reuploading(features: int, outputs: int) -> Circuit:
    """Each layer deals the features out to the qubits, starting one qubit further on."""
    builder, width = CircuitBuilder("reuploading"), max(_QUBITS, outputs.bit_length())
    qubits, x = builder.qubits("q", width), builder.input("x", features)
    weights = builder.param("w", _LAYERS, max(features, width))
    angles = builder.param("theta", _LAYERS, width, 2)
    for layer in range(_LAYERS):
        for place, weight in enumerate(weights[layer]):
            builder.gate("ry", qubits[(place + layer) % width], angle=weight * x[place % features])
        for place, qubit in enumerate(qubits):
            builder.gate("ry", qubit, angle=angles[layer, place, 0])
            builder.gate("rx", qubit, angle=angles[layer, place, 1])
        for place, qubit in enumerate(qubits):
            builder.gate("cx", qubit, qubits[(place + 1) % width])
    # Z on each qubit, then on each pair of qubits, and so on for as many as are needed.
    for mask in sorted(range(1, 2**width), key=int.bit_count)[:outputs]:
        factors = (builder.pauli("Z", qubit) for k, qubit in enumerate(qubits) if mask >> k & 1)
        builder.observe(reduce(operator.mul, factors))
    return builder.build()
