"""Where to hold the other inputs while one varies.

Zero would hide too much: `sin(x) sin(y)` vanishes there, and so does the weight of x in `x * y`.
So the inputs get unround, unrelated values at which every angle exists.
"""

from collections.abc import Iterator, Mapping
from random import Random

import numpy as np

from qbnn_ir.analysis.domains import restricted_calls
from qbnn_ir.angles import Symbol, evaluate
from qbnn_ir.fourier.spectra.encodings import input_symbols, valid_intervals
from qbnn_ir.model.circuit import Circuit

_SCALES = (1, -1, 0.1, -0.1, 10, -10, 0.01, -0.01, 100, -100, 0)


def typical_point(circuit: Circuit, known: Mapping[Symbol, float]) -> dict[Symbol, float] | None:
    """A value for each input, given those of the parameters and of some inputs, if we find any."""
    calls = dict.fromkeys(call for call, _ in restricted_calls(circuit))
    for point in _candidates(circuit, known):
        values = {**known, **point}
        if all(np.isfinite(evaluate(call, values)) for call in calls):
            return point
    return None


def _candidates(circuit: Circuit, known: Mapping[Symbol, float]) -> Iterator[dict[Symbol, float]]:
    """Steps of several sizes from the valid point that is nearest to zero."""
    intervals, rays = valid_intervals(circuit, known), {}
    random = Random(0)  # the same values on every call
    for x in input_symbols(circuit):
        low, high = map(float, intervals.get(x, (-np.inf, np.inf)))
        start = min(max(low, 0), high)
        room = max(high - start, low - start, key=abs)
        step = np.clip(room, -1, 1) * (0.51 + 0.45 * random.random())
        rays[x] = (known[x], 0) if x in known else (start, float(f"{step:.4g}"))
    return ({x: start + s * step for x, (start, step) in rays.items()} for s in _SCALES)
