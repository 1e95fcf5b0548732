"""Pauli sums that can be written as formulas."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from qbnn_ir.angles import ONE
from qbnn_ir.frontend.expressions import constants
from qbnn_ir.paulis import PauliProduct, PauliSum
from qbnn_ir.support import limits
from qbnn_ir.support.diagnostics import error


@dataclass(frozen=True)
class Observable:
    paulis: PauliSum

    __array_ufunc__ = None  # so that a NumPy number times an observable comes here

    @classmethod
    def of(cls, value: Any) -> "Observable":
        """A number is that multiple of the identity."""
        return (
            value if isinstance(value, cls) else cls(PauliSum.of([((), constants.constant(value))]))
        )

    @classmethod
    def sum(cls, values: Iterable[Any]) -> "Observable":
        terms = [term for value in values for term in cls.of(value).paulis.terms]
        limits.PAULI_TERMS.check(len(terms))
        return cls(PauliSum.of(terms))

    def __add__(self, other: Any) -> "Observable":
        return self.sum([self, other])

    def __radd__(self, other: Any) -> "Observable":
        return self.sum([other, self])

    def __sub__(self, other: Any) -> "Observable":
        return self + -self.of(other)

    def __rsub__(self, other: Any) -> "Observable":
        return self.sum([other, -self])

    def __neg__(self) -> "Observable":
        return self * -1

    def __mul__(self, other: Any) -> "Observable":
        left, right = self.paulis.terms, self.of(other).paulis.terms
        limits.PAULI_TERMS.check(len(left) * len(right))
        terms = ((_times(p, q), constants.calculate("*", a, b)) for p, a in left for q, b in right)
        return Observable(PauliSum.of(terms))

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> "Observable":
        return self * constants.calculate("/", ONE, constants.constant(other))


def _times(first: PauliProduct, second: PauliProduct) -> PauliProduct:
    letters = dict(first)
    for qubit, letter in second:
        if qubit not in letters:
            letters[qubit] = letter
        elif (other := letters.pop(qubit)) != letter:
            raise error(f"{other} times {letter} on the same qubit is not Hermitian")
    return tuple(sorted(letters.items()))
