"""L-BFGS, for exact fits too large for least squares. Its memory is linear in the parameters."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.fit.domain import Domain
from qbnn_ir.workflows.fit.objective import Objective, Point

_MEMORY = 20  # steps from which the curvature is estimated
_TRIALS = 20  # how often to shorten a step before giving up


def lbfgs(objective: Objective, domain: Domain, point: Point) -> Iterator[Point]:
    """A point for each gradient, never higher than the last. Ends when stuck."""
    past: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    with suppress(Undefined):
        gradient = objective.loss_and_gradient(point.parameters)[1]
        while gradient.any():
            step = _newton_step(gradient, past, point.loss)
            for shortening in range(_TRIALS):
                wanted = point.parameters - step / 3**shortening
                trial = objective.at(domain.towards(point.parameters, wanted))
                if trial.loss < point.loss:
                    break
            else:
                return
            yield trial
            following = objective.loss_and_gradient(trial.parameters)[1]
            move, change = trial.parameters - point.parameters, following - gradient
            if move @ change > 0:
                past.append((move, change))
            point, gradient = trial, following


def _newton_step(gradient: Floats, past: Sequence[tuple[Floats, Floats]], loss: float) -> Floats:
    """The gradient times the inverse Hessian that past moves and their changes of slope imply."""
    if not past:
        return gradient * min(loss / float(gradient @ gradient), 1 / float(abs(gradient).max()))
    step, weights = gradient, []
    for move, change in reversed(past):
        weights.append(move @ step / (move @ change))
        step = step - weights[-1] * change
    move, change = past[-1]
    step = step * (move @ change / (change @ change))
    for (move, change), weight in zip(past, reversed(weights), strict=True):
        step = step + move * (weight - change @ step / (move @ change))
    return step
