"""A sum of waves as a circuit: `ry(a x)` on each qubit, and all the rest in the observable.

On such a qubit `Z + iX` has the expectation `exp(i a x)`, so a product of these and their
conjugates gives any signed sum of the weights as a frequency.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from qbnn_ir.angles import show
from qbnn_ir.fourier.algebra.constants import Rational, readable
from qbnn_ir.fourier.algebra.target import LINEAR, Reals, X
from qbnn_ir.fourier.bounds.observables import eigenvalue_range
from qbnn_ir.fourier.construction.weights import choose_weights
from qbnn_ir.paulis import PauliProduct

_MOST_FACTORS = 100_000  # in an observable that a model file can still hold
_ROUNDING = 1e-15


@dataclass(frozen=True)
class Waves:
    weights: Sequence[Fraction]
    observable: Mapping[PauliProduct, float]
    encoding = LINEAR
    domain = None

    @staticmethod
    def of(amplitudes: Mapping[Rational, complex]) -> "Waves":
        """The real part of the sum of `amplitude exp(i frequency x)`, for frequencies from 0 up."""
        weights, digits = choose_weights([frequency for frequency in amplitudes if frequency])
        if _factor_count(digits.values(), len(weights)) > _MOST_FACTORS:  # a gate for each instead
            weights = sorted(map(Fraction, digits))
            digits = {frequency: (0,) * place + (1,) for place, frequency in enumerate(weights)}
        return Waves.on(weights, {digits.get(f, ()): value for f, value in amplitudes.items()})

    @staticmethod
    def on(weights: Sequence[Fraction], amplitudes: Mapping[tuple[int, ...], complex]) -> "Waves":
        """The same, with each frequency given as the sign of each weight in it."""
        totals: dict[PauliProduct, float] = defaultdict(float)
        noise: dict[PauliProduct, float] = defaultdict(float)
        for digits, amplitude in amplitudes.items():
            factors = [(((q, "Z"), 1), ((q, "X"), d * 1j)) for q, d in enumerate(digits) if d]
            for choice in itertools.product(*factors):
                product = tuple(pauli for pauli, _ in choice)
                totals[product] += math.prod((unit for _, unit in choice), start=amplitude).real
                noise[product] += _ROUNDING * abs(amplitude)
        products = sorted(totals, key=lambda product: (len(product), product))
        return Waves(weights, {p: totals[p] for p in products if abs(totals[p]) > noise[p]})

    @property
    def redundancy(self) -> int:
        return len(self.weights)

    @cached_property
    def norm(self) -> float:
        """The observable's largest eigenvalue in size, or on many qubits a bound on it."""
        return max(map(abs, eigenvalue_range(self.observable)))

    def __call__(self, points: Reals) -> Reals:
        angles = np.outer(np.array(self.weights, float), points)
        readings = {"Z": np.cos(angles), "X": np.sin(angles)}
        total = np.zeros(len(points))
        for product, coefficient in self.observable.items():
            total += math.prod((readings[letter][q] for q, letter in product), start=coefficient)
        return total

    def statements(self) -> list[str]:
        return [
            f"qubits q[{max(self.redundancy, 1)}]",
            f"input {X}",
            *(f"ry({show(readable(a) * X)}) q[{qubit}]" for qubit, a in enumerate(self.weights)),
            *observe(self.observable),
        ]


def _factor_count(digits: Iterable[tuple[int, ...]], width: int) -> int:
    lengths = (sum(map(abs, row)) for row in digits)
    return min(sum(length << length for length in lengths), width * int(3**width))


def observe(observable: Mapping[PauliProduct, float]) -> list[str]:
    """The lines of an `observe` statement."""
    terms = []
    for product, coefficient in observable.items():
        size = [] if product and abs(coefficient) == 1 else [decimal(abs(coefficient))]
        factors = size + [f"{letter}(q[{qubit}])" for qubit, letter in product]
        terms.append(f"{'-' if coefficient < 0 else '+'} {' * '.join(factors)}")
    first, *rest = terms or ["+ 0"]
    first = first.removeprefix("+ ").replace("- ", "-")
    if len(rest) < 2:
        return [" ".join(["observe", first, *rest])]
    return ["observe (", *(f"    {term}" for term in (first, *rest)), ")"]


def decimal(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
