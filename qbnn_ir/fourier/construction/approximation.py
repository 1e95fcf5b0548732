"""Circuits that come within a tolerance of a function, on as few encoding gates as we can find."""

from contextlib import suppress

import numpy as np

from qbnn_ir.fourier.algebra.expansion import Obstacle
from qbnn_ir.fourier.algebra.series import Series
from qbnn_ir.fourier.algebra.target import LINEAR, Target
from qbnn_ir.fourier.bounds.ranks import exact_need
from qbnn_ir.fourier.construction.exact import Attempt, amplitudes, exact_attempt
from qbnn_ir.fourier.construction.fit_polynomials import fit_polynomials
from qbnn_ir.fourier.construction.fit_waves import fit_waves
from qbnn_ir.fourier.construction.signal import DEGREE
from qbnn_ir.fourier.construction.waves import Waves
from qbnn_ir.support.diagnostics import QbnnError


def approximate(
    target: Target, expansion: Series | Obstacle, encoding: str, tolerance: float
) -> list[Attempt]:
    """Attempts with ever more gates and less error. If any meets the tolerance, the last does."""
    known = []
    if isinstance(expansion, Series) and exact_need(expansion, encoding).status == "bounded":
        with suppress(QbnnError):  # too large to build exactly
            known = _from_series(target, expansion, encoding, tolerance)
    fewer = min(
        (a.model.redundancy - 1 for a in known if a.error <= tolerance), default=DEGREE.most
    )
    fitted = (fit_waves if encoding == LINEAR else fit_polynomials)(target, tolerance, fewer)
    front: list[Attempt] = []
    for attempt in sorted(known + fitted, key=lambda a: (a.model.redundancy, a.error)):
        if not front or front[-1].error > max(attempt.error, tolerance):
            front.append(attempt)
    return front


def _from_series(target: Target, series: Series, encoding: str, tolerance: float) -> list[Attempt]:
    """Exactly, but for the waves that together are below the tolerance."""
    if encoding != LINEAR:
        return [attempt] if (attempt := exact_attempt(target, series, encoding)) else []
    waves = sorted(amplitudes(series).items(), key=lambda wave: abs(wave[1]))
    dropped = np.cumsum([abs(size) if frequency else 0 for frequency, size in waves])
    kept = (w for w, total in zip(waves, dropped, strict=True) if not w[0] or total >= tolerance)
    model = Waves.of(dict(kept))
    return [Attempt(model, float(target.worst_errors(model)[1].max()))]
