"""The plan of a staged search: cheap filters inside, and the full oracle outside or absent.

Rows are chosen from the data and a small sample. Counts of strings do two things only: they set
the iterations, and they reject a filter that loses the solutions, at most 8 times.
"""

from fractions import Fraction

import numpy as np

from qbnn_ir.angles import PI, Angle
from qbnn_ir.classical.patterns import count_patterns
from qbnn_ir.model.plan import SearchPlan, Stage
from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.options import Options
from qbnn_ir.planning.filters import Filter, FilterSource
from qbnn_ir.planning.iterations import best_schedule
from qbnn_ir.planning.plain import marked_strings, plan_plain
from qbnn_ir.planning.prices import StagePrices
from qbnn_ir.planning.sample import draw_sample
from qbnn_ir.sim.grover import exact_schedule

MOST_REJECTIONS = 8
_MOST_WEIGHTS = 900  # past this, a string's share of the space is too small for a float
_LEAST_GAIN, _LEAST_ROUTED_GAIN = 1.1, 1.5  # prices are taken before cancelling and routing


def plan_staged(task: Task, options: Options, prices: StagePrices) -> SearchPlan:
    """It has one stage, the full oracle, where no filter would save gates."""
    weights = task.network.weight_count
    marked, exact, counted = marked_strings(task, options)
    if not marked or 2 * marked >= 2**weights or weights > _MOST_WEIGHTS:
        return plan_plain(task, options)

    criteria = [*_filters(task, options, prices), task.criterion]
    table = count_patterns(task, criteria, options.scheduler, options.seed)
    patterns = np.flatnonzero(table.counts)
    shares = table.counts[patterns] / 2.0**weights
    passes = patterns >> np.arange(len(criteria))[:, None] & 1 == 1
    if not passes[-1].any() or (options.exact_amplification and not table.exact):
        return plan_plain(task, options)
    costs = [prices.oracle(criterion) + prices.diffuser for criterion in criteria]
    schedule = best_schedule(shares, passes, costs, options.exact_amplification)
    plain = best_schedule(shares, passes[-1:], costs[-1:], options.exact_amplification)
    gain = plain.cost_per_solution / schedule.cost_per_solution
    if gain < (_LEAST_GAIN if options.device is None else _LEAST_ROUTED_GAIN):
        schedule, criteria = plain, criteria[-1:]
    stages = [Stage(*pair) for pair in zip(criteria, schedule.iterations, strict=True)]
    angle: Angle = PI
    success, aim = schedule.success, "the cheapest"
    if options.exact_amplification:
        space = weights + 64  # fine enough to hold any share as a whole number of strings
        iterations, angle = exact_schedule(int(Fraction(schedule.before_last) * 2**space), space)
        stages[-1], success, aim = Stage(task.criterion, iterations), 1.0, "exact"
    kept = tuple(stage for stage in stages if stage.iterations)
    return SearchPlan(kept, angle, marked, success, exact and table.exact, f"{aim} for {counted}")


def _filters(task: Task, options: Options, prices: StagePrices) -> list[Criterion]:
    random = np.random.default_rng(options.seed)
    source = FilterSource(task, draw_sample(task, random), prices.oracle, prices.diffuser, random)
    criteria, rejections = [], 0
    while rejections < MOST_REJECTIONS and (found := source.offer()):
        if _loses_the_solutions(task, found, options):
            source.reject(found)
            rejections += 1
        else:
            source.accept(found)
            criteria.append(found.criterion)
    return list(dict.fromkeys(criteria))


def _loses_the_solutions(task: Task, found: Filter, options: Options) -> bool:
    """Whether it keeps less than half of the share that it was expected to."""
    if task.min_correct == task.dataset.total:
        return False
    criteria = [found.criterion, task.criterion]
    _, _, lost, kept = count_patterns(task, criteria, options.scheduler, options.seed).counts
    return bool(kept < found.survival / 2 * (kept + lost))
