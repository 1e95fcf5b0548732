"""Qiskit's optimiser."""

from collections.abc import Iterator

from qiskit import transpile

from qbnn_backends.qiskit.emitter import emit
from qbnn_backends.qiskit.reader import read
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.optimizing import Attempt, Goal, strongest
from qbnn_ir.targets.symbols import symbol_names

_BASES = {"cx": ["cx", "u"], "clifford+t": ["cx", "h", "s", "sdg", "t", "tdg", "x", "y", "z"]}


def optimize(program: Program, seed: int = 0) -> Program:
    return strongest(attempts, program, seed)


def attempts(program: Program, goal: Goal) -> Iterator[Attempt]:
    # Qiskit borrows any untouched qubit as a zeroed ancilla. Touch those that hold data, behind a
    # barrier, so that it may still use the others.
    body = emit(program)
    circuit = body.copy_empty_like()
    circuit.h(range(program.weight_count))
    circuit.barrier()
    circuit.compose(body, inplace=True)
    values = dict(zip(symbol_names(program).values(), goal.values, strict=True))
    basis = _BASES[goal.basis]
    for level in 3, 2:
        result = transpile(
            circuit,
            basis_gates=basis,
            optimization_level=level,
            routing_method="none",  # or swaps would vanish into a layout
            seed_transpiler=goal.seed,
        )
        barrier = next(i for i, step in enumerate(result.data) if step.name == "barrier")
        del result.data[: barrier + 1]
        result = result.assign_parameters({p: values[p.name] for p in result.parameters})
        setting = (
            f"transpile(optimization_level={level}, basis_gates={basis}, routing_method='none')"
        )
        yield Attempt(setting, read(result))
