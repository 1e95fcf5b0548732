"""The kernel matrix of a ZZ feature map, beside qiskit-machine-learning.

Needs `pip install qiskit-machine-learning`. Both sides take the same Qiskit circuit and the same
rows, and must agree. The peer keeps its cache of states within a call, and skips its projection
onto positive matrices. Our time includes importing and compiling the circuit.
"""

import argparse
import time

import numpy as np
from qiskit.circuit.library import zz_feature_map
from qiskit_machine_learning.kernels import FidelityStatevectorKernel

import qbnn_ir as qbnn
from benchmarks.cpu_time import cpu_seconds, milliseconds
from qbnn_ir.support.tables import text_table

LEAST_RATIO = 20


def measure(qubits, rows, entanglement):
    feature_map = zz_feature_map(qubits, reps=2, entanglement=entanglement)
    X = np.random.default_rng(qubits).uniform(0, np.pi, (rows, qubits))

    def ours():
        return qbnn.compile(qbnn.import_circuit(feature_map, inputs=["x"])).kernel(X, X)

    start = time.process_time()
    theirs = FidelityStatevectorKernel(feature_map=feature_map, enforce_psd=False).evaluate(X)
    peer = time.process_time() - start
    np.testing.assert_allclose(ours(), theirs, atol=1e-10)
    own = cpu_seconds(ours)
    return qubits, milliseconds(own), milliseconds(peer), round(peer / own, 1), LEAST_RATIO


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--qubits", type=int, nargs="+", default=[4, 6, 8, 10, 12])
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--entanglement", choices=["full", "linear"], default="full")
    given = parser.parse_args()
    rows = [measure(qubits, given.rows, given.entanglement) for qubits in given.qubits]
    print(text_table(("qubits", "qbnn ms", "Qiskit ms", "ratio", "target"), rows))


if __name__ == "__main__":
    main()
