"""Simulating a program's QuantumCircuit on Aer."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from qiskit import transpile
from qiskit_aer import AerSimulator

from qbnn_backends.qiskit.emitter import observables
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import error
from qbnn_ir.targets.protocol import Counts, Floats
from qbnn_ir.targets.sdk import AMPLITUDE_BYTES, check_memory, without_results
from qbnn_ir.targets.symbols import symbol_names


@dataclass(frozen=True)
class Aer:
    to_circuit: Callable[[Program], Any]

    def sample(self, program: Program, shots: int, seed: int | None = None) -> Counts:
        simulator, circuit = self._prepare(program)
        totals: Counter[str] = Counter()
        result = _run(simulator, circuit, shots=shots, seed_simulator=seed)
        for bits, count in result.get_counts().items():
            totals[bits.split()[-1][::-1]] += count  # the first bit of all is printed last
        return dict(sorted(totals.items()))

    def probabilities(self, program: Program) -> Floats:
        simulator, circuit = self._prepare(without_results(program))
        check_memory("Aer", program.width, AMPLITUDE_BYTES << program.weight_count)
        circuit.save_probabilities(range(program.weight_count))
        result = _run(simulator, circuit, shots=1, seed_simulator=0)
        return np.asarray(result.data()["probabilities"])

    def expectation(self, program: Program, values: Floats) -> Floats:
        simulator, circuit = self._prepare(program)
        labels = [str(index) for index in range(len(program.observables))]
        for label, observable in zip(labels, observables(program), strict=True):
            circuit.save_expectation_value(observable, circuit.qubits, label=label)
        # Aer's own `parameter_binds` gives wrong angles to controlled rotations, with no error.
        names = symbol_names(program).values()
        rows = (dict(zip(names, row, strict=True)) for row in values.tolist())
        result = _run(simulator, [circuit.assign_parameters(row) for row in rows], shots=1)
        return np.array([[result.data(i)[label] for label in labels] for i in range(len(values))])

    def _prepare(self, program: Program) -> tuple[Any, Any]:
        simulator = AerSimulator(method=_method(program))
        circuit = self.to_circuit(program)
        simulator.set_max_qubits(circuit.num_qubits)  # the default is a guess from the memory
        # Higher levels round small angles away, and turn swaps into a layout.
        return simulator, transpile(circuit, simulator, optimization_level=0)


def _method(program: Program) -> str:
    """A state vector, unless a matrix-product state is sure to be less work.

    In a search every other qubit follows from the weights, whose number therefore bounds each bond.
    """
    width = program.width
    bond = 2 ** min(program.weight_count or width, width // 2)
    if width * bond**3 >= 2**width:
        check_memory("Aer", width, AMPLITUDE_BYTES << width)
        return "statevector"
    check_memory("Aer", width, 2 * AMPLITUDE_BYTES * width * bond**2)
    return "matrix_product_state"


def _run(simulator: Any, circuits: Any, **options: Any) -> Any:
    result = simulator.run(circuits, **options).result()
    if not result.success:
        raise error(f"Aer failed: {result.status}")
    return result
