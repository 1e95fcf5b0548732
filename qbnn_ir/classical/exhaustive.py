"""Exhaustive search: tests every weight string against the model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from qbnn_ir.classical import scoring
from qbnn_ir.classical.folding import FoldedTask, fold
from qbnn_ir.classical.scoring import Words
from qbnn_ir.model.dataset import Dataset, Label
from qbnn_ir.model.network import Network
from qbnn_ir.model.strings import every_string
from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.sim.sweep.patterns import PatternSweep, is_worth_keeping, sweep_patterns
from qbnn_ir.support.limits import SWEPT_WEIGHTS

if TYPE_CHECKING:
    from qbnn_ir.classical.blocks import Tables

_DIRECT_WEIGHTS = 18
_DIRECT_SECONDS = 0.3  # what loading a kernel takes
_MANY_ROWS = 2000


@dataclass(frozen=True, eq=False)
class ModelMarker:
    """Marks strings, by number, from the model. A small sweep is kept, as planners ask again."""

    task: FoldedTask
    _kept: dict[tuple[int, int], Words] = field(default_factory=dict)

    @cached_property
    def seconds(self) -> float:
        return seconds_per_string(self.task)

    def __call__(self, start: int, size: int) -> Words:
        if self._is_direct:
            return self._direct[start // 64 : -(-(start + size) // 64)]
        from qbnn_ir.classical.blocks import LANE_BITS, block_marks

        if (marks := self._kept.get((start, size))) is None:
            blocks = np.arange(start >> LANE_BITS, start + size >> LANE_BITS)
            marks = block_marks(self._tables, blocks).ravel()
            if is_worth_keeping(self.task.weight_count, size):
                self._kept[start, size] = marks
        return marks

    @cached_property
    def _is_direct(self) -> bool:
        """Whether NumPy would finish before a kernel had loaded."""
        task = self.task
        terms = sum(len(neuron.positions) + len(neuron.edges) + 4 for neuron in task.neurons)
        work = _rows_to_reject(task) * terms << task.weight_count
        small = task.weight_count <= _DIRECT_WEIGHTS and work < _DIRECT_SECONDS / 2e-10
        return small or task.weight_count <= 14

    @cached_property
    def _direct(self) -> Words:
        return scoring.marks(self.task, _every_slice(self.task.weight_count))

    @cached_property
    def _tables(self) -> "Tables":
        from qbnn_ir.classical.blocks import tabulate

        return tabulate(self.task)


def sweep_model(
    task: Task, criteria: Sequence[Criterion], scheduler: str | None = None
) -> PatternSweep:
    weight_count = task.network.weight_count
    SWEPT_WEIGHTS.check(weight_count, task.span)
    markers = [marker(task, criterion) for criterion in criteria]
    return sweep_patterns(markers, range(weight_count), scheduler)


def marker(task: Task, criterion: Criterion | None = None) -> ModelMarker:
    """The same object for the same test, whatever else differs between the tasks."""
    labels = tuple(task.class_minimums)
    return _marker(task.network, task.dataset, labels, criterion or task.criterion)


@lru_cache(maxsize=12)
def _marker(
    network: Network, dataset: Dataset, labels: tuple[Label, ...], criterion: Criterion
) -> ModelMarker:
    task = Task(network.name, network, dataset, 0, dict.fromkeys(labels, 0))
    return ModelMarker(fold(task.restricted(criterion)))


def seconds_per_string(task: FoldedTask) -> float:
    """A rough forecast that is the same on every run, for choosing between methods."""
    steps = sum(3 + len(neuron.edges) ** 2 for neuron in task.neurons)
    return 2e-12 * _rows_to_reject(task) * (steps + 2 * int(task.slacks[0]).bit_length())


def strings_per_second(task: Task, seconds: float = 0.2) -> float:
    """The rate of exhaustive search on one core, measured on blocks drawn from the whole space."""
    from qbnn_ir.classical.blocks import LANE_BITS, PLACE_BITS, block_marks, tabulate

    tables, random = tabulate(fold(task)), np.random.default_rng(0)
    blocks = 1 << max(min(task.network.weight_count, PLACE_BITS) - LANE_BITS, 0)
    block_marks(tables, np.arange(1))  # loads the kernel
    start, swept, batch = time.process_time(), 0, 16
    while (elapsed := time.process_time() - start) < seconds or not swept:
        block_marks(tables, (random.integers(blocks) + np.arange(batch)) % blocks)
        swept += batch
        if elapsed < seconds / 100:
            batch *= 2
    return (swept << LANE_BITS) / elapsed


def _rows_to_reject(task: FoldedTask) -> int:
    """About how many rows it takes to reject a block. Among many, few may tell strings apart."""
    total, wrong_share = max(int(task.points[0].sum()), 1), 0.5
    if task.row_count > _MANY_ROWS:
        guesses = np.random.default_rng(0).integers(0, 2, (64, task.weight_count), np.uint8)
        wrong_share = max(scoring.lost_points(task, guesses)[0].mean(), 1) / total
    allowed = max(int(task.slacks[0]), 0) * task.row_count / total
    return min(task.row_count, int((1.5 * allowed + 6) / wrong_share))


def _every_slice(weight_count: int) -> Words:
    low = scoring.to_slices(every_string(min(weight_count, 6)))
    words = np.arange(1 << max(weight_count - 6, 0), dtype=np.uint64)
    high = -(words >> np.arange(max(weight_count - 6, 0), dtype=np.uint64)[:, None] & np.uint64(1))
    return np.concatenate([np.broadcast_to(low, (len(low), len(words))), high])
