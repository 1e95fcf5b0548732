"""Errors that no circuit with so many encoding gates can get below, whatever its weights."""

import itertools
from functools import lru_cache

import numpy as np

from qbnn_ir.fourier.algebra.constants import mp, precise
from qbnn_ir.fourier.algebra.rounding import Rounded, evaluate_rounded
from qbnn_ir.fourier.algebra.target import LINEAR, Target

LARGEST_RANK = 3**5  # above this the matrices are too slow to optimise
_SAMPLES = 513
_GOOD_ENOUGH = 1e-11
_EPSILON = float(np.finfo(float).eps)


def error_floor(target: Target, encoding: str, redundancy: int) -> float | None:
    """None where no bound is known, as for arcsine gates."""
    if not redundancy:
        values, error = _samples(target, _SAMPLES)
        return max(float(np.ptp(values) / 2 - 2 * error), 0.0)
    if encoding == LINEAR and 3**redundancy <= LARGEST_RANK:
        return hankel_floor(target, 3**redundancy)
    return None


def approximate_need(target: Target, encoding: str, tolerance: float) -> int:
    """A lower bound on the encoding gates that come within the tolerance."""
    if encoding != LINEAR:
        return crossing_bound(target, tolerance)
    return next(n for n in itertools.count() if (error_floor(target, LINEAR, n) or 0) <= tolerance)


@lru_cache(16)
def hankel_floor(target: Target, rank: int, effort: int = 200) -> float:
    """A lower bound on the largest error of any sum of `rank` complex exponentials.

    The samples `H[i, j] = f(x0 + (i + j) h)` of such a sum form a matrix of at most that rank. For
    any unit vector u, the error is therefore at least the distance from `diag(u) H diag(u)` to that
    rank, which its eigenvalues give. `effort` is the number of steps spent on improving u.
    """
    sizes = {rank + 1, 2 * rank + 1, max(2 * rank + 2, 48)} if rank < 81 else {3 * rank // 2}
    steps = min(effort, effort * 40 // rank)
    return max(_weighted_floor(_samples(target, 2 * size - 1), rank, steps) for size in sizes)


def crossing_bound(target: Target, tolerance: float) -> int:
    """The fewest arcsine gates that can follow the target's swings.

    A model within the tolerance crosses a level whenever the target swings widely across it. The
    product of a model's 2^n conjugates is a polynomial, so it does so at most n 2^n times.
    """
    values, error = _samples(target, _SAMPLES)
    offsets = values - (values.max() + values.min()) / 2
    signs = np.sign(offsets[abs(offsets) > tolerance + 4 * error])
    crossings = np.count_nonzero(np.diff(signs))
    return next(n for n in itertools.count() if n << n >= crossings)


def _samples(target: Target, count: int) -> Rounded:
    """At points that are exactly evenly spaced, with one bound on the errors of them all.

    Floats serve where they are good to 11 digits, and slow, precise numbers elsewhere.
    """
    size = abs(target(target.grid(count))).max()  # refuses a function that is not finite
    low, high = map(precise, target.interval)
    inset = (high - low) * 1e-14  # an end that was rounded may be just outside the domain
    points = mp.linspace(low + inset, high - inset, count)
    floats = np.array(points, float)
    rounded = evaluate_rounded(target.expression, Rounded(floats, _EPSILON * abs(floats)))
    values, errors = (np.broadcast_to(part, count).copy() for part in rounded)
    for index in np.flatnonzero(~(errors <= _GOOD_ENOUGH * size)):
        values[index], errors[index] = target.limit(points[index]), 0
    if not np.isfinite(values).all():  # a pole: claim nothing
        return Rounded(np.zeros(count), 0.0)
    return Rounded(values, float(errors.max() + _EPSILON * abs(values).max()))


def _weighted_floor(samples: Rounded, rank: int, steps: int) -> float:
    size = (len(samples.value) + 1) // 2
    hankel = np.lib.stride_tricks.sliding_window_view(samples.value, size)
    rounding = samples.error + 8 * size * _EPSILON * abs(samples.value).max()
    weights = np.full(size, 1 / size)  # the squares of u
    best = 0.0
    for _ in range(steps):
        values, vectors = np.linalg.eigh(hankel * np.sqrt(np.outer(weights, weights)))
        tail = np.argsort(abs(values))[: size - rank]
        shares = vectors[:, tail] ** 2 @ values[tail] ** 2  # of the squared distance, by row
        distance = float(np.sqrt(shares.sum()))
        if distance <= rounding:
            break
        best = max(best, distance - rounding)
        weights = np.sqrt(weights * shares / shares.sum())  # move towards the rows that fit worst
        weights /= weights.sum()
    return best
