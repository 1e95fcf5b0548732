"""Whether a circuit gives each weight string the right phase and changes nothing else."""

from dataclasses import dataclass

import numpy as np

from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.strings import to_text
from qbnn_ir.proof.budget import TOLERANCE
from qbnn_ir.sim.clusters.cases import Transitions
from qbnn_ir.sim.clusters.indexing import Reals
from qbnn_ir.sim.clusters.simulator import Simulation, combine
from qbnn_ir.sim.clusters.unitaries import Steps

_ROOMS = (2**14, 2**17, 2**20)  # amplitudes in a cluster, tried in turn


@dataclass(frozen=True)
class Finding:
    """A fault and a string that shows it, or, with no string, why nothing could be decided."""

    what: str
    string: str | None = None


class PhaseCheck:
    def __init__(self, circuit: Steps, weights: int) -> None:
        self.circuit, self._weights = circuit, weights
        self._transitions = Transitions()

    def __call__(self, strings: Bits, phases: Reals) -> Finding | None:
        """None if all is well. Only differences between the strings' phases count."""
        forward = Simulation(self.circuit, strings, self._transitions)
        for room in _ROOMS:
            forward.run(room)
            finding = self._changed_wire(forward, strings, room)
            if finding or forward.finished:
                return finding or self._wrong_phase(forward, strings, phases)
        if len(strings) <= 2:
            largest = max(len(cluster.wires) for cluster in forward.clusters)
            return Finding(
                f"entangles more than {largest} qubits for one weight string, too many to follow "
                "(as a whole search does: give its bare oracle)"
            )
        # Fewer strings have fewer distinct states. Each part keeps the first to compare with.
        others = np.arange(1, len(strings))
        parts = (np.append(0, part) for part in np.array_split(others, min(8, len(others))))
        return next(filter(None, (self(strings[part], phases[part]) for part in parts)), None)

    def _changed_wire(self, forward: Simulation, strings: Bits, room: int) -> Finding | None:
        """Compare the state reached with the state wanted, run backwards over the steps left.

        A fault can entangle far more than the right circuit does, but only from there on. The two
        runs meet near it, and must agree on every wire that has no step between them.
        """
        circuit, last = self.circuit, len(self.circuit.steps) - 1
        left = {last - index for pending in forward.pending for index in pending}
        # What the records should end as is not known, so there is no running back from them.
        steps = circuit.inverse().steps if left and not circuit.records else ()
        backward = Simulation(Steps(steps, circuit.wire_count), strings, self._transitions)
        backward.run(room, left)
        slack = TOLERANCE + forward.error + backward.error
        for wire, pending in enumerate(forward.pending):
            is_met = not pending or (steps and last - pending[-1] not in backward.pending[wire])
            if wire in circuit.records or not is_met:
                continue
            reached, wanted = forward.clusters[wire], backward.clusters[wire]
            combination, (first, second) = combine([reached, wanted])
            distance = _apart(
                reached.bloch_vectors(wire)[first], wanted.bloch_vectors(wire)[second]
            )
            if distance.max() > slack:
                worst = distance[combination].argmax()
                return _fault(_describe(wire, self._weights, bool(pending)), strings, worst)
        return None

    def _wrong_phase(self, forward: Simulation, strings: Bits, phases: Reals) -> Finding | None:
        slack = TOLERANCE + 2 * forward.error
        residue = forward.amplitudes(strings, self.circuit.records) * np.exp(-1j * phases)
        lost = 1 - np.abs(residue / residue[0]) ** 2
        if self.circuit.records and lost.max() > slack**2:
            other = to_text(strings[:1])[0]
            what = f"has measurements whose effect or odds are not the same as for {other}"
            return _fault(what, strings, lost.argmax())
        # The commonest phase is taken as the global one, so that the odd string is the one named.
        _, first, counts = np.unique(residue.round(4), return_index=True, return_counts=True)
        usual = first[counts.argmax()]
        offset = np.angle(residue / residue[usual])
        worst = np.abs(offset).argmax()
        if abs(offset[worst]) > slack:
            is_sign = abs(offset[worst]) > np.pi - slack
            what = "gives the wrong sign" if is_sign else f"leaves a phase of {offset[worst]:.3g}"
            return _fault(f"{what} relative to {to_text(strings[[usual]])[0]}", strings, worst)
        if forward.error > TOLERANCE:
            return Finding(f"has angles too inexact to follow (error up to {forward.error:.1g})")
        return None


def phase_of_zeros(circuit: Steps) -> float | None:
    """The phase that a circuit leaves on the state of zeros, if it measures nothing."""
    if circuit.records:
        return None
    simulation = Simulation(circuit.fused(), np.zeros((1, 0), np.uint8), Transitions())
    simulation.run(_ROOMS[-1])
    ends = (cluster.cases.states.flat[0] for cluster in dict.fromkeys(simulation.clusters))
    return float(simulation.phase[0] + np.angle(list(ends)).sum()) if simulation.finished else None


def _apart(first: Reals, second: Reals) -> Reals:
    """`sqrt(1 - fidelity)` of two Bloch vectors: the amplitude by which the whole states differ.

    The vectors' own distance would be only its square when a wire is slightly entangled.
    """
    mixing = np.abs((1 - np.vecdot(first, first)) * (1 - np.vecdot(second, second)))
    return np.asarray(np.sqrt(np.abs(1 - np.vecdot(first, second) - np.sqrt(mixing)) / 2))


def _describe(wire: int, weights: int, midway: bool) -> str:
    if midway:
        return f"does not restore its qubits (it goes astray on qubit {wire})"
    return f"changes weight {wire}" if wire < weights else f"leaves qubit {wire} dirty"


def _fault(what: str, strings: Bits, index: np.intp) -> Finding:
    return Finding(what, to_text(strings[[index]])[0])
