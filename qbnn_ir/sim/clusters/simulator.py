"""The amplitude simulator: many weight strings at once, each as a product of small clusters.

A step joins the clusters of its wires, and a wire leaves again as soon as it is unentangled. A
cluster lists its distinct states once, and a string holds only an index into that list, so a step
costs each string a few table look-ups whatever the size of the cluster.
"""

import heapq
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.ir.gates import Matrix
from qbnn_ir.model.dataset import Bits
from qbnn_ir.sim.clusters.cases import Cases, Transitions
from qbnn_ir.sim.clusters.indexing import Indices, Reals, add_looked_up, look_up, pair_up
from qbnn_ir.sim.clusters.unitaries import Step, Steps

_ZERO = Cases(np.array([[1, 0]], np.complex128))
_BIT = Cases(np.eye(2, dtype=np.complex128))


@dataclass(eq=False, slots=True)
class Cluster:
    wires: tuple[int, ...]
    cases: Cases
    case: Indices  # by string

    def bloch_vectors(self, wire: int) -> Reals:
        """The wire's own state in each case, as (x, y, z)."""
        halves = self.leading([wire])
        density = halves @ halves.conj().swapaxes(1, 2)
        coherence, bias = 2 * density[:, 1, 0], density[:, 0, 0] - density[:, 1, 1]
        return np.stack([coherence.real, coherence.imag, bias.real], axis=1)

    def leading(self, wires: Sequence[int]) -> Matrix:
        """The state in each case, with one axis for those wires and one for the rest."""
        axes = [self.wires.index(wire) + 1 for wire in wires]
        states = np.moveaxis(self.cases.states, axes, range(1, len(axes) + 1))
        return states.reshape(len(states), 2 ** len(axes), -1)


class Simulation:
    """Starts with each string on the first wires and 0 on the others."""

    def __init__(self, circuit: Steps, strings: Bits, transitions: Transitions) -> None:
        self.steps = circuit.steps
        self.phase = np.zeros(len(strings))
        self.error = 0.0  # bounds the distance of each string's state from its true one
        self._transitions = transitions
        self._zeros = np.zeros(len(strings), np.uint16)
        self.clusters = [Cluster((wire,), _ZERO, self._zeros) for wire in range(circuit.wire_count)]
        for wire, column in enumerate(strings.T):
            self.clusters[wire] = Cluster((wire,), _BIT, column.astype(np.uint16))
        # The steps still to run on each wire, the next one last.
        self.pending: list[list[int]] = [[] for _ in self.clusters]
        for index in reversed(range(len(self.steps))):
            for wire in self.steps[index].wires:
                self.pending[wire].append(index)

    @property
    def finished(self) -> bool:
        return not any(self.pending)

    def run(self, room: int, only: Collection[int] | None = None) -> None:
        """Run all the steps that can be, with at most `room` amplitudes in a cluster."""
        for _ in self.advance(room, only):
            pass

    def advance(self, room: int, only: Collection[int] | None = None) -> Iterator[int]:
        """As `run`, yielding the index of each step once it is done.

        Steps go in any order that their wires allow. One that would bring in other entangled
        wires waits until there is nothing else to do, so that clusters close before others open.
        """
        ready = sorted(self._ready(range(len(self.pending)), only))
        waiting: list[int] = []
        while ready or waiting:
            if ready:
                index = heapq.heappop(ready)
                if self._joined_size(index) > len(self.steps[index].wires):
                    waiting.append(index)
                    continue
            else:
                index = min(waiting, key=lambda index: (self._joined_size(index), index))
                waiting.remove(index)
            step = self.steps[index]
            if self._apply(step, room):
                for wire in step.wires:
                    self.pending[wire].pop()
                for successor in self._ready(step.wires, only):
                    heapq.heappush(ready, successor)
                yield index

    def _ready(self, wires: Sequence[int], only: Collection[int] | None) -> list[int]:
        pending = self.pending
        return [
            index
            for index in {pending[wire][-1] for wire in wires if pending[wire]}
            if all(pending[wire][-1] == index for wire in self.steps[index].wires)
            and (only is None or index in only)
        ]

    def _joined_size(self, index: int) -> int:
        joined = {self.clusters[wire] for wire in self.steps[index].wires}
        return sum([len(cluster.wires) for cluster in joined])

    def _apply(self, step: Step, room: int) -> bool:
        joined = list(dict.fromkeys([self.clusters[wire] for wire in step.wires]))
        wires = [wire for cluster in joined for wire in cluster.wires]
        if math.prod([len(cluster.cases.states) for cluster in joined]) > 64 * room:
            return False
        combination, combinations = combine(joined)
        if combinations.shape[1] << len(wires) > room:
            return False
        parts, phase, error = self._transitions.of(
            step.unitary,
            tuple(map(wires.index, step.wires)),
            tuple([cluster.cases for cluster in joined]),
            combinations,
        )
        add_looked_up(phase, combination, self.phase)
        self.error += error
        for positions, cases, case in parts:
            by_string = look_up(case, combination) if len(cases.states) > 1 else self._zeros
            cluster = Cluster(tuple([wires[position] for position in positions]), cases, by_string)
            for wire in cluster.wires:
                self.clusters[wire] = cluster
        return True

    def amplitudes(self, strings: Bits, records: Collection[int]) -> Matrix:
        """Each state's overlap with its string, 0 elsewhere, and the first string's records."""
        total: Matrix = np.exp(1j * self.phase)
        for cluster in dict.fromkeys(self.clusters):
            if len(cluster.cases.states) == 1:
                continue
            qubits = [wire for wire in cluster.wires if wire not in records]
            row = self._zeros.astype(np.intp)
            for wire in qubits:
                row = 2 * row + (strings[:, wire] if wire < strings.shape[1] else 0)
            states = cluster.leading(qubits)
            overlaps = states @ states[cluster.case[0], row[0]].conj()
            total *= overlaps[cluster.case, row]
        return total


def combine(clusters: Sequence[Cluster]) -> tuple[Indices, NDArray[np.intp]]:
    """Which combination of cases each string has, and the combinations that occur, as columns."""
    combination = clusters[0].case
    rows = [np.arange(len(clusters[0].cases.states))]
    for cluster in clusters[1:]:
        count = len(cluster.cases.states)
        combination, codes = pair_up(combination, len(rows[0]), cluster.case, count)
        earlier, case = np.divmod(codes, count)
        rows = [*[row[earlier] for row in rows], case]
    return combination, np.array(rows)
