"""The gates that remain once one-qubit Cliffords are moved to the end, and writing them out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from qbnn_ir.angles import Angle, Number, pi_times
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.passes.cancel_gates.cliffords import IDENTITY, Clifford, Z, between
from qbnn_ir.passes.gate_runs import Path, Tagged

# Dyadic angles are whole numbers of units here, since fractions are slow.
PI_UNITS = 1 << 62
T_UNITS = PI_UNITS // 4


@dataclass(slots=True, eq=False)
class CommutationSet:
    """Consecutive gates that act along one axis of a qubit, and therefore commute there."""

    axis: int  # 0 holds a single gate that commutes with nothing
    since: float
    size: int = 0
    rotation: "PendingGate | None" = None


@dataclass(slots=True, eq=False)
class PendingGate:
    """The operator `C† gate C`, with a Clifford `C` on each of the gate's qubits."""

    gate: Gate
    path: Path
    time: float
    cliffords: tuple[Clifford, ...]
    sets: tuple[CommutationSet, ...]
    units: int = 0  # if not 0, the operator is a rotation by this angle about its set's axis
    alive: bool = True


def in_units(angle: Angle) -> int | None:
    """An even number, so that half the angle is whole too."""
    if type(angle) is not Number or angle.rational:
        return None
    numerator, denominator = angle.pi.as_integer_ratio()
    return None if PI_UNITS % (2 * denominator) else numerator * (PI_UNITS // denominator)


def write_out(
    pending: Iterable[PendingGate], final: Mapping[int, Clifford], rest: Path
) -> tuple[list[Tagged], int]:
    """The gates with the Cliffords between them and `final` after, and the phase left, in units."""
    out: list[Tagged] = []
    current, paths = dict.fromkeys(final, IDENTITY), dict.fromkeys(final, rest)
    phase = 0

    def change_to(qubit: int, clifford: Clifford) -> int:
        names, eighths = between(current[qubit], clifford)
        out.extend([(Gate(name, (qubit,)), paths[qubit]) for name in names])
        current[qubit] = clifford
        return eighths * T_UNITS

    for entry in pending:
        gate = entry.gate
        for qubit, clifford in zip(gate.qubits, entry.cliffords, strict=True):
            paths[qubit] = entry.path
            if current[qubit] != clifford:
                phase += change_to(qubit, clifford)
        if entry.units:
            name, angles, left = _rotation(entry.cliffords[0], entry.sets[0].axis, entry.units)
            gate, phase = Gate(name, gate.qubits, angles), phase + left
        out.append((gate, entry.path))
    return out, phase + sum(change_to(*last) for last in final.items())


@lru_cache(maxsize=4096)
def _rotation(clifford: Clifford, axis: int, units: int) -> tuple[str, tuple[Angle, ...], int]:
    """A gate and the phase left: a whole turn is a factor of -1, and `t` is ahead of `rz`."""
    if axis not in clifford:
        axis, units = -axis, -units
    letter = clifford.index(axis)
    reduced = (units + PI_UNITS) % (2 * PI_UNITS) - PI_UNITS
    phase = (units - reduced) // 2
    if letter == Z and abs(reduced) == T_UNITS:
        return "t" if reduced > 0 else "tdg", (), phase - reduced // 2
    return ("rx", "ry", "rz")[letter], (pi_times(Fraction(reduced, PI_UNITS)),), phase
