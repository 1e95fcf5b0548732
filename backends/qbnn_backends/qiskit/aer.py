"""Simulating a program's QuantumCircuit on Aer."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from qiskit import transpile
from qiskit_aer import AerSimulator

from qbnn_backends.qiskit.emitter import observables
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import error
from qbnn_ir.targets.protocol import Counts, Floats
from qbnn_ir.targets.sdk import (
    AMPLITUDE_BYTES,
    bond_bound,
    check_memory,
    stoppably,
    without_results,
    writable_size,
)
from qbnn_ir.targets.symbols import symbol_names

T = TypeVar("T")

_SMALL = 12  # qubits, up to which a state vector is quicker whatever the bonds


class _Method(NamedTuple):
    name: str
    amplitudes: int  # a gate's work


@dataclass(frozen=True)
class Aer:
    to_circuit: Callable[[Program], Any]

    def sample(self, program: Program, shots: int, seed: int | None = None) -> Counts:
        return self.sample_rows(program, np.empty((1, 0)), shots, seed)[0]

    def sample_rows(
        self, program: Program, values: Floats, shots: int, seed: int | None
    ) -> list[Counts]:
        return _stoppably(self._sample_rows, program, len(values), values, shots, seed)

    def probabilities(self, program: Program) -> Floats:
        check_memory("Aer", program, AMPLITUDE_BYTES << program.weight_count)
        return _stoppably(self._probabilities, program, 1)

    def expectation(self, program: Program, values: Floats) -> Floats:
        return _stoppably(self._expectation, program, len(values), values)

    def _sample_rows(
        self, program: Program, method: str, values: Floats, shots: int, seed: int | None
    ) -> list[Counts]:
        simulator, circuit = self._prepare(program, method)
        result = run_on(
            simulator, bound_rows(circuit, program, values), shots=shots, seed_simulator=seed
        )
        return weight_counts(result, len(values), program.weight_count)

    def _probabilities(self, program: Program, method: str) -> Floats:
        simulator, circuit = self._prepare(without_results(program), method)
        circuit.save_probabilities(range(program.weight_count))
        result = run_on(simulator, circuit, shots=1, seed_simulator=0)
        return np.asarray(result.data()["probabilities"])

    def _expectation(self, program: Program, method: str, values: Floats) -> Floats:
        simulator, circuit = self._prepare(program, method)
        labels = [str(index) for index in range(len(program.observables))]
        for label, observable in zip(labels, observables(program), strict=True):
            circuit.save_expectation_value(observable, circuit.qubits, label=label)
        result = run_on(simulator, bound_rows(circuit, program, values), shots=1)
        return np.array([[result.data(i)[label] for label in labels] for i in range(len(values))])

    def _prepare(self, program: Program, method: str) -> tuple[Any, Any]:
        simulator = AerSimulator(method=method)
        circuit = self.to_circuit(program)
        simulator.set_max_qubits(circuit.num_qubits)  # the default is a guess from the memory
        # Higher levels round small angles away, and turn swaps into a layout.
        return simulator, transpile(circuit, simulator, optimization_level=0)


def by_parameter(circuit: Any, program: Program, values: Floats) -> Floats:
    """The columns of `values` in the order of the circuit's own parameters."""
    column = {name: index for index, name in enumerate(symbol_names(program).values())}
    return values[:, [column[parameter.name] for parameter in circuit.parameters]]


def bound_rows(circuit: Any, program: Program, values: Floats) -> list[Any]:
    """Aer's own `parameter_binds` gives wrong angles to controlled rotations, with no error."""
    rows = by_parameter(circuit, program, values).tolist()
    return [circuit.assign_parameters(row) if row else circuit for row in rows]


def weight_counts(result: Any, circuits: int, weight_count: int) -> list[Counts]:
    """Qiskit prints the first bit last, and the weights are the first bits."""
    tallies = []
    for index in range(circuits):
        totals: Counter[str] = Counter()
        for bits, count in result.get_counts(index).items():
            totals[bits.replace(" ", "")[: -weight_count - 1 : -1]] += count
        tallies.append(dict(sorted(totals.items())))
    return tallies


def _stoppably(function: Callable[..., T], program: Program, rows: int, *arguments: Any) -> T:
    name, amplitudes = _method(program)
    return stoppably(
        rows * writable_size(program).gates, amplitudes, function, program, name, *arguments
    )


def _method(program: Program) -> _Method:
    """A state vector, unless a matrix-product state is sure to be less work."""
    width = program.width
    bond = bond_bound(program) if width > _SMALL else 2**width
    if width * bond**3 >= 2**width:
        check_memory("Aer", program, AMPLITUDE_BYTES << width)
        return _Method("statevector", 2**width)
    check_memory("Aer", program, 2 * AMPLITUDE_BYTES * width * bond**2)
    return _Method("matrix_product_state", width * bond**3)


def run_on(simulator: Any, circuits: Any, **options: Any) -> Any:
    result = simulator.run(circuits, **options).result()
    if not result.success:
        raise error(f"Aer failed: {result.status}")
    return result
