"""Registers that hold a sum, least significant qubit first.

In Fourier form qubit `j` is turned by `sum / 2^j`, so adding needs no carries. Reading leaves a
Gray code below the top bit, in which the next lower bit is always one CX away.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from qbnn_ir.ir.arithmetic import Lookup, Turn
from qbnn_ir.ir.nodes import Node, Within, gate, seq

Addends: TypeAlias = Sequence[tuple[int, int]]  # (qubit, what it adds when it is 1)


def biased(total: int, threshold: int) -> tuple[int, int]:
    """The size and starting value with which the top bit says that a sum reached the threshold."""
    top = (max(threshold, total + 1 - threshold) - 1).bit_length()
    return top + 1, 2**top - threshold


def add(
    register: Sequence[int], terms: Addends, constant: int, lowest: int = 0, first: bool = False
) -> list[Turn]:
    """Add in Fourier form, from qubit `lowest` up. The `first` addition finds them holding bits."""
    return [
        Turn(
            register[j],
            tuple(((qubit,), Fraction(amount, 2**j)) for qubit, amount in terms),
            Fraction(constant, 2**j),
            from_bit=first,
        )
        for j in range(lowest, len(register))
    ]


def read(register: Sequence[int]) -> list[Turn]:
    """Turn each qubit back by the bits below it, which leaves it holding a bit."""
    return [
        Turn(
            register[j],
            tuple((tuple(register[: i + 1]), share(i, j, len(register))) for i in range(j)),
            to_bit=True,
        )
        for j in range(1, len(register))
    ]


def share(lower: int, upper: int, size: int) -> Fraction:
    """How far a lower bit turns an upper qubit when it is read."""
    is_gray = lower + 1 == upper < size - 1
    return Fraction(1 if is_gray else -1, 2 ** (upper - lower))


def increment(register: Sequence[int], control: int, scratch: int) -> Node:
    """Add one bit to a binary register with ANDs alone, on `len(register) - 2` scratch qubits.

    Bit `j` flips if the control and all the lower bits are 1. The scratch holds those running ANDs.
    """
    low, *high = register
    if not high:
        return gate("cx", control, low)
    carry: Node = Lookup((control, low), high[0], 0b1000)
    if len(high) > 1:
        onto_scratch = Lookup((control, low), scratch, 0b1000, clean=True)
        carry = Within(onto_scratch, increment(high, scratch, scratch + 1))
    return seq(carry, gate("cx", control, low))
