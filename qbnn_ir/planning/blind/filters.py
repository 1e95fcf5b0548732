"""Filters that bet on the rows that the best string so far gets right.

A better string probably gets those right too, since mislabelled rows are mostly among the others.
If it does not, it is lost, so these filters prove nothing. They only find strings cheaply.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model import reference
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.plan import Stage
from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.sim.grover import after_stage, amplified

Price: TypeAlias = Callable[[int], float]  # of one oracle on so many rows, and one diffuser
_CANDIDATE_ROWS = 96
_MOST_ROWS = 6  # in a filter
_WANTED_SHARE = 0.1  # of the state passes a filter: one iteration then gains most for its price
_RARE = 0.04  # a filter that passes less gets a second iteration
_FEWEST_SURVIVORS = 3  # of the sample; with fewer, the next filter cannot be judged on them
_MOST_UNJUDGED = 2  # filters
_FADE = 0.1  # what is left of a string's weight after a wrong row
_PRESUMED = 0.1  # the most of the state that a string missing from the sample is taken to hold


class Filters(NamedTuple):
    stages: tuple[Stage, ...]
    gain: float  # by which they multiply the chance of a string that passes them all


def allowing(task: Task, rows: Sequence[int], wrong: int) -> Criterion:
    """A filter on these rows that any string passes if it gets at most `wrong` of them wrong."""
    points = np.sort(task.dataset.points[list(rows)])
    minimum = int(points[: len(rows) - wrong].sum())
    return Criterion(tuple(sorted(rows)), (minimum, *[0] * len(task.class_minimums)))


def hopeful_filters(
    task: Task, best: Bits | None, sample: Bits, price: Price, random: np.random.Generator
) -> Filters:
    """Filters of a few rows each, for as long as another is cheaper than the full oracle."""
    dataset = task.dataset
    rows = random.permutation(np.flatnonzero(dataset.points))[: 8 * _CANDIDATE_ROWS]
    if best is not None:
        rows = rows[reference.correct_rows(task.network, best, dataset.take(rows))[0]]
    rows = rows[:_CANDIDATE_ROWS]
    right = reference.correct_rows(task.network, sample, dataset.take(rows)).T
    inputs = dataset.inputs[rows]
    distances = (inputs[:, None] != inputs).mean(axis=2)

    chances, failures = np.full(len(sample), 1 / len(sample)), np.zeros(len(sample))
    stages, gain, spent, full, unjudged = [], 1.0, 0.0, price(len(dataset)), 0
    while len(rows) and unjudged < _MOST_UNJUDGED:
        if np.count_nonzero(failures == 0) < _FEWEST_SURVIVORS:
            # Too few of the sample are left, so those that came nearest stand in for them.
            nearest = _FADE**failures
            chances, unjudged = nearest / nearest.sum(), unjudged + 1
        chosen = _greedy(right, distances, chances)
        passes = np.asarray(right[chosen].all(axis=0))
        # The rows were picked to reject this very sample, so one more survivor is presumed.
        share = min(chances @ passes + min(chances.max(), _PRESUMED), 1)
        k = 1 + int(share < _RARE)
        step, after = amplified(share, k) / share, (2 * k + 1) * spent + k * price(len(chosen))
        if full + 2 * after >= math.sqrt(step) * (full + 2 * spent):
            break
        stages.append(Stage(allowing(task, rows[chosen].tolist(), 0), k))
        gain, spent = gain * step, after
        chances, failures = after_stage(chances, passes, k), failures + (~right[chosen]).sum(axis=0)
    return Filters(tuple(stages), gain)


def _greedy(
    right: NDArray[np.bool_], distances: NDArray[np.float64], chances: NDArray[np.float64]
) -> list[int]:
    """Each next row rejects the most of what is left, and is cheaper if it is near another."""
    chosen: list[int] = []
    left = chances
    while len(chosen) < min(_MOST_ROWS, len(right)) and left.sum() > _WANTED_SHARE:
        kept = np.maximum(right @ left / left.sum(), 0.1)
        merit = -np.log(kept) / (1 + 2 * distances[chosen].min(axis=0, initial=0.5))
        merit[chosen] = -1
        chosen.append(int(merit.argmax()))
        left = left * right[chosen[-1]]
    return chosen
