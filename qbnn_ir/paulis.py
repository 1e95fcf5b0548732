"""Pauli products, by letters or as bit masks, and real sums of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from qbnn_ir.angles import ZERO, Angle

# (qubit, "X" | "Y" | "Z") in rising qubit order. The empty product is the identity.
PauliProduct: TypeAlias = tuple[tuple[int, str], ...]

ONTO_Z = {"X": "h", "Y": "sx"}  # the gate after which measuring Z measures the letter


class Pauli(NamedTuple):
    """`i^phase X^x Z^z`, where bit `q` of each mask stands for qubit `q`. So Y is `(1, 1, 1)`."""

    x: int = 0
    z: int = 0
    phase: int = 0

    @classmethod
    def of(cls, product: PauliProduct) -> "Pauli":
        x = sum(1 << qubit for qubit, letter in product if letter != "Z")
        z = sum(1 << qubit for qubit, letter in product if letter != "X")
        return cls(x, z, (x & z).bit_count() % 4)

    @property
    def product(self) -> PauliProduct:
        """The letters, without the sign."""
        x, z, _ = self
        qubits = (qubit for qubit in range((x | z).bit_length()) if (x | z) >> qubit & 1)
        return tuple((q, "IXZY"[(x >> q & 1) + 2 * (z >> q & 1)]) for q in qubits)

    @property
    def sign(self) -> int:
        """1 or -1: the factor before the letters, of a Pauli that is Hermitian."""
        return 1 - (self.phase - (self.x & self.z).bit_count()) % 4

    def times(self, other: "Pauli", phase: int = 0) -> "Pauli":
        """`i^phase * self * other`."""
        phase += self.phase + other.phase + 2 * (self.z & other.x).bit_count()
        return Pauli(self.x ^ other.x, self.z ^ other.z, phase % 4)

    def anticommutes(self, other: "Pauli") -> bool:
        return ((self.x & other.z) ^ (self.z & other.x)).bit_count() % 2 == 1


@dataclass(frozen=True)
class PauliSum:
    """Distinct products, each with a constant coefficient: an observable, or a generator."""

    terms: tuple[tuple[PauliProduct, Angle], ...]

    @classmethod
    def of(cls, terms: Iterable[tuple[PauliProduct, Angle]]) -> "PauliSum":
        """Add up equal products and drop those that vanish."""
        totals: dict[PauliProduct, Angle] = {}
        for product, coefficient in terms:
            totals[product] = totals.get(product, ZERO) + coefficient
        return cls(tuple(term for term in totals.items() if term[1] != ZERO))

    @property
    def qubits(self) -> tuple[int, ...]:
        return tuple(sorted({qubit for product, _ in self.terms for qubit, _ in product}))


def commute(first: PauliProduct, second: PauliProduct) -> bool:
    return not Pauli.of(first).anticommutes(Pauli.of(second))
