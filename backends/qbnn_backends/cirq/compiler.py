"""Cirq's optimiser. It makes no random choice."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import cirq

from qbnn_backends.cirq.emitter import emit
from qbnn_backends.cirq.reader import read
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.optimizing import Attempt, Goal, strongest
from qbnn_ir.targets.symbols import symbol_names

_GATESET = "CZTargetGateset(preserve_moment_structure=False, reorder_operations=True)"


def optimize(program: Program, seed: int = 0) -> Program:
    return strongest(attempts, program, seed)


def attempts(program: Program, goal: Goal) -> Iterator[Attempt]:
    """Cirq's own test of convergence can go on for dozens of rounds that gain nothing."""
    values = dict(zip(symbol_names(program).values(), goal.values, strict=True))

    def bound(circuit: Any) -> Program:
        return read(cirq.resolve_parameters(circuit, values) if values else circuit)

    circuit = emit(program)
    yield Attempt("decompose", bound(cirq.Circuit(cirq.decompose(circuit, keep=_is_small))))
    gateset = cirq.CZTargetGateset(preserve_moment_structure=False, reorder_operations=True)
    least = None
    for rounds in count(1):
        circuit = cirq.optimize_for_target_gateset(circuit, gateset=gateset, max_num_passes=1)
        arities = [len(operation.qubits) for operation in circuit.all_operations()]
        counts = arities.count(2), len(arities)
        if least is not None and counts >= least:
            return
        least = counts
        with_cx = cirq.Circuit(map(_with_cx, circuit.all_operations()))
        merged = cirq.drop_negligible_operations(cirq.merge_single_qubit_gates_to_phxz(with_cx))
        setting = f"optimize_for_target_gateset({_GATESET}, max_num_passes={rounds})"
        yield Attempt(setting, bound(merged))


def _is_small(operation: Any) -> bool:
    return len(operation.qubits) <= 2


def _with_cx(operation: Any) -> Any:
    if operation.gate != cirq.CZ:
        return operation
    control, target = operation.qubits
    return [cirq.H(target), cirq.CNOT(control, target), cirq.H(target)]
