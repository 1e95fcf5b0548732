"""Running on Cirq's state-vector simulator, or on any Cirq sampler."""

from typing import Any

import cirq
import numpy as np

from qbnn_backends.cirq.emitter import emit, observables
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.progress import working
from qbnn_ir.targets.protocol import Counts, Floats, Request
from qbnn_ir.targets.registers import RESULT_REGISTER
from qbnn_ir.targets.sdk import (
    AMPLITUDE_BYTES,
    check_memory,
    tally,
    weight_probabilities,
    without_results,
    writable_size,
)
from qbnn_ir.targets.symbols import symbol_names

_STATE_COPIES = 4  # the state, its buffer, and the merged result with its buffer


def sample(program: Program, shots: int, seed: int | None = None) -> Counts:
    return _sample(_simulator(program, seed), program, shots)


@working("running")
def sample_on(machine: Any, request: Request) -> list[Counts]:
    """A sampler is seeded when it is made, so the request's seed is not used."""
    if not isinstance(machine, cirq.Sampler):
        raise error(f"expected a cirq.Sampler, not {machine!r}")
    return [_sample(machine, program, request.shots) for program in request.programs]


def probabilities(program: Program) -> Floats:
    simulator, circuit = _simulator(program, seed=0), emit(without_results(program))
    result = simulator.simulate(circuit, qubit_order=cirq.LineQubit.range(program.width))
    return weight_probabilities(result.final_state_vector, program.weight_count)


def expectation(program: Program, values: Floats) -> Floats:
    simulator, names = _simulator(program, seed=0), list(symbol_names(program).values())
    sweep = [dict(zip(names, row, strict=True)) for row in values.tolist()]
    results = simulator.simulate_expectation_values_sweep(
        emit(program), observables(program), sweep
    )
    return np.asarray(results).real


def _simulator(program: Program, seed: int | None) -> Any:
    writable_size(program)
    check_memory("Cirq's simulator", program, _STATE_COPIES * AMPLITUDE_BYTES << program.width)
    return cirq.Simulator(dtype=np.complex128, seed=seed)  # the default is single precision


def _sample(sampler: Any, program: Program, shots: int) -> Counts:
    # `measurements` refuses a result in which any key repeats, as those of ancillas do.
    return tally(sampler.run(emit(program), repetitions=shots).records[RESULT_REGISTER][:, -1])
