"""Simulated annealing: the classical rival of Grover search."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.classical.folding import FoldedTask, fold
from qbnn_ir.model.strings import to_text
from qbnn_ir.model.task import Task
from qbnn_ir.support.deadline import seconds_left
from qbnn_ir.support.interrupts import Interrupted
from qbnn_ir.support.progress import progress_bar

_LEVELS = 20
_GROWTH = 1.3  # of the length of a descent, from each restart to the next
_LONGEST = 2000  # moves for each weight at each temperature
_CLASS_PENALTY = 2
_SECONDS_AT_ONCE = 0.03  # so that Ctrl-C is heard


@dataclass(frozen=True)
class Annealing:
    weights: str | None  # None if no string was seen that meets the class minimums
    correct: int | None
    evaluations: int  # strings scored, whole or in part, up to the best one
    seconds: float = field(
        compare=False
    )  # of CPU time up to the best one, without loading the kernel
    total_evaluations: int
    total_seconds: float = field(compare=False)


def anneal(
    task: Task,
    *,
    target: int | None = None,
    seconds: float = math.inf,
    evaluations: float = math.inf,
    seed: int = 0,
) -> Annealing:
    """The best score that meets the class minimums, by restarts that each cool more slowly.

    It stops at a score of `target`, by default the highest possible, or when `seconds` of CPU
    time or `evaluations` are spent, or at the deadline. The same seed gives the same steps.
    """
    from qbnn_ir.classical.walks import UNLIMITED, landscape, walk

    folded, random = fold(task), np.random.default_rng(seed)
    ground, slacks = landscape(folded), np.array([0, *folded.slacks[1:]])
    stop = max(folded.reachable - target, 0) if target is not None else 0
    walker = np.zeros((1, folded.weight_count), np.uint8)
    walk(ground, walker, slacks, np.zeros(0), 0, random)  # loads the kernel

    lowest, best, found_at = UNLIMITED, walker, (0, 0.0)
    made, elapsed, start = 0, 0.0, time.process_time()

    def result() -> Annealing:
        if lowest == UNLIMITED:
            return Annealing(None, None, made, elapsed, made, elapsed)
        return Annealing(to_text(best)[0], folded.reachable - lowest, *found_at, made, elapsed)

    try:
        with progress_bar("annealing", None, " strings") as progress:
            for restart, betas, moves in _schedule(folded):
                if restart:
                    walker = random.integers(0, 2, walker.shape, np.uint8)
                step = walk(
                    ground, walker, slacks, betas, moves, random, penalty=_CLASS_PENALTY, stop=stop
                )
                before, elapsed = elapsed, time.process_time() - start
                if step.best_energy < lowest:
                    lowest, best = step.best_energy, step.best[None]
                    share = step.moves_to_best / step.moves
                    found_at = made + step.moves_to_best, before + share * (elapsed - before)
                made += step.moves
                progress.update(step.moves)
                if (
                    lowest <= stop
                    or elapsed >= seconds
                    or made >= evaluations
                    or seconds_left() <= 0
                ):
                    break
    except KeyboardInterrupt:
        raise Interrupted(result()) from None
    return result()


def seconds_per_move(task: FoldedTask) -> float:
    """A rough forecast that is the same on every run."""
    readers = sum(len(neuron.positions) for neuron in task.neurons) / task.weight_count
    edges = sum(len(neuron.edges) + 3 for neuron in task.neurons if neuron.edges)
    # Weights of the first layer that no other neuron reads are cheap, as they are visited together.
    steps = 3 * readers + len(task.neurons) + edges if readers > 1 else 2 + edges / 3
    return 3e-8 + 2e-9 * (task.row_count // 64 + 1) * steps


def _schedule(task: FoldedTask) -> Iterator[tuple[bool, NDArray[np.float64], int]]:
    """Whether to restart, and the inverse temperatures and moves at each, in short pieces."""
    typical_points = max(np.median(task.points[0]), 1) if task.row_count else 1
    betas = np.geomspace(0.3, 3, _LEVELS) / typical_points
    at_once = max(int(_SECONDS_AT_ONCE / seconds_per_move(task)), 1)
    sweeps = 0.25
    while True:
        moves = math.ceil(sweeps * task.weight_count)
        if _LEVELS * moves <= at_once:
            yield True, betas, moves
        else:
            for level in range(_LEVELS):
                for done in range(0, moves, at_once):
                    yield level == done == 0, betas[level : level + 1], min(at_once, moves - done)
        sweeps = min(sweeps * _GROWTH, _LONGEST)
