"""Errors that no circuit with so many encoding gates can get below, whatever its weights."""

import itertools
from functools import lru_cache

import numpy as np

from qbnn_ir.fourier.algebra.constants import mp, precise
from qbnn_ir.fourier.algebra.target import LINEAR, Reals, Target

LARGEST_RANK = 3**5  # above this the matrices are too slow to optimise
_SAMPLES = 513
_EPSILON = float(np.finfo(float).eps)


def error_floor(target: Target, encoding: str, redundancy: int) -> float | None:
    """None where no bound is known, as for arcsine gates."""
    if not redundancy:
        samples = _samples(target, _SAMPLES)
        return max(float(np.ptp(samples) / 2 - 2 * _EPSILON * abs(samples).max()), 0.0)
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
    values = _samples(target, _SAMPLES)
    offsets = values - (values.max() + values.min()) / 2
    signs = np.sign(offsets[abs(offsets) > tolerance + 4 * _EPSILON * abs(values).max()])
    crossings = np.count_nonzero(np.diff(signs))
    return next(n for n in itertools.count() if n << n >= crossings)


def _samples(target: Target, count: int) -> Reals:
    """At points that are exactly evenly spaced, each correctly rounded."""
    target(target.grid(count))  # refuses a function that is not finite
    low, high = map(precise, target.interval)
    inset = (high - low) * 1e-14  # an end that was rounded may be just outside the domain
    samples = np.array([target.limit(x) for x in mp.linspace(low + inset, high - inset, count)])
    return samples if np.isfinite(samples).all() else np.zeros(count)  # a pole: claim nothing


def _weighted_floor(samples: Reals, rank: int, steps: int) -> float:
    size = (len(samples) + 1) // 2
    hankel = np.lib.stride_tricks.sliding_window_view(samples, size)
    rounding = 8 * size * _EPSILON * abs(samples).max()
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
