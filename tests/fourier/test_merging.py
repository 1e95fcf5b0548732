"""Encoding gates that commute act as one, so some sums of their weights cannot occur."""

import numpy as np
import pytest

import qbnn_ir as qbnn
from qbnn_ir.fourier.spectra import layers
from tests.fourier.reference import circuit, found, values

EVERYWHERE = "Z(q[0]) + X(q[1]) * Y(q[0]) + X(q[2]) * Z(q[1]) + Y(q[2]) * X(q[0]) + Y(q[1])"


def among_others(*lines):
    """With a state and an observable that are in no way special."""
    before = [f"u3({j + 1}, 0.3, 0.5) q[{j}]" for j in range(3)]
    after = [f"u3(0.4, {j + 1}, 0.7) q[{j}]" for j in range(3)]
    return circuit("param t", *before, *lines, *after, qubits=3, observe=EVERYWHERE)


def present(model):
    sizes = abs(np.fft.rfft(values(model, np.arange(64) * 4 * np.pi / 64), norm="forward"))
    return {0, *np.flatnonzero(sizes > 1e-10) / 2}


@pytest.mark.parametrize(
    ("gates", "frequencies"),
    [
        ("ry(x) q[0]; ry(x + t) q[0]; ry(x) q[0]", (0, 3)),
        ("ry(x) q[0]; ry(t) q[0]; ry(-x) q[0]", (0,)),
        ("rz(x) q[0]; cx q[0], q[1]; t q[0]; p(2 * x) q[0]", (0, 3)),
        ("rz(x) q[0]; h q[0]; rx(2 * x) q[0]", (0, 3)),
        ("rx(x) q[0]; z q[0]; rx(3 * x) q[0]", (0, 2)),
        ("rx(x) q[0]; rz(pi / 2) q[0]; ry(2 * x) q[0]", (0, 3)),
        ("rx(x) q[0]; t q[0]; t q[0]; ry(2 * x) q[0]", (0, 3)),
        ("rx(x) q[0]; swap q[0], q[1]; evolve(x) 2 * X(q[1])", (0, 3)),
        ("rx(x) q[0]; ry(t) q[0]; ry(-t) q[0]; rx(x) q[0]", (0, 2)),
        ("rx(x) q[0]; ccx q[0], q[1], q[2]; ccx q[0], q[1], q[2]; rx(x) q[0]", (0, 2)),
        ("rzz(x) q[0], q[1]; cx q[0], q[1]; rz(2 * x) q[1]", (0, 3)),
        ("rzz(x) q[0], q[1]; rzz(x) q[1], q[2]; rzz(x) q[0], q[2]", (0, 2)),
        ("crz(x) q[0], q[1]; x q[0]; crz(x) q[0], q[1]", (0, 1)),
        ("u3(1, x, 0) q[0]; u3(1, 0, x) q[0]", (0, 2)),
        ("ry(x) q[0]; rz(t) q[0]; ry(x) q[0]", (0, 1, 2)),
        ("ry(x) q[0]; rz(x) q[0]; ry(x) q[0]", (0, 1, 2, 3)),
    ],
)
def test_just_the_frequencies_that_can_occur_are_listed(gates, frequencies):
    model = among_others(*gates.split("; "))
    assert qbnn.analyze(model, coefficients=False).inputs["x"].frequencies == frequencies
    assert present(model) == set(frequencies)


GATES = (
    "rx(@) q[A]", "ry(@) q[A]", "rz(@) q[A]", "p(@) q[A]", "rzz(@) q[A], q[B]", "cp(@) q[A], q[B]",
    "cry(@) q[A], q[B]", "evolve(@) X(q[A]) * Y(q[B]) - Y(q[A]) * X(q[B])", "h q[A]", "s q[A]",
    "t q[A]", "tdg q[A]", "y q[A]", "sx q[A]", "cx q[A], q[B]", "cy q[A], q[B]", "ch q[A], q[B]",
)  # fmt: skip
ANGLES = "x", "-x", "x + t", "t", "-t", "pi / 4", "pi / 2"


@pytest.mark.parametrize("seed", range(60))
def test_merging_never_loses_a_frequency(seed, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(layers, "_SLICE", 4096 if seed % 6 else 5)
    kinds, lines = random.choice(GATES, 4), ["rz(x) q[0]"]  # few kinds, so that many gates meet
    for _ in range(9):
        a, b = map(str, random.permutation(2))
        gate = random.choice(kinds).replace("@", random.choice(ANGLES))
        lines.append(gate.replace("A", a).replace("B", b))
    model = among_others(*lines, "rx(x) q[0]")
    assert present(model) <= set(qbnn.analyze(model, coefficients=False).inputs["x"].frequencies)


@pytest.mark.parametrize(
    ("gates", "spread"),
    [
        ("ry(a[0] * x) q[0]; ry(a[1] * x) q[0]; ry(x) q[0]", 1),
        ("ry(a[0] * x) q[0]; rx(2 * a[0] * x) q[0]", 3),
        ("ry(a[0] * x) q[0]; rx(a[1] * x) q[0]", 4),
        ("h q; cp(a[0] * x) q[0], q[1]; rz(a[1] * x) q[0]; h q", 4),
    ],
)
def test_trained_weights_merge_too(gates, spread):
    assert found("param a[2]", *gates.split("; "), qubits=2).trained_spread == spread


def test_arcsines_merge_too():
    halves = found("ry(arcsin(x) / 2) q[0]", "ry(-arcsin(-x) / 2) q[0]")
    assert (halves.degree, halves.dimension) == (1, 3)
    assert found("ry(arcsin(x)) q[0]", "ry(arcsin(x / 2)) q[0]").degree == 2
    assert found("ry(arcsin(x)) q[0]", "ry(arccos(x)) q[0]").degree == 0
