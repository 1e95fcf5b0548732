"""PyZX's optimisers. They make no random choice."""

from collections.abc import Iterator
from typing import Any

import pyzx

from qbnn_backends.pyzx.circuits import emit, read
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.optimizing import Attempt, Goal, strongest
from qbnn_ir.targets.symbols import bound


def optimize(program: Program, seed: int = 0) -> Program:
    return strongest(attempts, program, seed)


def attempts(program: Program, goal: Goal) -> Iterator[Attempt]:
    """`basic_optimization` refuses symbolic phases, so symbols are given their values first."""
    first = ["symbols bound"] if program.parameters else []

    def tidied(circuit: Any, *before: str) -> Iterator[Attempt]:
        """Swaps that the pass moves to the end are counted, so they may or may not pay."""
        for swaps in False, True:
            result = pyzx.basic_optimization(circuit.to_basic_gates(), do_swaps=swaps)
            setting = ", ".join([*first, *before, f"basic_optimization(do_swaps={swaps})"])
            yield Attempt(setting, read(result))

    circuit = emit(bound(program, goal.values))
    yield from tidied(circuit)
    graph = pyzx.teleport_reduce(circuit.to_graph())
    yield from tidied(pyzx.Circuit.from_graph(graph), "teleport_reduce")
    pyzx.full_reduce(graph := circuit.to_graph())
    extracted = pyzx.extract_circuit(graph)
    yield from tidied(extracted, "full_reduce", "extract_circuit")
    if goal.basis == "clifford+t" and goal.objective == "t":
        result = pyzx.full_optimize(extracted.to_basic_gates())
        yield Attempt("full_reduce, extract_circuit, full_optimize", read(result))
