"""Any one-qubit unitary as a `u3` gate and a global phase."""

import cmath
import math
from typing import NamedTuple

from qbnn_ir.ir.gates import Matrix

ROUNDING = 1e-13


class EulerAngles(NamedTuple):
    """The matrix is `exp(i phase) u3(theta, phi, lam)`."""

    theta: float
    phi: float
    lam: float
    phase: float


def euler_angles(matrix: Matrix) -> EulerAngles:
    """Theta is from 0 to pi and the rest from -pi to pi. Where phi is free, it is 0."""
    (top, right), (lower, corner) = matrix.tolist()
    theta = 2 * math.atan2(abs(lower), abs(top))
    if abs(lower) < ROUNDING:
        phase, phi, lam = cmath.phase(top), 0.0, cmath.phase(corner / top)
    elif abs(top) < ROUNDING:
        phase, phi, lam = cmath.phase(lower), 0.0, cmath.phase(-right / lower)
    else:
        phase, phi = cmath.phase(top), cmath.phase(lower / top)
        # The larger entry gives the more accurate angle.
        lam = cmath.phase(corner / lower if abs(top) > abs(lower) else -right / top)
    return EulerAngles(theta, phi, lam, phase)
