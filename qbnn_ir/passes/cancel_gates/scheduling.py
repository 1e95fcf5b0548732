"""Reordering commuting gates for depth, by list scheduling within each commutation set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import TypeAlias

from qbnn_ir.passes.cancel_gates.cliffords import IDENTITY, Clifford
from qbnn_ir.passes.cancel_gates.pending import CommutationSet, PendingGate


@dataclass(slots=True, eq=False)
class _Slot:
    """Gates that may take a qubit in any order, with no one-qubit gate between them."""

    commuting: CommutationSet | None
    clifford: Clifford
    changes_basis: bool = False
    rotations: list[PendingGate] = field(default_factory=list)  # that run before the first of them


_Placed: TypeAlias = tuple[PendingGate, list[_Slot]]


def reschedule(pending: Sequence[PendingGate]) -> list[PendingGate]:
    """Pack the gates against the end and then the start, which never adds a layer."""
    current: dict[int, _Slot] = defaultdict(lambda: _Slot(None, IDENTITY))
    waiting: dict[int, list[PendingGate]] = defaultdict(list)
    placed: list[_Placed] = []
    for entry in pending:
        qubits = entry.gate.qubits
        if entry.units:
            slot = current[qubits[0]]
            in_slot = slot.commuting is entry.sets[0]
            (slot.rotations if in_slot else waiting[qubits[0]]).append(entry)
            continue
        for qubit, commuting, clifford in zip(qubits, entry.sets, entry.cliffords, strict=True):
            slot = current[qubit]
            if slot.commuting is not commuting or slot.clifford != clifford:
                changes = slot.clifford != clifford
                current[qubit] = _Slot(commuting, clifford, changes, waiting.pop(qubit, []))
        placed.append((entry, [current[qubit] for qubit in qubits]))

    placed = _packed(placed, backwards=False)
    placed = _packed(_packed(placed[::-1], backwards=True)[::-1], backwards=False)

    ordered: list[PendingGate] = []
    for entry, slots in _as_written(placed):
        for slot in slots:
            ordered += slot.rotations
            slot.rotations = []
        ordered.append(entry)
    return ordered + [entry for rotations in waiting.values() for entry in rotations]


def _as_written(placed: Sequence[_Placed]) -> list[_Placed]:
    """The same order on each qubit, but otherwise the first, which keeps sections together."""
    latest: dict[int, float] = defaultdict(float)
    times = []
    for entry, _ in placed:
        times.append(max(entry.time, *map(latest.__getitem__, entry.gate.qubits)))
        latest.update(dict.fromkeys(entry.gate.qubits, times[-1]))
    return _by(times, placed)


def _by(keys: Sequence[float], placed: Sequence[_Placed]) -> list[_Placed]:
    return [item for _, item in sorted(zip(keys, placed, strict=True), key=itemgetter(0))]


def _packed(placed: Sequence[_Placed], backwards: bool) -> list[_Placed]:
    """The gates by layer, after each in turn has taken the first layer that is open to it."""
    # For each qubit: its slot, that slot's first layer, and a bit for each layer taken since.
    wires: dict[int, tuple[_Slot | None, int, int]] = defaultdict(lambda: (None, 0, 0))
    layers = []
    for entry, slots in placed:
        qubits = entry.gate.qubits
        for qubit, slot in zip(qubits, slots, strict=True):
            last, first, taken = wires[qubit]
            if last is not slot:
                later = last if backwards else slot
                gap = bool(later and (later.changes_basis or later.rotations))
                wires[qubit] = slot, first + taken.bit_length() + gap, 0
        used = [wires[qubit] for qubit in qubits]
        layer, busy = max([first for _, first, _ in used]), 0
        for _, first, taken in used:
            busy |= taken >> layer - first
        layer += (~busy & busy + 1).bit_length() - 1
        for qubit, (same, first, taken) in zip(qubits, used, strict=True):
            wires[qubit] = same, first, taken | 1 << layer - first
        layers.append(layer)
    return _by(layers, placed)
