"""Spending a budget of steps on descents from many starts.

Along an encoding weight the loss has a local minimum every period or so, and one descent seldom
finds a target's frequencies.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from qbnn_ir.analysis.domains import Undefined, angles, calls
from qbnn_ir.angles import Symbol, symbols
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.fit.descent import LeastSquares, Point

_WINDOW = 3  # steps over which a descent's pace is measured
_HORIZON = 8  # windows for which that pace is taken to hold
_CANDIDATES = 16  # random points drawn for each restart
_WAVES = 0.5, 24.0  # the range of an encoding weight, in radians over half the data's width


def search(
    problem: LeastSquares, first: Point, restarts: "Restarts", exploring: int
) -> Iterator[Point]:
    """The best point after each step. After `exploring` steps only the best descent goes on."""
    best, leader = first, problem.descend(first)
    descent, losses = leader, [first.loss]
    for _ in range(exploring):
        if (point := next(descent, None)) is not None:
            losses.append(point.loss)
            if point.loss < best.loss:
                best, leader = point, descent
        yield best
        if point is None or not _is_promising(losses, best.loss):
            start = restarts.draw(best)
            descent, losses = problem.descend(start), [start.loss]
    yield from leader


def _is_promising(losses: list[float], best: float) -> bool:
    """Whether a descent, at its present pace, will soon halve the best loss."""
    if len(losses) <= _WINDOW:
        return True
    return losses[-1] * (losses[-1] / losses[-1 - _WINDOW]) ** _HORIZON < best / 2


class Restarts:
    """Draws new starts: wholly random ones, and the best point with some parameters redrawn."""

    def __init__(self, problem: LeastSquares, seed: int) -> None:
        self._problem, self._random = problem, np.random.default_rng(seed)
        read = (symbol for variable in problem.circuit.inputs for symbol in variable.symbols)
        reach = dict(zip(read, np.ptp(problem.inputs, axis=0) / 2, strict=True))
        spans = _encoding_weights(problem.circuit, reach)
        self._spans = np.array([spans.get(s, 0.0) for s in problem.trained])

    def draw(self, best: Point) -> Point:
        kept = self._random.choice([0, self._random.random()])
        points = []
        for _ in range(_CANDIDATES):
            fresh = self._fresh(best.parameters)
            stays = self._random.random(len(fresh)) < kept
            stays[self._random.integers(len(fresh))] = False
            with suppress(Undefined):
                points.append(self._problem.at(np.where(stays, best.parameters, fresh)))
        return min(points, key=lambda point: point.loss, default=best)

    def _fresh(self, best: Floats) -> Floats:
        draws = self._random.uniform(-1, 1, len(best))
        waves = np.exp(self._random.uniform(*np.log(_WAVES)))
        scales = np.divide(waves, self._spans, np.full(len(best), np.pi), where=self._spans > 0)
        # The domain is unknown, but the best point is in it, and mostly so is all nearer to 0.
        return np.where(self._problem.is_restricted, best * abs(draws), draws * scales)


def _encoding_weights(circuit: Circuit, reach: dict[Symbol, float]) -> dict[Symbol, float]:
    """Each parameter that multiplies an input, and half the width of that input's range."""
    spans: dict[Symbol, float] = {}
    for angle, _ in angles(circuit):
        for call in (call for call in calls(angle) if call.function == "*"):
            for weight, other in (call.arguments, call.arguments[::-1]):
                if widths := [reach[symbol] for symbol in symbols(other) if symbol in reach]:
                    spans |= dict.fromkeys(symbols(weight), max(widths))
    return spans
