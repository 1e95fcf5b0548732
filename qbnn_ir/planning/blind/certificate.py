"""Staged tries whose misses bound the chance that a better string exists.

Each try draws its filters' rows afresh, uniformly, so a better string passes them with a chance
that is known, whichever rows it gets wrong. If it passes, the sample gives a lower bound on its
gain. The full oracle then runs a random number of times, up to a limit at which so likely a string,
or any likelier set of strings, is found with a chance of at least `FOUND`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qbnn_ir.classical import scoring
from qbnn_ir.classical.exhaustive import marker
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.plan import Stage
from qbnn_ir.model.task import Task
from qbnn_ir.planning.blind.confidence import Bounds, Floats, survival
from qbnn_ir.planning.blind.filters import Price, allowing
from qbnn_ir.sim.unknown_count import FOUND, limit_for

_SIZES = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48)
_ITERATIONS = (1, 2, 3, 5)
_MOST_FILTERS = 4
_LEAST_SURVIVAL = 0.3  # less would take a great many tries, each with oracles to compile
_SAMPLE_DOUBT = 0.4  # of the doubt that is allowed goes to the sample's confidence limits


class FilterShape(NamedTuple):
    rows: int
    allowed: int  # wrong rows
    iterations: int  # at most


class _Design(NamedTuple):
    shapes: tuple[FilterShape, ...]
    bounds: Bounds
    survival: float
    spent: float  # on running the filters' stages once

    def cost(self, full: float) -> float:
        """Of dividing the doubt by e, for each square root of the number of strings."""
        per_try = (
            limit_for(1e-12) * 1e-6 / 2 * (full + 2 * self.spent) / math.sqrt(self.bounds.gain)
        )
        return per_try / -math.log1p(-FOUND * self.survival)


@dataclass(frozen=True)
class Certificate:
    task: Task  # marks the strings that are better
    shapes: tuple[FilterShape, ...]
    survival: float  # the least chance that a better string passes a draw of the filters
    doubt: float  # the chance of missing a better string that is allowed in the end
    cost: float  # a forecast of the whole

    def tries(
        self, sample: Bits, random: np.random.Generator
    ) -> Iterator[tuple[tuple[Stage, ...], float]]:
        """The stages of each try, and the most that the doubt can be if it misses too."""
        task, miss = self.task, 1 - FOUND * self.survival
        count = _tries_needed(self.doubt, self.survival)
        # A limit depends on the iterations before it, so every choice of those has its own.
        choices = np.cumprod([1, *(shape.iterations + 1 for shape in self.shapes[:-1])]).sum()
        margin = math.log(2 * choices * count / (_SAMPLE_DOUBT * self.doubt)) / len(sample)
        for done in range(1, count + 1):
            bounds, stages = Bounds.uniform(np.full(len(sample), 1 / len(sample)), margin), []
            for shape in self.shapes:
                rows = random.choice(len(task.dataset), shape.rows, replace=False).tolist()
                criterion = allowing(task, rows, shape.allowed)
                passing = scoring.passes(marker(task, criterion).task, sample).astype(float)
                share = bounds.share(passing)
                options = [
                    (bounds.after(passing, share, k), k) for k in range(shape.iterations + 1)
                ]
                bounds, iterations = max(
                    ((after, k) for after, k in options if after), key=lambda pair: pair[0].gain
                )
                stages.append(Stage(criterion, iterations))
            limit = limit_for(bounds.gain / 2**task.network.weight_count)
            stages.append(Stage(task.criterion, int(random.integers(limit))))
            yield tuple(stages), min(_SAMPLE_DOUBT * self.doubt + miss**done, 1.0)


def design_certificate(
    task: Task, pilot: Bits, sample_size: int, price: Price, doubt: float
) -> Certificate:
    """The cheapest sizes for the filters, by a beam search.

    The `pilot` strings say how often random strings are wrong. They are no part of the sample that
    gives the bounds, so the design cannot be fitted to that sample's luck.
    """
    dataset, full = task.dataset, price(len(task.dataset))
    slack = dataset.total - task.min_correct
    most_wrong = int(np.sort(dataset.points).cumsum().searchsorted(slack, "right"))
    rates, masses = _error_rates(task, pilot)
    margin = math.log(500 / (_SAMPLE_DOUBT * doubt)) / sample_size
    options = [
        (rows, allowed, chance, _binomial_cdf(rows, allowed, rates))
        for rows in _SIZES
        if 2 * rows <= len(dataset)
        for allowed in range(rows // 3 + 1)
        if (chance := survival(len(dataset), most_wrong, rows, allowed)) >= 0.5
        and (not allowed or survival(len(dataset), most_wrong, rows, allowed - 1) < 0.95)
    ]
    beam = [_Design((), Bounds.uniform(masses, margin), 1.0, 0.0)]
    best = beam[0]
    for _ in range(_MOST_FILTERS):
        longer = [
            _Design(
                (*design.shapes, FilterShape(rows, allowed, k)),
                after,
                design.survival * chance,
                (2 * k + 1) * design.spent + k * price(rows),
            )
            for design in beam
            for rows, allowed, chance, passing in options
            if design.survival * chance >= _LEAST_SURVIVAL
            for share in [design.bounds.share(passing)]
            for k in _ITERATIONS
            if (after := design.bounds.after(passing, share, k)) and after.gain > design.bounds.gain
        ]
        best = min([best, *longer], key=lambda design: design.cost(full))
        # With more filters to come, the full oracle will weigh less than it does now.
        ranked = (sorted(longer, key=lambda d: d.cost(full / less)) for less in (2, 6, 18))
        beam = list({design.shapes: design for order in ranked for design in order[:2]}.values())
    nats = -math.log((1 - _SAMPLE_DOUBT) * doubt)
    cost = nats * best.cost(full) * 2 ** (task.network.weight_count / 2)
    return Certificate(task, best.shapes, best.survival, doubt, cost)


def _tries_needed(doubt: float, survival: float) -> int:
    return math.ceil(math.log((1 - _SAMPLE_DOUBT) * doubt) / math.log1p(-FOUND * survival))


def _error_rates(task: Task, pilot: Bits) -> tuple[Floats, Floats]:
    """Shares of the points that strings lose, and the share of the strings that lose each."""
    model = marker(task).task
    scores = model.reachable - scoring.lost_points(model, pilot)[0]
    rates, times = np.unique((1 - scores / task.dataset.total).round(2), return_counts=True)
    return rates, times / len(pilot)


def _binomial_cdf(rows: int, allowed: int, rates: Floats) -> Floats:
    terms = (math.comb(rows, k) * rates**k * (1 - rates) ** (rows - k) for k in range(allowed + 1))
    return np.asarray(sum(terms))
