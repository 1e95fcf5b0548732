"""Models for tests: the examples, and random training tasks that use every feature."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from qbnn_ir.frontend.builders.network import NetworkBuilder
from qbnn_ir.model import reference
from qbnn_ir.model.dataset import Dataset
from qbnn_ir.model.network import Layer, Network, Neuron, Unit
from qbnn_ir.model.task import Task

EXAMPLES = Path(__file__).parent.parent / "examples"


def random_network(random, max_weights):
    input_count = int(random.integers(1, 6))
    neurons, positions = [], itertools.count()
    used = 0
    for index in range(random.integers(1, 5)):
        signals = input_count + index
        fan_in = int(random.integers(1, min(5, max(max_weights - used, 1)) + 1))
        inputs = random.choice(signals, fan_in, replace=fan_in > signals or random.random() < 0.1)
        if index and random.random() < 0.7 and signals - 1 not in inputs:
            inputs[0] = signals - 1
        threshold = int(random.integers(1, fan_in + 1))
        neuron = Neuron(f"n{index}", f"n{index}", tuple(map(int, inputs)), (), threshold)
        twins = [other for other in neurons if len(other.weights) == fan_in]
        bias_bits = (fan_in - 1).bit_length()
        if used + fan_in > max_weights or (index and random.random() < 0.1):
            neuron = replace(neuron, fixed=tuple(map(int, random.integers(0, 2, fan_in))))
        elif twins and random.random() < 0.3:
            neuron = replace(neuron, weights=twins[0].weights)
        else:
            neuron = replace(neuron, weights=tuple(itertools.islice(positions, fan_in)))
            used += fan_in
            if used + bias_bits <= max_weights and random.random() < 0.15:
                bias = tuple(itertools.islice(positions, bias_bits))
                neuron, used = replace(neuron, threshold=1, bias=bias), used + bias_bits
        neurons.append(replace(neuron, xnor=bool(random.random() < 0.2)))
    last = input_count + len(neurons) - 1
    outputs = (last - 1, last) if len(neurons) > 1 and random.random() < 0.25 else (last,)
    names = tuple(f"x[{i}]" for i in range(input_count))
    layers = tuple(
        Layer(n.layer, "neuron", (Unit(n.weights, n.fixed, n.bias, n.threshold),), n.xnor)
        for n in neurons
    )
    return Network("net", names, tuple(neurons), outputs, layers=layers)


def random_argmax_network(random, max_weights):
    """An argmax on the inputs, or behind a layer that may have padding or constant units."""
    while True:
        net, front = NetworkBuilder("net"), random.integers(0, 5)

        def product():
            return str(random.choice(["xor", "xnor"]))

        if front == 0:
            image = net.input("x", 1, 2)
            fill = [None, None, 0, 1][random.integers(0, 4)]
            settings = {"kernel": (1, 2), "padding": (0, 1), "fill": fill, "product": product()}
            signals = net.conv2d("c", image, **settings)
        else:
            signals = net.input("x", int(random.integers(1, 5)))
        if front == 1:
            signals = net.dense("h", signals, units=int(random.integers(1, 3)), product=product())
        if front == 2:
            weights = random.integers(0, 2, (2, signals.size))
            thresholds = random.integers(0, signals.size + 2, 2)
            signals = net.dense("h", signals, units=2, weights=weights, threshold=thresholds)
        units = int(random.choice([2, 3, 3, 4, 5]))
        settings = [
            {},
            {},
            {"bias": "trainable", "bias_bits": int(random.integers(1, 3))},
            {"bias": (random.integers(-3, 4, units) / 2).tolist()},
        ][random.integers(0, 4)]
        if random.random() < 0.15:
            settings["weights"] = random.integers(0, 2, (units, signals.size))
        net.output(net.argmax("y", signals, units=units, product=product(), **settings))
        if 0 < (network := net.build()).weight_count <= max_weights:
            return network


def random_task(seed, max_weights=8, max_rows=7, make_network=random_network):
    """Labels come from a random weight string, with noise, so some strings are usually marked."""
    random = np.random.default_rng(seed)
    network = make_network(random, max_weights)
    rows = int(random.integers(1, max_rows + 1))
    inputs = random.integers(0, 2, (rows, network.input_count), np.uint8)
    teacher = random.integers(0, 2, (1, network.weight_count), np.uint8)
    labels = reference.predict(network, teacher, inputs)[0]
    labels = labels ^ (random.random(labels.shape) < 0.1).astype(np.uint8)
    points = random.integers(1, 4 if random.random() < 0.25 else 2, rows)
    dataset = Dataset("rows", inputs, labels, points)
    slack = int(random.choice([0, 0, 1, 2, random.integers(0, dataset.total + 1)]))
    by_class = {tuple(map(int, labels[0])): 1} if random.random() < 0.2 else {}
    return Task("net", network, dataset, max(dataset.total - slack, 0), by_class)


def random_argmax_task(seed, max_weights=8, max_rows=7):
    return random_task(seed, max_weights, max_rows, random_argmax_network)


def tasks(max_weights=8, max_rows=7, argmax=False):
    """With `argmax`, one in three has that output. Their paper circuits are up to 150 qubits."""

    def make(seed):
        kind = random_argmax_task if argmax and seed % 3 == 2 else random_task
        return kind(seed, max_weights, max_rows)

    return st.integers(0, 2**32).map(make)
