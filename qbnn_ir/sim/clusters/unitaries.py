"""Gates as steps: small unitaries on wires, fused so that there are few of them.

A measurement is deferred: it copies its qubit to a fresh wire, a record, which later gates take
as a control. Every outcome is then present in the one state.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from qbnn_ir.ir.gates import Matrix, matrix
from qbnn_ir.ir.nodes import Gate

_CLASSICAL = ("measure", "if_x", "if_cz")


@dataclass(frozen=True, eq=False)
class Unitary:
    """Hashed by identity, so that what it does to given states can be remembered."""

    matrix: Matrix


class Step(NamedTuple):
    unitary: Unitary
    wires: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Steps:
    """Wires are the qubits, then the records and the scratch of wide gates in any order."""

    steps: Sequence[Step]
    wire_count: int
    records: frozenset[int] = frozenset()
    origins: Sequence[int] = ()  # the gate that each step comes from, until they are rearranged

    def inverse(self) -> "Steps":
        inverted = cache(lambda unitary: Unitary(unitary.matrix.conj().T))
        steps = [Step(inverted(unitary), wires) for unitary, wires in reversed(self.steps)]
        return replace(self, steps=steps, origins=())

    def fused(self) -> "Steps":
        """One step for each run on a pair of wires: an optimiser entangles freely within one."""
        embedded = cache(_embedded)

        @cache
        def product(size: int, members: tuple[tuple[Unitary, tuple[int, ...]], ...]) -> Unitary:
            total = embedded(size, *members[0])
            for member in members[1:]:
                total = embedded(size, *member) @ total
            return Unitary(total)

        steps = []
        for wires, members in _runs(self.steps):
            local = tuple([(unitary, tuple(map(wires.index, on))) for unitary, on in members])
            steps.append(Step(product(len(wires), local), wires))
        return replace(self, steps=steps, origins=())


def to_steps(gates: Iterable[Gate], width: int) -> Steps:
    fresh = count(width)
    scratch = cache(lambda _: next(fresh))
    latest: dict[int, int] = {}  # each qubit's record
    records: list[int] = []
    unitary = cache(lambda name, arity, angles: Unitary(matrix(Gate(name, (0,) * arity, angles))))
    steps, origins = [], []
    for index, gate in enumerate(gates):
        is_plain = len(gate.qubits) <= 3 and gate.name not in _CLASSICAL
        parts = (
            (gate,) if is_plain else _defer(gate, fresh, latest, records) or _narrow(gate, scratch)
        )
        for name, qubits, angles in parts:
            steps.append(Step(unitary(name, len(qubits), angles), qubits))
            origins.append(index)
    return Steps(steps, next(fresh), frozenset(records), origins)


def act(operator: Matrix, positions: Sequence[int], states: Matrix) -> Matrix:
    """Apply an operator to each of `states`, which has an axis for each wire after the first."""
    axes = [position + 1 for position in positions]
    order = [axis for axis in range(states.ndim) if axis not in axes] + axes
    moved = states.transpose(order).reshape(-1, len(operator)) @ operator.T
    return moved.reshape(states.shape).transpose([order.index(a) for a in range(states.ndim)])


def _defer(
    gate: Gate, fresh: Iterator[int], latest: dict[int, int], records: list[int]
) -> list[Gate]:
    """Unitary gates for a measurement or a gate that reads one, and none for any other."""
    qubit, parts = gate.qubits[0], []
    if gate.name == "measure" or (gate.name in _CLASSICAL and qubit not in latest):
        latest[qubit] = record = next(fresh)
        records.append(record)
        # A bit that is read before it is written may hold anything.
        parts.append(
            Gate("cx", (qubit, record)) if gate.name == "measure" else Gate("h", (record,))
        )
    if gate.name == "if_x":
        parts.append(Gate("cx", (latest[qubit], qubit)))
    elif gate.name == "if_cz":
        parts.append(Gate("mcz", (latest[qubit], *gate.qubits[1:])))
    return parts


def _narrow(gate: Gate, scratch: Callable[[int], int]) -> list[Gate]:
    """Gather the controls of a wide gate on scratch wires, so that no step has over three."""
    qubits, ladder = gate.qubits, list[Gate]()
    while len(qubits) > 3:
        both = scratch(len(ladder))
        ladder.append(Gate("ccx", (*qubits[:2], both)))
        qubits = (both, *qubits[2:])
    return [*ladder, gate._replace(qubits=qubits), *ladder[::-1]]


def _runs(steps: Iterable[Step]) -> list[tuple[tuple[int, ...], list[Step]]]:
    runs: list[tuple[tuple[int, ...], list[Step]]] = []
    last: dict[int, int] = {}  # the latest run on each wire
    waiting: dict[int, list[Step]] = {}  # steps on one wire join the next run there
    for step in steps:
        if len(step.wires) == 1:
            waiting.setdefault(step.wires[0], []).append(step)
            continue
        latest = {last.get(wire, -1) for wire in step.wires}
        if len(latest) > 1 or (index := latest.pop()) < 0:
            index = len(runs)
            runs.append((step.wires, []))
        for wire in step.wires:
            runs[index][1].extend(waiting.pop(wire, ()))
            last[wire] = index
        runs[index][1].append(step)
    return runs + [((wire,), members) for wire, members in waiting.items()]


def _embedded(size: int, unitary: Unitary, positions: tuple[int, ...]) -> Matrix:
    identity = np.eye(2**size, dtype=np.complex128).reshape(-1, *(2,) * size)
    return act(unitary.matrix, positions, identity).reshape(2**size, -1).T
