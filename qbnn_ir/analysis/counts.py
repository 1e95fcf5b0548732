"""What one gate costs once it is broken down to CX and one-qubit gates."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from qbnn_ir.angles import Angle
from qbnn_ir.ir.controls import break_down
from qbnn_ir.ir.eighths import clifford_t_names, eighths
from qbnn_ir.ir.nodes import Gate

_ROTATIONS = frozenset(["rx", "ry", "rz", "p", "u3"])


class Counts(NamedTuple):
    """The part of a cost that adds up."""

    gates: int = 0
    two_qubit: int = 0
    cx: int = 0
    t_gates: int = 0
    rotations: int = 0  # that Clifford and T gates cannot express
    measurements: int = 0

    @property
    def t(self) -> int | None:
        return None if self.rotations else self.t_gates


def total(parts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*parts, strict=True)))


def gate_counts(gate: Gate, width: int) -> Counts:
    name, qubits, angles = gate
    if name in _ROTATIONS:
        return _of_rotation(tuple(map(eighths, angles)))
    return _of_shape(name, len(qubits), angles, min(width, 2 * len(qubits)))


@lru_cache(maxsize=1024)
def _of_rotation(steps: tuple[int | None, ...]) -> Counts:
    return Counts(1, 0, 0, sum(step % 2 for step in steps if step), steps.count(None))


@lru_cache(maxsize=1024)
def _of_shape(name: str, arity: int, angles: tuple[Angle, ...], width: int) -> Counts:
    parts = break_down(Gate(name, tuple(range(arity)), angles), width)
    words = [clifford_t_names(part) for part in parts if len(part.qubits) == 1]
    t_gates = sum(letter in ("t", "tdg") for word in words for letter in word or ())
    cx, measured = len(parts) - len(words), int(name == "measure")
    return Counts(1, int(arity > 1), cx, t_gates, words.count(None), measured)
