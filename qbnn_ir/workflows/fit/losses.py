"""Losses, each of which takes outputs and targets and gives its value and its cotangent.

The targets of a class are +1 for its own output and -1 for the others. Two classes may share one
output, which is then +1 for the second.
"""

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model.circuit import CROSS_ENTROPY, MSE
from qbnn_ir.workflows.circuits.inputs import Floats


def squared_error(outputs: Floats, targets: Floats) -> tuple[float, Floats]:
    misses = outputs - targets
    return float(np.vdot(misses, misses)) / misses.size, misses * (2 / misses.size)


def cross_entropy(outputs: Floats, targets: Floats) -> tuple[float, Floats]:
    logs, is_right = log_probabilities(outputs), _by_class(targets)
    is_right = is_right == is_right.max(axis=1, keepdims=True)
    cotangent = (np.exp(logs) - is_right)[:, -outputs.shape[1] :] / len(outputs)
    return -float(logs[is_right].mean()), cotangent


LOSS_FUNCTIONS = {MSE: squared_error, CROSS_ENTROPY: cross_entropy}


def class_targets(indices: NDArray[np.intp], class_count: int, output_count: int) -> Floats:
    return 2.0 * np.equal.outer(indices, np.arange(class_count - output_count, class_count)) - 1


def chosen_classes(outputs: Floats) -> NDArray[np.intp]:
    return np.asarray(_by_class(outputs).argmax(axis=1))


def log_probabilities(outputs: Floats) -> Floats:
    """The logarithm of the softmax, with a column for each class."""
    scores = _by_class(outputs)
    scores = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))


def _by_class(outputs: Floats) -> Floats:
    return outputs if outputs.shape[1] > 1 else np.hstack([np.zeros_like(outputs), outputs])
