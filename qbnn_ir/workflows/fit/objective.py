"""A circuit's loss on some rows, as a function of one flat vector of parameters."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.model.circuit import MSE
from qbnn_ir.workflows.circuits.evaluator import Evaluator
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.circuits.parameters import Params
from qbnn_ir.workflows.circuits.trained import Scaling, Surroundings, with_surroundings
from qbnn_ir.workflows.fit.losses import LOSS_FUNCTIONS


class Point(NamedTuple):
    loss: float
    parameters: Floats
    outputs: Floats


@dataclass(frozen=True, eq=False)
class Objective:
    """Its methods raise `Undefined` outside the domain of the circuit's angles.

    The vector holds the circuit's parameters. If the outputs have a scaling, changes to each scale
    and then to each bias follow, in units of the starting scale, so that one step size suits all.
    """

    evaluator: Evaluator
    data: Floats  # the inputs before any scaling
    targets: Floats
    surroundings: Surroundings  # at the start

    @cached_property
    def inputs(self) -> Floats:
        return self.surroundings.inputs(self.data) if self.surroundings.inputs else self.data

    @cached_property
    def circuit_size(self) -> int:
        return sum(variable.size for variable in self.evaluator.circuit.parameters)

    @property
    def size(self) -> int:
        return self.circuit_size + 2 * len(self._units)

    def take(self, rows: NDArray[np.intp]) -> "Objective":
        return replace(self, data=self.data[rows], targets=self.targets[rows])

    def starting_at(self, circuit_parameters: Floats) -> Floats:
        return np.append(circuit_parameters, np.zeros(2 * len(self._units)))

    def at(self, parameters: Floats) -> Point:
        own, scale, bias = self._split(parameters)
        outputs = self.evaluator.engine.expectations(own, self.inputs) * scale + bias
        return Point(self._loss(outputs, self.targets)[0], parameters, outputs)

    def loss_and_gradient(
        self, parameters: Floats, rows: NDArray[np.intp] | slice = slice(None)
    ) -> tuple[float, Floats]:
        engine, inputs, targets = self.evaluator.engine, self.inputs[rows], self.targets[rows]
        own, scale, bias = self._split(parameters)
        if self.surroundings.loss == MSE and not self.surroundings.outputs:
            return engine.loss_and_gradient(own, inputs, targets)
        observed = engine.expectations(own, inputs)
        loss, cotangent = self._loss(observed * scale + bias, targets)
        gradient = engine.vjp(own, inputs, cotangent * scale, False, False)[0]
        if not self.surroundings.outputs:
            return loss, gradient
        by_scaling = np.array([(cotangent * observed).sum(axis=0), cotangent.sum(axis=0)])
        return loss, np.append(gradient, by_scaling * self._units)

    def jacobian(self, parameters: Floats) -> Floats:
        """With a row for each output of each sample."""
        engine, (own, scale, _) = self.evaluator.engine, self._split(parameters)
        slopes = engine.jacobian(own, self.inputs)
        if self.surroundings.outputs:
            by_bias = np.broadcast_to(np.diag(self._units), (len(slopes), len(scale), len(scale)))
            by_scale = by_bias * engine.expectations(own, self.inputs)[..., None]
            slopes = np.concatenate([slopes * scale[:, None], by_scale, by_bias], axis=2)
        return slopes.reshape(-1, len(parameters))

    def params(self, parameters: Floats) -> Params:
        """By name, with their surroundings."""
        own, scale, bias = self._split(parameters)
        outputs = self.surroundings.outputs and Scaling.of(scale, bias)
        named = self.evaluator.layout.by_name(own.copy())
        return with_surroundings(named, replace(self.surroundings, outputs=outputs))

    @cached_property
    def _units(self) -> Floats:
        return np.array(self.surroundings.outputs.scale if self.surroundings.outputs else ())

    def _split(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """The circuit's parameters, and the scales and biases of the outputs."""
        if not (start := self.surroundings.outputs):
            return parameters, np.ones(1), np.zeros(1)
        scale, bias = parameters[self.circuit_size :].reshape(2, -1) * self._units
        return parameters[: self.circuit_size], scale + self._units, bias + start.bias

    def _loss(self, outputs: Floats, targets: Floats) -> tuple[float, Floats]:
        with np.errstate(over="ignore"):
            loss, cotangent = LOSS_FUNCTIONS[self.surroundings.loss](outputs, targets)
        if not math.isfinite(loss):
            raise Undefined
        return loss, cotangent
