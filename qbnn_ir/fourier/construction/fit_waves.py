"""Sums of waves that come close to a function, as circuits of linear gates.

Given the weights, the coefficients are a linear problem. A ridge keeps them from growing without
end as the frequencies fall, since the observable's norm is paid for in shots.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebpts1
from scipy import linalg, optimize

from qbnn_ir.fourier.algebra.target import Reals, Target
from qbnn_ir.fourier.construction.exact import Attempt
from qbnn_ir.fourier.construction.waves import Waves
from qbnn_ir.support.progress import progress_bar

MOST_GATES = 6
_MOST_FREE_WEIGHTS = 3  # more gates than this get weights in the ratio 1 : 3 : 9 ...
_PERIODS = (1, 1.05, 1.15, 1.4, 2, 4, 16)  # of the lowest frequency, in lengths of the interval
_LARGEST_NORM, _SMALLER_NORMS = 1e4, (10, 100)  # roughly, as multiples of the function's size
_LAWSON_STEPS = 60


def fit_waves(target: Target, tolerance: float, most: int) -> list[Attempt]:
    """One attempt for each number of gates, up to the first that meets the tolerance."""
    attempts: list[Attempt] = []
    weights: Sequence[Fraction] = []
    with progress_bar("fitting waves", MOST_GATES + 1) as bar:
        for count in range(min(most, MOST_GATES) + 1):
            problem = _Problem(target, tolerance, count, _LARGEST_NORM)
            best = problem.best(weights)
            if best.error <= tolerance:  # now spend the slack on a smaller norm
                norms = (n for n in _SMALLER_NORMS if best.model.norm > 2 * target.size)
                cheaper = (replace(problem, norm=norm).best(weights) for norm in norms)
                return [*attempts, next((a for a in cheaper if a.error <= tolerance), best)]
            assert isinstance(best.model, Waves)
            attempts, weights = [*attempts, best], best.model.weights
            bar.update()
    return attempts


@dataclass(frozen=True)
class _Problem:
    target: Target
    tolerance: float
    count: int
    norm: float  # which costs as much as an error of the tolerance

    @cached_property
    def digits(self) -> list[tuple[int, ...]]:
        """One of each opposite pair of signed sums, and last zero."""
        every = list(itertools.product((1, 0, -1), repeat=self.count))
        return every[: len(every) // 2 + 1]

    @cached_property
    def points(self) -> Reals:
        """Even ones, and ones that crowd at the ends, where slow waves act as polynomials."""
        count = max(2 * 3**self.count, 200) | 1
        crowded = np.interp(chebpts1(count), (-1, 1), self.target.interval)
        return np.append(self.target.grid(count), crowded)

    @cached_property
    def wanted(self) -> Reals:
        return self.target(self.points)

    def best(self, previous: Sequence[Fraction]) -> Attempt:
        lowest = 2 * np.pi / np.ptp(self.target.interval)
        ternary = [[_rounded(lowest / p) * 3**j for j in range(self.count)] for p in _PERIODS]
        finalists = [min(ternary, key=self.misfit), ternary[0]]  # the second suits corners
        if 0 < self.count <= _MOST_FREE_WEIGHTS:
            added = ([*previous, Fraction(lowest * step / 4)] for step in range(1, 200))
            for start in (finalists[0], min(added, key=self.misfit)):
                found = optimize.fmin(self.misfit, np.array(start, float), maxfun=200, disp=False)
                finalists.append(sorted(_rounded(abs(weight)) for weight in found))
        tried = map(self.attempt, dict.fromkeys(map(tuple, finalists)))
        return min(tried, key=lambda a: (max(a.error, self.tolerance), a.model.norm))

    def basis(self, weights: Sequence[Fraction] | Reals, points: Reals) -> Reals:
        """A row for each point, and then one for each coefficient that charges for its size."""
        angles = np.outer(points, np.array(self.digits) @ np.array(weights, float))
        waves = np.hstack([np.cos(angles), np.sin(angles[:, :-1])])
        ridge = max(min(self.tolerance / self.target.size, 1) / self.norm, 1e-16)
        charges = ridge * np.sqrt(len(points)) * np.eye(waves.shape[1])
        return np.vstack([waves, charges])

    def misfit(self, weights: Sequence[Fraction] | Reals) -> float:
        """The residual of least squares."""
        basis = self.basis(weights, self.points)
        wanted = np.append(self.wanted, np.zeros(basis.shape[1]))
        triangle = np.asarray(np.linalg.qr(np.column_stack([basis, wanted]), mode="r"))
        return float(abs(triangle.diagonal()[-1]) / self.target.size)

    def attempt(self, weights: Sequence[Fraction]) -> Attempt:
        points, attempts = self.points, []
        for _ in range(3):
            fitted = self.lawson(self.basis(weights, points), self.target(points))
            sizes = fitted[: len(self.digits)] - 1j * np.append(fitted[len(self.digits) :], 0)
            model = Waves.on(weights, dict(zip(self.digits, sizes.tolist(), strict=True)))
            worst, errors = self.target.worst_errors(model)
            attempts.append(Attempt(model, float(errors.max())))
            if not self.tolerance < errors.max() < 2 * self.tolerance:
                break
            points = np.append(points, worst)  # a corner falls between the points of a grid
        return min(attempts, key=lambda attempt: attempt.error)

    def lawson(self, matrix: Reals, values: Reals) -> Reals:
        """Least squares, with emphasis that drifts to the worst points, tends to a minimax fit."""
        orthonormal, triangle = np.linalg.qr(matrix)
        columns = len(triangle)
        values = np.pad(values, (0, columns))
        emphasis, fit = np.ones(len(matrix)), np.zeros(columns)
        best, least = fit, np.inf
        for _ in range(_LAWSON_STEPS):
            weighted = orthonormal.T * emphasis
            residual = values - orthonormal @ fit
            fit = fit + np.linalg.solve(weighted @ orthonormal, weighted @ residual)
            errors = abs(values - orthonormal @ fit)[:-columns]
            if errors.max() < least:
                best, least = fit, errors.max()
            floor = np.sqrt(np.mean(emphasis[:-columns] * errors**2))
            if not least or (columns > 100 and (floor > self.tolerance or least < self.tolerance)):
                break  # a large fit stops once the answer is known
            shifted = emphasis[:-columns] * (errors / errors.max()) ** 1.5
            emphasis[:-columns] = shifted / shifted.mean() + 1e-9  # no point is lost for good
        return np.asarray(linalg.solve_triangular(triangle, best))


def _rounded(value: float) -> Fraction:
    return Fraction(f"{value:.6g}")
