"""Runs of gates on one pair of qubits, rewritten as at most one controlled gate and a swap.

A router spells a swap as CX gates and merges it with its neighbours, and an optimiser rebuilds such
a run from its matrix. Halfway through, the two qubits are entangled, though they are not after it.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from qbnn_ir.ir.gates import GATES, Matrix, matrix
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.proof.actions import Action, Placed, controlled, one_qubit, product, sequence, swap
from qbnn_ir.proof.execution import Execution
from qbnn_ir.proof.frames import NEAR, X, Y, Z
from qbnn_ir.proof.machine import Entangled, Machine
from qbnn_ir.proof.tangle import Tangle

_PAULIS = np.array([X.matrix, Y.matrix, Z.matrix])
_ON_FIRST = np.array([np.kron(pauli, np.eye(2)) for pauli in _PAULIS])
_SWAP = matrix(Gate("swap", (0, 1)))


def run_by_pairs(gates: Sequence[Gate], machine: Machine, execution: Execution) -> None:
    """Gates that the machine cannot run, even a pair of qubits at a time, wait in a tangle."""
    tangle = Tangle(machine)

    def ran(steps: Sequence[Gate | Placed], qubits: Sequence[int]) -> bool:
        if not tangle.images.keys().isdisjoint(qubits):
            return False
        return machine.attempt(lambda: execution.run_all(steps), qubits)

    for run in _runs(gates):
        pair = run[0].qubits
        choices: list[Sequence[Gate | Placed]] = [run]
        if sum(len(gate.qubits) == 2 for gate in run) > 1:
            local = (Gate(g.name, tuple(map(pair.index, g.qubits)), g.angles) for g in run)
            if rewritten := _rewritten(tuple(local)):
                action, swaps = rewritten
                choices.insert(not swaps, [(action, pair)])
        if any(ran(steps, pair) for steps in choices):
            continue
        for gate in run:
            if not ran([gate], gate.qubits):
                machine.algebra.deadline.check()
                tangle.absorb(gate)
    if tangle.images:
        raise Entangled(*tangle.images)


def _runs(gates: Sequence[Gate]) -> list[list[Gate]]:
    """The gates in groups, each of which can run whole where its first gate stands."""
    runs: list[list[Gate]] = []
    latest: dict[int, list[Gate] | None] = {}  # each qubit's last group, if gates may join it
    for gate in gates:
        run, is_unitary = latest.get(gate.qubits[0]), GATES[gate.name].base is not None
        if run and is_unitary and all(latest.get(qubit) is run for qubit in gate.qubits[1:]):
            run.append(gate)
            continue
        runs.append([gate])
        for qubit in gate.qubits:
            latest[qubit] = runs[-1] if is_unitary and len(gate.qubits) == 2 else None
    return runs


@lru_cache(maxsize=4096)
def _rewritten(run: tuple[Gate, ...]) -> tuple[Action, bool] | None:
    """The run as a controlled gate, and whether a swap follows that."""
    whole = product(run, (0, 1))
    if action := _as_controlled(whole):
        return action, False
    if action := _as_controlled(_SWAP @ whole):
        return sequence([(action, (0, 1)), (swap, (0, 1))]), True
    return None


def _as_controlled(whole: Matrix) -> Action | None:
    """It is a controlled gate if it takes some axis of the first qubit to an axis of that qubit."""
    images = whole @ _ON_FIRST @ whole.conj().T
    ends, _, starts = np.linalg.svd(np.einsum("aij,bji->ab", _ON_FIRST, images).real)
    before, after = (
        np.linalg.eigh(np.tensordot(axis, _PAULIS, 1))[1] for axis in (starts[0], ends[:, 0])
    )
    blocks = np.kron(after.conj().T, np.eye(2)) @ whole @ np.kron(before, np.eye(2))
    error = 2 * float(np.linalg.norm(blocks[:2, 2:]) + np.linalg.norm(blocks[2:, :2]))
    if error >= NEAR:
        return None
    idle, active = blocks[:2, :2], blocks[2:, 2:]
    parts: list[Placed] = [
        (one_qubit(before.conj().T), (0,)),
        (controlled(idle.conj().T @ active), (0, 1)),
        (one_qubit(after), (0,)),
        (one_qubit(idle), (1,)),
    ]
    return sequence(parts, error=error)
