"""Running on tket's own state vector, on Aer through pytket-qiskit, or on any tket backend."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from pytket import Bit, Qubit
from pytket.passes import DecomposeBoxes

from qbnn_backends.tket.emitter import emit, observables
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.progress import working
from qbnn_ir.targets.listing import Listing
from qbnn_ir.targets.protocol import Counts, Floats, Request
from qbnn_ir.targets.registers import RESULT_REGISTER
from qbnn_ir.targets.sdk import (
    USE_NATIVE,
    draw,
    stoppably,
    tally,
    weight_probabilities,
    without_results,
    writable_size,
)
from qbnn_ir.targets.symbols import bound

if TYPE_CHECKING:
    from qbnn_backends.qiskit.aer import Aer

_OWN_QUBITS = 11  # all that `Circuit.get_statevector` takes
_SLOWNESS = 50  # its time for each amplitude, beside Aer's: it multiplies sparse matrices


def sample(program: Program, shots: int, seed: int | None = None) -> Counts:
    if not _fits(program):
        return _aer(program).sample(program, shots, seed)
    return draw(probabilities(program), shots, seed)


def probabilities(program: Program) -> Floats:
    if not _fits(program):
        return _aer(program).probabilities(program)
    state = stoppably(
        writable_size(program).gates, _SLOWNESS << program.width, _state, without_results(program)
    )
    return weight_probabilities(state, program.weight_count)


def expectation(program: Program, values: Floats) -> Floats:
    # Substituting in tket is far slower than emitting each row afresh.
    rows = (bound(program, row) for row in values)
    if not _fits(program):
        return np.vstack([_aer(row).expectation(row, np.empty((1, 0))) for row in rows])
    qubits = [Qubit(qubit) for qubit in range(program.width)]
    operators = [operator.to_sparse_matrix(qubits) for operator in observables(program)]
    states = map(_state, rows)
    return np.array([[np.vdot(s, operator @ s).real for operator in operators] for s in states])


@working("running")
def sample_on(machine: Any, request: Request) -> list[Counts]:
    from pytket.backends import Backend, CircuitNotValidError  # slow to import

    if not isinstance(machine, Backend):
        raise error(f"expected a pytket Backend, not {machine!r}")
    try:
        circuits = [machine.get_compiled_circuit(emit(program)) for program in request.programs]
        results = machine.run_circuits(circuits, n_shots=request.shots, seed=request.seed)
    except (CircuitNotValidError, RuntimeError) as problem:
        raise error(f"{type(machine).__name__} cannot run this circuit: {problem}") from None
    bits = [Bit(RESULT_REGISTER, bit) for bit in range(request.programs[0].weight_count)]
    return [tally(result.get_shots(bits)) for result in results]


def _state(program: Program) -> Any:
    return emit(program).get_statevector()


def _through_qiskit(program: Program) -> Any:
    from pytket.extensions.qiskit import tk_to_qiskit

    DecomposeBoxes().apply(circuit := emit(program))
    return tk_to_qiskit(circuit)


def _fits(program: Program) -> bool:
    return program.width <= _OWN_QUBITS and not Listing.of(program).flags


def _aer(program: Program) -> "Aer":
    """tket leaves larger simulations to its extensions, of which this is the usual one."""
    try:
        import_module("pytket.extensions.qiskit")
    except ImportError:
        raise error(
            f"tket's own simulator stops at {_OWN_QUBITS} qubits and cannot measure midway; "
            f"this circuit has {program.width}",
            help=f"run `pip install pytket-qiskit`, or {USE_NATIVE}",
        ) from None
    from qbnn_backends.qiskit.aer import Aer

    return Aer(_through_qiskit)
