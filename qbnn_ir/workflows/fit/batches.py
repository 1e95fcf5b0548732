"""Adam on mini-batches, for data that a circuit cannot fit exactly and should not memorise."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.fit.domain import Domain
from qbnn_ir.workflows.fit.objective import Objective, Point

_RATE = 0.05
_MOMENTUM, _MEMORY = 0.9, 0.99  # what is kept, at each step, of the mean slope and of its square
_DECAY, _OUTPUT_DECAY = 2.0, 0.03
_RACING = 0.3  # the share of the steps that is divided among the starts
_CHECKS = 25  # how often the validation rows are scored
_PATIENCE = 10  # checks without a better validation loss, after which training stops
_MOST_WATCHED = 512  # training rows whose loss is followed


class Checkpoint(NamedTuple):
    """Parameters, with their loss on some training rows and on the validation rows."""

    objective: Objective
    point: Point
    validation: Point | None = None

    @property
    def merit(self) -> float:
        return (self.validation or self.point).loss


class Adam:
    """One descent, on all but the `held` rows. `units` are from `starts.weight_units`.

    Encoding weights decay, the faster the more of them there are to a row. A circuit whose weights
    grow freely reaches high frequencies, with which it memorises its rows.
    """

    def __init__(
        self,
        objective: Objective,
        domain: Domain,
        start: Floats,
        units: Floats,
        held: NDArray[np.intp],
        batch: int,
        random: np.random.Generator,
    ) -> None:
        self.domain, self._paces, self._random = domain, np.fmin(units, 1), random
        self.training = objective.take(np.setdiff1d(np.arange(len(objective.data)), held))
        self._validation = objective.take(held) if len(held) else None
        rows = len(self.training.data)
        is_weight = ~np.isnan(units)
        self._decays = is_weight * min(_DECAY * is_weight.sum() / rows, 1)
        self._decays[objective.circuit_size :] = _OUTPUT_DECAY
        self._watched = self.training.take(np.sort(random.permutation(rows)[:_MOST_WATCHED]))
        self.parameters, self._steps, self._batches = start, 0, self._shuffled(rows, batch)
        self._mean = self._square = np.zeros(len(start))

    def step(self, rate: float) -> None:
        with suppress(Undefined):  # a batch with an infinite slope is passed over
            gradient = self.training.loss_and_gradient(self.parameters, next(self._batches))[1]
            self._steps += 1
            self._mean = _MOMENTUM * self._mean + (1 - _MOMENTUM) * gradient
            self._square = _MEMORY * self._square + (1 - _MEMORY) * gradient**2
            size = np.sqrt(self._square / (1 - _MEMORY**self._steps))
            size += 1e-8 * size.max() + 1e-300  # what only rounding moves must stay
            move = rate / (1 - _MOMENTUM**self._steps) * self._paces * self._mean / size
            move += rate * self._decays * self.parameters
            self.parameters = self.domain.towards(self.parameters, self.parameters - move)

    def check(self, parameters: Floats) -> Checkpoint:
        validation = self._validation.at(parameters) if self._validation else None
        return Checkpoint(self._watched, self._watched.at(parameters), validation)

    def _shuffled(self, rows: int, batch: int) -> Iterator[NDArray[np.intp]]:
        """The rows that an epoch leaves over begin the next."""
        waiting = np.empty(0, np.intp)
        while True:
            if len(waiting) < min(batch, rows):
                waiting = np.append(waiting, self._random.permutation(rows))
            yield waiting[:batch]
            waiting = waiting[batch:]


def race(descents: list[Adam], best: Checkpoint, steps: int) -> Iterator[tuple[Adam, Checkpoint]]:
    """The best so far after each step. Each start has a short trial, and the best one goes on."""
    leader, trial = descents[0], int(_RACING * steps) // len(descents) if descents[1:] else 0
    results = []
    for descent in descents if trial else ():
        for _ in range(trial):
            descent.step(_RATE)
            yield leader, best
        results.append((descent.check(descent.parameters), descent))
        best, leader = min(results, key=lambda pair: pair[0].merit + pair[0].point.loss)
    left, stale = steps - trial * len(descents), 0
    for step in range(left):
        leader.step(_RATE * (1 + math.cos(math.pi * step / left)) / 2)
        if (left - step - 1) % max(left // _CHECKS, 1) == 0:
            latest = leader.check(leader.parameters)
            best, stale = (latest, 0) if latest.merit < best.merit else (best, stale + 1)
        yield leader, best
        if best.validation and stale >= _PATIENCE:
            return
