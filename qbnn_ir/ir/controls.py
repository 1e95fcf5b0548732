"""Gates with many controls, and breaking any gate down to CX and one-qubit gates.

CX counts are for a multi-controlled Z on `n` qubits.
"""

import heapq
from collections.abc import Iterable, Sequence
from itertools import count, islice

from qbnn_ir.angles import PI, Angle
from qbnn_ir.ir.gates import FLIPS, GATES, decompose
from qbnn_ir.ir.nodes import Gate, Node, Seq, Within, gate, seq
from qbnn_ir.ir.walk import inverse, unroll

_LARGEST_WALK = 7  # qubits; beyond it, halving the controls takes fewer CX
_AND_LAYERS = 4, 6  # from each control of a relative-phase Toffoli to its result


def layer(name: str, qubits: Iterable[int]) -> Seq:
    return Seq(tuple([Gate(name, (qubit,)) for qubit in qubits]))


def controlled_x(controls: Sequence[int], target: int) -> Gate:
    return Gate(FLIPS[min(len(controls), 3)], (*controls, target))


def break_down(whole: Gate, width: int) -> list[Gate]:
    """CX and one-qubit gates that equal the gate. They may borrow any qubit below `width`."""
    parts = [whole]
    if GATES[whole.name].arity is None:
        *controls, target = qubits = whole.qubits
        spare = other_qubits(qubits, width, len(qubits))
        if whole.name == "mcx":
            parts = unroll(_flip(controls, target, spare))
        else:
            parts = unroll(shift_phase(qubits, whole.angles[0] if whole.angles else PI, spare))
    return [step for part in parts for step in decompose(part, lambda g: len(g.qubits) == 1)]


def other_qubits(busy: Iterable[int], width: int, most: int) -> list[int]:
    taken = set(busy)
    return list(islice((qubit for qubit in range(width) if qubit not in taken), max(most, 0)))


def conjoin(bits: Sequence[int], clean: Sequence[int], keep: int) -> tuple[list[Gate], list[int]]:
    """X and rccx gates that leave at most `keep` qubits which are all 1 just if the bits were.

    Each AND removes one bit, and one clean qubit is enough: if an AND holds, its inputs are known
    and can store later ANDs, and if it fails they do not matter (Khattar and Gidney).
    """
    if len(bits) - keep <= len(clean):
        return _and_tree(bits, clean, keep)
    if keep == 1:
        gates, pair = conjoin(bits, clean[1:], 2)
        return [*gates, gate("rccx", *reversed(pair), clean[0])], [clean[0]]
    first, flag = _and_tree(bits[: len(clean) + 1], clean, 1)
    known = [qubit for step in first for qubit in step.qubits[:2]]
    rest, flags = conjoin(bits[len(clean) + 1 :], known, keep - 1)
    used = {step.qubits[-1] for step in rest}
    return first + [gate("x", qubit) for qubit in known if qubit in used] + rest, flag + flags


def shift_phase(qubits: Sequence[int], angle: Angle, spare: Sequence[int] = ()) -> Node:
    """A phase on the state of all ones. It borrows spare qubits in any state, and restores them."""
    return _flip_sign(qubits, spare) if angle in (PI, -PI) else _rotations(qubits, angle, spare)


def _flip_sign(qubits: Sequence[int], spare: Sequence[int] = ()) -> Node:
    if len(qubits) <= 2:
        return gate("z" if len(qubits) == 1 else "cz", *qubits)
    if len(qubits) == 3 or not spare:
        return _rotations(qubits, PI, spare)
    first, second, *rest = qubits
    if len(spare) >= len(qubits) - 3:  # 8n - 18
        sign, toggle = _walk(spare[0], (first, second), PI), _ladder(rest, spare)
        return seq(inverse(sign), Within(toggle, sign))
    gates, flags = conjoin(rest, (first, second), 2)  # 12n - 30
    sign = Within(seq(layer("x", (first, second)), *gates), _flip_sign((spare[0], *flags)))
    return seq(sign, Within(gate("rccx", first, second, spare[0]), sign))


def _and_tree(bits: Sequence[int], clean: Sequence[int], keep: int) -> tuple[list[Gate], list[int]]:
    """The shallowest trees, grown from their roots by splitting the nearest leaf."""
    roots = range(min(keep, len(bits)))
    leaves, numbers = [(0, root) for root in roots], count(len(roots))
    splits = []
    while len(leaves) < len(bits):
        distance, node = heapq.heappop(leaves)
        children = [(distance + layers, next(numbers)) for layers in _AND_LAYERS]
        splits.append((children[0][1], children[1][1], node))
        for child in children:
            heapq.heappush(leaves, child)
    splits.reverse()
    qubit = dict(zip(sorted(node for _, node in leaves), bits, strict=True))
    qubit.update(zip((node for *_, node in splits), clean, strict=False))
    gates = [gate("rccx", *(qubit[node] for node in split)) for split in splits]
    return gates, [qubit[root] for root in roots]


def _ladder(bits: Sequence[int], spare: Sequence[int]) -> Node:
    """Flips `spare[0]` if the bits are all 1, up to phases, and disturbs the other spare qubits."""
    down: list[Gate] = []
    for bit, target, below in zip(bits[:-2], spare, spare[1:], strict=False):
        # Half of an rccx: the other half would cancel on the way back up.
        down += [gate("h", target), gate("t", target), gate("cx", bit, target)]
        down += [gate("tdg", target), gate("cx", below, target)]
    return Within(seq(*down), gate("rccx", *bits[-2:], spare[len(bits) - 2]))


def _flip(controls: Sequence[int], target: int, spare: Sequence[int]) -> Node:
    if len(controls) <= 2:
        return controlled_x(controls, target)
    return Within(gate("h", target), _flip_sign((target, *controls), spare))


def _rotations(qubits: Sequence[int], angle: Angle, spare: Sequence[int]) -> Node:
    """The phase as an rz on each qubit, controlled by the qubits before it."""
    steps: list[Node] = []
    for size in reversed(range(len(qubits))):
        controls, target = qubits[:size], qubits[size]
        if size < _LARGEST_WALK:
            steps.append(_walk(target, controls, angle))
        else:
            low, high = controls[: size // 2], controls[size // 2 :]
            for half, other, sign in [(low, high, -1), (high, low, 1)] * 2:
                flip = _flip(half, target, (*other, *qubits[size + 1 :], *spare))
                steps += [flip, gate("rz", target, angle=angle * sign / 4)]
        angle = angle / 2
    return seq(*steps)


def _walk(target: int, controls: Sequence[int], angle: Angle) -> Node:
    """`rz(angle)` if the controls are all 1, by a Gray code over their parities."""
    share = angle / 2 ** len(controls)
    steps = []
    for step in range(1, 2 ** len(controls) + 1):
        steps.append(gate("p", target, angle=share if step % 2 else -share))
        if controls:
            changed = min((step & -step).bit_length(), len(controls)) - 1
            steps.append(gate("cx", controls[changed], target))
    return seq(*steps)
