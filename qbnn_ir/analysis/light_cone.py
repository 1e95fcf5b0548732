"""Which gates of a parameterised circuit can change what it observes."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np

from qbnn_ir.angles import ONE
from qbnn_ir.ir.evolve import Evolve
from qbnn_ir.ir.gates import GATES, base_matrix
from qbnn_ir.ir.nodes import Gate, Node, Section, Seq
from qbnn_ir.ir.walk import children, unroll
from qbnn_ir.paulis import PauliSum

Leaf: TypeAlias = Gate | Evolve
# For each qubit that an operator touches, the Pauli there that it commutes with, if any.
Axes: TypeAlias = dict[int, str | None]


def leaves(node: Node) -> list[Leaf]:
    """The gates and evolutions of a circuit in the order in which they run."""
    if isinstance(node, Gate | Evolve):
        return [node]
    if isinstance(node, Seq | Section):
        return [leaf for child in children(node) for leaf in leaves(child)]
    return [*unroll(node)]


def light_cone(operations: Sequence[Leaf], observables: Iterable[PauliSum]) -> list[int]:
    """The positions of the operations that matter, for a circuit that starts in |0...0>.

    The rest act on |0> as a phase, or commute with the observables as they are at that point.
    """
    observed = _axes_of_sums(observables)
    cone = []
    for position in reversed(_changing_the_state(operations)):
        own = axes(operations[position])
        shared = own.keys() & observed.keys()
        if any(own[qubit] is None or own[qubit] != observed[qubit] for qubit in shared):
            cone.append(position)
            _widen(observed, own.items())
    return cone[::-1]


def axes(leaf: Leaf) -> Axes:
    if isinstance(leaf, Evolve):
        return _axes_of_sums([leaf.generator])
    targets = _target_axes(leaf.name)
    controls = ("Z",) * (len(leaf.qubits) - len(targets))
    return dict(zip(leaf.qubits, controls + targets, strict=True))


def _changing_the_state(operations: Sequence[Leaf]) -> list[int]:
    active: set[int] = set()  # the qubits that may have left |0>
    positions = []
    for position, leaf in enumerate(operations):
        flipped = {qubit for qubit, axis in axes(leaf).items() if axis != "Z"}
        is_blocked = not active.issuperset(_controls(leaf))
        if not is_blocked and (flipped or active.intersection(leaf.qubits)):
            active |= flipped
            positions.append(position)
    return positions


def _controls(leaf: Leaf) -> tuple[int, ...]:
    return leaf.qubits[: -len(_target_axes(leaf.name))] if isinstance(leaf, Gate) else ()


def _axes_of_sums(sums: Iterable[PauliSum]) -> Axes:
    found: Axes = {}
    _widen(found, (factor for total in sums for product, _ in total.terms for factor in product))
    return found


def _widen(known: Axes, more: Iterable[tuple[int, str | None]]) -> None:
    for qubit, axis in more:
        known[qubit] = axis if known.get(qubit, axis) == axis else None


@cache
def _target_axes(name: str) -> tuple[str | None, ...]:
    """Read off the gate table's matrix, at an angle that is in no way special."""
    kind = GATES[name]
    if kind.base is None:
        return (None,) * (kind.arity or 0)
    base = base_matrix(Gate(name, (), (ONE,) * kind.angle_count))
    count = len(base).bit_length() - 1

    def commutes(letter: str, target: int) -> bool:
        pauli = np.kron(np.eye(2**target), base_matrix(Gate(letter.lower(), ())))
        pauli = np.kron(pauli, np.eye(len(base) // len(pauli)))
        return np.allclose(base @ pauli, pauli @ base)

    return tuple(next((p for p in "XYZ" if commutes(p, t)), None) for t in range(count))
