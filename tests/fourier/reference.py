"""Circuits from text, and their values by dense matrices, with none of the project's simulators."""

from functools import reduce

import numpy as np

import qbnn_ir as qbnn
from qbnn_ir.angles import Symbol, as_angle, evaluate
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.model.circuit import Evolution
from qbnn_ir.workflows.circuits.parameters import parameter_values
from tests import dense

MATRICES = [np.eye(2), [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]]
PAULIS = dict(zip("IXYZ", np.array(MATRICES), strict=True))


def source(*lines, qubits=1, inputs="x", observe="Z(q[0])"):
    declarations = [f"qubits q[{qubits}]", *(f"input {name}" for name in inputs.split())]
    return "\n".join(["circuit c {", *declarations, *lines, f"observe {observe}", "}\n"])


def circuit(*lines, **settings):
    return qbnn.loads(source(*lines, **settings)).circuit()


def found(*lines, coefficients=False, **settings):
    """What `analyze` says of x."""
    return qbnn.analyze(circuit(*lines, **settings), coefficients=coefficients).inputs["x"]


def rotations(angles):
    """One after another on a qubit, and kept from merging."""
    return [f"rx({angle}) q[0]\nry(0.7) q[0]" for angle in angles]


def pauli_matrix(total, width):
    return sum(
        evaluate(size) * reduce(np.kron, [PAULIS[dict(product).get(q, "I")] for q in range(width)])
        for product, size in total.terms
    ) + np.zeros((2**width, 2**width))


def values(model, points, params=None, observable=0, **held):
    width = model.qubit_count
    reading = pauli_matrix(model.observables[observable], width)
    fixed = parameter_values(model, params) | {Symbol(name): v for name, v in held.items()}
    results = []
    for x in points:
        state, at = np.eye(2**width, 1, dtype=complex), fixed | {Symbol("x"): x}
        for operation in model.operations:
            if isinstance(operation, Evolution):
                levels, vectors = np.linalg.eigh(pauli_matrix(operation.generator, width))
                phases = np.exp(-0.5j * evaluate(operation.angle, at) * levels)
                state = vectors * phases @ vectors.conj().T @ state
            else:
                angles = tuple(as_angle(float(evaluate(a, at))) for a in operation.angles)
                state = dense.evolve([Gate(operation.gate, operation.qubits, angles)], state, width)
        results.append(np.vdot(state, reading @ state).real)
    return np.array(results)


def from_coefficients(coefficients, points):
    waves = (c.cos * np.cos(c.frequency * points) + c.sin * np.sin(c.frequency * points)
             for c in coefficients)  # fmt: skip
    return sum(waves, np.zeros(len(points)))
