"""The chance that a whole search succeeds, once its parts are known to be right."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qbnn_ir.angles import PI, as_angle
from qbnn_ir.model.plan import SearchPlan, Stage
from qbnn_ir.model.task import Task
from qbnn_ir.sim.grover import after_stage, best_iterations, grover_success
from qbnn_ir.workflows.verify.result import Verdict

QUICKLY_COUNTED = 28  # weights


def with_success(
    verdict: Verdict, task: Task, stages: Sequence[Stage], angle: float, plan: SearchPlan | None
) -> Verdict:
    """From a fresh count if that is quick, and else from what the plan or the model file says."""
    weights = task.network.weight_count
    verdict = replace(verdict, stages=tuple(stage.iterations for stage in stages))
    is_plain = [stage.criterion for stage in stages] == [task.criterion] and angle == np.pi
    marked, exact = (plan.marked, plan.exact) if plan else (task.solutions, True)
    success = plan.success if plan and plan.stages == tuple(stages) else None
    if is_plain and verdict.exhaustive and verdict.marked is not None and stages[0].iterations:
        marked, exact = verdict.marked, True
    elif weights <= QUICKLY_COUNTED:
        (marked, success), exact = _counted(task, stages, angle), True
    if is_plain and marked is not None:
        success = grover_success(marked, weights, stages[0].iterations)
        verdict = replace(verdict, best_iterations=best_iterations(marked, weights))
    return replace(verdict, success_probability=success, success_is_exact=exact)


def _counted(task: Task, stages: Sequence[Stage], angle: float) -> tuple[int, float]:
    from qbnn_ir.classical.patterns import count_patterns

    counts = count_patterns(task, [*(stage.criterion for stage in stages), task.criterion]).counts
    chances, patterns = counts / counts.sum(), np.arange(len(counts))
    for bit, stage in enumerate(stages):
        turn = as_angle(angle) if bit + 1 == len(stages) and angle != np.pi else PI
        chances = after_stage(chances, patterns >> bit & 1 == 1, stage.iterations, turn)
    solutions = slice(len(counts) // 2, None)
    return int(counts[solutions].sum()), float(chances[solutions].sum())
