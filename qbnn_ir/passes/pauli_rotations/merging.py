"""Merging rotations, and cancelling CX gates, across any Cliffords. No other gate moves.

Seen from before all Cliffords, a rotation is about a Pauli product P. Two rotations about the same
P add up if P commutes with every rotation between them. Likewise a CX is a controlled Pauli
`C(A, B)`, and two with the same A and B cancel if both commute with every rotation between them.

To test that at once, each rotation gets a *witness*: an imaginary qubit, whose Z is multiplied into
the images that anticommute with the rotation. Later images are products of those, so an image has
that Z just if it anticommutes with the rotation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from qbnn_ir.analysis.tableau import ROTATION_AXES, Tableau, rotation_angle, rotation_phase
from qbnn_ir.angles import PI, ZERO, Angle, Number
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.passes.gate_runs import Tagged, commuting_letters
from qbnn_ir.passes.merge_rotations import balanced_sum
from qbnn_ir.paulis import Pauli

Masks: TypeAlias = tuple[int, int]  # a Pauli's x and z, without sign or witnesses

_MOST_SWEEPS = 4


def merge_in_place(gates: list[Tagged], separable: bool = False) -> tuple[list[Tagged], Angle]:
    """The gates that are left, and the global phase that they lack.

    With `separable`, no rotation moves past a CX that reads its qubit. So if the gates never
    entangle a basis state, the result does not either.
    """
    width, phase = 1 + max(max(gate.qubits) for gate, _ in gates), ZERO
    for _ in range(_MOST_SWEEPS):
        sweep = _Sweep(width, separable)
        for gate, _ in gates:
            sweep.add(gate)
        slots = zip(sweep.finish(), gates, strict=True)
        gates = [(gate, path) for slot, (_, path) in slots for gate in slot]
        phase = phase + sweep.phase  # type: ignore[assignment]
        if not sweep.may_gain_more:
            break
    return gates, phase


@dataclass(slots=True)
class _Rotation:
    position: int
    witness: int
    phase: int  # of its Pauli
    angles: list[Angle]  # to be added up, if they are symbolic


class _Cx(NamedTuple):
    position: int
    witness: int  # the first to come after it
    phases: dict[Masks, int]  # of its two Paulis


class _Sweep:
    def __init__(self, width: int, separable: bool) -> None:
        self.tableau, self.separable = Tableau(width), separable
        self.qubits = (1 << width) - 1
        self.next_witness, self.live_witnesses = width, 0
        self.slots: list[Sequence[Gate]] = []  # what has become of each gate
        self.rotations: dict[Masks, _Rotation] = {}
        self.sums: dict[int, list[Angle]] = {}
        self.cxs: dict[frozenset[Masks], _Cx] = {}  # in order of position
        self.phase: Angle = ZERO
        self.may_gain_more = False

    def add(self, gate: Gate) -> None:
        self.slots.append((gate,))
        if self.tableau.absorb(gate):
            if gate.name == "cx":
                self._cx(*gate.qubits)
        elif gate.name in ROTATION_AXES:
            self._rotation(gate)
        else:
            letters = commuting_letters(gate.name, len(gate.qubits))
            for qubit, letter in zip(gate.qubits, letters, strict=True):
                for axis in letter or "XZ":
                    self._witness(qubit, axis)

    def finish(self) -> list[Sequence[Gate]]:
        for position, angles in self.sums.items():
            total, (gate,) = balanced_sum(angles), self.slots[position]
            self.slots[position] = [gate._replace(angles=(total,))] * (total != ZERO)
            self.may_gain_more |= total == ZERO
        return self.slots

    def _witness(self, qubit: int, letter: str) -> int:
        witness, self.next_witness = self.next_witness, self.next_witness + 1
        self.tableau.multiply_anticommuting(qubit, letter, Pauli(z=1 << witness))
        self.live_witnesses |= 1 << witness
        return witness

    def _commutes_since(self, pauli: Pauli, witness: int) -> bool:
        return not (pauli.z >> witness) & (self.live_witnesses >> witness)

    def _rotation(self, gate: Gate) -> None:
        qubit, letter, position = gate.qubits[0], ROTATION_AXES[gate.name], len(self.slots) - 1
        pauli = self.tableau.image(qubit, letter)
        masks, angles = (pauli.x, pauli.z & self.qubits), [rotation_angle(gate)]
        earlier = self.rotations.get(masks)
        if earlier and self._commutes_since(pauli, earlier.witness):
            same_sense = earlier.phase == pauli.phase
            moved = earlier.angles if same_sense else [-angle for angle in earlier.angles]
            (first,) = self.slots[earlier.position]
            if type(angles[0]) is Number and len(moved) == 1 and type(moved[0]) is Number:
                angles = [moved[0] + angles[0]]
                self.phase += rotation_phase(first) + rotation_phase(gate)
                self.slots[position] = (gate := Gate("r" + letter.lower(), (qubit,), (*angles,)),)
                self._remove(earlier, masks)
                if self.tableau.absorb(gate):
                    return
            elif _keeps_phase(first, gate, same_sense):
                moved += angles
                angles = self.sums[position] = moved
                self._remove(earlier, masks)
        witness = self._witness(qubit, letter)
        self.rotations[masks] = _Rotation(position, witness, pauli.phase, angles)

    def _remove(self, rotation: _Rotation, masks: Masks) -> None:
        del self.rotations[masks]
        self.slots[rotation.position] = ()
        self.sums.pop(rotation.position, None)
        self.live_witnesses ^= 1 << rotation.witness
        self.may_gain_more = True

    def _cx(self, control: int, target: int) -> None:
        """`C(-A, B) = B C(A, B)`, so a pair whose signs differ leaves Paulis behind."""
        a, b = self.tableau.zs[control], self.tableau.xs[target]
        on_a, on_b = (a.x, a.z & self.qubits), (b.x, b.z & self.qubits)
        earlier = self.cxs.pop(key := frozenset((on_a, on_b)), None)
        if earlier and all(self._commutes_since(pauli, earlier.witness) for pauli in (a, b)):
            left = [Gate("x", (target,))] * (a.phase != earlier.phases[on_a])
            left += [Gate("z", (control,))] * (b.phase != earlier.phases[on_b])
            if len(left) == 2:
                self.phase += PI
            self.slots[earlier.position], self.slots[-1] = (), left
            # Without the earlier gate, those since then are other controlled Paulis than recorded.
            while self.cxs and next(reversed(self.cxs.values())).position > earlier.position:
                self.cxs.popitem()
            self.may_gain_more = True
            return
        self.cxs[key] = _Cx(len(self.slots) - 1, self.next_witness, {on_a: a.phase, on_b: b.phase})
        if self.separable:
            self._witness(control, "Z")


def _keeps_phase(first: Gate, second: Gate, same_sense: bool) -> bool:
    """Whether two gates add up to one like the second with no symbolic global phase left over."""
    if first.name == second.name == "p":
        return same_sense
    return first.name[0] == second.name[0] == "r"
