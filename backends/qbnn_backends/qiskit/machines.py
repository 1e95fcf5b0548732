"""Running on any Qiskit backend."""

from collections.abc import Sequence
from typing import Any

from qiskit import transpile
from qiskit.primitives import BackendSamplerV2
from qiskit.providers import BackendV2
from qiskit.transpiler import TranspilerError

from qbnn_backends.qiskit.emitter import emit
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import error
from qbnn_ir.targets.listing import RESULT_REGISTER
from qbnn_ir.targets.protocol import Counts, Request
from qbnn_ir.targets.sdk import tally


def sample_on(machine: Any, request: Request) -> list[Counts]:
    if not isinstance(machine, BackendV2):
        raise error(f"expected a Qiskit BackendV2, not {machine!r}")
    circuits = for_machine(request.programs, machine, request.seed)
    sampler = BackendSamplerV2(backend=machine, options={"seed_simulator": request.seed})
    return counts_of(sampler.run(circuits, shots=request.shots).result())


def for_machine(programs: Sequence[Program], machine: Any, seed: int | None) -> list[Any]:
    """Circuits in the machine's instruction set. A routed program keeps its placement."""
    circuits = [emit(program) for program in programs]
    width = max(circuit.num_qubits for circuit in circuits)
    if width > (machine.num_qubits or width):
        raise error(
            f"the circuit has {width} qubits, and {machine.name} has {machine.num_qubits}",
            help=f"try `--max-qubits {machine.num_qubits}`, or a larger device",
        )
    placement = list(range(width)) if programs[0].layout else None
    try:
        return list(
            transpile(
                circuits,
                machine,
                optimization_level=3,
                initial_layout=placement,
                seed_transpiler=seed or 0,
                num_processes=1,
            )
        )
    except TranspilerError as problem:
        raise error(f"{machine.name} cannot run this circuit: {problem.message}") from None


def counts_of(result: Any) -> list[Counts]:
    """From a Sampler's result, whose bit arrays put bit 0 last unless told otherwise."""
    return [tally(item.data[RESULT_REGISTER].to_bool_array(order="little")) for item in result]
