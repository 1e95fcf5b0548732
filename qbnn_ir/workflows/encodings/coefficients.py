"""The Fourier coefficients of a circuit along one input or several, by simulation."""

from collections.abc import Iterator, Sequence

import numpy as np

from qbnn_ir.angles import Symbol, evaluate
from qbnn_ir.fourier.spectra.encodings import Values
from qbnn_ir.fourier.spectra.joint import Vector
from qbnn_ir.fourier.spectra.torus import Torus
from qbnn_ir.lower.circuit import lower_operation
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.limits import Limit
from qbnn_ir.workflows.circuits.evaluator import expectation
from qbnn_ir.workflows.encodings.result import Coefficient

_FEWER = "use fewer gates, or weights with a common unit"
GATES = Limit("gates times inputs", 100_000, _FEWER)
SAMPLES = Limit("points to sample", 2**21, _FEWER)
UPDATES = Limit("amplitudes to update", 10**10, _FEWER)
_NEGLIGIBLE = 1e-12  # of the observable's size


def coefficients_of(
    circuit: Circuit, xs: Sequence[Symbol], values: Values, frequencies: Sequence[Vector]
) -> Iterator[Coefficient[Vector]]:
    """Those that are not zero. The limits allow for doing the same for the other inputs."""
    turns = -(-sum(variable.size for variable in circuit.inputs) // max(len(xs), 1))
    GATES.check(gates := len(circuit.operations) * turns)
    torus = Torus.of(circuit, xs, values)
    qubits = {q for operation in circuit.operations for q in lower_operation(operation).qubits}
    SAMPLES.check(torus.size)
    UPDATES.check(gates * torus.size << len(qubits))
    samples = expectation(compile_job(torus.circuit, Options()), torus.points(), None)
    for index, amplitudes in enumerate(torus.amplitudes(samples, np.array(frequencies, float)).T):
        size = sum(abs(evaluate(weight)) for _, weight in circuit.observables[index].terms)
        parts = np.column_stack([amplitudes.real, -amplitudes.imag])
        parts[abs(parts) <= _NEGLIGIBLE * size] = 0
        for place in np.flatnonzero(parts.any(axis=1)).tolist():
            yield Coefficient(index, frequencies[place], *parts[place].tolist())
