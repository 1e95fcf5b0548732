"""Exact counts where some of a row's conditions read only the later weights.

With an argmax on the inputs, a row is lost once its class is beaten by any one rival, whatever the
other units are. So the later weights, a *prefix* of the string's number, are swept first, against
the conditions that they settle. Only the prefixes that survive are swept in full.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.classical.blocks import LANE_BITS, PLACE_BITS, Tables, block_marks, tabulate
from qbnn_ir.classical.exhaustive import seconds_per_string
from qbnn_ir.classical.folding import EITHER, FIXED, FoldedTask
from qbnn_ir.classical.scoring import to_bits
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.strings import from_numbers
from qbnn_ir.support.deadline import check_deadline
from qbnn_ir.support.progress import progress_bar

_BLOCKS_AT_ONCE = 1 << 13
_MOST_PREFIXES = 1 << 25
_SWEPT_WEIGHTS = 20  # too few to be worth pruning


@dataclass(frozen=True, eq=False)
class LiveBlocks:
    """The blocks that hold a marked string."""

    weight_count: int
    tables: Tables
    blocks: NDArray[np.int64]
    counts: NDArray[np.int64]

    @property
    def count(self) -> int:
        return int(self.counts.sum()) >> max(LANE_BITS - self.weight_count, 0)

    def draw(self, count: int, random: np.random.Generator) -> Bits:
        ends = self.counts.cumsum()
        ranks = random.integers(0, ends[-1], count)
        holding = ends.searchsorted(ranks, "right")
        chosen, positions = np.unique(holding, return_inverse=True)
        starts = self.counts[chosen].cumsum() - ends[chosen]
        return from_numbers(self._numbers(chosen)[ranks + starts[positions]], self.weight_count)

    def numbers(self) -> NDArray[np.int64]:
        return self._numbers(np.arange(len(self.blocks)))[: self.count]

    def _numbers(self, chosen: NDArray[np.intp]) -> NDArray[np.int64]:
        numbers = [np.zeros(0, np.int64)]
        for start in range(0, len(chosen), _BLOCKS_AT_ONCE):
            blocks = self.blocks[chosen[start : start + _BLOCKS_AT_ONCE]]
            marks = block_marks(self.tables, blocks)
            block, word = np.nonzero(marks)
            at, bit = np.nonzero(to_bits(marks[block, word, None], 64))
            numbers.append((blocks[block[at]] << LANE_BITS) + 64 * word[at] + bit)
        return np.concatenate(numbers)


def count_by_prefixes(task: FoldedTask, seconds: float) -> LiveBlocks | None:
    """None if no condition reads only later weights, or it would take more than about `seconds`."""
    if task.weight_count > PLACE_BITS or not _first_cut(task):
        return None
    return _live_blocks(task, seconds)


def _live_blocks(task: FoldedTask, seconds: float) -> LiveBlocks | None:
    affordable = min(seconds / max(seconds_per_string(task), 1e-13), _MOST_PREFIXES << LANE_BITS)
    cut = _first_cut(task) if task.weight_count > _SWEPT_WEIGHTS else 0
    if cut:
        later = _live_blocks(_settled_from(task, cut), seconds)
        if later is None or later.count > min(_MOST_PREFIXES, affordable / 2**cut):
            return None
        firsts = np.unique(later.numbers() << cut >> LANE_BITS)
    else:
        cut, firsts = task.weight_count, np.zeros(1, np.int64)
    if len(firsts) << max(cut, LANE_BITS) > affordable:
        return None
    blocks = (firsts[:, None] + np.arange(1 << max(cut - LANE_BITS, 0))).ravel()
    tables, counts = tabulate(task), np.zeros(len(blocks), np.int64)
    with progress_bar("counting", len(blocks), " blocks") as progress:
        for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
            batch = slice(start, start + _BLOCKS_AT_ONCE)
            counts[batch] = np.bitwise_count(block_marks(tables, blocks[batch])).sum(axis=1)
            progress.update(len(counts[batch]))
            check_deadline()
    return LiveBlocks(task.weight_count, tables, blocks[counts > 0], counts[counts > 0])


def _lowest_positions(task: FoldedTask) -> list[int]:
    """The first weight on which each neuron depends."""
    lowest: list[int] = []
    for neuron in task.neurons:
        read = [lowest[edge.source] for edge in neuron.edges]
        own = [edge.position for edge in neuron.edges if edge.position != FIXED]
        lowest.append(min([*neuron.positions.tolist(), *read, *own]))
    return lowest


def _first_cut(task: FoldedTask) -> int:
    """The fewest first weights that some condition does without, or 0."""
    pairs = zip(_lowest_positions(task), task.neurons, strict=True)
    return min((low for low, n in pairs if low and (n.wanted != EITHER).any()), default=0)


def _settled_from(task: FoldedTask, cut: int) -> FoldedTask:
    """The conditions that the weights from `cut` on settle, as a task on those weights."""
    kept = [number for number, low in enumerate(_lowest_positions(task)) if low >= cut]
    return task.renumbered(kept, range(-cut, task.weight_count - cut), task.weight_count - cut)
