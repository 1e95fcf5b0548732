"""Fourier coefficients for any real weights.

Weights without a common unit give a function with no period. But each group of weights that has
one can be given an angle of its own, and in those angles the circuit is periodic: one FFT of a grid
on that torus gives every coefficient, however close the frequencies are.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.domains import angles_of
from qbnn_ir.angles import ONE, Angle, Symbol, substitute
from qbnn_ir.fourier.algebra.constants import common_unit, constant
from qbnn_ir.fourier.algebra.target import Reals
from qbnn_ir.fourier.spectra.encodings import Values, levels_of
from qbnn_ir.fourier.spectra.terms import Line, shape
from qbnn_ir.model.circuit import Circuit, Evolution, Operation, Variable
from qbnn_ir.paulis import PauliSum

_ANGLES = "angles"


@dataclass(frozen=True)
class _Axis:
    """Frequencies that are whole multiples of `unit`, up to `reach`."""

    unit: Fraction
    reach: Fraction

    @property
    def size(self) -> int:
        return 2 * int(self.reach / self.unit) + 1

    def __add__(self, other: "_Axis") -> "_Axis":
        return _Axis(common_unit([self.unit, other.unit]), self.reach + other.reach)


@dataclass(frozen=True)
class Torus:
    circuit: Circuit  # its inputs are the angles
    axes: tuple[_Axis, ...]

    @staticmethod
    def of(circuit: Circuit, x: Symbol, values: Values) -> "Torus":
        """For a circuit that is linear in x, with values for all its other symbols."""
        operations = [part for whole in circuit.operations for part in _simple_rotations(whole)]
        lines = {
            (index, position): _line(substitute(angle, values), x)
            for index, operation in enumerate(operations)
            for position, angle in enumerate(angles_of(operation))
        }
        own = {
            place: _axis(operations[place[0]], place[1], abs(slope))
            for place, (slope, _) in lines.items()
            if slope
        }
        axes: list[_Axis] = []
        angles: dict[tuple[int, int], Angle] = {place: line[1] for place, line in lines.items()}
        homes = {place: _join(axes, own[place]) for place in sorted(own, key=lambda p: own[p].unit)}
        for place, home in homes.items():
            angles[place] += lines[place][0] / axes[home].unit * Symbol(_ANGLES, (home,))
        for index, operation in enumerate(operations):
            new = tuple(angles[index, position] for position in range(len(angles_of(operation))))
            operations[index] = (
                replace(operation, angle=new[0])
                if isinstance(operation, Evolution)
                else replace(operation, angles=new)
            )
        inputs = (Variable(_ANGLES, (max(len(axes), 1),)),)
        periodic = replace(circuit, inputs=inputs, parameters=(), operations=tuple(operations))
        return Torus(periodic, tuple(axes) or (_Axis(Fraction(1), Fraction(0)),))

    @property
    def size(self) -> int:
        return math.prod(axis.size for axis in self.axes)

    def points(self) -> Reals:
        sizes = [axis.size for axis in self.axes]
        return np.asarray(2 * np.pi * np.indices(sizes).reshape(len(sizes), -1).T / sizes)

    def amplitudes(self, samples: Reals, frequencies: Reals) -> NDArray[np.complex128]:
        """The a(f) for which the function is the real part of the sum of `a(f) exp(i f x)`."""
        cells = np.fft.fftn(samples.reshape([axis.size for axis in self.axes]), norm="forward")
        along = (np.fft.fftfreq(axis.size) * axis.size * float(axis.unit) for axis in self.axes)
        signed = np.ravel(sum(np.ix_(*along)))
        nearest = np.searchsorted((frequencies[:-1] + frequencies[1:]) / 2, abs(signed))
        totals = np.zeros(len(frequencies), complex)
        np.add.at(totals, nearest, np.where(signed < 0, cells.ravel().conj(), cells.ravel()))
        totals[0] = totals[0].real
        return totals


def _simple_rotations(operation: Operation | Evolution) -> Iterator[Operation | Evolution]:
    """An evolution's products one by one, since their coefficients may have no common unit."""
    if isinstance(operation, Operation):
        yield operation
        return
    for product, size in operation.generator.terms:
        if product:
            yield Evolution(PauliSum(((product, ONE),)), size * operation.angle, operation.span)


def _line(angle: Angle, x: Symbol) -> tuple[Fraction, Angle]:
    line = shape(angle, x)
    assert isinstance(line, Line)
    return constant(line.slope), line.offset


def _axis(operation: Operation | Evolution, position: int, weight: Fraction) -> _Axis:
    sets, _ = levels_of(operation, position)
    gaps = [level - min(levels) for levels in sets for level in levels]
    return _Axis(weight * common_unit(gaps), weight * max(gaps))


def _join(axes: list[_Axis], new: _Axis) -> int:
    """Add to the first axis on which it costs no more points than an axis of its own would."""
    for index, axis in enumerate(axes):
        if (axis + new).size <= axis.size * new.size:
            axes[index] += new
            return index
    axes.append(new)
    return len(axes) - 1
