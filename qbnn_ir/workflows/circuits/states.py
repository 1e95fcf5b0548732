"""A circuit's whole state, and overlaps between states. No gate is dropped for these."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.angles import ZERO, evaluate
from qbnn_ir.lower.blocks import lower_blocks
from qbnn_ir.lower.circuit import lower_circuit
from qbnn_ir.model.circuit import Circuit, Evolution
from qbnn_ir.options import Options
from qbnn_ir.sim.batched.plan import SIMULATED_QUBITS, make_plan
from qbnn_ir.sim.batched.simulator import Simulator
from qbnn_ir.support.limits import Limit
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.workflows.circuits.evaluator import explain
from qbnn_ir.workflows.circuits.inputs import Floats, Inputs, by_symbol, input_rows
from qbnn_ir.workflows.circuits.parameters import Layout, ParamsLike

Amplitudes: TypeAlias = NDArray[np.complex128]

RETURNED = Limit("amplitudes or overlaps to return", 2**28, "ask for fewer rows at a time")
_HELD = 2**25  # amplitudes of each side of a kernel matrix that are in memory at once
_TILE = 2**30  # products in one call of BLAS, which Ctrl-C cannot interrupt
_BANDS = 4  # of a symmetric matrix, of which only the upper part is worked out


class States:
    """A circuit made ready for `state`, `probabilities` and `kernel`."""

    def __init__(self, circuit: Circuit, options: Options) -> None:
        self._circuit, self._layout = circuit, Layout(circuit, options.seed)
        program = lower_blocks(lower_circuit(replace(circuit, observables=())), options)
        plan, self._order = make_plan(program)
        self._simulator = Simulator(plan)

    def state(self, X: Inputs | None, params: ParamsLike | None) -> Amplitudes:
        parameters, rows = self._whole_states(X, params)
        true, stored, factors = self._order.places()
        found = self._amplitudes(parameters, rows).take(stored, axis=1)
        found *= factors
        found *= self._global_phase(parameters, rows)[:, None]
        return self._spread(found, true)

    def probabilities(self, X: Inputs | None, params: ParamsLike | None) -> Floats:
        found = self._amplitudes(*self._whole_states(X, params))
        true, stored, _ = self._order.places()
        return self._spread((found.real**2 + found.imag**2).take(stored, axis=1), true)

    def kernel(self, A: Inputs, B: Inputs | None, params: ParamsLike | None) -> Floats:
        """Overlaps do not depend on the order of the amplitudes, so the stored ones serve."""
        parameters, left = self._layout.prepare(params, input_rows(self._circuit, A))
        right = left if B is None else self._layout.prepare(params, input_rows(self._circuit, B))[1]
        RETURNED.check(len(left) * len(right))
        is_symmetric, size = np.array_equal(left, right), self._simulator.plan.size
        matrix, held = np.zeros((len(left), len(right))), max(_HELD // size, 1)
        with progress_bar("overlaps", matrix.size // (1 + is_symmetric)) as bar:
            for rows in _slices(0, len(left), held):
                bras = self._amplitudes(parameters, left[rows])
                for columns in _slices(rows.start * is_symmetric, len(right), held):
                    is_diagonal = is_symmetric and columns == rows
                    kets = bras if is_diagonal else self._amplitudes(parameters, right[columns])
                    height = max(min(_TILE // kets.size, -(-len(bras) // _BANDS)), 1)
                    for band in _slices(0, len(bras), height):
                        first = band.start * is_diagonal
                        overlaps = bras[band].conj() @ kets[first:].T
                        matrix[rows, columns][band, first:] = overlaps.real**2 + overlaps.imag**2
                        bar.update(overlaps.size)
        return np.triu(matrix) + np.triu(matrix, 1).T if is_symmetric else matrix

    def _whole_states(self, X: Inputs | None, params: ParamsLike | None) -> tuple[Floats, Floats]:
        rows = input_rows(self._circuit, X)
        SIMULATED_QUBITS.check(self._circuit.qubit_count, self._circuit.span)
        RETURNED.check(len(rows) << self._circuit.qubit_count)
        return self._layout.prepare(params, rows)

    def _amplitudes(self, parameters: Floats, rows: Floats) -> Amplitudes:
        try:
            return self._simulator.amplitudes(parameters, rows)
        except Undefined:
            raise explain(self._circuit, self._layout, parameters, rows) from None

    def _spread(self, table: NDArray[Any], places: NDArray[np.int64]) -> NDArray[Any]:
        """With columns of zeros for the qubits that no gate touches."""
        if len(places) == 2**self._circuit.qubit_count:
            return table
        whole = np.zeros((len(table), 2**self._circuit.qubit_count), table.dtype)
        whole[:, places] = table
        return whole

    def _global_phase(self, parameters: Floats, rows: Floats) -> Amplitudes:
        circuit, angles = self._circuit, list(self._order.phase_angles)
        for operation in circuit.operations:
            if isinstance(operation, Evolution):  # the identity in a generator needs no gate
                constant = dict(operation.generator.terms).get((), ZERO)
                angles.append((operation.angle, -evaluate(constant) / 2))
        values = by_symbol(circuit.parameters, parameters) | by_symbol(circuit.inputs, rows)
        phases = (weight * evaluate(angle, values) for angle, weight in angles if weight)
        return np.asarray(self._order.phase * np.exp(1j * sum(phases, np.zeros(len(rows)))))


def _slices(start: int, end: int, length: int) -> Iterator[slice]:
    return (slice(first, first + length) for first in range(start, end, length))
