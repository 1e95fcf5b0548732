"""Fourier coefficients for any real weights.

Weights without a common unit give a function with no period. But each group of weights that has
one can be given an angle of its own, and in those angles the circuit is periodic: one FFT of a grid
on that torus gives every coefficient, however close the frequencies are.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.domains import angles_of
from qbnn_ir.angles import ONE, ZERO, Symbol, substitute
from qbnn_ir.fourier.algebra.constants import common_unit
from qbnn_ir.fourier.algebra.target import Reals
from qbnn_ir.fourier.spectra.encodings import Values
from qbnn_ir.fourier.spectra.layers import Place
from qbnn_ir.fourier.spectra.terms import plane
from qbnn_ir.ir.gates import GATES, matrix
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.model.circuit import Circuit, Evolution, Operation, Variable
from qbnn_ir.paulis import PauliSum

_Direction: TypeAlias = tuple[tuple[Symbol, Fraction], ...]  # a sum of multiples of inputs

_ANGLES = "angles"


@dataclass(frozen=True)
class _Axis:
    """Frequencies along a direction that are whole multiples of `unit`, up to `reach`."""

    direction: _Direction
    unit: Fraction
    reach: Fraction

    @property
    def size(self) -> int:
        return 2 * int(self.reach / self.unit) + 1

    def __add__(self, other: "_Axis") -> "_Axis":
        return _Axis(self.direction, common_unit([self.unit, other.unit]), self.reach + other.reach)


class _Slope(NamedTuple):
    """The angle at a place holds `weight` times the direction."""

    place: Place
    direction: _Direction
    weight: Fraction


@dataclass(frozen=True)
class Torus:
    circuit: Circuit  # its inputs are the angles
    xs: Sequence[Symbol]
    axes: tuple[_Axis, ...]

    @staticmethod
    def of(circuit: Circuit, xs: Sequence[Symbol], values: Values) -> "Torus":
        """For a circuit that is linear in `xs`, with values for all its other symbols."""
        operations = [part for whole in circuit.operations for part in _simple_rotations(whole)]
        planes = {
            (index, position): plane(substitute(angle, values), xs)
            for index, operation in enumerate(operations)
            for position, angle in enumerate(angles_of(operation))
        }
        # `x + 2 y` can be one direction or two, and either may need the fewer points.
        whole = [_slope(place, p.slopes) for place, p in planes.items() if p.slopes]
        split = [_slope(place, {x: s}) for place, p in planes.items() for x, s in p.slopes.items()]
        axes, homes = min(
            (_arrange(slopes, operations) for slopes in dict.fromkeys(map(tuple, (whole, split)))),
            key=lambda arranged: math.prod(axis.size for axis in arranged[0]),
        )
        angles = {place: p.offset for place, p in planes.items()}
        for slope, home in homes.items():
            angles[slope.place] += slope.weight / axes[home].unit * Symbol(_ANGLES, (home,))
        for index, operation in enumerate(operations):
            new = tuple(angles[index, position] for position in range(len(angles_of(operation))))
            operations[index] = (
                replace(operation, angle=new[0])
                if isinstance(operation, Evolution)
                else replace(operation, angles=new)
            )
        inputs = (Variable(_ANGLES, (max(len(axes), 1),)),)
        periodic = replace(circuit, inputs=inputs, parameters=(), operations=tuple(operations))
        return Torus(periodic, xs, tuple(axes) or (_Axis((), Fraction(1), Fraction(0)),))

    @property
    def size(self) -> int:
        return math.prod(axis.size for axis in self.axes)

    def points(self) -> Reals:
        sizes = [axis.size for axis in self.axes]
        return np.asarray(2 * np.pi * np.indices(sizes).reshape(len(sizes), -1).T / sizes)

    def amplitudes(self, samples: Reals, frequencies: Reals) -> NDArray[np.complex128]:
        """The a(k) for which each column is the real part of the sum of `a(k) exp(i k . x)`.

        `frequencies` has a row for each k, of which the first is zero.
        """
        sizes = [axis.size for axis in self.axes]
        grid = samples.reshape(*sizes, -1)
        cells = np.fft.fftn(grid, axes=range(len(sizes)), norm="forward").reshape(self.size, -1)
        # Each cell's conjugate is at the opposite frequency, so either can be left out.
        rows = self._rows(frequencies)
        totals = np.zeros((len(frequencies), cells.shape[1]), complex)
        np.add.at(totals, rows[rows >= 0], 2 * cells[rows >= 0])
        totals[0] = totals[0].real / 2
        return totals

    def _rows(self, frequencies: Reals) -> NDArray[np.intp]:
        """For each cell of the FFT, the row that has its frequency, or else -1."""
        counts = np.ix_(*(np.fft.fftfreq(axis.size) * axis.size for axis in self.axes))
        codes = np.zeros(len(frequencies) + self.size, np.intp)  # equal for equal vectors
        for x, listed in zip(self.xs, frequencies.T, strict=True):
            steps = (float(axis.unit * dict(axis.direction).get(x, 0)) for axis in self.axes)
            signed = np.ravel(sum(count * s for count, s in zip(counts, steps, strict=True)))
            known = np.union1d(listed, -listed)
            nearest = np.searchsorted((known[:-1] + known[1:]) / 2, np.append(listed, signed))
            codes = np.unique(codes * len(known) + nearest, return_inverse=True)[1]
        rows = np.full(len(codes), -1)
        rows[codes[: len(frequencies)]] = np.arange(len(frequencies))
        return np.asarray(rows[codes[len(frequencies) :]])


def _simple_rotations(operation: Operation | Evolution) -> Iterator[Operation | Evolution]:
    """An evolution's products one by one, since their coefficients may have no common unit."""
    if isinstance(operation, Operation):
        yield operation
        return
    for product, size in operation.generator.terms:
        if product:
            yield Evolution(PauliSum(((product, ONE),)), size * operation.angle, operation.span)


