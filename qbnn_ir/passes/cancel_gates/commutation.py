"""Cancelling and merging along a run of gates, at a constant cost for each.

One-qubit Cliffords are moved to the end of the run, which changes the axes that later gates act
along. Every other gate joins a commutation set on each of its qubits, and it can meet an earlier
gate if that is in the latest set of each of them. At all times

    gates so far = exp(i phase) * Cliffords * pending gates.

`cx`, `cy` and `cz` are all controlled Paulis: `C(A, B)` is -1 where the Paulis A and B on its two
qubits both read -1, so it is symmetric. The identities used are

    C(-A, B) = B C(A, B)        C(A, B) C(A, B) = 1        C(A, X) C(A, Y) = sqrt(A) C(A, Z).
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from fractions import Fraction
from operator import attrgetter

from qbnn_ir.angles import Angle, pi_times
from qbnn_ir.ir.gates import GATES, inverse_gate
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.passes.cancel_gates.cliffords import (
    IDENTITY,
    NAMES,
    Clifford,
    X,
    Y,
    Z,
    mapping,
    then_gate,
    unsigned,
    with_rotation,
)
from qbnn_ir.passes.cancel_gates.pending import (
    PI_UNITS,
    T_UNITS,
    CommutationSet,
    PendingGate,
    in_units,
    write_out,
)
from qbnn_ir.passes.cancel_gates.scheduling import reschedule
from qbnn_ir.passes.gate_runs import Path, Tagged, commuting_letters

_QUARTER = PI_UNITS // 2
_MOMENT = 2**-20  # gates happen at whole times, and another can be slipped in just before one
_ROTATIONS = {"rx": X, "ry": Y, "rz": Z, "p": Z}
_FIXED = {"t": (Z, T_UNITS), "tdg": (Z, -T_UNITS), "sx": (X, _QUARTER), "sxdg": (X, -_QUARTER)}
_CONTROLLED_PAULIS = {"cx": X, "cy": Y, "cz": Z}


def cancel_commuting(
    gates: Sequence[Tagged], scheduling: bool = False
) -> tuple[list[Tagged], Angle]:
    """Fewer gates for the same unitary, and the global phase that they lack."""
    run = _Run()
    for gate, path in gates:
        run.add(gate, path)
    pending = sorted((entry for entry in run.pending if entry.alive), key=attrgetter("time"))
    ordered = reschedule(pending) if scheduling else pending
    out, phase = write_out(ordered, run.cliffords, gates[-1][1])
    return out, pi_times(Fraction((run.phase + phase) % (2 * PI_UNITS), PI_UNITS))


class _Run:
    def __init__(self) -> None:
        self.phase = 0
        self.cliffords: dict[int, Clifford] = defaultdict(lambda: IDENTITY)
        self.sets: dict[int, list[CommutationSet]] = defaultdict(lambda: [CommutationSet(0, -1, 1)])
        self.on_qubits: dict[Hashable, list[PendingGate]] = defaultdict(list)
        self.pending: list[PendingGate] = []

    def add(self, gate: Gate, path: Path) -> None:
        name, qubits, angles = gate
        if name in _CONTROLLED_PAULIS:
            self._controlled_pauli(gate, path)
        elif name in _ROTATIONS and (units := in_units(angles[0])) is not None:
            self._rotation(gate, path, _ROTATIONS[name], units)
        elif name in NAMES:
            self.cliffords[qubits[0]], eighths = then_gate(self.cliffords[qubits[0]], name)
            self.phase += eighths * T_UNITS
        elif name in _FIXED:
            self._rotation(gate, path, *_FIXED[name])
        else:
            self._other(gate, path)

    def _absorb(self, qubit: int, axis: int, quarters: int, eighths: int = 0) -> None:
        """Put a rotation by `quarters` times pi/2, times a phase, before the qubit's Clifford."""
        self.cliffords[qubit], left = with_rotation(self.cliffords[qubit], axis, quarters % 8)
        self.phase += (eighths + left) * T_UNITS

    def _rotation(self, gate: Gate, path: Path, letter: int, units: int) -> None:
        if gate.name[0] != "r":  # p, t and sx are ahead of a rotation by half their angle
            self.phase += units // 2
        qubit = gate.qubits[0]
        clifford = self.cliffords[qubit]
        axis = clifford[letter]
        if axis < 0:
            axis, units = -axis, -units
        latest = self.sets[qubit][-1]
        if units % _QUARTER and latest.axis == axis and (earlier := latest.rotation):
            units = earlier.units = earlier.units + units
            if units % _QUARTER:
                return
            latest.rotation = None
            self._remove(earlier)
        if units % _QUARTER:
            own = self._join(qubit, axis)
            time = len(self.pending)
            own.rotation = PendingGate(gate, path, time, (unsigned(clifford),), (own,), units)
            self.pending.append(own.rotation)
        else:
            self._absorb(qubit, axis, units // _QUARTER)

    def _controlled_pauli(self, gate: Gate, path: Path) -> None:
        cliffords, (a, b), letter = self.cliffords, gate.qubits, _CONTROLLED_PAULIS[gate.name]
        on_a, on_b = unsigned(cliffords[a]), unsigned(cliffords[b])
        if letter == Y:
            gate, on_b = Gate("cx", gate.qubits), mapping(X, abs(on_b[Y]))
        axis_a, axis_b = cliffords[a][Z], cliffords[b][letter]
        # A Pauli is i times a half turn.
        if axis_a < 0:
            axis_a = -axis_a
            self._absorb(b, axis_b, 2, eighths=2)
        if axis_b < 0:
            axis_b = -axis_b
            self._absorb(a, axis_a, 2, eighths=2)

        on_pair = self.on_qubits[(a, b) if a < b else (b, a), None]
        if on_pair and self._meet(on_pair, path, (a, axis_a), (b, axis_b)):
            return
        sets = self._join(a, axis_a), self._join(b, axis_b)
        on_pair.append(PendingGate(gate, path, len(self.pending), (on_a, on_b), sets))
        self.pending.append(on_pair[-1])

    def _meet(self, on_pair: list[PendingGate], path: Path, *ends: tuple[int, int]) -> bool:
        """Cancel a controlled Pauli against the last on its qubits, or make one of the two.

        Each end is a qubit and the new gate's axis there. The two must agree on one end, `a`.
        """
        earlier = on_pair[-1]
        if earlier.gate.qubits[0] != ends[0][0]:
            ends = ends[::-1]
        for near in (0, 1):
            (a, axis_a), (b, axis_b) = ends[near], ends[1 - near]
            shared, own = earlier.sets[near], earlier.sets[1 - near]
            if shared is not self.sets[a][-1] or shared.axis != axis_a:
                continue
            *_, below, latest = self.sets[b][-2:]
            if own is not latest and (own is not below or latest.axis != axis_b):
                return False
            if own.axis == axis_b:
                self._remove(on_pair.pop())
                return True
            # The product of two Paulis is the third times i or -i, which is a phase gate on `a`.
            third, sign = 6 - axis_b - own.axis, 1 if (own.axis - axis_b) % 3 == 1 else -1
            self._absorb(a, axis_a, sign, eighths=sign)
            on_a = earlier.cliffords[near]
            cliffords = on_a if on_a[Z] == axis_a else mapping(Z, axis_a), mapping(X, third)
            shared.size += 1
            self._remove(on_pair.pop())
            if own is latest:
                time, joined = float(len(self.pending)), self._join(b, third)
            else:
                time = latest.since - _MOMENT
                self.sets[b].insert(-1, joined := CommutationSet(third, time, 1))
            on_pair.append(PendingGate(Gate("cx", (a, b)), path, time, cliffords, (shared, joined)))
            self.pending.append(on_pair[-1])
            return True
        return False

    def _other(self, gate: Gate, path: Path) -> None:
        """Any other gate can only cancel against its inverse."""
        qubits, alike = gate.qubits, self.on_qubits[gate.qubits, gate.name]
        cliffords = tuple([self.cliffords[qubit] for qubit in qubits])
        images = _images(gate, cliffords)
        if (
            alike
            and all(s is self.sets[q][-1] for s, q in zip(alike[-1].sets, qubits, strict=True))
            and _images(gate, alike[-1].cliffords) == images
            and GATES[gate.name].base
            and inverse_gate(alike[-1].gate) == gate
        ):
            self._remove(alike.pop())
            return
        axes = (abs(image) if isinstance(image, int) else 0 for image in images)
        sets = tuple(map(self._join, qubits, axes))
        alike.append(PendingGate(gate, path, len(self.pending), cliffords, sets))
        self.pending.append(alike[-1])

    def _join(self, qubit: int, axis: int) -> CommutationSet:
        sets = self.sets[qubit]
        if not axis or sets[-1].axis != axis:
            sets.append(CommutationSet(axis, len(self.pending)))
        sets[-1].size += 1
        return sets[-1]

    def _remove(self, entry: PendingGate) -> None:
        entry.alive = False
        for qubit, own in zip(entry.gate.qubits, entry.sets, strict=True):
            own.size -= 1
            while not self.sets[qubit][-1].size:
                self.sets[qubit].pop()


def _images(gate: Gate, cliffords: tuple[Clifford, ...]) -> list[Clifford | int]:
    """What matters of each qubit's Clifford to the gate: the image of one Pauli, or all of it."""
    pairs = zip(commuting_letters(gate.name, len(cliffords)), cliffords, strict=True)
    return [whole if letter is None else whole["XYZ".index(letter)] for letter, whole in pairs]
