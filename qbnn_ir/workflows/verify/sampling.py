"""Weight strings to check when there is no proof, and there are too many to check them all.

A random string is nearly always far from the threshold, where a faulty count still gives the
right sign. These are the strings where it does not. A row *decides* a string if the string's mark
would change with that row's result alone: only such a string shows that an oracle has lost the row.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model import reference
from qbnn_ir.model.dataset import Bits, distinct_rows
from qbnn_ir.model.strings import from_text
from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.support.limits import SWEPT_WEIGHTS

_WALKERS = 128
_SEARCH_WORK = 2**32  # products of an input and a weight
_SWEPT_WEIGHTS = 28  # or more, if the sweep is as quick as this:
_SWEEP_SECONDS = 2
_ANNEALED_STRINGS = 2**21
_MOST_MOVES = 4096
_MOST_PAIRS = 2**15  # all of them for up to 256 weights
_FOR_EACH_ROW = 2


class Sample(NamedTuple):
    strings: Bits
    is_telling: bool  # it holds marked and unmarked strings, or all the kinds that exist


def products(task: Task) -> int:
    """The work of scoring one string."""
    return max(len(task.dataset) * sum(len(neuron.inputs) for neuron in task.network.neurons), 1)


def margins(task: Task, strings: Bits) -> NDArray[np.int64]:
    """The reference margins, in bounded memory."""
    size = max(2**23 // products(task), 1)
    starts = range(0, len(strings), size)
    return np.concatenate([reference.margins(task, strings[at : at + size]) for at in starts])


def near_threshold(task: Task, count: int, known: Bits, random: np.random.Generator) -> Sample:
    """A quarter each of: barely marked, barely unmarked, spread over the scores, and random.

    The `known` strings, and some that each row decides, come on top.
    """
    width = task.network.weight_count
    swept = _swept(task, random)
    pool = _searched(task, known, random) if swept is None else swept
    pool = np.vstack([known, pool, random.integers(0, 2, (count, width), np.uint8)])
    pool = pool[random.permutation(distinct_rows(pool))]
    margin = margins(task, pool)
    closest = np.argsort(_gap(margin), kind="stable")
    is_marked = margin[closest] >= 0
    _, level, sizes = np.unique(margin, return_inverse=True, return_counts=True)
    spread = np.argsort(random.random(len(level)) * sizes[level])
    kinds = closest[is_marked], closest[~is_marked], spread
    chosen = np.unique(np.concatenate([kind[: max(count // 4, 1)] for kind in kinds]))
    uniform = random.integers(0, 2, (max(count - len(chosen), 0), width), np.uint8)

    near = pool[closest[_gap(margin[closest]) < task.dataset.points.max(initial=1)]]
    decided, undecided = _decided(task, near)
    if swept is None and len(undecided) and len(near):
        more, _ = _decided(task, _aimed_at_rows(task, near, undecided, random))
        decided = np.vstack([decided, more])
    is_telling = swept is not None or margin.min() < 0 <= margin.max()
    marks_all = not any(goal.minimum for goal in task.goals)
    return Sample(np.vstack([known, pool[chosen], decided, uniform]), is_telling or marks_all)


def _swept(task: Task, random: np.random.Generator) -> Bits | None:
    """The marked strings and those that one row keeps unmarked, or as many as can be scored."""
    from qbnn_ir.classical.exhaustive import marker, sweep_model

    width, full = task.network.weight_count, task.criterion
    lowered = tuple(max(g.minimum - int(g.points.max(initial=0)), 0) for g in task.goals)
    relaxed = Criterion(full.rows, lowered)
    is_quick = (
        width <= SWEPT_WEIGHTS.most and marker(task, relaxed).seconds * 2**width < _SWEEP_SECONDS
    )
    if width > _SWEPT_WEIGHTS and not is_quick:
        return None
    sweep, most = sweep_model(task, [full, relaxed]), max(_SEARCH_WORK // 16 // products(task), 256)
    found = []
    for pattern in 0b11, 0b10, 0b00:
        total, wanted = int(sweep.counts[pattern]), most if pattern else 1
        ranks = np.arange(total) if total <= wanted else np.sort(random.integers(0, total, wanted))
        found.append(sweep.strings(ranks, pattern))
    return np.vstack(found)


def _searched(task: Task, known: Bits, random: np.random.Generator) -> Bits:
    """What annealing meets on its way to the threshold. It tries harder if it finds no mark."""
    width = task.network.weight_count
    starts = np.vstack([known, random.integers(0, 2, (_WALKERS, width), np.uint8)])[:_WALKERS]
    strings, margin = _anneal(task, starts, _moves(task) // 8 + 1, random)
    if margin.max() < 0:
        from qbnn_ir.classical.annealing import anneal

        seed = int(random.integers(2**31))
        best = anneal(task, target=task.min_correct, evaluations=_ANNEALED_STRINGS, seed=seed)
        starts[1::2] = from_text([best.weights]) if best.weights else starts[1::2]
    if not margin.min() < 0 <= margin.max():
        strings, margin = _anneal(task, starts, _moves(task), random)
    closest = np.argsort(_gap(margin), kind="stable")[: 2**15]
    return np.vstack([strings[closest], strings[:: max(len(strings) // 2**12, 1)]])


def _moves(task: Task) -> int:
    affordable = max(_SEARCH_WORK // (_WALKERS * products(task)), 4)
    return min(affordable, _MOST_MOVES, 32 * task.network.weight_count)


def _decided(task: Task, strings: Bits) -> tuple[Bits, NDArray[np.intp]]:
    """For each row, a few marked and a few unmarked strings that it decides.

    Also the rows that keep none of the strings unmarked.
    """
    points = np.array([goal.points for goal in task.goals])
    minimums = np.array([goal.minimum for goal in task.goals])
    missing = np.full((2, len(task.dataset)), _FOR_EACH_ROW)
    chosen, size = [strings[:0]], max(2**22 // products(task), 1)
    for start in range(0, len(strings), size):
        batch = strings[start : start + size]
        correct = reference.correct_rows(task.network, batch, task.dataset)
        spare = (correct @ points.T - minimums)[:, :, None]  # by string and goal
        is_marked = (spare >= 0).all(axis=1)
        flipped = (spare + np.where(correct[:, None, :], -points, points) >= 0).all(axis=1)
        for kind, wanted in enumerate(missing):
            decides = (flipped != is_marked) & (is_marked == kind)
            taken = decides & (decides.cumsum(axis=0) <= wanted)
            wanted -= taken.sum(axis=0)
            chosen.append(batch[taken.any(axis=1)])
    return np.vstack(chosen), np.flatnonzero(missing[0] == _FOR_EACH_ROW)


def _aimed_at_rows(
    task: Task, near: Bits, rows: NDArray[np.intp], random: np.random.Generator
) -> Bits:
    """Each walker starts near the threshold, and seeks a string that fails by its own row alone."""
    aims = np.resize(random.permutation(rows), max(len(rows), _WALKERS))[: 8 * _WALKERS]
    points = np.array([goal.points for goal in task.goals])
    minimums = np.array([goal.minimum for goal in task.goals])
    walkers, unit = np.arange(len(aims)), task.dataset.points.mean()

    def distance(strings: Bits) -> NDArray[np.float64]:
        correct = reference.correct_rows(task.network, strings, task.dataset)
        is_right, correct[walkers, aims] = correct[walkers, aims], True
        return np.asarray(abs((correct @ points.T - minimums).min(axis=1)) + 2 * unit * is_right)

    strings = near[random.integers(0, len(near), len(aims))]
    away = distance(strings)
    for _ in range(_moves(task) * _WALKERS // (4 * len(aims))):
        moved = _neighbours(strings, random)
        further = distance(moved)
        accepted = (away > 0) & (further - away <= random.exponential(unit / 2, len(aims)))
        strings[accepted], away[accepted] = moved[accepted], further[accepted]
    return strings


def _anneal(
    task: Task, strings: Bits, moves: int, random: np.random.Generator
) -> tuple[Bits, NDArray[np.int64]]:
    """Every string that is tried by walkers drawn to the threshold, and its margin."""
    margin = margins(task, strings)
    tried, found = [strings], [margin]
    hottest = task.dataset.points.mean() * np.geomspace(0.3, 3, _WALKERS)
    for move, cooling in enumerate(np.geomspace(1, 0.2, moves)):
        tried.append(moved := _neighbours(strings, random))
        found.append(margins(task, moved))
        accepted = _gap(found[-1]) - _gap(margin) <= random.exponential(hottest * cooling)
        strings = np.where(accepted[:, None], moved, strings)
        margin = np.where(accepted, found[-1], margin)
        if move % 16 == 15:  # each walker joins a random other if that one is closer
            rival = random.permutation(_WALKERS)
            winner = np.where(_gap(margin[rival]) < _gap(margin), rival, np.arange(_WALKERS))
            strings, margin = strings[winner], margin[winner]
    return np.vstack(tried), np.concatenate(found)


def _neighbours(strings: Bits, random: np.random.Generator) -> Bits:
    count, width = strings.shape
    flips = random.random(strings.shape) < 0.5 / width
    flips[np.arange(count), random.integers(0, width, count)] = True
    return np.asarray(strings ^ flips, np.uint8)


def _gap(margin: NDArray[np.int64]) -> NDArray[np.int64]:
    """0 at the threshold and a point under it."""
    return np.maximum(margin, -1 - margin)


def near_zero(width: int, count: int, random: np.random.Generator) -> Bits:
    """For the diffuser: 0, the strings with one 1 and with two, and `count` of every density."""
    single = np.eye(width, dtype=np.uint8)
    nearest_first = ((i, i + gap) for gap in range(1, width) for i in range(width - gap))
    pairs = [single[i] | single[j] for i, j in islice(nearest_first, _MOST_PAIRS)]
    density = np.geomspace(1 / width, 1, count)
    mixed = random.random((count, width)) < density[:, None]
    return np.vstack([np.zeros(width, np.uint8), single, *pairs, mixed])
