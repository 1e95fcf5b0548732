"""Finding the oracles and diffusers of a search that is only a list of gates.

Where one ends, every wire is at rest: each weight holds its own value and each ancilla a constant.
An optimiser merges one-qubit gates across that place, so a wire is at rest in a frame of its own.
Each piece gets gates that enter its frames and leave the next ones. They cancel between pieces, so
a poor cut can make a piece fail its check, but cannot make a wrong search pass.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qbnn_ir.ir.gates import Matrix, matrix
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import DIFFUSER, ORACLE
from qbnn_ir.model.dataset import Bits
from qbnn_ir.sim.clusters.cases import SAME, Transitions
from qbnn_ir.sim.clusters.indexing import Reals
from qbnn_ir.sim.clusters.simulator import Simulation
from qbnn_ir.sim.clusters.unitaries import Step, Steps, Unitary
from qbnn_ir.workflows.verify.phase_check import TOLERANCE

_ROOM = 2**13
_H = matrix(Gate("h", (0,)))


class _Piece(NamedTuple):
    name: str
    entry: Matrix  # the frames, with shape (wires, 2, 2)
    lanes: list[list[Step]]  # its steps on each wire
    exit: Matrix
    circuit: Steps


def cut_search(
    search: Steps, weight_count: int, phases: Callable[[str, Bits], Reals]
) -> list[tuple[str, Steps]] | None:
    """The distinct pieces by name, each diagonal if it is right, or None if there is no cut.

    `search` starts from 0 and is followed by measuring the weights. `phases` gives what a piece
    should do to strings; a diffuser is taken between H on every weight.
    """
    single = np.eye(weight_count + 1, weight_count, -1, np.uint8)  # 0, then each string of one 1
    mixed = np.random.default_rng(0).integers(0, 2, (16, weight_count), np.uint8)
    left: list[list[int]] = [[] for _ in range(search.wire_count)]
    for index, step in enumerate(search.steps):
        for wire in step.wires:
            left[wire].append(index)

    def comes_next(piece: _Piece) -> bool:
        return np.allclose(piece.entry, frames, rtol=0, atol=SAME) and all(
            [search.steps[index] for index in indices[: len(lane)]] == lane
            for indices, lane in zip(left, piece.lanes, strict=True)
        )

    def next_piece(name: str) -> _Piece:
        rest = [search.steps[index] for index in sorted(set().union(*left))]
        entered = Steps([*_layer(frames), *rest], search.wire_count)
        steps = _until_last_rest(entered, np.vstack([single, mixed]))
        exit = _frames(Steps(steps, search.wire_count), single, phases(name, single))
        lanes: list[list[Step]] = [[] for _ in left]
        for step in steps[search.wire_count :]:
            for wire in step.wires:
                lanes[wire].append(step)
        circuit = Steps([*steps, *_layer(exit.conj().swapaxes(1, 2))], search.wire_count)
        return _Piece(name, frames, lanes, exit, circuit)

    pieces: list[_Piece] = []
    identities = np.tile(np.eye(2, dtype=np.complex128), (search.wire_count, 1, 1))
    frames = _hadamards(identities, weight_count)  # takes the uniform state to the start, 0
    while unread := sum(map(len, left)):
        for name in (ORACLE, DIFFUSER):
            piece = next((p for p in pieces if p.name == name and comes_next(p)), None)
            if piece is None:
                pieces.append(piece := next_piece(name))
            for indices, lane in zip(left, piece.lanes, strict=True):
                del indices[: len(lane)]
            frames = _hadamards(piece.exit, weight_count)
        if unread == sum(map(len, left)):
            return None
    if np.abs(frames[:weight_count, 0, 1]).max(initial=0) > TOLERANCE:  # measuring would differ
        return None
    return [(piece.name, piece.circuit) for piece in pieces]


def _hadamards(frames: Matrix, weight_count: int) -> Matrix:
    """The weights change basis from each piece to the next."""
    return np.concatenate([frames[:weight_count] @ _H, frames[weight_count:]])


def _layer(frames: Matrix) -> list[Step]:
    return [Step(Unitary(frame), (wire,)) for wire, frame in enumerate(frames)]


def _until_last_rest(circuit: Steps, strings: Bits) -> list[Step]:
    """The longest start of the circuit after which every wire is at rest."""
    simulation = Simulation(circuit, strings, Transitions())

    def is_at_rest(wire: int) -> bool:
        cluster = simulation.clusters[wire]
        value = strings[:, wire] if wire < strings.shape[1] else 0
        has_value = len(cluster.cases.states) <= 2 and np.all(
            cluster.case ^ value == cluster.case[0]
        )
        return len(cluster.wires) == 1 and bool(has_value)

    history: list[list[tuple[int, bool]]] = [[] for _ in range(circuit.wire_count)]
    for index in simulation.advance(_ROOM):
        for wire in circuit.steps[index].wires:
            history[wire].append((index, is_at_rest(wire)))

    # Taking a step back on one wire takes it back, with all after it, on its other wires.
    end = [len(circuit.steps)] * circuit.wire_count
    doubtful = set(range(circuit.wire_count))
    while doubtful:
        done = history[wire := doubtful.pop()]
        while done and (done[-1][0] >= end[wire] or not done[-1][1]):
            index, _ = done.pop()
            for other in circuit.steps[index].wires:
                end[other] = min(end[other], index)
                doubtful.add(other)
    return [circuit.steps[i] for i in sorted({index for done in history for index, _ in done})]


def _frames(piece: Steps, single: Bits, wanted: Reals) -> Matrix:
    """What each wire's 0 and 1 have become, leaving out the phase that the piece is to give."""
    simulation = Simulation(piece, single, Transitions())
    simulation.run(16 * _ROOM)
    extra = simulation.phase - wanted
    frames = []
    for wire, cluster in enumerate(simulation.clusters):
        states = cluster.leading([wire])[cluster.case, :, 0]
        zero = states[0]
        one = np.array([-zero[1], zero[0]]).conj()
        if wire < single.shape[1]:
            turn = np.angle(np.vdot(one, states[wire + 1])) + extra[wire + 1] - extra[0]
            one *= np.exp(1j * turn)
        frames.append(np.stack([zero, one], axis=1))
    return np.array(frames)
