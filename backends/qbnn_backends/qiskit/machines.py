"""Running on any Qiskit backend: each program is transpiled once, and bound for each row."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from qiskit import transpile
from qiskit.exceptions import QiskitError
from qiskit.providers import BackendV2
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import TranspilerError
from qiskit_aer import AerSimulator

from qbnn_backends.qiskit.aer import Aer, bound_rows, weight_counts
from qbnn_backends.qiskit.emitter import emit
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.progress import working
from qbnn_ir.targets.protocol import Counts, Floats, Request
from qbnn_ir.targets.sdk import stoppably, writable_size

NO_VALUES = np.empty((1, 0))  # one row, for programs without parameters
# Training runs the same program at every step. Each is kept with the machine that it was for.
_TRANSPILED: WeakKeyDictionary[Program, tuple[Any, Any]] = WeakKeyDictionary()


def sample_on(machine: Any, request: Request) -> list[Counts]:
    return sample_rows(machine, request, NO_VALUES)


def sample_rows(machine: Any, request: Request, values: Floats) -> list[Counts]:
    if isinstance(machine, str) and not machine:
        seeds = np.random.default_rng(request.seed).integers(2**31, size=len(request.programs))
        return row_by_row(
            [
                Aer(emit).sample_rows(program, values, request.shots, int(seed))
                for program, seed in zip(request.programs, seeds, strict=True)
            ]
        )
    if not isinstance(machine, BackendV2):
        raise error(f"expected a Qiskit BackendV2, not {machine!r}")
    return run_circuits(machine, for_machine(request, machine), request, values)


def for_machine(request: Request, machine: Any) -> list[Any]:
    """Circuits in the machine's instruction set. A routed program keeps its placement."""
    for program, needed in zip_longest(request.programs, request.needed):
        if _TRANSPILED.get(program, [None])[0] is not machine:
            _TRANSPILED[program] = machine, _transpiled(program, needed, machine)
    return [_TRANSPILED[program][1] for program in request.programs]


def check_fit(program: Program, machine: Any) -> None:
    width = max(program.layout, default=program.width - 1) + 1
    if width > (machine.num_qubits or width):
        raise error(
            f"the circuit has {width} qubits, and {machine.name} has {machine.num_qubits}",
            help=f"try `--max-qubits {machine.num_qubits}`, or a larger device",
        )


@working("running")
def run_circuits(
    machine: Any, circuits: list[Any], request: Request, values: Floats
) -> list[Counts]:
    """Run what `for_machine` gave, on each row."""
    pairs = zip(circuits, request.programs, strict=True)
    bound = row_by_row([bound_rows(circuit, program, values) for circuit, program in pairs])
    options = {"shots": request.shots}
    if hasattr(machine.options, "seed_simulator") and request.seed is not None:
        options["seed_simulator"] = request.seed
    arguments = machine, bound, options, request.programs[0].weight_count
    if not isinstance(machine, AerSimulator | GenericBackendV2):
        return _run(*arguments)
    amplitudes = noisy_amplitudes(max(len(used_qubits(c)) for c in circuits), request.shots)
    return stoppably(sum(map(len, bound)), amplitudes, _run, *arguments)


def noisy_amplitudes(width: int, shots: int) -> int:
    """The work of a gate with noise. Aer keeps a density matrix, or else runs each shot alone."""
    return min(shots, 1 << width) << width


def used_qubits(circuit: Any) -> set[int]:
    qubits = {qubit for instruction in circuit.data for qubit in instruction.qubits}
    return {circuit.find_bit(qubit).index for qubit in qubits}


def row_by_row(by_program: list[list[Any]]) -> list[Any]:
    return list(chain.from_iterable(zip(*by_program, strict=True)))


@working("transpiling")
def _transpiled(program: Program, needed: Sequence[int] | None, machine: Any) -> Any:
    check_fit(program, machine)
    writable_size(program)
    circuit = emit(program)
    if needed:
        for bit in sorted(set(range(program.weight_count)) - set(needed)):
            del circuit.data[bit - program.weight_count]  # the measurements come last, in order
    placement = list(range(circuit.num_qubits)) if program.layout else None
    try:
        return transpile(
            circuit, machine, optimization_level=3, initial_layout=placement, seed_transpiler=0
        )
    except TranspilerError as problem:
        raise error(f"{machine.name} cannot run this circuit: {problem.message}") from None


def _run(
    machine: Any, circuits: list[Any], options: dict[str, int], weight_count: int
) -> list[Counts]:
    counts, size = [], machine.max_circuits or len(circuits)
    for start in range(0, len(circuits), size):
        batch = circuits[start : start + size]
        if start and "seed_simulator" in options:
            options["seed_simulator"] += 1
        try:
            counts += weight_counts(
                machine.run(batch, **options).result(), len(batch), weight_count
            )
        except QiskitError as problem:
            raise error(f"{machine.name} cannot run this circuit: {problem.message}") from None
    return counts
