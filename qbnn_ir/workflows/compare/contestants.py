"""The steps of a comparison. Each public function runs in a process of its own."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from qbnn_ir import targets
from qbnn_ir.analysis.cost import Cost, cost
from qbnn_ir.ir.nodes import Node, Oracle, Reflection, gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.usage import Usage
from qbnn_ir.ir.validate import validate
from qbnn_ir.ir.walk import rewrite
from qbnn_ir.lower.basis import to_basis
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.diagnostics import error
from qbnn_ir.targets.routing.devices import estimated_success
from qbnn_ir.targets.routing.router import route
from qbnn_ir.workflows.circuits.parameters import bind
from qbnn_ir.workflows.verify.probe import Probe, check_values
from qbnn_ir.workflows.verify.result import Verdict

# An SDK loads much of itself on first use, which is no part of its compile time.
_WARM_UP = Program("warm_up", 2, seq(gate("h", 0), gate("cx", 0, 1)))


@dataclass(frozen=True)
class Entry:
    """A compiler's output, measured."""

    program: Program
    cost: Cost
    seconds: float
    estimated_success: float | None


def compiler_version(name: str) -> str | None:
    """None for a backend that has no optimiser."""
    backend = targets.backend(name)
    if not hasattr(backend, "optimize"):
        return None
    return str(backend.version()) if hasattr(backend, "version") else ""


def compile_with_qbnn(job: Task | Circuit, options: Options, probe: Probe | None) -> Entry:
    values = (probe.params, probe.inputs) if probe else ()
    return _measure(lambda: bind(compile_job(job, options), *values), options.device)


def compile_with_backend(name: str, source: Program, options: Options) -> Entry:
    """A search is handed over as its oracle and its diffuser, so that each can be verified."""
    backend = targets.backend(name, "optimize")

    def optimized(part: Node) -> Node:
        result = backend.optimize(replace(source, body=part), options.seed)
        if result.width > source.width:
            raise error(f"it uses {result.width:,} qubits, and {source.width:,} are allowed")
        validate(replace(source, body=result.body), lowered=True)
        return result.body

    def in_sections(node: Node) -> Node:
        if isinstance(node, Oracle | Reflection):
            return replace(node, body=optimized(node.body))
        return node

    def run() -> Program:
        whole = not source.parts(Oracle)
        body = optimized(source.body) if whole else rewrite(source.body, in_sections)
        program = to_basis(replace(source, body=body), options.basis)
        return program if options.device is None else route(program, options.device, options.seed)

    backend.optimize(_WARM_UP, options.seed)
    return _measure(run, options.device)


def judge(subject: Task | Probe, program: Program, options: Options) -> Verdict:
    if isinstance(subject, Probe):
        return check_values(subject, program)
    from qbnn_ir.workflows.verify.command import verify_compilation

    return verify_compilation(compile_job(subject, options), program)


def _measure(compile: Callable[[], Program], device: Any) -> Entry:
    if device is not None:
        route(_WARM_UP, device)
    start = time.perf_counter()
    program = compile()
    seconds = time.perf_counter() - start
    # An allowance that a compiler leaves idle is not held against it.
    counted = replace(cost(program), qubits=len(Usage().of(program.body)))
    success = None if device is None else estimated_success(program, device)
    return Entry(program, counted, seconds, success)
