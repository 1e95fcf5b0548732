"""Minimax polynomials, by Remez's exchange, as circuits of arcsine gates."""

from bisect import bisect_left
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from qbnn_ir.fourier.algebra.target import Reals, Target
from qbnn_ir.fourier.construction.exact import Attempt
from qbnn_ir.fourier.construction.harmonics import from_chebyshev
from qbnn_ir.fourier.construction.signal import Signal, Window
from qbnn_ir.support.progress import progress_bar

_EXCHANGES = 16
_LEVEL_ENOUGH = 1.001  # the largest error, as a multiple of the least possible
_ROUNDING = 1e-14  # no higher degree improves on this share of the function's size


def fit_polynomials(target: Target, tolerance: float, most: int) -> list[Attempt]:
    """Double the degree until it meets the tolerance, then bisect."""
    attempts = []
    goal = max(tolerance, _ROUNDING * target.size)

    @cache
    def suffices(degree: int) -> bool:
        attempts.append(_attempt(target, degree, goal))
        bar.update()
        return attempts[-1].error <= goal

    with progress_bar("fitting polynomials", None) as bar:
        ladder = sorted({min(1 << k >> 1, most) for k in range(most.bit_length() + 2)} - {-1})
        high = next(filter(suffices, ladder), 0)
        bisect_left(range(high), True, lo=high // 2, key=suffices)
    return attempts


def _attempt(target: Target, degree: int, tolerance: float) -> Attempt:
    window = Window.of(target.interval)
    count = 16 * max(degree, 64) + 1
    points = np.clip(window.centre + window.radius * chebyshev.chebpts1(count), *target.interval)
    values = target(points)
    start = chebyshev.chebvander(window(points), degree).T @ values * 2 / count
    start[0] /= 2
    for _ in range(2):
        start = _remez(window(points), target(points), start)
        model = Signal.of(from_chebyshev(start), target.interval)
        worst, errors = target.worst_errors(model)
        if errors.max() <= tolerance:
            break
        points = np.union1d(points, worst)  # a corner falls between the points of a grid
    return Attempt(model, float(errors.max()))


def _remez(points: Reals, values: Reals, start: Reals) -> Reals:
    """Improve Chebyshev coefficients by levelling the error at its alternating peaks."""
    errors = values - chebyshev.chebval(points, start)
    best, least = start, abs(errors).max()
    for _ in range(_EXCHANGES):
        peaks = _alternating_peaks(errors, len(start) + 1)
        if len(peaks) <= len(start) or least <= _LEVEL_ENOUGH * abs(errors[peaks]).min():
            break
        basis = chebyshev.chebvander(points[peaks], len(start) - 1)
        system = np.column_stack([basis, np.sign(errors[peaks])])
        fitted = np.linalg.lstsq(system, values[peaks])[0][:-1]
        errors = values - chebyshev.chebval(points, fitted)
        if abs(errors).max() < least:
            best, least = fitted, abs(errors).max()
    return best


def _alternating_peaks(errors: Reals, count: int) -> NDArray[np.intp]:
    """The highest point of each run of one sign, thinned to `count` by dropping the lowest."""
    runs = np.split(np.arange(len(errors)), np.flatnonzero(np.diff(errors > 0)) + 1)
    peaks = np.array([run[abs(errors[run]).argmax()] for run in runs])
    while len(peaks) > count:
        heights = abs(errors[peaks])
        lowest = int(heights.argmin())
        if len(peaks) == count + 1 or lowest in (0, len(peaks) - 1):
            peaks = peaks[1:] if heights[0] < heights[-1] else peaks[:-1]
        else:  # its neighbours have one sign, so the lower of them goes too
            neighbour = lowest + (1 if heights[lowest + 1] < heights[lowest - 1] else -1)
            peaks = np.delete(peaks, [lowest, neighbour])
    return peaks
