"""The slopes of an angle, outside the simulator's kernel but by its rules."""

from typing import Any, TypeAlias

import numpy as np

from qbnn_ir.analysis.domains import Values
from qbnn_ir.angles import Angle, Symbol, fold

_Dual: TypeAlias = tuple[Any, dict[Symbol, Any]]  # a value, and its slope by each symbol


def slopes(angle: Angle, values: Values) -> dict[Symbol, Any]:
    """By each symbol in the angle: a number, or an array with one for each row."""
    from qbnn_ir.sim.batched.instructions import ELEMENTARY, elementary

    def call(name: str, left: _Dual, right: _Dual = (0.0, {})) -> _Dual:
        (a, of_a), (b, of_b) = left, right
        if name in ELEMENTARY:
            result, by_a, by_b = np.vectorize(elementary)(ELEMENTARY.index(name), a, b)
        else:
            arithmetic = {"+": (a + b, 1, 1), "-": (a - b, 1, -1), "*": (a * b, b, a)}
            result, by_a, by_b = arithmetic.get(name, (-a, -1, 0))
        return result, {s: by_a * of_a.get(s, 0) + by_b * of_b.get(s, 0) for s in of_a | of_b}

    with np.errstate(all="ignore"):
        return fold(angle, lambda n: (float(n), {}), lambda s: (values[s], {s: 1.0}), call)[1]
