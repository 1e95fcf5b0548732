"""The sign in the middle of an oracle. `(-1)^(a AND b)` is a CZ, which saves the last AND."""

from collections.abc import Sequence
from dataclasses import replace

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Node, Within, gate, seq
from qbnn_ir.logic.xag import Form
from qbnn_ir.synthesis.allocation import Placement


def end_on_a_sign(placed: Placement, marked: Form, single: bool) -> tuple[Placement, Node]:
    """What is left to compute, and Z and CZ gates that negate the marked strings.

    With `single`, `marked` is on one qubit and the sign is one gate, which can take any phase.
    """
    negated = marked & 1
    # Each factor is -1 for one value of its qubits.
    factors: list[tuple[tuple[int, ...], int]] = [((qubit,), 1) for qubit in placed.qubits]
    last = placed.steps[-1][1] if placed.steps else None
    if isinstance(last, Lookup) and last.target in placed.qubits and last.table.bit_count() % 2:
        is_mostly_true = last.table.bit_count() == 3
        odd_one_out = (last.table ^ 0b1111 * is_mostly_true).bit_length() - 1
        if not single or (last.clean and negated == is_mostly_true):
            if last.clean:
                factors.remove(((last.target,), 1))
            factors.append((last.controls, odd_one_out))
            negated ^= is_mostly_true
            placed = replace(placed, steps=placed.steps[:-1], width=placed.width - last.clean)
    if negated and factors and len(factors[0][0]) == 1:
        factors[0], negated = (factors[0][0], 0), 0
    minus_one = [gate("x", 0), gate("z", 0)] * 2 * negated
    signs = [*(_minus_on(*factor) for factor in factors), *minus_one]
    return placed, signs[0] if len(signs) == 1 else seq(*signs)


def _minus_on(qubits: Sequence[int], value: int) -> Node:
    zeros = (gate("x", qubit) for i, qubit in enumerate(qubits) if not value >> i & 1)
    return Within(seq(*zeros), gate("cz" if len(qubits) == 2 else "z", *qubits))
