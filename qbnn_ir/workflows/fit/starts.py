"""Where training begins: the scalings around the circuit, and its first parameters."""

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.domains import restricted_symbols
from qbnn_ir.model.circuit import CROSS_ENTROPY, Circuit
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.circuits.trained import Scaling
from qbnn_ir.workflows.fit.frequencies import encoding_weights
from qbnn_ir.workflows.fit.objective import Objective

_LOGIT = 4.0  # the score of a class whose observable is at its highest, to begin with
# Angles spread evenly over a whole turn, even one that begins at 0, are within the first two.
_WIDEST, _FARTHEST, _NARROWEST = 2.0, 4.0, 0.1
_SMALL, _LEAST_SHARE = 0.1, 0.05  # of a random angle, and of a random encoding weight


def output_scaling(circuit: Circuit, targets: Floats, loss: str) -> Scaling:
    """Takes each observable's range onto that of its targets."""
    centres, radii = np.array([circuit.observed_range(k) for k in range(targets.shape[1])]).T
    middles = np.zeros(len(centres)) if loss == CROSS_ENTROPY else targets.mean(axis=0)
    reach = _LOGIT if loss == CROSS_ENTROPY else np.max(abs(targets - middles), axis=0)
    scales = np.where(reach, reach, 1) / np.where(radii, radii, 1)
    return Scaling.of(scales, middles - scales * centres)


def input_scaling(data: Floats) -> Scaling:
    """Takes each column onto [-1, 1]."""
    low, high = data.min(axis=0), data.max(axis=0)
    scales = 2 / np.where(high > low, high - low, np.inf)
    return Scaling.of(scales, -scales * (low + high) / 2)


def may_need_scaling(circuit: Circuit, data: Floats) -> bool:
    """Whether the data does not look like angles, and no arcsine would fail on an unseen row."""
    restricted = restricted_symbols(circuit)
    if not data.size or any(s in restricted for v in circuit.inputs for s in v.symbols):
        return False
    spread, size = data.std(axis=0).max(), np.sqrt((data**2).mean(axis=0)).max()
    return bool(not _NARROWEST < spread < _WIDEST or size > _FARTHEST)


def is_random(objective: Objective) -> NDArray[np.bool_]:
    """Which parameters have no declared start."""
    variables = objective.evaluator.circuit.parameters
    drawn = np.repeat([v.start is None for v in variables], [v.size for v in variables])
    return np.append(drawn, np.zeros(objective.size - len(drawn), bool)).astype(bool)


def weight_units(objective: Objective) -> Floats:
    """For each encoding weight, how much of it turns a gate by a radian on a typical row.

    For the other parameters it is NaN.
    """
    units, inputs = np.full(objective.size, np.nan), objective.inputs
    sizes = np.sqrt((inputs**2).mean(axis=0))
    for weight in encoding_weights(objective.evaluator.circuit, inputs.mean(axis=0)):
        if weight.power == 1:
            units[weight.position] = 1 / max(abs(weight.gain) * sizes[weight.input], 0.5)
    return units


def gentle_start(objective: Objective, drawn: Floats, units: Floats, is_small: bool) -> Floats:
    """Random values with small encoding weights, which make a smooth function that generalises.

    `is_small` shrinks the other angles too, so that a deep circuit starts close to the identity.
    """
    share = max(1 / max(objective.inputs.shape[1], 1), _LEAST_SHARE)
    return drawn * np.where(np.isnan(units), _SMALL if is_small else 1, share * units)
