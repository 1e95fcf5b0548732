"""Weight strings to check when there are too many to check them all.

A random string is nearly always far from the threshold, where a faulty count still gives the
right sign. These are the strings where it does not.
"""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model import reference
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.task import Task

_WALKERS = 128
_SEARCH_WORK = 2**32  # products of an input and a weight
_MOST_MOVES = 4096
_MOST_PAIRS = 2**15  # all of them for up to 256 weights


def products(task: Task) -> int:
    """The work of scoring one string."""
    return len(task.dataset) * sum(len(neuron.inputs) for neuron in task.network.neurons)


def margins(task: Task, strings: Bits) -> NDArray[np.int64]:
    """The reference margins, in bounded memory."""
    size = max(2**23 // products(task), 1)
    starts = range(0, len(strings), size)
    return np.concatenate([reference.margins(task, strings[at : at + size]) for at in starts])


def distinct(packed: Bits) -> NDArray[np.intp]:
    """Where each row first occurs."""
    return np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)[1]


def near_threshold(task: Task, count: int, known: Bits, random: np.random.Generator) -> Bits:
    """A quarter each of: barely marked, barely unmarked, spread over the scores, and random.

    The search also starts from the `known` strings. It tries harder if it finds only one kind.
    """
    width = task.network.weight_count
    most = min(max(_SEARCH_WORK // (_WALKERS * products(task)), 4), _MOST_MOVES, 64 * width)
    for moves in (max(min(4 * width, most // 8), 1), most):
        starts = np.vstack([known, random.integers(0, 2, (_WALKERS, width), np.uint8)])
        packed, margin = _anneal(task, starts[:_WALKERS], moves, random)
        if margin.min() < 0 <= margin.max():
            break
    shuffled = random.permutation(distinct(packed))
    packed, margin = packed[shuffled], margin[shuffled]
    closest = np.argsort(_gap(margin), kind="stable")
    is_marked = margin[closest] >= 0
    _, level, sizes = np.unique(margin, return_inverse=True, return_counts=True)
    spread = np.argsort(random.random(len(level)) * sizes[level])
    kinds = closest[is_marked], closest[~is_marked], spread
    chosen = np.unique(np.concatenate([kind[: max(count // 4, 1)] for kind in kinds]))
    uniform = random.integers(0, 2, (max(count - len(chosen), 0), width), np.uint8)
    return np.vstack([known, np.unpackbits(packed[chosen], axis=1, count=width), uniform])


def _anneal(
    task: Task, strings: Bits, moves: int, random: np.random.Generator
) -> tuple[Bits, NDArray[np.int64]]:
    """Every string, packed, that is tried by walkers drawn to the threshold, and its margin."""
    width = task.network.weight_count
    margin = margins(task, strings)
    tried, found = [np.packbits(strings, axis=1)], [margin]
    hottest = task.dataset.points.mean() * np.geomspace(0.3, 3, _WALKERS)
    for move, cooling in enumerate(np.geomspace(1, 0.2, moves)):
        flips = random.random(strings.shape) < 0.5 / width
        flips[np.arange(_WALKERS), random.integers(0, width, _WALKERS)] = True
        moved = strings ^ flips
        tried.append(np.packbits(moved, axis=1))
        found.append(margins(task, moved))
        accepted = _gap(found[-1]) - _gap(margin) <= random.exponential(hottest * cooling)
        strings = np.where(accepted[:, None], moved, strings)
        margin = np.where(accepted, found[-1], margin)
        if move % 16 == 15:  # each walker joins a random other if that one is closer
            rival = random.permutation(_WALKERS)
            winner = np.where(_gap(margin[rival]) < _gap(margin), rival, np.arange(_WALKERS))
            strings, margin = strings[winner], margin[winner]
    return np.vstack(tried), np.concatenate(found)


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
