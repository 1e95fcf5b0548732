"""The synthesised lowering: the oracles for a task that may turn out best within the budget."""

from qbnn_ir.analysis.depth import depth
from qbnn_ir.ir.nodes import Oracle
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.arithmetic import lower_in_place
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.synthesis.strategies import Priced, oracles

_SCHEDULED_CX = 100_000  # past this, the CX count stands in for the depth
# How far an estimate can mislead, as a factor and in gates or layers.
_MARGINS = {"depth": (1.15, 12), "cx": (1.02, 8), "t": (1.15, 12), "qubits": (1.02, 8)}
# The least share of a narrow and of a streamed oracle that cancellation has been seen to leave.
_LEFT = {"cx": (0.5, 0.7), "t": (0.15, 0.5)}


def synthesised_oracles(task: Task, options: Options, default_budget: int) -> list[Program]:
    """Bare oracles, the likeliest to be best first, each as wide as its search should be."""
    found = oracles(task, options, max(options.max_qubits or 0, default_budget))
    least = min(oracle.width for oracle, _ in found)
    budget = options.max_qubits or max(default_budget, least)
    if options.objective == "qubits" or least > budget:  # the pipeline refuses one too wide
        budget = least

    fitting = [candidate for candidate in found if candidate.oracle.width <= budget]
    fitting.sort(key=lambda candidate: (candidate.price, candidate.oracle.width))
    if options.device is None and fitting[0].price <= _SCHEDULED_CX:  # routing changes any order
        fitting = _close_to_best(fitting, options)
    weights, line = task.network.weight_count, task.span.line if task.span else 0
    return [
        Program(task.name, width, Oracle(oracle.body, line, criterion=task.criterion), weights)
        for oracle, _ in fitting
        for width in _widths(oracle.width, weights, budget, options)
    ]


def _close_to_best(candidates: list[Priced], options: Options) -> list[Priced]:
    """Those that may be the best once their gates have cancelled, in the order of their estimates.

    Under a stated budget that is judged generously, so that what won with fewer qubits is still
    among them.
    """
    estimates = [_estimate(candidate, options) for candidate in candidates]
    factor, allowance = _MARGINS[options.objective]
    ranked = sorted(zip(estimates, candidates, strict=True), key=lambda pair: pair[0])
    return [
        candidate
        for estimate, candidate in ranked
        if estimate * _least_share_left(candidate, options) <= factor * min(estimates) + allowance
    ]


def _least_share_left(candidate: Priced, options: Options) -> float:
    """Where one row's uncomputation meets the next row, much of both can cancel."""
    if not options.max_qubits or options.objective not in _LEFT:
        return 1
    strategy, (narrow, streamed) = candidate.oracle.strategy, _LEFT[options.objective]
    return narrow if strategy.narrow else streamed if candidate.oracle.streamed else 1


def _estimate(candidate: Priced, options: Options) -> float:
    """Layers of CX in the compute half are quick to count, and stand in for the depth."""
    if options.objective != "depth":
        return candidate.price
    half = lower_in_place(candidate.oracle.body.compute)
    return depth(Program("", candidate.oracle.width, half), least_arity=2)[0]


def _widths(oracle_width: int, weight_count: int, budget: int, options: Options) -> list[int]:
    """With the clean qubits that make the diffuser any better."""
    one, tree = weight_count + (weight_count > 3), 2 * weight_count - 2
    if options.part != "all":
        return [oracle_width]
    if options.objective == "depth":
        widths = {max(oracle_width, width) for width in (0, one, tree)}
        return sorted((width for width in widths if width <= budget), reverse=True)
    return [max(oracle_width, min(tree if options.measured_uncompute else one, budget))]
