"""How many weight strings meet a task's goals, by the quickest method that applies."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np

from qbnn_ir.classical.annealing import anneal, seconds_per_move
from qbnn_ir.classical.estimation import estimate
from qbnn_ir.classical.exhaustive import ModelMarker, marker
from qbnn_ir.classical.folding import FoldedTask
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.task import Task
from qbnn_ir.sim.sweep.patterns import sweep_patterns
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import SWEPT_WEIGHTS

SWEEP, STRUCTURE, ESTIMATE = "sweep", "branch and bound", "population annealing"
Draw: TypeAlias = Callable[[int, np.random.Generator], Bits]

# These are forecasts from the work to be done, not clock times, so a result never depends on load.
_SWEPT_AT_ONCE = 0.5  # seconds
_BEFORE_AN_ESTIMATE = 10
_BEFORE_A_REFUSAL = 40
_ANNEALING_SECONDS = 1


@dataclass(frozen=True)
class Count:
    marked: int
    exact: bool
    standard_error: float  # 0 when it is exact
    method: str
    draw: Draw = field(compare=False, repr=False)  # marked strings; uniform if the count is exact


def count_strings(task: Task, scheduler: str | None = None, seed: int = 0) -> Count:
    """The marked strings. An estimate that cannot be trusted is refused, with the reason."""
    found = _count(marker(task), scheduler, seed)
    if isinstance(found, Count):
        return found
    moves = _ANNEALING_SECONDS / seconds_per_move(marker(task).task)
    best = anneal(task, evaluations=moves, seed=seed).correct
    reached = "" if best is None else f"classical annealing reaches a score of {best:,}; "
    raise error(
        f"the marked strings of {task.network.weight_count} weights cannot be counted: there is "
        f"no exact method for this network and these rows, and {found}",
        task.span,
        f"{reached}lower `min_correct` so that more strings are marked, or write `solutions = N` "
        "or `iterations = N` in the train block; `qbnn train` needs no count",
    )


def count_exactly(task: Task, seconds: float, scheduler: str | None = None) -> Count | None:
    """None if it would take more than about `seconds`. A cluster is trusted to be quick."""
    return _exact(marker(task), seconds, scheduler)


def uniform_strings(weight_count: int, count: int, random: np.random.Generator) -> Bits:
    return random.integers(0, 2, (count, weight_count), np.uint8)


@lru_cache(maxsize=8)
def _count(test: ModelMarker, scheduler: str | None, seed: int) -> Count | str:
    """The count, or why there is none."""
    task = test.task
    if task.weight_count <= SWEPT_WEIGHTS.most:
        return _exact(test, np.inf, scheduler) or ""
    if exact := _exact(test, _BEFORE_AN_ESTIMATE, scheduler):
        return exact
    found = estimate(task, seed)
    if found.doubt:
        return _by_structure(task, _BEFORE_A_REFUSAL) or f"in the estimate, {found.doubt}"
    marked = max(round(Fraction(found.share) * 2**task.weight_count), 1)
    return Count(marked, False, marked * found.relative_error, ESTIMATE, found.draw_marked)


def _exact(test: ModelMarker, seconds: float, scheduler: str | None) -> Count | None:
    task, weight_count = test.task, test.task.weight_count
    anything = partial(uniform_strings, weight_count)
    if (task.slacks < 0).any():
        return Count(0, True, 0.0, STRUCTURE, anything)
    if (task.slacks >= task.points.sum(axis=1)).all():
        return Count(1 << weight_count, True, 0.0, STRUCTURE, anything)
    sweeping = test.seconds * 2**weight_count if weight_count <= SWEPT_WEIGHTS.most else None
    if sweeping is None:
        return _by_structure(task, seconds)
    if sweeping > _SWEPT_AT_ONCE and (found := _by_structure(task, min(seconds, sweeping / 2))):
        return found
    if sweeping > seconds and not scheduler:
        return None
    swept = sweep_patterns([test], range(weight_count), scheduler)
    return Count(int(swept.counts[1]), True, 0.0, SWEEP, partial(swept.draw, 1))


def _by_structure(task: FoldedTask, seconds: float) -> Count | None:
    from qbnn_ir.classical.prefixes import count_by_prefixes
    from qbnn_ir.classical.votes import count_by_votes

    found = count_by_votes(task, seconds) or count_by_prefixes(task, seconds)
    return Count(found.count, True, 0.0, STRUCTURE, found.draw) if found else None
