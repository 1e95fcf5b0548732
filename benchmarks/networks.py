"""The reference cases, and seeded random models of any shape."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import qbnn_ir as qbnn
from qbnn_ir.model import reference
from qbnn_ir.model.dataset import Dataset
from qbnn_ir.model.network import Network, Neuron
from qbnn_ir.model.strings import to_text
from qbnn_ir.model.task import Task

EXAMPLES = Path(__file__).parent.parent / "examples"
CASES = ("edge2x2", "edge3x3", "majority5", "perceptron16", "deep4431")


def reference_case(name):
    return qbnn.load(EXAMPLES / f"{name}.qbnn").task()


def dense_task(shape, rows, errors=0, seed=0):
    return taught_task(shape, rows, errors, seed)[0]


def taught_task(shape, rows, errors=0, seed=0):
    """Dense layers near a majority on distinct rows, and the random string that labelled them."""
    random = np.random.default_rng(seed)
    neurons, below, weights = [], range(shape[0]), 0
    for layer, units in enumerate(shape[1:]):
        size = len(below)
        threshold = int(random.choice([(size + 1) // 2, size // 2 + 1]))
        for unit in range(units):
            positions = tuple(range(weights, weights + size))
            name = f"layer{layer}"
            neurons.append(Neuron(f"{name}[{unit}]", name, tuple(below), positions, threshold))
            weights += size
        below = range(below.stop, below.stop + units)
    network = Network(
        "net", tuple(f"x[{i}]" for i in range(shape[0])), tuple(neurons), tuple(below)
    )
    inputs = np.unique(random.integers(0, 2, (4 * rows, shape[0]), np.uint8), axis=0)
    inputs = random.permutation(inputs)[:rows]
    teacher = random.integers(0, 2, (1, weights), np.uint8)
    labels = reference.predict(network, teacher, inputs)[0]
    dataset = Dataset("rows", inputs, labels, np.ones(len(inputs), np.int64))
    return Task("-".join(map(str, shape)), network, dataset, len(inputs) - errors), to_text(teacher)


def random_task(seed):
    """Up to two hidden layers, 12 to 48 rows, and up to an eighth of them allowed wrong."""
    random = np.random.default_rng(seed)
    hidden = int(random.choice([0, 1, 1, 1, 2]))
    inputs = int(random.integers(4, 11) if hidden else random.integers(7, 25))
    shape = (inputs, *random.integers(2, 6, hidden).tolist(), 1)
    rows = min(int(random.integers(12, 49)), 2**inputs * 3 // 4)
    return taught_task(shape, rows, int(random.integers(0, rows // 8 + 1)), seed)


def noisy_task(shape, rows, share, seed=0):
    """That share of the labels is flipped, and as many rows may be wrong."""
    task = dense_task(shape, rows, seed=seed)
    labels, flipped = task.dataset.labels.copy(), round(share * len(task.dataset))
    labels[np.random.default_rng([seed, 1]).permutation(len(labels))[:flipped]] ^= 1
    dataset = replace(task.dataset, labels=labels)
    return replace(task, dataset=dataset, min_correct=len(labels) - flipped)


def write_model(folder, shape, rows, settings="", form="inline"):
    """A model file of dense layers, with a dataset that is `inline` or in a `csv` file."""
    return write_task(folder, dense_task(shape, rows), settings, form)


def write_task(folder, task, settings="", form="inline"):
    """The model file of a task that `dense_task` made."""
    shape = list(map(int, task.name.split("-")))
    bits = np.hstack([task.dataset.inputs, task.dataset.labels])
    if form == "csv":
        header = ",".join([*(f"x{i}" for i in range(shape[0])), "y"])
        np.savetxt(folder / "rows.csv", bits, "%d", ",", header=header, comments="")
        data = 'dataset d = csv("rows.csv", label="y")'
    else:
        lines = "".join(f"{row[:-1]} -> {row[-1]}\n" for row in to_text(bits))
        data = f"dataset d {{\n{lines}}}"
    thresholds = {neuron.layer: neuron.threshold for neuron in task.network.neurons}
    layers = "".join(
        f"h{i + 1} = dense(h{i}, units={units}, threshold={threshold})\n"
        for i, (units, threshold) in enumerate(zip(shape[1:], thresholds.values(), strict=True))
    )
    network = f"network n {{\ninput h0[{shape[0]}]\n{layers}output h{len(shape) - 1}\n}}"
    (folder / "m.qbnn").write_text(f"{network}\n{data}\ntrain n on d {{\n{settings}\n}}\n")
    return folder / "m.qbnn"
