"""One-qubit gates whose angles are whole eighths of a turn, as Clifford and T gates."""

import cmath
import math
from fractions import Fraction

import numpy as np

from qbnn_ir.angles import ZERO, Angle, Number, pi_times
from qbnn_ir.ir.gates import decompose, matrix
from qbnn_ir.ir.nodes import Gate

_PHASES = ((), ("t",), ("s",), ("s", "t"), ("z",), ("z", "t"), ("sdg",), ("tdg",))
_CLIFFORD_T = frozenset(["x", "y", "z", "h", "s", "sdg", "t", "tdg", "measure", "if_x"])


def eighths(angle: Angle) -> int | None:
    """The angle in multiples of pi/4, from 0 to 7, or None if it is not one."""
    if type(angle) is not Number or angle.rational or 4 % angle.pi.denominator:
        return None
    return 4 * angle.pi.numerator // angle.pi.denominator % 8


def clifford_t_names(gate: Gate) -> tuple[str, ...] | None:
    """Gates that equal a one-qubit gate up to global phase, or None if there are none."""
    if gate.name in _CLIFFORD_T:
        return (gate.name,)
    if gate.name in ("rz", "ry"):
        steps = eighths(gate.angles[0])
        if steps is None:
            return None
        about_y = gate.name == "ry" and steps
        return ("sdg", "h", *_PHASES[steps], "h", "s") if about_y else _PHASES[steps]
    names: tuple[str, ...] = ()
    for part in decompose(gate, lambda _: False):
        if (more := clifford_t_names(part)) is None:
            return None
        names += more
    return names


def clifford_t_phase(gate: Gate) -> Angle:
    """The global phase by which a one-qubit gate is ahead of its `clifford_t_names`."""
    if gate.name in _CLIFFORD_T:
        return ZERO
    word = np.eye(2, dtype=np.complex128)
    for name in clifford_t_names(gate) or ():
        word = matrix(Gate(name, (0,))) @ word
    phase = cmath.phase(np.vdot(word, matrix(gate)))
    return pi_times(Fraction(round(8 * phase / math.pi), 8))
