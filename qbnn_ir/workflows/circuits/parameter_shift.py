"""Expectations and gradients from an SDK's simulator or a device."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from qbnn_ir.analysis.domains import LARGEST_ANGLE, Undefined, Values
from qbnn_ir.angles import Angle, Symbol, evaluate, symbols
from qbnn_ir.ir.gates import decompose
from qbnn_ir.ir.nodes import Gate, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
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

    Each gate with symbols is broken into two-level rotations, and each of those is shifted on its
    own. The chain rule adds them up, which makes the gradient right for controlled rotations, sums
    of Pauli products and shared parameters.
    """

    def __init__(self, program: Program, also_check: list[Angle], measure: Measure) -> None:
        self._program, self._also_check, self._measure = program, also_check, measure
        self._angles: dict[Symbol, Angle] = {}
        body = Seq(tuple(self._with_own_symbols(unroll(program.body))))
        self._template = replace(program, body=body, inputs=(), parameters=tuple(self._angles))

    def estimate(self, parameters: Floats, inputs: Floats) -> Estimate:
        return self._run(self._gate_angles(parameters, inputs))

    def expectations(self, parameters: Floats, inputs: Floats) -> Floats:
        return self.estimate(parameters, inputs).values

    def vjp(
        self, parameters: Floats, inputs: Floats, cotangent: Floats, by_inputs: bool, by_row: bool
    ) -> tuple[Floats, Floats]:
        """See `Simulator.vjp`."""
        if not np.isfinite(cotangent).all():
            raise Undefined
        wanted = (*self._program.parameters, *(self._program.inputs if by_inputs else ()))
        table = np.einsum("ro,ros->rs", cotangent, self._slopes(parameters, inputs, wanted))
        of_rows, of_inputs = np.hsplit(table, [len(parameters)])
        return of_rows if by_row else of_rows.sum(axis=0), of_inputs

    def jacobian(self, parameters: Floats, inputs: Floats) -> Floats:
        return self._slopes(parameters, inputs, self._program.parameters)

    def loss_and_gradient(
        self, parameters: Floats, inputs: Floats, targets: Floats
    ) -> tuple[float, Floats]:
        misses = self.expectations(parameters, inputs) - targets
        if not np.isfinite(loss := float(np.mean(misses**2))):
            raise Undefined
        return loss, self.vjp(parameters, inputs, 2 * misses / misses.size, False, False)[0]

    def _slopes(self, parameters: Floats, inputs: Floats, wanted: Sequence[Symbol]) -> Floats:
        """With shape (rows, observables, wanted symbols), from one batch of shifted runs."""
        columns = {symbol: column for column, symbol in enumerate(wanted)}
        angles = list(self._angles.values())
        moved = [
            k for k, angle in enumerate(angles) if not columns.keys().isdisjoint(symbols(angle))
        ]
        SHIFTED_ANGLES.check(2 * len(moved) * len(inputs) * len(angles))
        table = self._gate_angles(parameters, inputs)
        found = np.zeros((len(inputs), len(self._program.observables), len(wanted)))
        if not (moved and len(inputs)):
            return found
        values = self._values(parameters, inputs)
        chains = [slopes(angles[position], values) for position in moved]
        for chain in chains:
            if not all(np.all(abs(chain[s]) < LARGEST_ANGLE) for s in chain.keys() & columns):
                raise Undefined
        shifts = np.pi / 2 * np.equal.outer(moved, np.arange(len(angles)))[:, None]
        measured = self._run((table + np.stack([shifts, -shifts])).reshape(-1, len(angles))).values
        ahead, behind = measured.reshape(2, len(moved), len(inputs), -1)
        for by_angle, chain in zip((ahead - behind) / 2, chains, strict=True):
            for symbol in chain.keys() & columns:
                found[..., columns[symbol]] += by_angle * np.reshape(chain[symbol], (-1, 1))
        return found

    def _with_own_symbols(self, gates: list[Gate]) -> Iterator[Gate]:
        def is_shiftable(gate: Gate) -> bool:
            return gate.name in _TWO_LEVEL or not any(any(symbols(a)) for a in gate.angles)

        def own(angle: Angle) -> Angle:
            if not any(symbols(angle)):
                return angle
            self._angles[symbol := Symbol("angle", (len(self._angles),))] = angle
            return symbol

        for whole in gates:
            for gate in decompose(whole, is_shiftable):
                yield gate._replace(angles=tuple(map(own, gate.angles)))

    def _values(self, parameters: Floats, inputs: Floats) -> Values:
        named = (*self._program.parameters, *self._program.inputs)
        return dict(zip(named, (*parameters, *inputs.T), strict=True))

    def _gate_angles(self, parameters: Floats, inputs: Floats) -> Floats:
        values = self._values(parameters, inputs)
        table = np.empty((len(inputs), len(self._angles)))
        for column, angle in enumerate(self._angles.values()):
            table[:, column] = evaluate(angle, values)
        exist = all(np.isfinite(evaluate(angle, values)).all() for angle in self._also_check)
        if not (exist and np.all(abs(table) < LARGEST_ANGLE)):
            raise Undefined
        return table

    def _run(self, table: Floats) -> Estimate:
        """A circuit without symbols is measured once, and that serves every row."""
        columns = dict(zip(self._angles, table.T, strict=True))
        values, errors = self._measure(self._template, columns)
        zeros = np.zeros((len(table), 1))
        return Estimate(values + zeros, None if errors is None else errors + zeros)
