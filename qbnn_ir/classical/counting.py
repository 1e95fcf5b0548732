"""How many weight strings meet a task's goals, by the quickest method that applies."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.classical import scoring
from qbnn_ir.classical.estimation import estimate
from qbnn_ir.classical.exhaustive import ModelMarker, marker, sweep_model
from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.sim.sweep.patterns import sweep_patterns
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import SWEPT_WEIGHTS

SWEEP, STRUCTURE, ESTIMATE = "sweep", "branch and bound", "population annealing"
_QUICKLY_SWEPT_WEIGHTS = 28  # patterns are counted many times over for one plan


@dataclass(frozen=True)
class Count:
    marked: int
    exact: bool
    standard_error: float  # 0 when it is exact
    method: str


@dataclass(frozen=True, eq=False)
class Patterns:
    """`counts[p]` strings meet criterion `i` for each bit `i` that `p` has, and no other."""

    counts: NDArray[np.float64]  # whole numbers when they are exact
    exact: bool


def count_strings(task: Task, scheduler: str | None = None, seed: int = 0) -> Count:
    """The marked strings. An estimate that cannot be trusted is refused, with the reason."""
    weight_count, folded = task.network.weight_count, marker(task).task
    if (folded.slacks < 0).any():
        return Count(0, True, 0.0, STRUCTURE)
    if (folded.slacks >= folded.points.sum(axis=1)).all():
        return Count(1 << weight_count, True, 0.0, STRUCTURE)
    if weight_count <= SWEPT_WEIGHTS.most:
        return Count(_swept(marker(task), scheduler), True, 0.0, SWEEP)
    found = _estimate(marker(task).task, seed)
    if found.doubt:
        raise error(
            f"the marked strings of {weight_count} weights cannot be counted: {found.doubt}",
            task.span,
            "lower `min_correct` so that more are marked, or write `solutions = N` or "
            "`iterations = N` in the train block",
        )
    marked = max(round(Fraction(found.share) * 2**weight_count), 1)
    return Count(marked, False, marked * found.relative_error, ESTIMATE)


def count_patterns(
    task: Task, criteria: Sequence[Criterion], scheduler: str | None = None, seed: int = 0
) -> Patterns:
    """The strings by the criteria that they meet: exact where a sweep is quick, else estimated."""
    weight_count = task.network.weight_count
    if weight_count <= (SWEPT_WEIGHTS.most if scheduler else _QUICKLY_SWEPT_WEIGHTS):
        return Patterns(sweep_model(task, criteria, scheduler).counts.astype(np.float64), True)
    sample, total = _estimate(marker(task).task, seed), 2.0**weight_count
    marked = count_strings(task, scheduler, seed).marked
    passed = [scoring.passes(marker(task, c).task, sample.strings) for c in criteria]
    patterns = (1 << np.arange(len(criteria))) @ np.array(passed)
    solves = scoring.passes(marker(task).task, sample.strings)
    counts = np.zeros(1 << len(criteria))
    for chosen, number in ((solves, marked), (~solves, total - marked)):
        if chosen.any():
            shares = sample.masses[chosen] / sample.masses[chosen].sum()
            counts += number * np.bincount(patterns[chosen], shares, len(counts))
    return Patterns(counts, False)


@lru_cache(maxsize=8)
def _swept(test: ModelMarker, scheduler: str | None) -> int:
    return int(sweep_patterns([test], range(test.task.weight_count), scheduler).counts[1])


_estimate = lru_cache(maxsize=2)(estimate)
