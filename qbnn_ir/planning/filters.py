"""Choosing the rows of each filter, from the data and the sample alone.

A stage of k iterations multiplies the amplitude of the strings that pass by almost 2k + 1, and the
cost of all before it by just that. So each stage's own gates count for about a third of those of
the stage before, and the first few decide the cost. They take a handful of rows, chosen to reject
most of what the earlier stages left. Later filters grow quickly, and allow some wrong rows.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.planning.sample import Sample
from qbnn_ir.sim.grover import after_stage, amplified

_SMALL_FILTERS, _MOST_SMALL_ROWS = 5, 12
_LARGE_FILTERS, _GROWTH = 4, 1.8
_SMALL_SURVIVAL, _LARGE_SURVIVAL = 0.45, 0.8  # the least chance that a solution passes a filter
# What is left of a string's weight after a wrong row, so that the sample never runs out.
_FADE, _NOISY_FADE = 0.02, 0.3
_PAIR_PRODUCTS = 600_000_000  # strings times pairs of rows
_PRICED_ROWS = 4
_TRIALS = 400  # imagined solutions, to see how many points a filter must allow


@dataclass(frozen=True)
class Filter:
    criterion: Criterion
    survival: float  # the chance that a solution passes
    members: tuple[int, ...]  # its rows, by their place in the sample
    iterations: int = 0  # what the sample suggests; counts decide


@dataclass
class FilterSource:
    """Offers one filter after another. Each builds on those that were accepted."""

    task: Task
    sample: Sample
    price: Callable[[Criterion], float]
    diffuser: float  # its price
    random: np.random.Generator
    _accepted: list[Filter] = field(default_factory=list)
    _spent: float = 0  # on the accepted stages

    def __post_init__(self) -> None:
        size = self.sample.wrong.shape[1]
        self._chances = np.full(size, 1 / size)  # of each sampled string, after those stages
        self._risks = self.sample.risks.copy()
        self._prices: list[float] = []  # of filters of one row, two rows, and so on

    def offer(self) -> Filter | None:
        """The next filter, or None when the full oracle would cost little more."""
        rows = len(self.sample.rows)
        if len(self._accepted) < _SMALL_FILTERS and rows and (found := self._small()):
            return found
        sizes = [len(earlier.members) for earlier in self._accepted]
        used = self._used()
        size = min(max(len(used), int(_GROWTH * max(sizes, default=2))), rows)
        is_needless = size <= max(sizes, default=0) or 3 * size > 2 * len(self.task.dataset)
        if is_needless or len(self._accepted) >= _SMALL_FILTERS + _LARGE_FILTERS:
            return None
        members = self._greedy(size, used, _NOISY_FADE if self._risks.any() else _FADE)
        return self._filter(members, self._allowance(members, _LARGE_SURVIVAL))

    def accept(self, found: Filter) -> None:
        self._accepted.append(found)
        if found.iterations:
            passes = self.sample.wrong[list(found.members)].sum(axis=0) == 0
            self._chances = after_stage(self._chances, passes, found.iterations)
            self._spent = self._total(found.iterations, len(found.members))
            self._risks[list(found.members)] = 0

    def reject(self, found: Filter) -> None:
        """One of its rows at least is not to be trusted, and the likelier the riskier it was."""
        members = list(found.members)
        self._risks[members] = np.minimum(self._risks[members] / max(1 - found.survival, 0.01), 0.9)

    def _small(self) -> Filter | None:
        """The rows and iterations that give the least cost for the amplitude that they gain."""
        order = self._greedy(min(_MOST_SMALL_ROWS, len(self.sample.rows)), self._pair(), _FADE)
        if not self._prices:
            sizes = range(1, _PRICED_ROWS + 1)
            self._prices = [self.price(self._filter(order[:size], 0).criterion) for size in sizes]
        shares = np.cumprod(1 - self.sample.wrong[order], axis=0) @ self._chances
        survivals = np.cumprod(1 - self._risks[order])
        options = []
        for size, (share, survival) in enumerate(zip(shares, survivals, strict=True), 1):
            if size > 1 and survival < _SMALL_SURVIVAL:
                break
            for iterations in (1, 2, 3):
                gain = math.sqrt(amplified(share, iterations) / share) if share else 0
                if gain > 1.2:
                    # The later stages come to about 0.7 of one that is half as large again.
                    later = 0.7 * (1.5 * self._price(max(size, 3)) + self.diffuser)
                    cost = (self._total(iterations, size) + later) / gain / survival**0.25
                    options.append((cost, size, iterations))
        if not options:
            return None
        _, size, iterations = min(options)
        return self._filter(order[:size], 0, iterations)

    def _total(self, iterations: int, rows: int) -> float:
        own = self._price(rows) + self.diffuser
        return (2 * iterations + 1) * self._spent + iterations * own

    def _price(self, rows: int) -> float:
        """The smallest filters have constructions of their own. Past them each row adds alike."""
        return self._prices[min(rows, _PRICED_ROWS) - 1] * max((rows + 1) / (_PRICED_ROWS + 1), 1)

    def _pair(self) -> list[int]:
        """The two rows to start from. Alone, every row rejects about half of the strings."""
        rows = len(self.sample.rows)
        strings = max(_PAIR_PRODUCTS // rows**2, 1)
        right, chances = 1 - self.sample.wrong[:, :strings], self._chances[:strings]
        passing = (right * (chances / chances.sum()).astype(np.float32)) @ right.T
        burden = 2 + 1.5 * self.sample.distances + 12 * np.add.outer(self._risks, self._risks)
        # A pair that no string passes may well contradict itself.
        merit = np.where(passing > 0, -np.log(passing.clip(0.01)) / burden, 0)
        return list(dict.fromkeys(divmod(int(merit.argmax()), rows)))

    def _greedy(self, size: int, start: Sequence[int], fade: float) -> list[int]:
        """Each next row rejects the most of what is left, for its gates and its risk."""
        sample, chosen = self.sample, list(start)
        errors = sample.wrong[chosen].sum(axis=0)
        while len(chosen) < size:
            left = self._chances.astype(np.float32) * fade ** (errors - errors.min())
            rejected = np.clip(sample.wrong @ left / max(left.sum(), 1e-30), 0, 0.95)
            # A row that is near another is cheap, as only the inputs that differ are recounted.
            nearest = sample.distances[chosen].min(axis=0, initial=0.5)
            merit = -np.log1p(-rejected) / (1 + 2 * nearest + 12 * self._risks)
            merit[chosen] = -1
            at_once = min(max(len(chosen) // 8, 1), size - len(chosen))
            batch = np.argsort(-merit, kind="stable")[:at_once]
            chosen += batch.tolist()
            errors += sample.wrong[batch].sum(axis=0)
        return chosen

    def _used(self) -> list[int]:
        return list(dict.fromkeys(row for found in self._accepted for row in found.members))

    def _losses(self, members: Sequence[int]) -> NDArray[np.int64]:
        """The points that imagined solutions lose on these rows."""
        missed = self.random.random((_TRIALS, len(members))) < self._risks[list(members)]
        return np.asarray(missed @ self.task.dataset.points[self.sample.rows[list(members)]])

    def _allowance(self, members: Sequence[int], survival: float) -> int:
        slack = self.task.dataset.total - self.task.min_correct
        return min(int(np.quantile(self._losses(members), survival, method="higher")), slack)

    def _filter(self, members: Sequence[int], allowance: int, iterations: int = 0) -> Filter:
        rows = np.sort(self.sample.rows[list(members)])
        minimum = max(int(self.task.dataset.points[rows].sum()) - allowance, 0)
        minimums = (minimum, *[0] * len(self.task.class_minimums))
        survival = float(np.mean(self._losses(members) <= allowance))
        return Filter(
            Criterion(tuple(rows.tolist()), minimums), survival, tuple(members), iterations
        )
