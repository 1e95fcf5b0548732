"""A binary network, trained by Grover search, as a scikit-learn classifier."""

import math
import os
import warnings
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.frontend.builders.data import dataset
from qbnn_ir.frontend.builders.jobs import task
from qbnn_ir.frontend.builders.network import NetworkBuilder
from qbnn_ir.frontend.load import load
from qbnn_ir.model.dataset import Dataset
from qbnn_ir.model.model import Model
from qbnn_ir.model.network import Network
from qbnn_ir.support.checks import described, whole
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.extras import import_extra
from qbnn_ir.workflows.grover.train import train
from qbnn_ir.workflows.scoring.predict import predict

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class NetworkClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Binarises its inputs, and finds a network's best weights with `qbnn.train`.

    Args:
        model: A network, a model that has one, or a model file. By default it is one `argmax`
            layer with as many inputs as `max_weights` allows.
        threshold: As in `qbnn.dataset`. By default each column gets enough quantiles to fill the
            network's inputs. Where that gives too many bits, the most informative are kept.
        one_hot: The names or positions of columns whose numbers stand for categories, or "all".
        max_weights: The size of the default network. Each weight doubles the time to simulate.
        confidence: How sure to be that no weights do better on the training rows.
        search: "plain" is the quicker to simulate, and "staged" takes fewer gates on a device.
        backend: Where the searches run, as in `qbnn.train`.
        random_state: Seeds the search.

    Attributes:
        classes_: The labels seen in `fit`.
        weights_: The weight string that was found.
        task_: The network and its binarised rows, to pass to `qbnn.compile` or `qbnn.check`.
        training_: What `qbnn.train` reported.

    Examples:
        >>> X, y = np.arange(12).reshape(-1, 1), ["low"] * 6 + ["high"] * 6
        >>> qbnn.NetworkClassifier(max_weights=6).fit(X, y).predict([[1], [10]]).tolist()
        ['low', 'high']
    """

    def __init__(
        self,
        model: Network | Model | str | os.PathLike[str] | None = None,
        *,
        threshold: Any = None,
        one_hot: Any = None,
        max_weights: int = 18,
        confidence: float = 0.999,
        search: Literal["plain", "staged"] = "plain",
        backend: Any = "native",
        random_state: Any = 0,
    ) -> None:
        self.model = model
        self.threshold = threshold
        self.one_hot = one_hot
        self.max_weights = max_weights
        self.confidence = confidence
        self.search = search
        self.backend = backend
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit thresholds to these rows, and search for the weights that get the most right."""
        inputs, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        count = len(self.classes_)
        if count < 2:
            raise ValueError("a classifier needs at least 2 classes, but y has 1 class")
        network = self._network()
        most = whole("max_weights", self.max_weights, count) // count
        rows = self._binarised(inputs, indices, network, network.input_count if network else most)
        job = task(network or _argmax_network(rows.inputs.shape[1], count), rows, min_correct=0)
        seed = int(check_random_state(self.random_state).randint(2**31))
        self.training_ = train(
            job, backend=self.backend, confidence=self.confidence, search=self.search, seed=seed
        )
        self.weights_ = self.training_.weights
        self.task_ = replace(job, min_correct=self.training_.correct or 0)
        self._commonest = int(np.bincount(indices).argmax())
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """A class for each row. Outputs that are the bits of no class give the commonest one."""
        check_is_fitted(self)
        inputs = self._named(validate_data(self, X, reset=False))
        said = predict(self.task_, self.weights_, on=inputs).predictions
        answers: NDArray[Any] = self.classes_[
            [self._commonest if s is None else int(s) for s in said]
        ]
        return answers

    def _network(self) -> Network | None:
        model = load(self.model) if isinstance(self.model, str | os.PathLike) else self.model
        if isinstance(model, Model):
            return model.pick("network", model.networks, None)
        if model is not None and not isinstance(model, Network):
            raise error(f"expected a network, a model or a path, not {described(model)}")
        return model

    def _binarised(
        self, inputs: NDArray[Any], indices: NDArray[np.intp], network: Network | None, width: int
    ) -> Dataset:
        """With at most `width` inputs."""
        count = len(self.classes_)
        has_output_each = network and not network.argmax and len(network.outputs) == count
        classes = dict(enumerate(np.eye(count, dtype=int))) if has_output_each else range(count)
        length = math.ceil(width / inputs.shape[1])
        # Given a free hand, two thresholds a column to choose from do better than the median.
        threshold = f"thermometer({min(length if network else max(length, 2), 255)})"
        settings: dict[str, Any] = {
            "threshold": threshold if self.threshold is None else self.threshold,
            "one_hot": self.one_hot,
            "classes": classes,
        }
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* contradicts ")  # as real data always does
            rows = dataset(self._named(inputs), indices, **settings)
            if rows.inputs.shape[1] > width:
                rows = dataset(self._named(inputs), indices, **settings, best=width)
        return rows

    def _named(self, inputs: NDArray[Any]) -> NDArray[Any]:
        """With the names of the data frame that it was fitted to, or else scikit-learn's own."""
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(inputs.shape[1])])
        return np.rec.fromarrays(list(inputs.T), dtype=[(name, inputs.dtype) for name in names])


def _argmax_network(input_count: int, class_count: int) -> Network:
    builder = NetworkBuilder("classifier")
    inputs = builder.input("x", input_count)
    builder.output(builder.argmax("y", inputs, units=class_count, product="xnor"))
    return builder.build()
