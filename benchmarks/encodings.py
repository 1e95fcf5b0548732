"""Spectra, Fourier coefficients and synthesis, beside PennyLane.

Needs the extra `pennylane`. Times are CPU seconds, the best of five after a call that warms up each
side. Both angle solvers go from a polynomial's coefficients to rotation angles. PennyLane's wants
one parity and values below 1, so both sides get that. Our error is measured by writing the circuit
as text, loading it and running it.
"""

import os
import subprocess
import sys
import time
import timeit

import numpy as np
import pennylane as qml
from numpy.polynomial import polynomial

import qbnn_ir as qbnn
from qbnn_ir.fourier.construction.harmonics import from_powers
from qbnn_ir.fourier.construction.signal import Signal
from qbnn_ir.support.tables import text_table

EXACT = 1e-10
POINTS = np.linspace(-1, 1, 2001)
HEADER = "qbnn ms", "PennyLane ms", "ratio"


def race(ours, theirs):
    """Both results, then both times and their ratio."""
    results = ours(), theirs()
    own, peer = (
        min(timeit.repeat(call, timer=time.process_time, number=1)) for call in (ours, theirs)
    )
    return *results, [float(f"{value:.3g}") for value in (1e3 * own, 1e3 * peer, peer / own)]


def reuploading(weights):
    """The same one-qubit circuit in both tools."""
    gates = "\n".join(f"rx({weight} * x) q[0]\nry(0.7) q[0]" for weight in weights)

    @qml.qnode(qml.device("lightning.qubit", wires=1), diff_method="parameter-shift")
    def node(x):
        for weight in weights:
            qml.RX(weight * x[0], 0)
            qml.RY(0.7, 0)
        return qml.expval(qml.Z(0))

    return qbnn.loads(f"circuit c {{\nqubits q[1]\ninput x\n{gates}\nobserve Z(q[0])\n}}"), node


def spectrum_row(label, weights, size):
    model, node = reuploading(weights)
    ours, theirs, times = race(
        lambda: qbnn.analyze(model, coefficients=False).inputs["x"].spread,
        lambda: qml.fourier.qnode_spectrum(node)(qml.numpy.array([0.1]))["x"][0,],
    )
    return label, size, 2 * ours + 1, len(theirs), *times


def coefficient_row(gates):
    model, node = reuploading([3**j for j in range(gates)])
    degree = 3**gates // 2
    ours, theirs, times = race(
        lambda: qbnn.analyze(model).inputs["x"].coefficients,
        lambda: qml.fourier.coefficients(node, 1, degree, use_broadcasting=True),
    )
    for wave in ours:
        other = theirs[wave.frequency] * (2 if wave.frequency else 1)
        np.testing.assert_allclose(complex(wave.cos, -wave.sin), other, atol=1e-9)
    return gates, degree, *times


def error_of(synthesis, wanted):
    return abs(qbnn.compile(synthesis.model()).expectation(POINTS[:, None]) - wanted).max()


def linear_row(degree):
    waves = list(enumerate(np.random.default_rng(degree).normal(size=(degree + 1, 2))))
    result = qbnn.synthesize(" + ".join(f"{a} * cos({k} * x + {b})" for k, (a, b) in waves))
    error = error_of(result, sum(a * np.cos(k * POINTS + b) for k, (a, b) in waves))
    return degree, result.redundancy, result.min_redundancy, f"{error:.1e}", EXACT


def arcsine_row(degree):
    sizes = np.random.default_rng(degree).normal(size=degree + 1)
    sizes[1::2] = 0
    sizes *= 0.9 / abs(polynomial.polyval(POINTS, sizes)).max()
    text = " + ".join(f"{size} * x^{k}" for k, size in enumerate(sizes) if size)
    *_, times = race(
        lambda: Signal.of(from_powers(sizes.tolist(), [], 0.0, 1.0), (-1.0, 1.0)),
        lambda: qml.poly_to_angles(sizes, "QSP"),
    )
    start = time.process_time()
    result = qbnn.synthesize(text, encoding="arcsine")
    whole = round(1e3 * (time.process_time() - start))
    error = error_of(result, polynomial.polyval(POINTS, sizes))
    return degree, result.redundancy, f"{error:.1e}", EXACT, *times, whole


def bound_row(label, expression, tolerance):
    """The whole command, start-up included."""
    command = sys.executable, "-m", "qbnn_ir", "bound", expression, "--tolerance", str(tolerance)
    before = os.times()
    subprocess.run(command, check=True, capture_output=True)
    after = os.times()
    return label, tolerance, round(sum(after[2:4]) - sum(before[2:4]), 2), 3


def bound_rows():
    random = np.random.default_rng(0)
    harmonic = " + ".join(f"cos({k} * x) / {k}" for k in range(1, 61))
    scattered = " + ".join(
        f"{random.normal():.3f} * cos({k:.3f} * x + {random.random():.2f})"
        for k in random.uniform(0, 60, 60)
    )
    yield bound_row("abs(x)", "abs(x)", 0.01)
    yield bound_row("abs of 60 harmonics", f"abs({harmonic})", 0.1)
    yield bound_row("60 random waves", scattered, 0.001)


def main():
    spectra = [
        ("0.1, 0.2, 0.3", [0.1, 0.2, 0.3], 13),
        ("0.1 to 1.0", [k / 10 for k in range(1, 11)], 111),
        ("1, 3, ... 3^9", [3**j for j in range(10)], 3**10),
        ("1, 50 times", [1] * 50, 101),
    ]
    print("Frequencies, negative ones included")
    rows = [spectrum_row(*case) for case in spectra]
    print(text_table(("weights", "true", "qbnn", "PennyLane", *HEADER), rows))
    print("\nFourier coefficients")
    print(text_table(("gates", "degree", *HEADER), map(coefficient_row, (3, 5, 7))))
    print("\nLinear synthesis")
    header = "degree", "gates", "lower bound", "error", "target"
    print(text_table(header, map(linear_row, (13, 40, 121))))
    print("\nArcsine synthesis")
    header = "degree", "gates", "error", "target", *HEADER, "text to text, ms"
    print(text_table(header, map(arcsine_row, (2, 10, 30, 100, 200))))
    print("\n`qbnn bound --tolerance`")
    print(text_table(("function", "tolerance", "seconds", "target"), bound_rows()))


if __name__ == "__main__":
    main()
