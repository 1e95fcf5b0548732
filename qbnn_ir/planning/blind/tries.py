"""The tries that look for a better string, until one is found or there can hardly be one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qbnn_ir.classical.counting import uniform_strings
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.plan import Stage
from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.planning.blind.certificate import design_certificate
from qbnn_ir.planning.blind.filters import Filters, Price, allowing, hopeful_filters
from qbnn_ir.planning.sample import sample_limit
from qbnn_ir.sim.unknown_count import GROWTH, PLAIN_COST, Misses, iteration_limits, limit_for

_FEWEST_WEIGHTS, _FEWEST_ROWS = 8, 12  # for filters to be worth a thought
_HOPEFUL_SAMPLE = 8192
_GUESSES = 3  # tries of the first filter alone, then of the first two, and so on
_HOPEFUL_MISSES = 5  # at the highest limit
_TRIES_PER_DRAW = 3


class Try(NamedTuple):
    stages: tuple[Stage, ...]  # the last is the full oracle's; any may have no iterations
    doubt: float  # if this try misses too: the most that the chance of that can have been


class PlainTries:
    """Fewer strings are marked at each higher score, so the limit never starts again."""

    def __init__(self, weight_count: int, doubt: float, random: np.random.Generator) -> None:
        self.doubt, self.random = doubt, random
        self._limits = iteration_limits(weight_count)

    def __call__(self, task: Task, best: Bits | None = None) -> Iterator[Try]:
        """`task` marks the strings that are better than `best`."""
        misses = Misses(task.network.weight_count)
        while misses.chance > self.doubt:
            misses.add(limit := next(self._limits))
            yield Try((Stage(task.criterion, int(self.random.integers(limit))),), misses.chance)


@dataclass
class StagedTries:
    """Hopeful tries, which are cheap, and once those fail, the tries of a certificate."""

    task: Task
    price_of: Callable[[Criterion], float]  # of one oracle and one diffuser
    doubt: float
    random: np.random.Generator

    def __post_init__(self) -> None:
        self._plain = PlainTries(self._weights, self.doubt, self.random)
        self._guesses = 0
        self._reach = 0.0  # the limit on iterations, as a plain search would count them

    def __call__(self, task: Task, best: Bits | None) -> Iterator[Try]:
        """`task` marks the strings that are better than `best`."""
        if self._is_worthwhile:
            yield from (Try(stages, 1.0) for stages in self._hopeful(task, best))
            pilot, sample = np.split(self._sample, [min(len(self._sample) // 8, 1024)])
            certificate = design_certificate(task, pilot, len(sample), self._price, self.doubt)
            plain = PLAIN_COST * -math.log(self.doubt) * 2 ** (self._weights / 2)
            if certificate.cost < plain * self._price(len(task.dataset)):
                yield from (Try(*pair) for pair in certificate.tries(sample, self.random))
                return
        yield from self._plain(task)

    def _hopeful(self, task: Task, best: Bits | None) -> Iterator[tuple[Stage, ...]]:
        misses = 0
        while (depth := self._guesses // _GUESSES + 1) <= len(self._first_filters.stages):
            self._guesses += 1
            yield (*self._first_filters.stages[:depth], Stage(task.criterion, 0))
        while misses < _HOPEFUL_MISSES:
            stages, gain = self._filters(best)
            highest = limit_for(gain / 2**self._weights)
            for _ in range(_TRIES_PER_DRAW):
                self._reach = max(self._reach * GROWTH, 2 * math.sqrt(gain))
                limit = math.ceil(self._reach / math.sqrt(gain))
                yield (
                    *stages,
                    Stage(task.criterion, int(self.random.integers(min(limit, highest)))),
                )
                if limit >= highest:
                    misses += 1
                    break

    def _filters(self, best: Bits | None) -> Filters:
        sample = self._sample[:_HOPEFUL_SAMPLE]
        return hopeful_filters(self.task, best, sample, self._price, self.random)

    @property
    def _weights(self) -> int:
        return self.task.network.weight_count

    @cached_property
    def _is_worthwhile(self) -> bool:
        is_large = self._weights >= _FEWEST_WEIGHTS and len(self.task.dataset) >= _FEWEST_ROWS
        return is_large and bool(self._first_filters.stages)

    @cached_property
    def _first_filters(self) -> Filters:
        return self._filters(None)

    @cached_property
    def _sample(self) -> Bits:
        """The only strings that are scored without having been measured."""
        return uniform_strings(self._weights, sample_limit(self._weights), self.random)

    @cached_property
    def _price(self) -> Price:
        """Between the prices of two compiled filters, and beyond them at the same rate a row."""
        rows = self.random.permutation(len(self.task.dataset)).tolist()
        sizes = 3, min(len(rows), 24)
        few, many = (self.price_of(allowing(self.task, rows[:size], size // 8)) for size in sizes)
        each = max(many - few, 1) / (sizes[1] - sizes[0])
        return lambda size: max(few + each * (size - sizes[0]), few / 2, 1)
