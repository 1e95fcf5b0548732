"""The best score that a task's network can reach on its rows."""

from dataclasses import dataclass, replace

import numpy as np

from qbnn_ir.classical import scoring
from qbnn_ir.classical.annealing import anneal, seconds_per_move
from qbnn_ir.classical.counting import count_exactly, uniform_strings
from qbnn_ir.classical.folding import FoldedTask, fold
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.strings import to_text
from qbnn_ir.model.task import Task

_PROBES = 1024  # strings scored at each step towards the best score
_ANNEALED_FROM = 20  # weights; below, sweeping again and again is quicker
_ANNEALING_SECONDS, _COUNTING_SECONDS = 1, 10


@dataclass(frozen=True)
class Best:
    weights: str | None  # None if no string was found that meets the class minimums
    correct: int | None
    exact: bool  # or else annealing found it, and a better string may exist


def best_score(task: Task, scheduler: str | None = None, seed: int = 0) -> Best:
    """The best string that meets the class minimums, whatever `min_correct` is."""
    task, random = replace(task, min_correct=0), np.random.default_rng(seed)
    folded, weight_count = fold(task), task.network.weight_count
    if weight_count < _ANNEALED_FROM:
        best = _best_of(folded, uniform_strings(weight_count, _PROBES, random))
    else:
        moves = min(int(_ANNEALING_SECONDS / seconds_per_move(folded)), 1 << weight_count - 6)
        found = anneal(task, evaluations=moves, seed=seed)
        best = Best(found.weights, found.correct, False)
    while (wanted := 0 if best.correct is None else best.correct + 1) <= folded.reachable:
        better = count_exactly(replace(task, min_correct=wanted), _COUNTING_SECONDS, scheduler)
        if better is None:
            return best
        if not better.marked:
            break
        best = _best_of(folded, better.draw(_PROBES, random))
    return replace(best, exact=True)


def _best_of(task: FoldedTask, strings: Bits) -> Best:
    scores = scoring.scores(task, strings)
    if scores.max() < 0:
        return Best(None, None, False)
    return Best(to_text(strings[scores.argmax(), None])[0], int(scores.max()), False)
