"""Choosing what works out a circuit's expectations and gradients."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from qbnn_ir.analysis.domains import Values, restricted_calls
from qbnn_ir.angles import ONE, ZERO, Angle, evaluate
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.blocks import lower_blocks
from qbnn_ir.paulis import PauliSum
from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.diagnostics import QbnnError
from qbnn_ir.workflows.circuits.inputs import Floats, circuit_of
from qbnn_ir.workflows.circuits.parameter_shift import ParameterShift
from qbnn_ir.workflows.execution import backends
from qbnn_ir.workflows.execution.shots import Estimate

if TYPE_CHECKING:
    from qbnn_ir.sim.batched.simulator import Simulator

Engine: TypeAlias = "Simulator | ParameterShift"


def make_engine(
    compilation: Compilation, backend: Any, shots: int | None, noise: np.random.Generator, yes: bool
) -> Engine:
    # A pass may drop a gate, but not the error that its angle does not exist.
    restricted: list[Angle] = [call for call, _ in restricted_calls(circuit_of(compilation))]
    if backend != "native":
        return ParameterShift(
            compilation.program, restricted, _OnBackend(backend, shots, noise, yes)
        )
    program = lower_blocks(compilation.logic, compilation.options)
    if shots:
        return ParameterShift(program, restricted, _NativeShots(shots, noise))
    return _exact_engine(program, restricted)


def _exact_engine(program: Program, also_check: list[Angle]) -> Engine:
    from qbnn_ir.sim.batched.plan import SIMULATED_QUBITS, make_plan, used_qubits
    from qbnn_ir.sim.batched.simulator import Simulator

    if used_qubits(program) > SIMULATED_QUBITS.most:
        return ParameterShift(program, also_check, _without_a_state_vector)
    return Simulator(make_plan(program, also_check)[0])


def _without_a_state_vector(program: Program, values: Values) -> Estimate:
    """Aer keeps a wide circuit with little entanglement as a matrix-product state, exactly."""
    from qbnn_ir.sim.batched.plan import SIMULATED_QUBITS, used_qubits

    try:
        return backends.expectation(program, values, "qiskit")
    except QbnnError as problem:
        message = (
            f"too many qubits to simulate: {used_qubits(program):,} are in the observables' light "
            f"cone, and past {SIMULATED_QUBITS.most} the work goes to Qiskit Aer"
        )
        raise QbnnError(
            *(replace(d, message=f"{message}; {d.message}") for d in problem.diagnostics)
        ) from None


@dataclass(frozen=True)
class _OnBackend:
    backend: Any
    shots: int | None
    noise: np.random.Generator
    yes: bool

    def __call__(self, program: Program, values: Values) -> Estimate:
        seed = int(self.noise.integers(2**31))
        return backends.expectation(program, values, self.backend, self.shots, seed, yes=self.yes)


class _NativeShots:
    """Measures each Pauli product `shots` times, drawing from its exact distribution."""

    def __init__(self, shots: int, noise: np.random.Generator) -> None:
        self._shots, self._noise = shots, noise
        self._prepared: dict[Program, tuple[Engine, Floats]] = {}

    def __call__(self, program: Program, values: Values) -> Estimate:
        if program not in self._prepared:
            sums = [dict(observable.terms) for observable in program.observables]
            products = list(dict.fromkeys(product for terms in sums for product in terms))
            weights = np.array([[evaluate(terms.get(p, ZERO)) for p in products] for terms in sums])
            alone = tuple(PauliSum(((product, ONE),)) for product in products)
            by_row = replace(program, inputs=tuple(values), parameters=(), observables=alone)
            self._prepared[program] = _exact_engine(by_row, []), weights.T
        engine, weights = self._prepared[program]
        rows = np.column_stack([*values.values()]) if values else np.empty((1, 0))
        chances = np.clip((1 + engine.expectations(np.empty(0), rows)) / 2, 0, 1)
        means = 2 * (self._noise.binomial(self._shots, chances) / self._shots) - 1
        return Estimate(means @ weights, np.sqrt((1 - means**2) @ weights**2 / self._shots))
