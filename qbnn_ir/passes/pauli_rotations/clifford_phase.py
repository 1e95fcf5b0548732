"""The global phase of a Clifford circuit, which its tableau does not hold.

It is found by following one amplitude of the state that the circuit makes from 0.
"""

import cmath
import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from qbnn_ir.analysis.tableau import Tableau
from qbnn_ir.angles import Angle, pi_times
from qbnn_ir.ir.gates import matrix
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.paulis import Pauli


def phase_of_identity(gates: Iterable[Gate], width: int) -> Angle:
    """For Clifford gates whose product is `exp(i phase)`."""
    tableau, bits, amplitude = Tableau(width), [0] * width, 1 + 0j
    for gate in gates:
        qubits = gate.qubits
        own = bits[qubits[0]] if len(qubits) == 1 else 2 * bits[qubits[0]] + bits[qubits[1]]
        columns = _columns(gate.name, len(qubits), gate.angles)
        after = columns[own]
        if abs(after[0] * after[1]) > 0.1:  # like H, it mixes two basis states
            ratio = _neighbour(tableau, bits, qubits[0])
            after = [
                mine + ratio * other for mine, other in zip(after, columns[1 - own], strict=True)
            ]
        largest = max(range(len(after)), key=lambda index: abs(after[index]))
        amplitude *= after[largest] / abs(after[largest])
        for place, qubit in enumerate(reversed(qubits)):
            bits[qubit] = largest >> place & 1
        tableau.absorb(gate)
    return pi_times(Fraction(round(4 * cmath.phase(amplitude) / math.pi), 4))


def _neighbour(tableau: Tableau, bits: list[int], qubit: int) -> complex:
    """The amplitude of the basis state with one qubit flipped, over that of `bits`.

    It is 0 unless the state is an eigenstate of X on that qubit times some Zs, which holds if the
    image of that product has no X. Each Z is signed so as to be 1 on `bits`.
    """
    pivots: dict[int, Pauli] = {}

    def reduced(pauli: Pauli) -> Pauli:
        while pivot := pivots.get(pauli.x.bit_length()):
            pauli = pauli.times(pivot)
        return pauli

    for bit, image in zip(bits, tableau.zs, strict=True):
        if image.x and (rest := reduced(image.times(Pauli(), 2 * bit))).x:
            pivots[rest.x.bit_length()] = rest
    product = reduced(tableau.xs[qubit])
    return 0 if product.x else (1, -1j, -1, 1j)[product.phase]


@lru_cache(maxsize=256)
def _columns(name: str, arity: int, angles: tuple[Angle, ...]) -> list[list[complex]]:
    return list(matrix(Gate(name, tuple(range(arity)), angles)).T.tolist())
