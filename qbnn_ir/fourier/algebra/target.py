"""The function of `x` that is to be bounded or synthesised, and how far a model is from it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.angles import Angle, Symbol, evaluate, show, symbols
from qbnn_ir.fourier.algebra.constants import Precise, mp, precise, precise_value
from qbnn_ir.frontend.expressions.scope import parse_expression
from qbnn_ir.support.diagnostics import error, unknown

Reals: TypeAlias = NDArray[np.float64]
Interval: TypeAlias = tuple[float, float]
Curve: TypeAlias = Callable[[Reals], Reals]

X = Symbol("x")
LINEAR, ARCSINE = ENCODINGS = ("linear", "arcsine")
UNIT_INTERVAL = (-1.0, 1.0)
_LONGEST_NAME = 80
_MOST_HOLES = 64
_LARGEST = 1e100  # leaves room to square and add


@dataclass(frozen=True)
class Target:
    expression: Angle
    given_interval: Interval | None = None

    @staticmethod
    def of(
        expression: str | Angle, interval: Sequence[float | str] | None, needs_interval: bool
    ) -> "Target":
        angle = parse_expression(expression) if isinstance(expression, str) else expression
        if stranger := next((symbol for symbol in symbols(angle) if symbol != X), None):
            raise unknown("variable", str(stranger), [str(X)])
        if interval is None:
            return Target(angle, UNIT_INTERVAL if needs_interval else None)
        ends = [evaluate(parse_expression(e, ())) if isinstance(e, str) else e for e in interval]
        if len(ends) != 2 or not -_LARGEST < ends[0] < ends[1] < _LARGEST:
            raise error(
                f"[{', '.join(f'{end:g}' for end in ends)}] is not an interval",
                help="give two finite numbers, the lower first",
            )
        return Target(angle, (float(ends[0]), float(ends[1])))

    def __str__(self) -> str:
        text = show(self.expression)
        return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 3]}..."

    @property
    def interval(self) -> Interval:
        return self.given_interval or UNIT_INTERVAL

    @cached_property
    def size(self) -> float:
        """A scale for errors: the largest value, or 1 for the zero function."""
        return float(abs(self(self.grid(1025))).max()) or 1.0

    def raw(self, points: Reals) -> Reals:
        return np.broadcast_to(evaluate(self.expression, {X: points}), points.shape)

    def __call__(self, points: Reals) -> Reals:
        values = self.raw(points).copy()
        for hole in np.flatnonzero(np.isnan(values))[:_MOST_HOLES]:
            values[hole] = self.limit(precise(points[hole]))
        if (bad := ~(abs(values) < _LARGEST)).any():
            raise error(
                f"{self} is undefined or too large at x = {points[bad][0]:g}",
                help="choose an --interval on which it is finite",
            )
        return values

    def limit(self, x: Precise) -> float:
        """The value, correctly rounded, even at a hole such as that of sin(x) / x. Or else NaN."""
        if math.isfinite(value := self._precisely(x)):
            return value
        low, high = self.interval
        near = (x + side * mp.ldexp(1, -bits) for bits in (200, 100) for side in (1, -1))
        values = [self._precisely(point) for point in near if low <= point <= high]
        agree = len(values) > 1 and all(math.isclose(values[0], v, abs_tol=1e-20) for v in values)
        return values[0] if agree else math.nan

    def _precisely(self, x: Precise) -> float:
        try:
            value = precise_value(self.expression, x)
        except ZeroDivisionError:
            return math.nan
        return math.nan if mp.im(value) else float(mp.re(value))

    def check_size(self, numbers: ArrayLike) -> None:
        """Refuse values or coefficients of the function that a circuit's floats cannot hold."""
        if not np.all(np.abs(numbers) < _LARGEST):
            raise error(f"{self} needs numbers above {_LARGEST:g}", help="scale it down")

    def grid(self, count: int) -> Reals:
        return np.linspace(*self.interval, count)

    def worst_errors(self, model: Curve) -> tuple[Reals, Reals]:
        """Where the model's error peaks, and how high. Each peak on a fine grid is zoomed in on."""
        points = self.grid(8191)
        errors = abs(model(points) - self(points))
        padded = np.pad(errors, 1)
        peaks = np.flatnonzero((errors >= padded[:-2]) & (errors >= padded[2:]))
        points, step = points[peaks[np.argsort(-errors[peaks])[:32]]], points[1] - points[0]
        for _ in range(8):
            near = np.clip(points[:, None] + np.linspace(-step, step, 17), *self.interval)
            errors = abs(model(near.ravel()) - self(near.ravel())).reshape(near.shape)
            points, step = near[np.arange(len(near)), errors.argmax(axis=1)], step / 8
        return points, errors.max(axis=1)


def check_request(encoding: str | None, tolerance: float | None) -> None:
    if encoding is not None and encoding not in ENCODINGS:
        raise unknown("encoding", encoding, ENCODINGS)
    if tolerance is not None and not 0 < tolerance < math.inf:
        raise error(
            f"the tolerance must be a positive number, not {tolerance:g}",
            help="leave it out to ask for the function exactly",
        )


def show_interval(interval: Interval) -> str:
    return f"[{interval[0]:.10g}, {interval[1]:.10g}]"
