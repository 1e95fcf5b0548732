"""Sampling a function that a circuit is to be fitted to."""

from itertools import product

import numpy as np

from qbnn_ir.angles import evaluate, show
from qbnn_ir.model.circuit import Fit, Function
from qbnn_ir.model.dataset import Samples
from qbnn_ir.support import limits
from qbnn_ir.support.diagnostics import error
from qbnn_ir.workflows.circuits.inputs import Floats, by_symbol

_MOST_CORNERS = 256
_MOST_DOUBLED = 8192
_BETWEEN = (3 - 5**0.5) / 2  # of the way to the next point: far from every simple fraction
_ROUGH = 0.2  # by how much of its spread a target may miss the lines between its points


def sample_function(job: Fit, function: Function, is_cheap: bool, seed: int) -> Samples:
    """A fit on too few points could match them all with the wrong frequency, so more are taken."""
    columns = job.circuit.input_count
    parameters = sum(variable.size for variable in job.circuit.parameters)
    points = job.points or max((256 if is_cheap else 16) * max(columns, 1), 3 * parameters)
    limits.CELLS.check(points * columns, job.span)
    if columns == 1:
        while not job.points and points <= _MOST_DOUBLED and _is_rough(job, function, points):
            points *= 2
        inputs = np.linspace(*function.interval, points)[:, None]
    else:
        # With the corners among them, an arcsine that is valid on the samples is valid between.
        inputs = np.random.default_rng(seed).uniform(*function.interval, (points, columns))
        if 2**columns <= min(points // 2, _MOST_CORNERS):
            inputs[: 2**columns] = list(product(function.interval, repeat=columns))
    return Samples(job.name, inputs, _values(job, function, inputs)[:, None])


def _is_rough(job: Fit, function: Function, points: int) -> bool:
    x, spacing = np.linspace(*function.interval, points, retstep=True)
    at, between = (_values(job, function, v[:, None]) for v in (x, x[:-1] + _BETWEEN * spacing))
    with np.errstate(over="ignore"):
        misses = between - at[:-1] - _BETWEEN * np.diff(at)
        return bool(np.mean(misses**2) > _ROUGH**2 * np.var(at) + 1e-24)


def _values(job: Fit, function: Function, inputs: Floats) -> Floats:
    values = by_symbol(job.circuit.inputs, inputs)
    targets = np.broadcast_to(evaluate(function.expression, values), len(inputs))
    if not np.isfinite(targets).all():
        row = np.argmin(np.isfinite(targets))
        place = ", ".join(f"{symbol} = {column[row]:.6g}" for symbol, column in values.items())
        message = f"the target {show(function.expression)} is undefined at {place}"
        raise error(message, job.span, "narrow the interval")
    return targets
