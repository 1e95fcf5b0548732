"""Each gate of the table as something that the machine can do."""

import cmath
import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np

from qbnn_ir.angles import Angle
from qbnn_ir.ir.gates import GATES, Matrix, base_matrix, decompose, matrix
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.proof.budget import Unproved
from qbnn_ir.proof.frames import NEAR, X, Y, Z
from qbnn_ir.proof.machine import Entangled, Machine
from qbnn_ir.proof.values import Literal
from qbnn_ir.sim.clusters.unitaries import Unitary, act

Action: TypeAlias = Callable[[Machine, Sequence[int]], None]
Placed: TypeAlias = tuple[Action, Sequence[int]]  # with its qubits, or its places among a gate's


@lru_cache(maxsize=4096)
def action_of(name: str, arity: int, angles: tuple[Angle, ...]) -> Action:
    gate = Gate(name, tuple(range(arity)), angles)
    if GATES[name].base is None:
        return _CLASSICAL[name]
    if name == "swap":
        return swap
    if len(base := base_matrix(gate)) == 2:
        return controlled(base) if arity > 1 else one_qubit(base)
    parts = decompose(gate, lambda part: part != gate)
    phase = cmath.phase(np.vdot(product(parts, gate.qubits), matrix(gate)))
    placed = [(action_of(part.name, len(part.qubits), part.angles), part.qubits) for part in parts]
    return sequence(placed, phase)


def one_qubit(gate: Matrix) -> Action:
    unitary = Unitary(gate)
    return lambda machine, qubits: machine.apply(unitary, qubits[0])


def swap(machine: Machine, qubits: Sequence[int]) -> None:
    machine.swap(*qubits)


def sequence(parts: Sequence[Placed], phase: float = 0.0, error: float = 0.0) -> Action:
    def run(machine: Machine, qubits: Sequence[int]) -> None:
        for action, places in parts:
            action(machine, [qubits[place] for place in places])
        machine.error += error
        if machine.phase:
            machine.phase.constant += phase

    return run


def controlled(base: Matrix) -> Action:
    """A one-qubit gate on the last qubit, where all the others are 1."""
    for pauli in X, Y, Z:
        if np.array_equal(base, pauli.matrix):
            return partial(_controlled_pauli, pauli)
    # In its eigenbasis the gate is two phases.
    basis = eigenbasis(base)
    first, second = np.angle(np.diag(basis.conj().T @ base @ basis))
    error = float(
        np.linalg.norm(basis * np.exp(1j * np.array([first, second])) @ basis.conj().T - base)
    )
    into, out_of = Unitary(basis.conj().T), Unitary(basis)
    on_controls, on_all = _phase_on_ones(first), _phase_on_ones(second - first)

    def run(machine: Machine, qubits: Sequence[int]) -> None:
        machine.apply(into, qubits[-1])
        on_controls(machine, qubits[:-1])
        on_all(machine, qubits)
        machine.apply(out_of, qubits[-1])
        machine.error += error

    return run


def eigenbasis(gate: Matrix) -> Matrix:
    """Orthonormal columns, however close the two eigenvalues are."""
    if abs(gate[0, 1]) < NEAR**2:
        return np.eye(2, dtype=np.complex128)
    special = gate / cmath.sqrt(np.linalg.det(gate))
    return np.linalg.eigh(1j * (special - special.conj().T))[1]


def product(gates: Sequence[Gate], qubits: Sequence[int]) -> Matrix:
    """The matrix of some gates on a few qubits."""
    states = np.eye(2 ** len(qubits), dtype=np.complex128).reshape(-1, *(2,) * len(qubits))
    for gate in gates:
        states = act(matrix(gate), [qubits.index(qubit) for qubit in gate.qubits], states)
    return states.reshape(len(states), -1).T


def _controlled_pauli(pauli: Unitary, machine: Machine, qubits: Sequence[int]) -> None:
    if len(qubits) == 2:
        machine.link(pauli, *qubits)
        return
    paulis = [*[Z] * (len(qubits) - 1), pauli]
    place, others = _driven(machine, qubits, paulis)
    machine.flip(paulis[place], qubits[place], others)


def _driven(
    machine: Machine, qubits: Sequence[int], paulis: Sequence[Unitary]
) -> tuple[int, Literal]:
    """The gate is symmetric in its qubits. One may hold no bit, and the others then drive it."""
    literals = list(map(machine.read, qubits[:-1], paulis))
    place = len(literals)
    if None in literals:
        place = literals.index(None)
        literals[place] = machine.read(qubits[-1], paulis[-1])
    if None in literals:
        raise Entangled(qubits[place], qubits[-1])
    return place, machine.algebra.all_of([literal for literal in literals if literal])


def _phase_on_ones(angle: float) -> Action:
    if abs(rest := math.remainder(angle, math.pi)) < NEAR:
        is_sign = round(angle / math.pi) % 2

        def flip(machine: Machine, qubits: Sequence[int]) -> None:
            machine.error += abs(rest)
            if is_sign:
                _controlled_pauli(Z, machine, qubits)

        return flip
    there, back = (Unitary(np.diag([1, cmath.exp(1j * half)])) for half in (angle / 2, -angle / 2))

    def turn(machine: Machine, qubits: Sequence[int]) -> None:
        place, where = _driven(machine, qubits, [Z] * len(qubits))
        for half in there, back:
            machine.apply(half, qubits[place])
            machine.flip(X, qubits[place], where)
        if machine.phase:
            machine.phase.add(where, angle / 2)

    return turn


def _record(machine: Machine, qubit: int) -> Literal:
    if qubit not in machine.records:
        raise Unproved(f"it reads the measurement of qubit {qubit} before making it")
    return machine.records[qubit]


def _if_cz(machine: Machine, qubits: Sequence[int]) -> None:
    outcome, negated = _record(machine, qubits[0])
    first, second = map(machine.read, qubits[1:])
    if first is None or second is None:
        raise Entangled(*qubits[1:])
    if machine.phase:
        both = machine.algebra.all_of([first, second])
        machine.phase.add_product(outcome, both[0])
        machine.phase.add((outcome, False), math.pi * both[1])
        machine.phase.add(both, math.pi * negated)


_CLASSICAL: dict[str, Action] = {
    "measure": lambda machine, qubits: machine.measure(qubits[0]),
    "if_x": lambda machine, qubits: machine.flip(X, qubits[0], _record(machine, qubits[0])),
    "if_cz": _if_cz,
}
