"""The range of values that an observable can take."""

from collections.abc import Mapping

import numpy as np

from qbnn_ir.paulis import Pauli, PauliProduct

_WIDEST_DIAGONALISED = 10


def eigenvalue_range(observable: Mapping[PauliProduct, float]) -> tuple[float, float]:
    """The least and the greatest eigenvalue, or on many qubits a range that holds them."""
    qubits = sorted({qubit for product in observable for qubit, _ in product})
    factors = sum(map(len, observable))
    # Products on separate qubits reach their extremes together.
    if len(qubits) > _WIDEST_DIAGONALISED or factors == len(qubits):
        radius = sum(abs(size) for product, size in observable.items() if product)
        return observable.get((), 0.0) - radius, observable.get((), 0.0) + radius
    states = np.arange(2 ** len(qubits))
    matrix = np.zeros((len(states), len(states)), complex)
    for product, size in observable.items():
        x, z, phase = Pauli.of(tuple((qubits.index(qubit), letter) for qubit, letter in product))
        matrix[states ^ x, states] += size * 1j**phase * (-1.0) ** np.bitwise_count(states & z)
    eigenvalues = np.linalg.eigvalsh(matrix if matrix.imag.any() else matrix.real)
    return float(eigenvalues[0]), float(eigenvalues[-1])
