"""oracle-synthesis: replaces the oracle by the best one that a search finds within the budget.

The new oracle has the same action on clean scratch.
"""

from dataclasses import replace

from qbnn_ir.analysis.depth import depth
from qbnn_ir.ir.nodes import Node
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.arithmetic import lower_in_place
from qbnn_ir.lower.search import map_oracle
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.support.diagnostics import error
from qbnn_ir.synthesis.plans import Priced, oracles

_SCHEDULED_CX = 100_000  # past this, the CX count stands in for the depth
# How far an estimate can mislead, as a factor and in gates or layers.
_MARGINS = {"depth": (1.15, 12), "cx": (1.02, 8), "t": (1.15, 12), "qubits": (1.02, 8)}


def oracle_candidates(paper: Program, task: Task, options: Options) -> list[Program]:
    """The paper's search with each oracle that may turn out best."""
    found = oracles(task, options, max(options.max_qubits or 0, paper.width))
    least = min(oracle.width for oracle, _ in found)
    budget = options.max_qubits or max(paper.width, least)
    if least > budget:
        message = f"{budget:,} qubits are too few: this search needs at least {least:,}"
        raise error(message, task.span, f"use --max-qubits {least} or more")
    if options.objective == "qubits":
        budget = least

    fitting = [candidate for candidate in found if candidate.oracle.width <= budget]
    fitting.sort(key=lambda candidate: (candidate.price, candidate.oracle.width))
    if options.device is None and fitting[0].price <= _SCHEDULED_CX:  # routing changes any order
        fitting = _close_to_best(fitting, options)
    return [
        _with_oracle(paper, oracle.body, width)
        for oracle, _ in fitting
        for width in _widths(oracle.width, paper.weight_count, budget, options)
    ]


def _with_oracle(program: Program, oracle: Node, width: int) -> Program:
    return replace(map_oracle(program, lambda _: oracle), width=width)


def _close_to_best(candidates: list[Priced], options: Options) -> list[Priced]:
    estimates = [_estimate(candidate, options) for candidate in candidates]
    factor, allowance = _MARGINS[options.objective]
    ranked = sorted(zip(estimates, candidates, strict=True), key=lambda pair: pair[0])
    return [c for estimate, c in ranked if estimate <= factor * min(estimates) + allowance]


def _estimate(candidate: Priced, options: Options) -> float:
    """Layers of CX in the compute half are quick to count, and stand in for the depth."""
    if options.objective != "depth":
        return candidate.price
    half = lower_in_place(candidate.oracle.body.compute)
    return depth(Program("", candidate.oracle.width, half), least_arity=2)[0]


def _widths(oracle_width: int, weight_count: int, budget: int, options: Options) -> list[int]:
    """With the clean qubits that make the diffuser any better."""
    one, tree = weight_count + (weight_count > 3), 2 * weight_count - 2
    if options.part == "oracle":
        return [oracle_width]
    if options.objective == "depth":
        widths = {max(oracle_width, width) for width in (0, one, tree)}
        return sorted((width for width in widths if width <= budget), reverse=True)
    return [max(oracle_width, min(tree if options.measured_uncompute else one, budget))]
