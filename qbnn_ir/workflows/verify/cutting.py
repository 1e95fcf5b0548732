"""Finding the oracles and diffusers of a search that is only a list of gates.

Where one ends, every qubit is at rest: each weight holds its own value and each ancilla a constant.
An optimiser merges one-qubit gates across that place, so a qubit is at rest in a frame of its own.
Each piece gets gates that enter its frames and leave the next ones. They cancel between pieces, so
a poor cut can make a piece fail its check, but cannot make a wrong search pass.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from qbnn_ir.angles import as_angle
from qbnn_ir.ir.euler import euler_angles
from qbnn_ir.ir.gates import Matrix, matrix
from qbnn_ir.ir.nodes import Gate, Seq
from qbnn_ir.model.dataset import Bits
from qbnn_ir.proof.budget import TOLERANCE
from qbnn_ir.proof.prover import Claim
from qbnn_ir.sim.clusters.cases import SAME, Transitions
from qbnn_ir.sim.clusters.indexing import Reals
from qbnn_ir.sim.clusters.simulator import Simulation
from qbnn_ir.sim.clusters.unitaries import Steps, to_steps
from qbnn_ir.workflows.verify.pieces import Piece, claimed_phases

_ROOM = 2**13
_H = matrix(Gate("h", (0,)))


class Cut(NamedTuple):
    pieces: list[Piece]  # the distinct ones
    length: int  # how many run


class _Found(NamedTuple):
    piece: Piece
    entry: Matrix  # the frames, with shape (qubits, 2, 2)
    lanes: list[list[Gate]]  # its gates on each qubit
    exit: Matrix


def cut_search(
    gates: Sequence[Gate], width: int, weights: int, expected: Iterable[tuple[str, Claim]]
) -> Cut | None:
    """Cut off one expected piece after another, until no gate is left. None if that fails.

    The search starts from 0, and is followed by measuring the weights. Oracles and diffusers take
    turns, and each diffuser is taken between H on every weight.
    """
    cutter = _Cutter(gates, width, weights)
    length, left_before = 0, [-1, -1]
    for name, claim in expected:
        left = cutter.gates_left
        if left == left_before[length % 2] or not (left or length % 2):
            break
        cutter.take(name, claim)
        left_before[length % 2], length = left, length + 1
    # Measuring a weight must still read its own value.
    if cutter.gates_left or np.abs(cutter.frames[:weights, 0, 1]).max(initial=0) > TOLERANCE:
        return None
    return Cut([found.piece for found in cutter.found], length)


class _Cutter:
    def __init__(self, gates: Sequence[Gate], width: int, weights: int) -> None:
        self._gates, self._width, self._weights = gates, width, weights
        self._lanes: list[list[Gate]] = [[] for _ in range(width)]
        self._indices: list[list[int]] = [[] for _ in range(width)]
        for index, gate in enumerate(gates):
            for qubit in gate.qubits:
                self._lanes[qubit].append(gate)
                self._indices[qubit].append(index)
        self._taken = [0] * width
        identities = np.tile(np.eye(2, dtype=np.complex128), (width, 1, 1))
        self.frames = self._hadamards(identities)  # takes the uniform state to the start, 0
        self.found: list[_Found] = []

    @property
    def gates_left(self) -> int:
        return sum(map(len, self._lanes)) - sum(self._taken)

    def take(self, name: str, claim: Claim) -> None:
        known = (found for found in self.found if found.piece.claim == claim)
        if (found := next(filter(self._comes_next, known), None)) is None:
            self.found.append(found := self._next(name, claim))
        self._taken = [n + len(lane) for n, lane in zip(self._taken, found.lanes, strict=True)]
        self.frames = self._hadamards(found.exit)

    def _comes_next(self, found: _Found) -> bool:
        return np.allclose(found.entry, self.frames, rtol=0, atol=SAME) and all(
            lane[taken : taken + len(wanted)] == wanted
            for lane, taken, wanted in zip(self._lanes, self._taken, found.lanes, strict=True)
        )

    def _next(self, name: str, claim: Claim) -> _Found:
        weights, width = self._weights, self._width
        single = np.eye(weights + 1, weights, -1, np.uint8)  # 0, then each string of one 1
        mixed = np.random.default_rng(0).integers(0, 2, (16, weights), np.uint8)
        left = (indices[taken:] for indices, taken in zip(self._indices, self._taken, strict=True))
        rest = [*_layer(self.frames), *map(self._gates.__getitem__, sorted(set().union(*left)))]
        own = _until_last_rest(rest, width, np.vstack([single, mixed]))
        exit = _frames(to_steps(own, width), width, single, claimed_phases(claim, single))
        lanes: list[list[Gate]] = [[] for _ in range(width)]
        for gate in own[width:]:
            for qubit in gate.qubits:
                lanes[qubit].append(gate)
        body = Seq((*own, *_layer(exit.conj().swapaxes(1, 2))))
        return _Found(Piece(name, body, claim), self.frames, lanes, exit)

    def _hadamards(self, frames: Matrix) -> Matrix:
        """The weights change basis from each piece to the next."""
        return np.concatenate([frames[: self._weights] @ _H, frames[self._weights :]])


def _layer(frames: Matrix) -> list[Gate]:
    angles = (tuple(map(as_angle, euler_angles(frame)[:3])) for frame in frames)
    return [Gate("u3", (qubit,), euler) for qubit, euler in enumerate(angles)]


def _until_last_rest(gates: list[Gate], width: int, strings: Bits) -> list[Gate]:
    """The longest start of the circuit after which every qubit is at rest.

    The first gates, one on each qubit, are always part of it.
    """
    circuit = to_steps(gates, width)
    simulation = Simulation(circuit, strings, Transitions())

    def is_at_rest(qubit: int) -> bool:
        cluster = simulation.clusters[qubit]
        if len(cluster.wires) > 1 or len(cluster.cases.states) > 2:
            return False
        value = strings[:, qubit] if qubit < strings.shape[1] else 0
        return bool(np.all(cluster.case ^ value == cluster.case[0]))

    # A gate may take several steps. What counts is each qubit's state after the last one on it.
    steps_left = np.bincount(circuit.origins).tolist()
    history: list[dict[int, bool]] = [{} for _ in range(width)]
    for step in simulation.advance(_ROOM):
        steps_left[index := circuit.origins[step]] -= 1
        for qubit in gates[index].qubits:
            if qubit in circuit.steps[step].wires:
                history[qubit][index] = is_at_rest(qubit)
    for index in {index for lane in history for index in lane if gates[index].name == "if_cz"}:
        source = gates[index].qubits[0]  # it reads this qubit's bit, and leaves the qubit alone
        history[source][index] = False

    # Taking a gate back on one qubit takes it back, with all after it, on its other qubits.
    done = [sorted(lane.items()) for lane in history]
    end = [len(gates)] * width
    for index in (index for index, left in enumerate(steps_left) if left):
        for qubit in gates[index].qubits:
            end[qubit] = min(end[qubit], index)
    doubtful = set(range(width))
    while doubtful:
        lane = done[qubit := doubtful.pop()]
        while lane[1:] and (lane[-1][0] >= end[qubit] or not lane[-1][1]):
            index, _ = lane.pop()
            for other in gates[index].qubits:
                end[other] = min(end[other], index)
                doubtful.add(other)
    return [gates[index] for index in sorted({index for lane in done for index, _ in lane})]


def _frames(piece: Steps, width: int, single: Bits, wanted: Reals) -> Matrix:
    """What each qubit's 0 and 1 have become, leaving out the phase that the piece is to give."""
    simulation = Simulation(piece, single, Transitions())
    simulation.run(16 * _ROOM)
    extra = simulation.phase - wanted
    frames = []
    for qubit, cluster in enumerate(simulation.clusters[:width]):
        states = cluster.leading([qubit])[cluster.case, :, 0]
        zero = states[0] / np.linalg.norm(states[0]) if states[0].any() else np.eye(2)[0]
        one = np.array([-zero[1], zero[0]], np.complex128).conj()
        if qubit < single.shape[1]:
            turn = np.angle(np.vdot(one, states[qubit + 1])) + extra[qubit + 1] - extra[0]
            one *= np.exp(1j * turn)
        frames.append(np.stack([zero, one], axis=1))
    return np.array(frames)
