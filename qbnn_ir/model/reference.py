"""The reference evaluator: what a network means, and what the compiler is judged against.

`strings` is always an array of bits with one weight string in each row.
"""

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model.dataset import Bits, Dataset
from qbnn_ir.model.network import Network
from qbnn_ir.model.task import Task


def predict(network: Network, strings: Bits, inputs: Bits) -> Bits:
    """The outputs, with shape (strings, rows, outputs)."""
    signals: list[NDArray[np.uint8]] = [column[None, :] for column in inputs.T]
    for neuron in network.neurons:
        ones = np.zeros((len(strings), len(inputs)), np.int32)
        for position, (signal, flip) in enumerate(zip(neuron.inputs, neuron.flips, strict=True)):
            weight = strings[:, neuron.weights[position], None] if neuron.weights else 0
            ones += signals[signal] ^ weight ^ flip
        for position, amount in neuron.bias_terms.items():
            ones += np.int32(amount) * strings[:, position, None]
        signals.append((ones >= neuron.threshold).view(np.uint8))
    return np.stack([signals[signal] for signal in network.outputs], axis=-1)


def correct_rows(network: Network, strings: Bits, dataset: Dataset) -> NDArray[np.bool_]:
    """Whether every output matches its label, with shape (strings, rows)."""
    return np.asarray((predict(network, strings, dataset.inputs) == dataset.labels).all(axis=-1))


def scores(task: Task, strings: Bits) -> NDArray[np.int64]:
    return correct_rows(task.network, strings, task.dataset) @ task.dataset.points


def margins(task: Task, strings: Bits) -> NDArray[np.int64]:
    """By how many points each string clears its tightest goal; negative if it misses."""
    correct = correct_rows(task.network, strings, task.dataset)
    return np.asarray(np.min([correct @ goal.points - goal.minimum for goal in task.goals], axis=0))


def marked(task: Task, strings: Bits) -> NDArray[np.bool_]:
    return margins(task, strings) >= 0
