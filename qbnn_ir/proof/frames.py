"""The one-qubit gates that a qubit has met so far, multiplied into one matrix: its frame.

A qubit's state is its frame applied to a state on the equator of the Bloch sphere. A bit there is
|+> or |->. Only controlled gates depend on the weights, so only they move that state, and all that
matters of one is the axis along which it acts, as seen through the frame. How an optimiser spelled
the one-qubit gates in between makes no difference.
"""

import cmath
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from qbnn_ir.ir.gates import Matrix, base_matrix
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.sim.clusters.unitaries import Unitary

HALF_TURN = 2**26  # angles on the equator are whole numbers of these parts of pi
NEAR = 1e-7  # a smaller difference is taken for rounding, and added to the error
X, Y, Z, H = (Unitary(base_matrix(Gate(name, (0,)))) for name in "xyzh")


class Change(NamedTuple):
    """The new matrix is `exp(i phase)` times that of `frame`, give or take `error`."""

    frame: "Frame"
    phase: float
    error: float


class Axis(NamedTuple):
    """A Pauli operator as seen through a frame."""

    bit: int  # 1 if it reads the bit, -1 if it reads its negation, and else 0
    flips_bit: bool  # it is at right angles to the bit's axis
    pole: int  # 1 or -1 if it points to a pole, and else 0
    longitude: int | None  # if it lies on the equator
    tilt: float  # the turn about the bit's axis that would bring it onto the equator
    error: float  # of taking it to lie exactly there


@dataclass(eq=False, slots=True)
class Frame:
    matrix: Matrix
    after: dict[Unitary, Change] = field(default_factory=dict)
    tilted: dict[float, Change] = field(default_factory=dict)
    axes: dict[Unitary, Axis] = field(default_factory=dict)

    def axis(self, pauli: Unitary) -> Axis:
        if (axis := self.axes.get(pauli)) is None:
            axis = self.axes[pauli] = _classified(*direction(self.matrix, pauli.matrix))
        return axis


class Frames:
    """Circuits come back to the same few frames, so each is made once and remembers its moves."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, ...], Frame] = {}
        self.start = self._nearest(H.matrix).frame  # in which the bit is the qubit's own

    def after(self, frame: Frame, gate: Unitary) -> Change:
        if (change := frame.after.get(gate)) is None:
            change = frame.after[gate] = self._nearest(gate.matrix @ frame.matrix)
        return change

    def tilted(self, frame: Frame, angle: float) -> Change:
        """The frame that first gives |-> the phase `angle`."""
        if (change := frame.tilted.get(angle)) is None:
            turn = H.matrix @ np.diag([1, cmath.exp(1j * angle)]) @ H.matrix
            change = frame.tilted[angle] = self._nearest(frame.matrix @ turn)
        return change

    def _nearest(self, matrix: Matrix) -> Change:
        directions = (*direction(matrix, X.matrix), *direction(matrix, Z.matrix))
        key = tuple([round(part / NEAR) for part in directions])
        frame = self._known.setdefault(key, Frame(matrix))
        phase = cmath.phase(np.vdot(frame.matrix, matrix))
        error = float(np.linalg.norm(matrix - cmath.exp(1j * phase) * frame.matrix))
        return Change(frame, phase, error)


def between(frame: Frame, other: Frame) -> tuple[float, float, float]:
    """The phases that |+> and |-> have in `frame` over `other`, and how far they mix."""
    if frame is other:
        return 0.0, 0.0, 0.0
    (plus, mixing), (_, minus) = H.matrix @ other.matrix.conj().T @ frame.matrix @ H.matrix
    return cmath.phase(plus), cmath.phase(minus), 2 * abs(mixing)


def direction(frame: Matrix, pauli: Matrix) -> tuple[float, float, float]:
    (z, _), (across, _) = (frame.conj().T @ pauli @ frame).tolist()
    return across.real, across.imag, z.real


def _classified(x: float, y: float, z: float) -> Axis:
    tilt = math.atan2(z, y)
    if (error := math.hypot(x, y)) < NEAR:
        return Axis(0, True, round(z), None, tilt, error)
    if abs(z) >= NEAR:
        return Axis(0, abs(x) < NEAR / 2, 0, None, tilt, 0.0)
    steps = math.atan2(y, x) / math.pi * HALF_TURN
    longitude = round(steps) % (2 * HALF_TURN)
    error = abs(z) + abs(steps - round(steps)) * math.pi / HALF_TURN
    bit = 0 if longitude % HALF_TURN else round(x)
    return Axis(bit, abs(x) < NEAR / 2, 0, longitude, tilt, error)
