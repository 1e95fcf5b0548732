"""Building a circuit anew from its Pauli rotations and its final Clifford."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import cast

import numpy as np

from qbnn_ir.analysis.tableau import (
    Tableau,
    as_rotations,
    rotation_angle,
    rotation_phase,
)
from qbnn_ir.angles import ZERO, Angle, Number
from qbnn_ir.ir.gates import GATES, inverse_gate
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.passes.cancel_gates.cliffords import IDENTITY, between
from qbnn_ir.passes.gate_runs import Tagged
from qbnn_ir.passes.pauli_rotations.clifford_phase import phase_of_identity
from qbnn_ir.passes.pauli_rotations.network import Letters, Move, Network, Strategy, find_network
from qbnn_ir.paulis import ONTO_Z, Pauli

MOST_QUBITS, MOST_CX, MOST_ROTATIONS = 32, 20_000, 4_000

# No one strategy suits every circuit. Each is tried forwards or on the inverse circuit, in this
# order, until the moves made add up to _EFFORT or the first _TRIAL have gained nothing.
_IN_ORDER = Strategy(horizon=0.3, concavity=4, clifford=2, order=1, due=3)
_FAR_SIGHTED = Strategy(horizon=1.5, concavity=1, clifford=1, order=0, due=3)
_STRATEGIES = (
    (_IN_ORDER, False),
    (_IN_ORDER, True),
    (_FAR_SIGHTED, True),
    (Strategy(horizon=0.3, concavity=4, clifford=2, order=0.3, due=1), False),
    (_FAR_SIGHTED, False),
    (Strategy(horizon=0.15, concavity=0.3, clifford=1, order=0.3, due=1), False),
)
_EFFORT, _TRIAL = 500, 3
_ONTO_X = {"Z": "h", "Y": "s"}
_EXCHANGES = {"h": "XZ", "s": "XY", "sx": "YZ", "x": "XX"}  # the letters that a gate exchanges


def resynthesise(gates: list[Tagged]) -> tuple[list[Tagged], Angle]:
    """CX and one-qubit gates, with fewer CX if those are found, and the phase that they lack."""
    width = 1 + max(max(gate.qubits) for gate, _ in gates)
    out: list[Tagged] = []
    total: Angle = ZERO
    for is_unitary, group in groupby(gates, lambda tagged: bool(GATES[tagged[0].name].base)):
        run = list(group)
        if is_unitary and (better := _cheaper([gate for gate, _ in run], width)):
            run, total = [(gate, run[0][1]) for gate in better[0]], total + better[1]
        out += run
    return out, total


def _cheaper(gates: list[Gate], width: int) -> tuple[list[Gate], Angle] | None:
    gates = [part for gate in gates for part in _about_axes(gate)]
    directions = {False: _Problem(gates, width)}
    if len(directions[False].rotations) > MOST_ROTATIONS:
        return None
    least, best, effort = sum(len(gate.qubits) == 2 for gate in gates), None, 0
    for tried, (strategy, backwards) in enumerate(_STRATEGIES):
        if least < 2 or effort > _EFFORT or (tried == _TRIAL and best is None):
            break
        if backwards not in directions:
            directions[backwards] = _Problem(_inverted(gates), width)
        if network := directions[backwards].search(least - 1, strategy):
            least, best = len(network.moves), (network, backwards)
        effort += least
    if best is None:
        return None
    rebuilt, phase = directions[best[1]].build(best[0])
    return (_inverted(rebuilt), -phase) if best[1] else (rebuilt, phase)


def _about_axes(gate: Gate) -> list[Gate]:
    if gate.name != "u3":
        return [gate]
    theta, phi, lam = gate.angles
    return [Gate(n, gate.qubits, (a,)) for n, a in (("p", lam), ("ry", theta), ("p", phi))]


def _inverted(gates: Sequence[Gate]) -> list[Gate]:
    return [inverse_gate(gate) for gate in reversed(gates)]


class _Problem:
    """A circuit as rotations followed by a Clifford."""

    def __init__(self, gates: Sequence[Gate], width: int) -> None:
        self.width, self.final = width, Tableau(width)
        self.cliffords: list[Gate] = []
        self.rotations: list[tuple[Pauli, Gate]] = []
        for gate in gates:
            if found := as_rotations([gate], self.final):
                self.rotations.append((found[0].pauli, gate))
            else:
                self.cliffords.append(gate)

    def search(self, most: int, strategy: Strategy) -> Network | None:
        images = [self.final.image(q, letter) for q in range(self.width) for letter in "XYZ"]
        rotations = [pauli for pauli, _ in self.rotations]
        return find_network(self._letters(rotations), self._letters(images), most, strategy)

    def build(self, network: Network) -> tuple[list[Gate], Angle]:
        due = defaultdict(list)
        for rotation, time in zip(self.rotations, network.times, strict=True):
            due[time].append(rotation)
        builder = _Builder(self.width)
        for time, move in enumerate([None, *network.moves]):
            if move:
                builder.entangle(move)
            for pauli, gate in due[time]:
                builder.rotate(pauli, gate)
        builder.end_as(self.final)
        circle = [*self.cliffords, *_inverted(builder.cliffords)]
        return builder.gates, builder.phase + phase_of_identity(circle, self.width)

    def _letters(self, paulis: Sequence[Pauli]) -> Letters:
        masks = np.array([pauli[:2] for pauli in paulis], np.int64).reshape(-1, 2, 1)
        bits = masks >> np.arange(self.width) & 1
        return cast(Letters, (bits[:, 0] + 2 * bits[:, 1]).astype(np.uint8))


class _Builder:
    """Writes gates. A change of basis is never undone: later gates adapt their letters to it."""

    def __init__(self, width: int) -> None:
        self.tableau = Tableau(width)
        self.gates: list[Gate] = []
        self.cliffords: list[Gate] = []
        self.phase: Angle = ZERO
        self.letters = ["XYZ"] * width  # what the search's X, Y and Z are by now

    def entangle(self, move: Move) -> None:
        ends = [(qubit, self.letters[qubit]["XYZ".index(letter)]) for qubit, letter in move]
        if ends[0][1] == "X" or ends[1][1] == "Z":
            ends.reverse()
        for (qubit, letter), changes in zip(ends, (ONTO_Z, _ONTO_X), strict=True):
            if letter in changes:
                self._change_basis(changes[letter], qubit)
        self._clifford(Gate("cx", (ends[0][0], ends[1][0])))

    def rotate(self, pauli: Pauli, original: Gate) -> None:
        """By now the Pauli is the image of one letter on one qubit."""
        tableau, angle = self.tableau, rotation_angle(original)
        qubit = next(
            qubit
            for qubit, images in enumerate(zip(tableau.xs, tableau.zs, strict=True))
            if any(map(pauli.anticommutes, images))
        )
        letter, sign = self._find(pauli, qubit)
        if original.name == "p" and type(angle) is not Number:
            # As any other gate it would leave a symbolic global phase.
            if letter != "Z":
                self._change_basis(ONTO_Z[letter], qubit)
            if self._find(pauli, qubit)[1] < 0:
                self._change_basis("x", qubit)
            self.gates.append(Gate("p", (qubit,), (angle,)))
        else:
            self.gates.append(
                Gate("r" + letter.lower(), (qubit,), (angle if sign > 0 else -angle,))
            )
            self.phase += rotation_phase(original)

    def end_as(self, final: Tableau) -> None:
        """Add the one-qubit Cliffords that are all that still differs."""
        for qubit in range(len(self.letters)):
            found = (self._find(final.image(qubit, letter), qubit) for letter in "XYZ")
            clifford = tuple(sign * ("XYZ".index(letter) + 1) for letter, sign in found)
            for name in between(IDENTITY, clifford)[0]:
                self._clifford(Gate(name, (qubit,)))

    def _find(self, pauli: Pauli, qubit: int) -> tuple[str, int]:
        images = ((letter, self.tableau.image(qubit, letter)) for letter in "XYZ")
        letter, image = next(pair for pair in images if pair[1][:2] == pauli[:2])
        return letter, 1 if image == pauli else -1

    def _change_basis(self, name: str, qubit: int) -> None:
        pair = _EXCHANGES[name]
        self.letters[qubit] = self.letters[qubit].translate(str.maketrans(pair, pair[::-1]))
        self._clifford(Gate(name, (qubit,)))

    def _clifford(self, gate: Gate) -> None:
        self.tableau.absorb(gate)
        self.gates.append(gate)
        self.cliffords.append(gate)
