"""The weight strings by which criteria they meet, which settles a staged search's outcome."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.classical import scoring
from qbnn_ir.classical.counting import Count, count_strings, uniform_strings
from qbnn_ir.classical.estimation import Estimate, first_estimate, mixed
from qbnn_ir.classical.exhaustive import marker, sweep_model
from qbnn_ir.classical.folding import FoldedTask
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.strings import to_text
from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.sim.sweep.patterns import PatternSweep
from qbnn_ir.support.limits import SWEPT_WEIGHTS

QUICKLY_SWEPT_WEIGHTS = 28  # patterns are counted many times over for one plan
_SOLUTIONS_DRAWN = 4096
_DRAWN_AT_ONCE = 1 << 17


@dataclass(frozen=True, eq=False)
class SampledPatterns:
    """`counts[p]` strings meet criterion `i` for each bit `i` that `p` has, and no other."""

    counts: NDArray[np.float64]  # whole numbers when they are exact
    exact: bool
    draw: Callable[[int, int, np.random.Generator], Bits] = field(repr=False)  # pattern, how many

    def shots(self, pattern: int, count: int, random: np.random.Generator) -> dict[str, int]:
        """How often each string comes up in so many draws."""
        times: Counter[str] = Counter()
        for done in range(0, count, _DRAWN_AT_ONCE):
            times.update(to_text(self.draw(pattern, min(count - done, _DRAWN_AT_ONCE), random)))
        return times

    def some(self, pattern: int, most: int) -> list[str]:
        """Distinct strings of one pattern, from enough draws to be likely to meet them all."""
        draws = min(16 * min(most, math.ceil(self.counts[pattern])), _DRAWN_AT_ONCE)
        return list(self.shots(pattern, draws, np.random.default_rng(0)))[:most]


Patterns: TypeAlias = PatternSweep | SampledPatterns


def count_patterns(
    task: Task, criteria: Sequence[Criterion], scheduler: str | None = None, seed: int = 0
) -> Patterns:
    """Exact where a sweep is quick. Else the marked strings are counted, or taken from
    `task.solutions`, and a weighted sample shares them and the others out among the patterns."""
    weight_count = task.network.weight_count
    if weight_count <= (SWEPT_WEIGHTS.most if scheduler else QUICKLY_SWEPT_WEIGHTS):
        return sweep_model(task, criteria, scheduler)
    sample = partial(first_estimate, marker(task).task, seed)
    if task.solutions is None:
        return sampled_patterns(task, criteria, count_strings(task, scheduler, seed), sample)
    if sample().share:
        given = Count(task.solutions, False, 0.0, "as given", sample().draw_marked)
        return sampled_patterns(task, criteria, given, sample)
    # With no solution in hand, they are taken to pass only the criteria that they cannot fail.
    patterns = _shared_out(task, criteria, [_unmarked(task, task.solutions, sample())])
    certain = sum(_is_implied(task, criterion) << bit for bit, criterion in enumerate(criteria))
    patterns.counts[certain] += task.solutions
    return patterns


def sampled_patterns(
    task: Task, criteria: Sequence[Criterion], marked: Count, sample: Callable[[], Estimate]
) -> Patterns:
    """The patterns from a count of the task's marked strings. Only filters need the sample."""
    unmarked = 2**task.network.weight_count - marked.marked
    if set(criteria) == {task.criterion}:
        counts = np.zeros(1 << len(criteria))
        counts[0], counts[-1] = unmarked, marked.marked
        return SampledPatterns(
            counts, marked.exact, partial(_draw_plain, marker(task).task, marked)
        )
    strata = [_unmarked(task, marked.marked, sample())]
    if marked.marked:
        solutions = _drawn(marked.draw)
        strata.append((solutions, np.full(len(solutions), marked.marked / len(solutions))))
    return _shared_out(task, criteria, strata)


@lru_cache(maxsize=2)
def _drawn(draw: Callable[[int, np.random.Generator], Bits]) -> Bits:
    return draw(_SOLUTIONS_DRAWN, np.random.default_rng(0))


def _unmarked(task: Task, marked: int, sample: Estimate) -> tuple[Bits, NDArray[np.float64]]:
    """The sample's unmarked strings, and how many strings each stands for."""
    chosen = ~scoring.passes(marker(task).task, sample.strings)
    masses = sample.masses[chosen]
    return sample.strings[chosen], masses / masses.sum() * (2**task.network.weight_count - marked)


def _shared_out(
    task: Task, criteria: Sequence[Criterion], strata: list[tuple[Bits, NDArray[np.float64]]]
) -> SampledPatterns:
    tests = [marker(task, criterion).task for criterion in criteria]
    strings, numbers = (np.concatenate(column) for column in zip(*strata, strict=True))
    patterns = _patterns_of(tests, strings)

    def draw(pattern: int, count: int, random: np.random.Generator) -> Bits:
        members = np.flatnonzero(patterns == pattern)
        chosen = random.choice(members, count, p=numbers[members] / numbers[members].sum())
        return mixed(strings[chosen], lambda new: _patterns_of(tests, new) == pattern, random)

    return SampledPatterns(
        np.bincount(patterns, numbers, 1 << len(criteria)).astype(float), False, draw
    )


def _patterns_of(tests: Sequence[FoldedTask], strings: Bits) -> NDArray[np.int64]:
    slices, patterns = scoring.to_slices(strings), np.zeros(len(strings), np.int64)
    for bit, test in enumerate(tests):
        patterns |= scoring.to_bits(scoring.marks(test, slices), len(strings)).astype(int) << bit
    return patterns


def _draw_plain(
    task: FoldedTask, marked: Count, pattern: int, count: int, random: np.random.Generator
) -> Bits:
    if pattern:
        return marked.draw(count, random)
    strings = np.zeros((0, task.weight_count), np.uint8)
    while len(strings) < count:
        guesses = uniform_strings(task.weight_count, max(count, 1024), random)
        strings = np.concatenate([strings, guesses[~scoring.passes(task, guesses)]])
    return strings[:count]


def _is_implied(task: Task, criterion: Criterion) -> bool:
    pairs = zip(task.goals, task.restricted(criterion).goals, strict=True)
    return all(
        part.minimum == 0 or part.total - part.minimum >= whole.total - whole.minimum
        for whole, part in pairs
    )
