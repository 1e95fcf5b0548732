"""Playing a router's swaps against the gates of a circuit."""

from collections import defaultdict, deque
from collections.abc import Sequence

from qbnn_ir.ir.nodes import Gate
from qbnn_ir.targets.protocol import Move, Routing


def _swaps_last(steps: Sequence[Move]) -> list[Move]:
    """A swap trades places with a gate that follows it on the same pair, so that they can merge."""
    ordered: list[Move] = []
    latest: dict[int, int] = {}
    for is_swap, (a, b) in steps:
        before = latest.get(a)
        if before is not None and before == latest.get(b) and ordered[before][0] and not is_swap:
            ordered[before], is_swap = (False, (b, a)), True
        latest[a] = latest[b] = len(ordered)
        ordered.append((is_swap, (a, b)))
    return ordered


class Placement:
    """The gates on a device's qubits, here called sites, with each swap as the fewest CX.

    One-qubit gates wait until their qubit is next needed. A swap can then merge with the CX before
    it, and an ancilla is known to be 0 for as long as possible.
    """

    def __init__(self, gates: Sequence[Gate], routing: Routing, weight_count: int) -> None:
        self.site_of = list(routing.start)
        self._qubit_at = {site: qubit for qubit, site in enumerate(self.site_of)}
        self._busy = set(self.site_of[:weight_count])  # every other site holds 0
        self._weight_count = weight_count
        self._groups: list[list[Gate]] = []
        self._latest: dict[int, list[Gate]] = {}  # the last group on each site
        self._bit_of: dict[int, int] = {}  # the qubit whose measurement each site's bit holds
        self._waiting: defaultdict[int, deque[Gate]] = defaultdict(deque)
        for gate in gates:
            for qubit in gate.qubits:
                self._waiting[qubit].append(gate)

        for is_swap, (a, b) in _swaps_last(routing.steps):
            if is_swap:
                self._swap(a, b)
            else:
                self._interact(self._qubit_at[a])
        for qubit in list(self._waiting):
            self._catch_up(qubit)
        for a, b in routing.returns:
            self._swap(a, b)

    @property
    def gates(self) -> list[Gate]:
        return [gate for group in self._groups for gate in group]

    def _catch_up(self, qubit: int) -> None:
        waiting = self._waiting[qubit]
        while waiting and len(waiting[0].qubits) == 1:
            self._place(waiting.popleft())
        if not waiting and 0 < self._weight_count <= qubit:
            self._busy.discard(self.site_of[qubit])  # an ancilla ends as 0

    def _interact(self, qubit: int) -> None:
        self._catch_up(qubit)
        gate = self._waiting[qubit][0]
        for other in gate.qubits:
            self._catch_up(other)
        self._place(gate)
        for other in gate.qubits:
            self._waiting[other].popleft()
            if other >= self._weight_count > 0 and all(
                len(g.qubits) == 1 for g in self._waiting[other]
            ):
                self._catch_up(other)

    def _place(self, gate: Gate) -> None:
        qubit, sites = gate.qubits[0], tuple([self.site_of[qubit] for qubit in gate.qubits])
        if gate.name.startswith("if_") and self._bit_of.get(sites[0]) != qubit:
            # A swap has parted the qubit from its bit. It is still collapsed, so read it again.
            self._place(Gate("measure", (qubit,)))
        if gate.name == "measure":
            self._bit_of[sites[0]] = qubit
        self._busy.update(sites)
        self._add([Gate(gate.name, sites, gate.angles)], sites)

    def _add(self, group: list[Gate], sites: Sequence[int]) -> None:
        self._groups.append(group)
        for site in sites:
            self._latest[site] = group

    def _swap(self, a: int, b: int) -> None:
        if a not in self._busy:
            a, b = b, a
        there, back = Gate("cx", (a, b)), Gate("cx", (b, a))
        group = self._latest.get(a, [])
        if group is self._latest.get(b) and group[-1:] in ([there], [back]) and b in self._busy:
            last = group.pop()  # it cancels the first CX of the swap
            group += [back if last == there else there, last]
        elif a in self._busy:
            self._add([there, back, there] if b in self._busy else [there, back], (a, b))
        if a in self._busy and b not in self._busy:
            self._busy ^= {a, b}
        moved = [(self._qubit_at.pop(s), t) for s, t in ((a, b), (b, a)) if s in self._qubit_at]
        for qubit, site in moved:
            self._qubit_at[site], self.site_of[qubit] = qubit, site
            self._bit_of.pop(site, None)
