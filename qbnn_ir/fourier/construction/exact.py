"""Circuits that compute a series exactly."""

from typing import NamedTuple

import numpy as np

from qbnn_ir.fourier.algebra.constants import Rational, mp, precise
from qbnn_ir.fourier.algebra.series import Series
from qbnn_ir.fourier.algebra.target import LINEAR, Target
from qbnn_ir.fourier.bounds.ranks import degree
from qbnn_ir.fourier.construction.harmonics import from_powers
from qbnn_ir.fourier.construction.signal import DEGREE, Signal, Window
from qbnn_ir.fourier.construction.waves import Waves


class Attempt(NamedTuple):
    model: Waves | Signal
    error: float  # the largest that we measured


def exact_attempt(target: Target, series: Series, encoding: str) -> Attempt | None:
    """For a series that the encoding can represent. None if it has several square roots."""
    if encoding == LINEAR:
        target.check_size([*amplitudes(series).values()])
    model = Waves.of(amplitudes(series)) if encoding == LINEAR else _signal(series, target)
    return None if model is None else Attempt(model, _rounding_error(model, target))


def amplitudes(series: Series) -> dict[Rational, complex]:
    return {
        term.frequency: complex(coefficient) * (2 if term.frequency else 1)
        for term, coefficient in series.terms.items()
        if term.frequency >= 0
    }


def _signal(series: Series, target: Target) -> Signal | None:
    domain = target.interval
    if series.radicands:
        ends = {int(slope): float(-offset * slope) for offset, slope in series.radicands}
        if not len(series.radicands) == len(ends) == 2:
            return None
        domain = ends[1], ends[-1]
    DEGREE.check(highest := degree(series))
    plain, rooted = [mp.zero] * (highest + 1), [mp.zero] * (highest if series.radicands else 0)
    for term, coefficient in series.terms.items():
        (rooted if term.radicands else plain)[term.power] = mp.re(coefficient)
    window = Window.of(domain)
    harmonics = from_powers(plain, rooted, window.centre, window.radius)
    target.check_size(harmonics)
    return Signal.of(harmonics, domain)


def _rounding_error(model: Waves | Signal, target: Target) -> float:
    """Floats pick the worst points, which are then judged in full precision."""
    low, high = model.domain or target.interval
    points = low + (high - low) * (np.arange(1024) + 0.318) / 1024
    points = points[np.isfinite(target.raw(points))]
    values = model(points)
    worst = np.argsort(-abs(values - target.raw(points)))[:8]
    errors = (target.limit(precise(points[i])) - values[i] for i in worst)
    return float(max(filter(np.isfinite, map(abs, errors)), default=0))
