"""How long classical methods take to find a marked string, on one core of this computer."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from qbnn_ir.classical.annealing import anneal
from qbnn_ir.classical.exhaustive import strings_per_second
from qbnn_ir.model.task import Task
from qbnn_ir.support.diagnostics import counted

_MOST_RUNS = 16
_SHORTEST = 1e-9  # a rate of billions a second does not make one string take less
_LONGEST = Fraction(10**300)  # seconds, so that JSON can hold it


@dataclass(frozen=True)
class ClassicalTime:
    method: str
    seconds: float  # on average, to the first marked string
    basis: Literal["measured", "extrapolated", "lower bound"]
    detail: str


def exhaustive_time(task: Task, marked: int | None, seconds: float) -> ClassicalTime:
    """In a random order, the first of M marked strings among N comes after (N + 1) / (M + 1)."""
    rate = strings_per_second(task, seconds)
    tried = Fraction(2**task.network.weight_count + 1, (marked or 1) + 1)
    detail = f"from {rate:.2g} strings a second" + ("" if marked else ", if one is marked")
    expected = max(float(min(tried / Fraction(rate), _LONGEST)), _SHORTEST)
    return ClassicalTime("exhaustive search", expected, "extrapolated", detail)


def annealing_time(task: Task, seconds: float, seed: int) -> ClassicalTime:
    """A run that is cut short adds to the time and not to the successes."""
    spent, successes = 0.0, 0
    while spent < seconds and successes < _MOST_RUNS:
        run = anneal(task, target=task.min_correct, seconds=seconds - spent, seed=seed + successes)
        if run.correct is None or run.correct < task.min_correct:
            spent += run.total_seconds
            break
        spent, successes = spent + run.seconds, successes + 1
    if successes:
        detail = f"the mean of {counted(successes, 'run')}"
        return ClassicalTime("annealing", max(spent / successes, _SHORTEST), "measured", detail)
    detail = "one run found nothing in that time; --time-limit gives it longer"
    return ClassicalTime("annealing", spent, "lower bound", detail)
