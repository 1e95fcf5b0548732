"""Spending a budget of steps on descents from many starts.

Along an encoding weight the loss has a local minimum every period or so, and one descent seldom
finds a target's frequencies.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TypeAlias

import numpy as np

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.fit.domain import Domain
from qbnn_ir.workflows.fit.frequencies import encoding_weights, strongest_frequencies
from qbnn_ir.workflows.fit.objective import Objective, Point

Descend: TypeAlias = Callable[[Point], Iterator[Point]]

_EXPLORING = 0.8  # the share of the steps in which a descent may be given up for a new start
_WINDOW = 3  # steps over which a descent's pace is measured
_HORIZON = 8  # windows for which that pace is taken to hold
_CANDIDATES = 16  # random points drawn for each restart
_WAVES = 0.5, 24.0  # the range of an encoding weight, in radians over half the data's width


def search(descend: Descend, first: Point, restarts: "Restarts", steps: int) -> Iterator[Point]:
    """The best point after each step. Towards the end only the best descent goes on."""
    best, leader = first, descend(first)
    descent, losses = leader, [first.loss]
    for _ in range(int(_EXPLORING * steps)):
        if (point := next(descent, None)) is not None:
            losses.append(point.loss)
            if point.loss < best.loss:
                best, leader = point, descent
        yield best
        if point is None or not _is_promising(losses, best.loss):
            start = restarts.draw(best)
            descent, losses = descend(start), [start.loss]
    yield from leader


def _is_promising(losses: list[float], best: float) -> bool:
    """Whether a descent, at its present pace, will soon halve the best loss."""
    if len(losses) <= _WINDOW:
        return True
    return losses[-1] * (losses[-1] / losses[-1 - _WINDOW]) ** _HORIZON < best / 2


class Restarts:
    """Draws new starts: wholly random ones, and the best point with some parameters redrawn.

    Every other start takes its encoding weights from the frequencies that the data shows.
    """

    def __init__(self, objective: Objective, domain: Domain, inside: Floats, seed: int) -> None:
        self._objective, self._domain, self._inside = objective, domain, inside
        self._random, self._drawn = np.random.default_rng(seed), 0
        weights = encoding_weights(objective.evaluator.circuit, objective.inputs.mean(axis=0))
        self._weights = [weight for weight in weights if weight.is_linear]
        self._inputs = np.array([weight.input for weight in self._weights], int)
        self._is_bounded = domain.is_restricted.copy()
        self._is_bounded[[weight.position for weight in self._weights]] = False

    def draw(self, best: Point) -> Point:
        random, points = self._random, []
        self._drawn += 1
        seen = self._from_peaks() if self._drawn % 2 and self._weights else None
        kept = random.choice([0, random.random()]) if seen is None else 0
        axes = self._domain.axes(self._inside) if self._is_bounded.any() else None
        for _ in range(_CANDIDATES):
            fresh = self._fresh(
                self._at_random() if seen is None else seen * random.choice([-1, 1])
            )
            if axes is not None:
                walked = self._inside + axes @ random.normal(size=axes.shape[1])
                fresh = np.where(self._is_bounded, walked, fresh)
            stays = random.random(len(fresh)) < kept
            stays[random.integers(self._objective.circuit_size)] = False
            wanted = self._domain.towards(self._inside, np.where(stays, best.parameters, fresh))
            with suppress(Undefined):
                points.append(self._objective.at(wanted))
        if points and axes is not None:  # a mean of points is well inside, wherever they began
            middle = np.mean([self._inside, *(point.parameters for point in points)], axis=0)
            self._inside = self._domain.towards(self._inside, middle)
        return min(points, key=lambda point: point.loss, default=best)

    def _fresh(self, frequencies: Floats) -> Floats:
        fresh = self._random.uniform(-np.pi, np.pi, self._objective.circuit_size)
        for weight, frequency in zip(self._weights, frequencies.tolist(), strict=True):
            fresh[weight.position] = weight.giving(frequency)
        return self._objective.starting_at(fresh)

    def _at_random(self) -> Floats:
        waves = np.exp(self._random.uniform(*np.log(_WAVES)))
        return self._random.uniform(-waves, waves, len(self._weights)) / self._reach

    def _from_peaks(self) -> Floats | None:
        """A frequency for each weight. A circuit's own are sums and differences of those."""
        if not len(self._peaks):
            return None
        random, inputs, count = self._random, self._inputs, len(self._inputs)
        first, second = self._peaks[:, inputs][
            [0, min(random.geometric(0.7), len(self._peaks) - 1)]
        ]
        gates, turn = np.bincount(inputs)[inputs], random.permutation(count) % 2
        if gates.max() == 1:  # a controlled rotation turns at half its angle's rate
            return np.asarray(first * (1 if self._drawn == 1 else random.choice([1, 1, 2, 0.5])))
        guesses = (
            first / gates,
            (first + np.where(turn, second, -second)) / 2,
            np.where(turn, first, second),
            np.where(turn, random.choice([first, second]), first - second),
            np.where(turn, first, self._at_random()),
        )
        return np.asarray(guesses[random.integers(len(guesses))])

    @cached_property
    def _reach(self) -> Floats:
        widths = np.ptp(self._objective.inputs, axis=0)[self._inputs]
        return np.where(widths > 0, widths / 2, 1)

    @cached_property
    def _peaks(self) -> Floats:
        return strongest_frequencies(self._objective.inputs, self._objective.targets)
