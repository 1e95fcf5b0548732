"""The best score that a task's network can reach on its rows."""

from dataclasses import dataclass, replace

import numpy as np

from qbnn_ir.classical import scoring
from qbnn_ir.classical.annealing import anneal
from qbnn_ir.classical.exhaustive import marker, sweep_model
from qbnn_ir.classical.folding import FoldedTask, fold
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.strings import to_text
from qbnn_ir.model.task import Task
from qbnn_ir.support.limits import SWEPT_WEIGHTS

_PROBES = 1024  # strings scored at each step towards the best score
_ANNEALED_FROM = 20  # weights; below, sweeping again and again is quicker
_ANNEALED_ROWS = 500_000_000  # rows times moves: about a second
_SWEEP_SECONDS = 20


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
        best = _best_of(folded, random.integers(0, 2, (_PROBES, weight_count), np.uint8))
    else:
        moves = min(_ANNEALED_ROWS // (folded.row_count + 100), 1 << weight_count - 6)
        found = anneal(task, evaluations=moves, seed=seed)
        best = Best(found.weights, found.correct, False)
    while (wanted := 0 if best.correct is None else best.correct + 1) <= folded.reachable:
        harder = replace(task, min_correct=wanted)
        if weight_count > SWEPT_WEIGHTS.most or not (scheduler or _is_quick(harder)):
            return best
        better = sweep_model(harder, [harder.criterion], scheduler)
        if not better.counts[1]:
            break
        best = _best_of(folded, better.draw(1, _PROBES, random))
    return replace(best, exact=True)


def _is_quick(task: Task) -> bool:
    return marker(task).seconds * 2**task.network.weight_count < _SWEEP_SECONDS


def _best_of(task: FoldedTask, strings: Bits) -> Best:
    lost = scoring.lost_points(task, strings)
    allowed = np.flatnonzero((lost <= task.slacks[:, None]).all(axis=0))
    if not len(allowed):
        return Best(None, None, False)
    best = allowed[lost[0, allowed].argmin()]
    return Best(to_text(strings[best, None])[0], task.reachable - int(lost[0, best]), False)
