"""Angles that differ from one weight string to the next, held bit-sliced.

An amount is a multiple of pi in fixed point, modulo 2: `WHOLE` is pi.
"""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from qbnn_ir.sim.sweep.bitslice import Slice
from qbnn_ir.support.diagnostics import error

WHOLE = 1 << 96
_MASK = 2 * WHOLE - 1

Addend: TypeAlias = tuple[Slice, int]  # an amount, for the strings whose bit is 1
_Columns: TypeAlias = dict[int, tuple[Slice, ...]]  # at most two bits for each power of two


def fixed_point(multiple: Fraction) -> int:
    numerator, denominator = multiple.as_integer_ratio()
    if WHOLE % denominator:
        raise error(f"the native simulator needs dyadic angles, not {multiple} pi")
    return WHOLE // denominator * numerator


class Dyadic(NamedTuple):
    """A sum in carry-save form, so that adding a bit costs one full adder on average."""

    one: Slice
    columns: _Columns
    constant: int = 0

    @classmethod
    def of(cls, bit: Slice, one: Slice) -> "Dyadic":
        return cls(one, {WHOLE: (bit,)})

    def plus(self, terms: Iterable[Addend], constant: int = 0) -> "Dyadic":
        columns = self.columns.copy()
        for bit, amount in terms:
            if (-amount & _MASK).bit_count() < (amount & _MASK).bit_count():
                bit, amount, constant = bit ^ self.one, -amount, constant + amount
            _add(columns, bit, amount & _MASK)
        return Dyadic(self.one, columns, self.constant + constant)

    def digits(self) -> dict[int, Slice]:
        """The binary digits, by the amount that each is worth. `WHOLE` is always among them."""
        columns = self.columns.copy()
        _add(columns, self.one, self.constant & _MASK)
        digits = {}
        while columns:
            worth = min(columns)
            digits[worth], *other = columns.pop(worth)
            if other:
                _add(columns, digits[worth] & other[0], 2 * worth)
                digits[worth] ^= other[0]
        return digits


def _add(columns: _Columns, bit: Slice, amount: int) -> None:
    while amount and bit:
        worth, carry = amount & -amount, bit
        amount ^= worth
        while worth < WHOLE and len(columns.get(worth, ())) == 2:
            first, second = columns[worth]
            differ = first ^ second
            columns[worth], carry = (differ ^ carry,), first & second | differ & carry
            worth *= 2
        held = columns.get(worth, ())
        columns[worth] = (*held, carry) if worth < WHOLE else (held[0] ^ carry,)
