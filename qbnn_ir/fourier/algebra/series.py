"""Finite sums of powers, exponentials, waves and square roots: all that either encoding can reach.

Different terms are linearly independent on every interval, so a function has only one such form.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from qbnn_ir.fourier.algebra.constants import Precise, Rational, fingerprint, mp, precise
from qbnn_ir.support.limits import Limit

PRODUCTS = Limit("products in one step of the expansion", 300_000, "lower the powers")
TERMS = Limit("terms in the expansion", 5_000, "lower the powers")

# An irreducible polynomial, from its constant up, whose leading coefficient is 1 or -1.
Radicand: TypeAlias = tuple[Fraction, ...]


class Monomial(NamedTuple):
    """`x^power exp(growth x) exp(i frequency x)`, times the square root of each radicand."""

    power: int = 0
    growth: Rational = 0
    frequency: Rational = 0
    radicands: frozenset[Radicand] = frozenset()


@dataclass(frozen=True, eq=False)
class Series:
    terms: dict[Monomial, Precise]  # no coefficient is zero

    @staticmethod
    def of(terms: Iterable[tuple[Monomial, Precise]]) -> "Series":
        """Add up equal terms and drop those that cancel."""
        groups = defaultdict(list)
        for term, coefficient in terms:
            groups[term].append(coefficient)
        TERMS.check(len(groups))
        return Series({term: c for term, group in groups.items() if (c := total(group))})

    @staticmethod
    def polynomial(*coefficients: Precise) -> "Series":
        return Series.of((Monomial(power), mp.convert(c)) for power, c in enumerate(coefficients))

    def __add__(self, other: "Series") -> "Series":
        return Series.of([*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: "Series") -> "Series":
        return self + other.scaled(-1)

    def __mul__(self, other: "Series") -> "Series":
        PRODUCTS.check(len(self.terms) * len(other.terms))
        return Series.of(
            product
            for first, a in self.terms.items()
            for second, b in other.terms.items()
            for product in _product(first, second, a * b)
        )

    def __pow__(self, exponent: int) -> "Series":
        result = UNIT
        for bit in f"{exponent:b}":
            result = result * result * self if bit == "1" else result * result
        return result

    def divided(self, divisor: "Series") -> "Series | None":
        """Long division by a series without roots, or None if it leaves a remainder."""
        if not self.terms or divisor.terms == UNIT.terms:
            return self
        leader = max(divisor.terms)
        inverse = Monomial(-leader.power, -leader.growth, -leader.frequency)
        # No power or rate of an exact quotient is below these.
        floors = [a - b for a, b in zip(self._least(), divisor._least(), strict=True)]
        floors[0] = max(floors[0], 0)
        rest, quotient = self, Series({})
        while rest.terms:
            PRODUCTS.check(len(quotient.terms) * (len(rest.terms) + len(quotient.terms)))
            heads = rest.terms if len(divisor.terms) == 1 else [max(rest.terms)]
            step = Series({head: rest.terms[head] for head in heads})
            step *= Series({inverse: 1 / divisor.terms[leader]})
            if any(fingerprint(a - b) < 0 for a, b in zip(step._least(), floors, strict=True)):
                return None
            rest, quotient = (rest - step * divisor).merged(), quotient + step
        return quotient

    def _least(self) -> list[Rational]:
        rates = ((term.power, term.growth, term.frequency) for term in self.terms)
        return [min(column) for column in zip(*rates, strict=True)]

    def scaled(self, factor: Precise) -> "Series":
        return Series.of((term, c * factor) for term, c in self.terms.items())

    def merged(self) -> "Series":
        """With rates that differ only by rounding, such as log(4) and 2 log(2), made one."""
        first: dict[Monomial, Monomial] = {}

        def representative(term: Monomial) -> Monomial:
            growth, frequency = fingerprint(term.growth), fingerprint(term.frequency)
            key = term._replace(growth=growth, frequency=frequency)
            return first.setdefault(key, term if growth or frequency else key)

        return Series.of((representative(term), c) for term, c in self.terms.items())

    @property
    def is_algebraic(self) -> bool:
        return not any(term.growth or term.frequency for term in self.terms)

    @property
    def radicands(self) -> frozenset[Radicand]:
        return frozenset().union(*(term.radicands for term in self.terms))

    def coefficients(self, degree: int) -> list[Precise] | None:
        """From the constant up, if this is a polynomial of at most that degree."""
        powers = [Monomial(power) for power in range(degree + 1)]
        if not self.terms.keys() <= set(powers):
            return None
        return [mp.re(self.terms.get(term, 0)) for term in powers]


def total(values: list[Precise]) -> Precise:
    """The sum, or 0 where cancellation has left nothing but rounding."""
    if len(values) == 1:
        return values[0]
    result = mp.fsum(values)
    return result if mp.mag(result) > max(map(mp.mag, values)) - mp.prec // 2 else 0


def _product(
    first: Monomial, second: Monomial, coefficient: Precise
) -> Iterable[tuple[Monomial, Precise]]:
    term = Monomial(
        first.power + second.power,
        first.growth + second.growth,
        first.frequency + second.frequency,
        first.radicands ^ second.radicands,
    )
    products = [(term, coefficient)]
    for squared in first.radicands & second.radicands:
        products = [
            (term._replace(power=term.power + power), c * precise(factor))
            for term, c in products
            for power, factor in enumerate(squared)
        ]
    return products


UNIT = Series.polynomial(1)
