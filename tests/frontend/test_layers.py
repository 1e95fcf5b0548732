"""Argmax, padding, pooling and fixed weights, each against plain NumPy."""

import itertools

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import qbnn_ir as qbnn
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string
from qbnn_ir.sim.sweep.marked import marks
from qbnn_ir.synthesis.reduction import reduce_task
from tests.models import random_argmax_task

NO_WEIGHTS = np.zeros((1, 0), np.uint8)


def number(bits):
    return bits @ 2 ** np.arange(bits.shape[-1])[::-1]


def network_of(tmp_path, shape, line):
    text = f"network n {{\n input x{list(shape)}\n output c = {line}\n}}"
    return qbnn.loads(text, folder=tmp_path).networks["n"]


@given(st.integers(2, 6), st.integers(1, 5), st.booleans(), st.integers(0, 2))
def test_argmax_answers_the_first_of_the_largest(units, width, xnor, bias_bits):
    random, net = np.random.default_rng(units * width), qbnn.NetworkBuilder()
    fixed = random.integers(-3, 4, units) / 2
    bias = {"bias": "trainable", "bias_bits": bias_bits} if bias_bits else {"bias": fixed}
    product = "xnor" if xnor else "xor"
    net.output(net.argmax("y", net.input("x", width), units=units, product=product, **bias))
    strings = random.integers(0, 2, (40, units, width + bias_bits), np.uint8)
    rows = every_string(width)
    counts = (rows[None, :, None] ^ strings[:, None, :, :width] ^ xnor).sum(axis=-1)
    scores = counts + (number(strings[:, None, :, width:]) if bias_bits else fixed)
    said = reference.predict(net.build(), strings.reshape(40, -1), rows)
    assert np.array_equal(number(said), scores.argmax(axis=-1))


@pytest.mark.parametrize("passes", [[], ["dataset-folding", "popcount-thresholds"]], ids=str)
@settings(max_examples=12)
@given(st.integers(0, 2**32))
def test_the_papers_oracle_marks_an_argmax_networks_strings(passes, seed):
    task = random_argmax_task(seed, max_weights=7, max_rows=3)
    # The paper lists every pattern that fires.
    assume(passes or sum(2 ** len(n.inputs + n.bias + n.bonus) for n in task.network.neurons) < 300)
    logic = qbnn.compile(task, passes=passes, part="oracle").compilation.logic
    strings = every_string(task.network.weight_count)
    assert np.array_equal(marks(logic, strings), reference.marked(task, strings))


def test_a_row_needs_only_the_comparisons_of_its_own_class():
    net = qbnn.NetworkBuilder()
    net.output(net.argmax("y", net.input("x", 3), units=5))
    rows = qbnn.dataset(every_string(3)[:5], range(5), classes=list(range(5)))
    problem = reduce_task(qbnn.task(net.build(), rows))
    assert len(problem.neurons) == 10
    assert [len(problem.needed(row)) for row in problem.rows] == [4] * 5


def test_an_argmax_is_drawn_as_its_units(tmp_path):
    qbnn.draw(
        qbnn.loads("network n {\n input x[4]\n output y = argmax(x, units=3)\n}"),
        tmp_path / "n.svg",
        view="network",
    )
    assert "n: 4-3-1, 12 weights" in (tmp_path / "n.svg").read_text()


@pytest.mark.parametrize("fill", [None, 0, 1])
def test_padding_and_pooling(fill):
    random, net = np.random.default_rng(0), qbnn.NetworkBuilder()
    settings = {"kernel": 3, "padding": 1, "fill": fill, "product": "xnor"}
    net.output(net.pool2d("p", net.conv2d("c", net.input("x", 4, 4), **settings), threshold=3))
    images, string = (random.integers(0, 2, s, np.uint8) for s in [(200, 4, 4), (1, 9)])
    border = 0 if fill is None else 2 * fill - 1
    padded = np.pad(2.0 * images - 1, [(0, 0), (1, 1), (1, 1)], constant_values=border)
    sums = sliding_window_view(padded, (3, 3), (1, 2)).reshape(200, 4, 4, 9) @ (2.0 * string[0] - 1)
    expected = (sums >= 0).reshape(200, 2, 2, 2, 2).sum(axis=(2, 4)) >= 3
    said = reference.predict(net.build(), string, images.reshape(200, 16))[0]
    assert np.array_equal(said, expected.reshape(200, 4))


LAYOUTS = {"qbnn": (0, 1, 2, 3), "torch": (0, 3, 1, 2), "keras": (1, 2, 3, 0)}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_kernel_is_read_in_its_own_layout_or_refused(layout, tmp_path):
    for filters, rows, columns, channels in itertools.product((1, 2, 3), (2,), (2, 3), (1, 2, 3)):
        kernel = np.random.default_rng(3).integers(0, 2, (filters, rows, columns, channels))
        np.save(tmp_path / "k.npy", kernel.transpose(LAYOUTS[layout]))
        line = f'conv2d(x, kernel=[{rows}, {columns}], filters={filters}, weights="k.npy"'
        for ending in (")", f", layout={layout})"):
            try:
                (layer,) = network_of(tmp_path, (3, 3, channels), line + ending).layers
            except qbnn.QbnnError as problem:
                assert ending == ")" and f"layout={layout}" in str(problem)
            else:
                assert [list(u.fixed) for u in layer.units] == kernel.reshape(filters, -1).tolist()


def test_a_kernel_of_another_shape_is_refused(tmp_path):
    np.save(tmp_path / "k.npy", np.zeros((2, 3, 2, 1), int))
    with pytest.raises(qbnn.QbnnError, match=r"have shape \(2, 3, 2, 1\)"):
        network_of(tmp_path, (3, 3), 'conv2d(x, kernel=[2, 3], filters=2, weights="k.npy")')


@pytest.mark.parametrize(("saved", "loaded"), [*itertools.product(["xor", "xnor"], repeat=2)])
@pytest.mark.parametrize(
    ("layer", "trained"),
    [
        ("dense(x, units=2", ", threshold=trainable"),
        ("conv2d(x, kernel=[2, 3], padding=1, filters=2", ""),
        ("argmax(x, units=3", ", bias=trainable"),
    ],
)
def test_an_exported_layer_computes_the_same(layer, trained, saved, loaded, tmp_path):
    network = network_of(tmp_path, (2, 3), f"{layer}{trained}, product={saved})")
    string = np.random.default_rng(1).integers(0, 2, (1, network.weight_count), np.uint8)
    qbnn.export_weights(network, string[0], tmp_path / "w.npz")
    fixed = network_of(tmp_path, (2, 3), f'{layer}, weights="w.npz", product={loaded})')
    rows = every_string(6)
    expected = reference.predict(network, string, rows)
    assert np.array_equal(reference.predict(fixed, NO_WEIGHTS, rows), expected)
