"""Levenberg and Marquardt's method for least squares.

The loss is a sum of squares and the simulator gives every row's slopes in one pass, so this takes
tens of steps where gradient descent takes thousands, and has no learning rate to choose.
"""

from collections.abc import Iterator

import numpy as np

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.fit.domain import Domain
from qbnn_ir.workflows.fit.objective import Objective, Point

_TRIALS = 20  # how often to shorten a step before giving up
_LEAST_CAUTION = 1e-3
# It holds every slope and solves a dense system, so it is for problems within these.
_MOST_SLOPES, _MOST_UNKNOWNS = 20_000_000, 600


def is_small(objective: Objective) -> bool:
    sides = objective.targets.size, objective.size
    return sides[0] * sides[1] <= _MOST_SLOPES and min(sides) <= _MOST_UNKNOWNS


def levenberg_marquardt(objective: Objective, domain: Domain, point: Point) -> Iterator[Point]:
    """A point for each Jacobian, never higher than the last. Ends when stuck."""
    damping, caution = 0.0, _LEAST_CAUTION
    while True:
        try:
            jacobian = objective.jacobian(point.parameters)
        except Undefined:
            return
        damping = damping or float(np.vdot(jacobian, jacobian)) / objective.size or 1.0
        misses = (point.outputs - objective.targets).ravel()
        walls = domain.walls(point.parameters) * np.linalg.norm(misses)
        misses = np.append(misses, np.zeros(len(walls)))
        for _ in range(_TRIALS):
            system = np.vstack([jacobian, caution * walls]) if len(walls) else jacobian
            try:
                trial = objective.at(point.parameters - _damped_step(system, misses, damping))
            except Undefined:
                # At a caution of 1 no step can use up a margin that is linear.
                caution, damping = (3 * caution, damping) if caution < 1 else (1, 4 * damping)
                continue
            if trial.loss < point.loss:
                break
            damping *= 4
        else:
            yield point
            return
        point, damping, caution = trial, damping / 5, max(caution / 2, _LEAST_CAUTION)
        yield point


def _damped_step(jacobian: Floats, misses: Floats, damping: float) -> Floats:
    """Minimise `|jacobian step - misses|^2 + damping |step|^2`, by the smaller of two systems."""
    is_tall = len(jacobian) >= jacobian.shape[1]
    gram = jacobian.T @ jacobian if is_tall else jacobian @ jacobian.T
    np.fill_diagonal(gram, gram.diagonal() * (1 + 1e-13) + damping)  # never singular
    solution = np.asarray(np.linalg.solve(gram, misses @ jacobian if is_tall else misses), float)
    return solution if is_tall else solution @ jacobian
