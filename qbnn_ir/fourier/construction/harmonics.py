"""A polynomial in `x = centre + radius sin(t)` as waves in t, the angle of an arcsine gate.

The harmonics of a function of degree d are the `h[0]` to `h[d]` for which it equals
`h[0] + 2 Re(h[1] exp(i t) + ... + h[d] exp(i d t))`.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.fourier.algebra.constants import Precise, mp
from qbnn_ir.fourier.algebra.target import Reals

Harmonics: TypeAlias = NDArray[np.complex128]

_QUARTER_TURNS = np.array([1, -1j, -1, 1j])  # from cosines of t - pi/2 to waves of t


def from_chebyshev(coefficients: Reals) -> Harmonics:
    """For a sum of Chebyshev polynomials in `sin(t)`."""
    harmonics = coefficients * np.resize(_QUARTER_TURNS, len(coefficients))
    harmonics[1:] /= 2
    return np.asarray(harmonics)


def from_powers(
    plain: Sequence[Precise], rooted: Sequence[Precise], centre: float, radius: float
) -> Harmonics:
    """For `plain(x) + radius cos(t) rooted(x)`. Both polynomials are given from the constant up.

    `rooted` is shorter than `plain`, or empty.
    """
    harmonics = _cosines(plain, centre, radius).astype(complex)
    if rooted:
        padded = np.pad(_cosines(rooted, centre, radius), (0, len(plain) - len(rooted) + 1))
        harmonics[1:] += 0.5j * radius * (padded[:-2] - padded[2:])
    return np.asarray(harmonics * np.resize(_QUARTER_TURNS, len(harmonics)))


def _cosines(powers: Sequence[Precise], centre: float, radius: float) -> Reals:
    """The coefficients of `w^0` to `w^d` when `x = centre + radius (w + 1/w) / 2`.

    Floats would lose everything to cancellation between high powers, so Horner's rule runs on
    long integers, which count units of `2^-point`.
    """
    reach = math.log2(abs(centre) + radius)
    largest = max((mp.mag(a) + k * reach for k, a in enumerate(powers) if a), default=0)
    point = max(int(mp.prec - largest + len(powers) * max(reach, 0)), 0)
    middle, side = Fraction(centre), Fraction(radius) / 2
    denominator = max(middle.denominator, side.denominator)  # both are powers of two
    middle_count, side_count = int(middle * denominator), int(side * denominator)
    totals: NDArray[Any] = np.zeros(len(powers) + 2, object)  # from w^-1 up
    for length, power in enumerate(reversed(powers), 1):
        totals[0] = totals[2]
        neighbours = totals[:length] + totals[2 : length + 2]
        scaled = side_count * neighbours + middle_count * totals[1 : length + 1]
        totals[1 : length + 1] = scaled >> denominator.bit_length() - 1
        totals[1] += int(mp.ldexp(power, point))
    most = 1 << point + 1000  # beyond a float; the caller refuses far less
    return np.array([min(max(total, -most), most) / (1 << point) for total in totals[1:-1]])
