"""Keeping the parameters where every angle exists, as inside an arcsine's interval."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.domains import (
    Undefined,
    Values,
    margins,
    restricted_calls,
    restricted_symbols,
)
from qbnn_ir.angles import evaluate, symbols
from qbnn_ir.workflows.circuits.inputs import Floats, by_symbol
from qbnn_ir.workflows.circuits.slopes import slopes
from qbnn_ir.workflows.fit.objective import Objective

_THINNEST = 1e-12
_HALVINGS, _RETREATS = 60, 10


class Domain:
    """The parameters at which the circuit's angles and their slopes exist on the given rows."""

    def __init__(self, objective: Objective) -> None:
        self._objective, self._circuit = objective, objective.evaluator.circuit
        trained = (symbol for variable in self._circuit.parameters for symbol in variable.symbols)
        self._columns = {symbol: column for column, symbol in enumerate(trained)}
        movable = restricted_symbols(self._circuit) & self._columns.keys()
        self.is_restricted = np.zeros(objective.size, bool)
        self.is_restricted[[self._columns[symbol] for symbol in movable]] = True
        calls = dict.fromkeys(call for call, _ in restricted_calls(self._circuit))
        self._calls = [call for call in calls if not movable.isdisjoint(symbols(call))]
        edges = dict.fromkeys(edge for call in self._calls for edge in margins(call))
        self._margins = [edge for edge in edges if not movable.isdisjoint(symbols(edge))]

    def contains(self, parameters: Floats) -> bool:
        """Whether every angle that a parameter could make undefined exists."""
        values = self._values(parameters, self._objective.inputs) if self._calls else {}
        return all(np.isfinite(evaluate(call, values)).all() for call in self._calls)

    def towards(self, inside: Floats, wanted: Floats) -> Floats:
        """`wanted`, with its restricted parameters drawn back until they are inside too."""
        for _ in range(_RETREATS):
            if self.contains(wanted):
                return wanted
            wanted = np.where(self.is_restricted, (inside + wanted) / 2, wanted)
        return np.where(self.is_restricted, inside, wanted)

    def entered(self, start: Floats, is_random: NDArray[np.bool_]) -> Floats:
        """The start, moved off the domain's edge, where slopes are infinite, if that can be done.

        Random values shrink as far as they must. Values that the user chose barely move.
        """
        for halvings in range(_HALVINGS if self._calls else 0):
            shrink = np.where(is_random, 0.5**halvings, 1 - 1e-6 * bool(halvings))
            candidate = np.where(self.is_restricted, start * shrink, start)
            with suppress(Undefined):
                if self.contains(candidate):
                    self._objective.loss_and_gradient(candidate)
                    return candidate
        return start

    def walls(self, parameters: Floats) -> Floats:
        """What share of each margin a step uses up, on the rows that have least of it left.

        Counting these as misses lets a descent slide along the edge of an arcsine's domain.
        """
        walls, inputs = [np.empty((0, len(parameters)))], self._objective.inputs
        values = self._values(parameters, inputs) if self._margins else {}
        for margin in self._margins:
            left = np.broadcast_to(abs(evaluate(margin, values)), len(inputs))
            rows = np.argsort(left)[: inputs.shape[1] ** 2 or 1]
            wall = np.zeros((len(rows), len(parameters)))
            found = slopes(margin, self._values(parameters, inputs[rows]))
            for symbol in found.keys() & self._columns.keys():
                wall[:, self._columns[symbol]] = found[symbol] / (left[rows] + _THINNEST)
            walls.append(wall)
        return np.vstack(walls)

    def axes(self, inside: Floats) -> Floats:
        """In columns, those of an ellipsoid round the point that just fits between the walls.

        Steps drawn from it suit the domain's shape, however long and thin that is.
        """
        walls = self.walls(inside)[:, self.is_restricted]
        squares, directions = np.linalg.eigh(walls.T @ walls)
        is_open = squares <= _THINNEST * squares.max()  # no wall lies that way
        axes = np.zeros((len(inside), len(squares)))
        axes[self.is_restricted] = directions / np.sqrt(np.where(is_open, 1, squares))
        return axes

    def _values(self, parameters: Floats, inputs: Floats) -> Values:
        fixed = dict(zip(self._columns, parameters, strict=False))  # not the outputs' scaling
        return fixed | by_symbol(self._circuit.inputs, inputs)
