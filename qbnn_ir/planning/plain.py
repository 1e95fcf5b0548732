"""The plan of a plain search: the full oracle, as many times as is best."""

from qbnn_ir.angles import PI
from qbnn_ir.model.plan import SearchPlan, Stage
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.sim.grover import best_iterations, exact_schedule, grover_success


def plan_plain(task: Task, options: Options) -> SearchPlan:
    """The marked strings are counted only if the number of iterations depends on them."""
    weights, marked, iterations, angle = (
        task.network.weight_count,
        task.solutions,
        task.iterations,
        PI,
    )
    exact, source = True, "as given"
    if iterations is None:
        if marked is None:
            from qbnn_ir.lower.paper.oracle import paper_oracle
            from qbnn_ir.sim.sweep.marked import count_marked
            from qbnn_ir.support.limits import SWEPT_WEIGHTS
            from qbnn_ir.synthesis.lowering import synthesised_oracles

            SWEPT_WEIGHTS.check(weights, task.span)
            marked = count_marked(
                synthesised_oracles(task, Options(), paper_oracle(task).width)[0], options.scheduler
            )
            source = "counted by the simulator"
        if options.exact_amplification:
            iterations, angle = exact_schedule(marked, weights)
        else:
            iterations = best_iterations(marked, weights)
        aim = "exact" if options.exact_amplification else "the best"
        source = f"{aim} for {marked:,} marked string{'s' * (marked != 1)}, {source}"
    success = None if marked is None else grover_success(marked, weights, iterations, angle)
    return SearchPlan((Stage(task.criterion, iterations),), angle, marked, success, exact, source)
