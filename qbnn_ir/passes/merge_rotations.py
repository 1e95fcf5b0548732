"""The pass `merge-rotations`."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from qbnn_ir.analysis.light_cone import Leaf, axes
from qbnn_ir.angles import ZERO, Angle
from qbnn_ir.ir.evolve import Evolve
from qbnn_ir.ir.nodes import Gate, Node, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import rewrite


def merge_rotations(program: Program) -> Program:
    """Add up rotations about one axis, through gates that commute with them. Same unitary."""
    return replace(program, body=rewrite(program.body, _merge))


def _merge(node: Node) -> Node:
    if not isinstance(node, Seq):
        return node
    # A qubit stays in one commutation set while all that touches it commutes with one thing.
    sets: dict[int, tuple[Hashable, int]] = {}
    groups: dict[Hashable, tuple[Node, list[Angle]]] = {}
    for position, child in enumerate(node.nodes):
        if not isinstance(child, Gate | Evolve):
            sets.clear()
            groups[position] = child, []
            continue
        generator, angles = _split(child)
        for qubit, axis in axes(child).items():
            label = axis or (generator if angles else position)
            if qubit not in sets or sets[qubit][0] != label:
                sets[qubit] = label, position
        key = (generator, *(sets[qubit] for qubit in child.qubits)) if angles else position
        groups.setdefault(key, (child, []))[1].extend(angles)
    return Seq(tuple(part for group in groups.values() for part in _joined(*group)))


def _split(leaf: Leaf) -> tuple[Hashable, Sequence[Angle]]:
    """What a rotation turns about, and its angle. Other gates have no angle to add."""
    if isinstance(leaf, Evolve):
        return leaf.generator, [leaf.angle]
    return (leaf.name, leaf.qubits), leaf.angles if len(leaf.angles) == 1 else []


def _joined(first: Node, angles: list[Angle]) -> list[Node]:
    if not angles or not isinstance(first, Gate | Evolve):
        return [first]
    if (total := balanced_sum(angles)) == ZERO:
        return []
    if isinstance(first, Evolve):
        return [Evolve(first.generator, total)]
    return [first._replace(angles=(total,))]


def balanced_sum(angles: Sequence[Angle]) -> Angle:
    """Added in halves, so that a long loop does not become a deep expression."""
    if len(angles) == 1:
        return angles[0]
    left, right = balanced_sum(angles[: len(angles) // 2]), balanced_sum(angles[len(angles) // 2 :])
    return ZERO if left == -right else left + right
