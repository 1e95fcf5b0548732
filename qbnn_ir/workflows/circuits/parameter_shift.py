"""Expectations and gradients from an SDK's simulator or a device."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from qbnn_ir.analysis.domains import LARGEST_ANGLE, Undefined, Values, value
from qbnn_ir.angles import ONE, ZERO, Angle, Symbol, evaluate, symbols
from qbnn_ir.ir.gates import decompose
from qbnn_ir.ir.nodes import Gate, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.paulis import PauliSum
from qbnn_ir.support.limits import Limit
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.circuits.slopes import slopes
from qbnn_ir.workflows.execution.shots import Estimate

Measure: TypeAlias = Callable[[Program, Values], Estimate]

SHIFTED_ANGLES = Limit(
    "angles to bind for one parameter-shift gradient",
    100_000_000,
    "use fewer rows, or the native backend",
)
# Their generators have two eigenvalues, one apart, so two shifted runs give an exact slope.
_TWO_LEVEL = ("rx", "ry", "rz", "p", "rxx", "ryy", "rzz")


class ParameterShift:
    """Stands in for the native `Simulator`, given a way to measure a program.

    Each trained gate is broken into two-level rotations, and each of those is shifted on its own.
    The chain rule adds them up, which makes the gradient right for controlled rotations, sums of
    Pauli products and shared parameters.
    """

    def __init__(self, program: Program, also_check: list[Angle], measure: Measure) -> None:
        self._program, self._also_check, self._measure = program, also_check, measure
        self._columns = {symbol: column for column, symbol in enumerate(program.parameters)}
        self._angles: dict[Symbol, Angle] = {}
        body = Seq(tuple(self._with_own_symbols(unroll(program.body))))
        self._template = replace(program, body=body, inputs=(), parameters=tuple(self._angles))

    def estimate(self, parameters: Floats, inputs: Floats) -> Estimate:
        return self._run(self._gate_angles(parameters, inputs))

    def expectations(self, parameters: Floats, inputs: Floats) -> Floats:
        return self.estimate(parameters, inputs).values

    def jacobian(self, parameters: Floats, inputs: Floats) -> Floats:
        angles = list(self._angles.values())
        trained = [position for position, angle in enumerate(angles) if self._is_trained(angle)]
        SHIFTED_ANGLES.check(2 * len(trained) * len(inputs) * len(angles))
        shifts = np.pi / 2 * np.eye(len(angles))[trained, None]
        shifted = self._gate_angles(parameters, inputs) + np.stack([shifts, -shifts])
        jacobian = np.zeros((len(inputs), len(self._program.observables), len(parameters)))
        if not trained:
            return jacobian
        values = self._values(parameters, inputs)
        chains = [slopes(angles[position], values) for position in trained]
        measured = self._run(shifted.reshape(-1, len(angles))).values
        ahead, behind = measured.reshape(2, len(trained), len(inputs), -1)
        for by_angle, chain in zip((ahead - behind) / 2, chains, strict=True):
            for symbol in chain.keys() & self._columns.keys():
                if not np.all(abs(chain[symbol]) < LARGEST_ANGLE):
                    raise Undefined
                jacobian[..., self._columns[symbol]] += by_angle * np.reshape(
                    chain[symbol], (-1, 1)
                )
        return jacobian

    def loss_and_gradient(
        self, parameters: Floats, inputs: Floats, targets: Floats
    ) -> tuple[float, Floats]:
        misses = self.expectations(parameters, inputs) - targets
        if not np.isfinite(loss := float(np.mean(misses**2))):
            raise Undefined
        return loss, np.tensordot(2 * misses / misses.size, self.jacobian(parameters, inputs))

    def _with_own_symbols(self, gates: list[Gate]) -> Iterator[Gate]:
        def is_shiftable(gate: Gate) -> bool:
            return gate.name in _TWO_LEVEL or not any(map(self._is_trained, gate.angles))

        def own(angle: Angle) -> Angle:
            if not any(symbols(angle)):
                return angle
            self._angles[symbol := Symbol("angle", (len(self._angles),))] = angle
            return symbol

        for whole in gates:
            for gate in decompose(whole, is_shiftable):
                yield gate._replace(angles=tuple(map(own, gate.angles)))

    def _is_trained(self, angle: Angle) -> bool:
        return any(symbol in self._columns for symbol in symbols(angle))

    def _values(self, parameters: Floats, inputs: Floats) -> Values:
        named = (*self._program.parameters, *self._program.inputs)
        return dict(zip(named, (*parameters, *inputs.T), strict=True))

    def _gate_angles(self, parameters: Floats, inputs: Floats) -> Floats:
        values = self._values(parameters, inputs)
        table = np.empty((len(inputs), len(self._angles)))
        for column, angle in enumerate(self._angles.values()):
            table[:, column] = value(angle, values)
        exist = all(np.isfinite(value(angle, values)).all() for angle in self._also_check)
        if not (exist and np.all(abs(table) < LARGEST_ANGLE)):
            raise Undefined
        return table

    def _run(self, table: Floats) -> Estimate:
        """A circuit without symbols is measured once, and that serves every row."""
        columns = dict(zip(self._angles, table.T, strict=True))
        values, errors = self._measure(self._template, columns)
        zeros = np.zeros((len(table), 1))
        return Estimate(values + zeros, None if errors is None else errors + zeros)


def sample_natively(program: Program, values: Values, shots: int, seed: int) -> Estimate:
    """Measure each Pauli product `shots` times, drawing from its exact distribution."""
    from qbnn_ir.sim.batched.plan import make_plan
    from qbnn_ir.sim.batched.simulator import Simulator

    sums = [dict(observable.terms) for observable in program.observables]
    products = list(dict.fromkeys(product for terms in sums for product in terms))
    weights = np.array([[evaluate(terms.get(p, ZERO)) for p in products] for terms in sums]).T
    alone = tuple(PauliSum(((product, ONE),)) for product in products)
    plan = make_plan(replace(program, inputs=tuple(values), parameters=(), observables=alone))
    rows = np.column_stack([*values.values()]) if values else np.empty((1, 0))
    chances = np.clip((1 + Simulator(plan).expectations(np.empty(0), rows)) / 2, 0, 1)
    means = 2 * (np.random.default_rng(seed).binomial(shots, chances) / shots) - 1
    return Estimate(means @ weights, np.sqrt((1 - means**2) @ weights**2 / shots))