def _slope(place: Place, slopes: Mapping[Symbol, Fraction]) -> _Slope:
    weight = slopes[min(slopes)]
    return _Slope(place, tuple((x, slopes[x] / weight) for x in sorted(slopes)), weight)


def _arrange(
    slopes: Sequence[_Slope], operations: Sequence[Operation | Evolution]
) -> tuple[list[_Axis], dict[_Slope, int]]:
    """The axes, and which of them each slope is on."""
    own = {}
    for slope in slopes:
        operation, position = operations[slope.place[0]], slope.place[1]
        # A rotation about one Pauli product has the eigenvalues of `rz`.
        gaps = _gaps(operation.gate if isinstance(operation, Operation) else "rz", position)
        own[slope] = _Axis(slope.direction, *(abs(slope.weight) * gap for gap in gaps))
    axes: list[_Axis] = []
    return axes, {
        slope: _join(axes, own[slope]) for slope in sorted(own, key=lambda s: own[s].unit)
    }


@cache
def _gaps(name: str, position: int) -> tuple[Fraction, Fraction]:
    """The common unit of the gaps between a generator's eigenvalues, and the largest gap."""
    kind = GATES[name]
    angles = tuple(ONE if i == position else ZERO for i in range(kind.angle_count))
    phases = np.angle(np.linalg.eigvals(matrix(Gate(name, tuple(range(kind.arity or 1)), angles))))
    gaps = [Fraction(gap).limit_denominator(64) for gap in phases - phases.min()]
    return common_unit(gaps), max(gaps)


def _join(axes: list[_Axis], new: _Axis) -> int:
    """Add to the first axis on which it costs no more points than an axis of its own would."""
    for index, axis in enumerate(axes):
        if axis.direction == new.direction and (axis + new).size <= axis.size * new.size:
            axes[index] += new
            return index
    axes.append(new)
    return len(axes) - 1
