"""The frequencies of several inputs together: vectors k, each of a wave `cos(k . x + phase)`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import TypeAlias

from qbnn_ir.analysis.domains import angles_of
from qbnn_ir.angles import Symbol, substitute
from qbnn_ir.fourier.algebra.constants import common_unit
from qbnn_ir.fourier.spectra.encodings import Values, spectrum_of
from qbnn_ir.fourier.spectra.layers import generators
from qbnn_ir.fourier.spectra.spectrum import multiple
from qbnn_ir.fourier.spectra.terms import plane
from qbnn_ir.model.circuit import Circuit

Vector: TypeAlias = tuple[float, ...]


@dataclass(frozen=True)
class JointSpectrum:
    """The spread counts the pairs of opposite vectors. It lies between `least` and `most`."""

    least: int
    most: int
    frequencies: tuple[Vector, ...] | None  # zero, and of each pair the one that starts positive


def joint_spectrum(circuit: Circuit, xs: Sequence[Symbol], values: Values) -> JointSpectrum:
    """For a circuit that is linear in `xs`, with values for all its other symbols.

    A vector of whole numbers is written as the digits of one long integer. Sums of vectors are
    then sums of integers, and the spectrum of one input does the rest.
    """
    gates = [
        (generator, plane(substitute(angles_of(circuit.operations[i])[j], values), xs).slopes)
        for (i, j), generator in generators(circuit.operations, set(xs)).items()
    ]
    units, bases = [], []
    for x in xs:
        sizes = [s[x] * size / 2 for g, s in gates if x in s for _, size in g.terms]
        units.append(unit := common_unit(sizes))
        bases.append(4 * int(sum(map(abs, sizes)) / unit) + 1)
    worth, place = {}, 1
    for x, unit, base in reversed(list(zip(xs, units, bases, strict=True))):
        worth[x], place = place / unit, place * base
    packed = spectrum_of((g, sum(worth[x] * s for x, s in slopes.items())) for g, slopes in gates)
    if packed.frequencies is None:
        return JointSpectrum(packed.least, packed.most, None)
    # Irrational weights that are equal but were rounded differently meet again as floats.
    component = cache(multiple)
    vectors = {
        first_positive(tuple(component(*pair) for pair in _digits(int(n), bases, units))[::-1])
        for n in packed.frequencies
    }
    spread = len(vectors) - 1
    return JointSpectrum(min(packed.least, spread), spread, tuple(sorted(vectors)))


def first_positive(vector: Vector) -> Vector:
    """The vector or its opposite."""
    is_negative = next((entry < 0 for entry in vector if entry), False)
    return tuple((-entry if is_negative else entry) or 0 for entry in vector)


def _digits(number: int, bases: list[int], units: list[Fraction]) -> Iterator[tuple[int, Fraction]]:
    """Balanced about zero, from the lowest up, each with its unit."""
    for base, unit in zip(reversed(bases), reversed(units), strict=True):
        number, digit = divmod(number + base // 2, base)
        yield digit - base // 2, unit
