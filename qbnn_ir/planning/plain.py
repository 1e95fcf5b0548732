"""The plan of a plain search: the full oracle, as many times as is best."""

from qbnn_ir.angles import PI
from qbnn_ir.model.plan import SearchPlan, Stage
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.sim.grover import best_iterations, exact_schedule, grover_success
from qbnn_ir.support.diagnostics import counted, error


def plan_plain(task: Task, options: Options) -> SearchPlan:
    """The marked strings are counted only if the number of iterations depends on them."""
    weights = task.network.weight_count
    if task.iterations is not None:
        stages = (Stage(task.criterion, task.iterations),)
        if task.solutions is None:
            return SearchPlan(stages)
        success = grover_success(task.solutions, weights, task.iterations)
        return SearchPlan(stages, marked=task.solutions, success=success)
    marked, exact, in_words = marked_strings(task, options)
    if options.exact_amplification:
        (iterations, angle), aim = exact_schedule(marked, weights), "exact"
    else:
        iterations, angle, aim = best_iterations(marked, weights), PI, "the best"
    success = grover_success(marked, weights, iterations, angle)
    stages = (Stage(task.criterion, iterations),)
    return SearchPlan(stages, angle, marked, success, exact, f"{aim} for {in_words}")


def marked_strings(task: Task, options: Options) -> tuple[int, bool, str]:
    """How many there are, whether that is exact, and the same in words."""
    if task.solutions is not None:
        return task.solutions, True, f"{counted(task.solutions, 'marked string')}, as given"
    from qbnn_ir.classical.counting import count_strings

    count = count_strings(task, options.scheduler, options.seed)
    if count.exact:
        strings = counted(count.marked, "marked string")
        return count.marked, True, f"{strings}, counted by the simulator"
    if options.exact_amplification:
        message = "exact amplification needs an exact count, and this job has only an estimate"
        raise error(message, task.span, "leave out --exact-amplification")
    spread = count.standard_error / count.marked
    return count.marked, False, f"an estimated {count.marked:.2g} marked strings, +-{spread:.0%}"
