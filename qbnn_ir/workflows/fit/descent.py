"""Levenberg and Marquardt's method for least squares.

The loss is a sum of squares and the simulator gives every row's slopes in one pass, so this takes
tens of steps where gradient descent takes thousands, and has no learning rate to choose.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qbnn_ir.analysis.domains import Undefined, margins, restricted_calls, restricted_symbols, value
from qbnn_ir.angles import symbols
from qbnn_ir.workflows.circuits.evaluator import Evaluator
from qbnn_ir.workflows.circuits.inputs import Floats, by_symbol
from qbnn_ir.workflows.circuits.slopes import slopes

_TRIALS = 20  # how often to shorten a step before giving up
_LEAST_CAUTION = 1e-3
_THINNEST = 1e-12


class Point(NamedTuple):
    loss: float
    parameters: Floats
    misses: Floats


class LeastSquares:
    """A circuit's misses on some samples. Raises `Undefined` outside the angles' domain."""

    def __init__(self, evaluator: Evaluator, inputs: Floats, targets: Floats) -> None:
        self.circuit, self.inputs, self._targets = evaluator.circuit, inputs, targets
        self._engine = evaluator.engine
        self.trained = [symbol for v in self.circuit.parameters for symbol in v.symbols]
        restricted = restricted_symbols(self.circuit)
        self.is_restricted = np.array([symbol in restricted for symbol in self.trained])
        edges = (edge for call, _ in restricted_calls(self.circuit) for edge in margins(call))
        movable = restricted.intersection(self.trained)
        self._margins = [m for m in dict.fromkeys(edges) if not movable.isdisjoint(symbols(m))]

    def at(self, parameters: Floats) -> Point:
        misses = (self._engine.expectations(parameters, self.inputs) - self._targets).ravel()
        with np.errstate(over="ignore"):
            if not np.isfinite(loss := float(misses @ misses) / len(misses)):
                raise Undefined
        return Point(loss, parameters, misses)

    def jacobian(self, parameters: Floats) -> Floats:
        return self._engine.jacobian(parameters, self.inputs).reshape(-1, len(parameters))

    def descend(self, point: Point) -> Iterator[Point]:
        """A point for each Jacobian, never higher than the last. Ends when stuck."""
        damping, caution = 0.0, _LEAST_CAUTION
        while True:
            try:
                jacobian = self.jacobian(point.parameters)
            except Undefined:
                return
            damping = damping or float(np.mean(jacobian**2)) * len(jacobian) or 1.0
            walls = self._walls(point.parameters) * np.linalg.norm(point.misses)
            misses = np.append(point.misses, np.zeros(len(walls)))
            for _ in range(_TRIALS):
                step = _damped_step(np.vstack([jacobian, caution * walls]), misses, damping)
                try:
                    trial = self.at(point.parameters - step)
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

    def _walls(self, parameters: Floats) -> Floats:
        """What share of each margin a step uses up, on the rows that have least of it left.

        Counting these as misses lets a descent slide along the edge of an arcsine's domain.
        """
        walls = [np.empty((0, len(parameters)))]
        fixed = by_symbol(self.circuit.parameters, parameters) if self._margins else {}
        for margin in self._margins:
            left = value(margin, fixed | by_symbol(self.circuit.inputs, self.inputs))
            left = np.broadcast_to(abs(left), len(self.inputs))
            rows = np.argsort(left)[: self.inputs.shape[1] ** 2 or 1]
            wall = np.zeros((len(rows), len(parameters)))
            found = slopes(margin, fixed | by_symbol(self.circuit.inputs, self.inputs[rows]))
            for symbol in found.keys() & fixed.keys():
                wall[:, self.trained.index(symbol)] = found[symbol] / (left[rows] + _THINNEST)
            walls.append(wall)
        return np.vstack(walls)


def _damped_step(jacobian: Floats, misses: Floats, damping: float) -> Floats:
    """Minimise `|jacobian step - misses|^2 + damping |step|^2`, by the smaller of two systems."""
    is_tall = len(jacobian) >= jacobian.shape[1]
    gram = jacobian.T @ jacobian if is_tall else jacobian @ jacobian.T
    np.fill_diagonal(gram, gram.diagonal() * (1 + 1e-13) + damping)  # never singular
    solution = np.asarray(np.linalg.solve(gram, misses @ jacobian if is_tall else misses), float)
    return solution if is_tall else solution @ jacobian
