"""The shape of an angle as a function of the inputs."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias

from qbnn_ir.angles import ONE, PI, ZERO, Angle, Apply, Symbol, apply, fold, show
from qbnn_ir.fourier.algebra.constants import Rational, constant
from qbnn_ir.support.diagnostics import error, quoted

# Each part that varies, and ONE, to a coefficient that does not.
Parts: TypeAlias = dict[Angle, Angle]


@dataclass(frozen=True)
class Line:
    """`slope * x + offset`."""

    slope: Angle
    offset: Angle


@dataclass(frozen=True)
class Arcsine:
    """`turns * arcsin(argument) + offset`."""

    turns: Angle
    argument: Line
    offset: Angle


@dataclass(frozen=True)
class Plane:
    """The sum of `slope * x` over several inputs, plus `offset`."""

    slopes: Mapping[Symbol, Fraction]  # none is zero
    offset: Angle


@dataclass(frozen=True)
class Combination:
    """An angle as exact multiples of its parts, so that `a + b - a` is seen to be `b`."""

    parts: Mapping[Angle, Fraction] = field(default_factory=dict)  # none is zero

    @staticmethod
    def of(angle: Angle) -> "Combination":
        sizes = ((part, constant(size)) for part, size in parts_of(angle, lambda _: True).items())
        return Combination({part: size for part, size in sizes if size})

    def __add__(self, other: "Combination") -> "Combination":
        sums = {part: self.parts.get(part, 0) + size for part, size in other.parts.items()}
        return Combination({part: size for part, size in {**self.parts, **sums}.items() if size})

    def __mul__(self, factor: Rational) -> "Combination":
        return Combination({part: size * factor for part, size in self.parts.items() if factor})

    def direction(self) -> tuple[frozenset[tuple[Angle, Fraction]], Fraction]:
        """What all its multiples have in common, and which multiple it is."""
        size = self.parts[min(self.parts, key=repr)] if self.parts else Fraction(0)
        return frozenset((part, own / size) for part, own in self.parts.items()), size


def shape(angle: Angle, x: Symbol) -> Line | Arcsine | None:
    """None for any other function of x. An angle that does not vary is a line of slope ZERO."""
    terms = parts_of(angle, x.__eq__)
    offset = terms.pop(ONE, ZERO)
    match list(terms.items()):
        case []:
            return Line(ZERO, offset)
        case [(Symbol(), slope)]:
            return Line(slope, offset)
        case [(Apply("arcsin" | "arccos" as name, (inner,)), turns)]:
            argument = shape(inner, x)
            if isinstance(argument, Line) and argument.slope != ZERO:
                if name == "arccos":
                    turns, offset = -turns, offset + turns * PI / 2
                return Arcsine(turns, argument, offset)
    return None


def plane(angle: Angle, xs: Container[Symbol]) -> Plane:
    """For an angle with no other symbols. Raises `QbnnError` if it is not linear in them."""
    parts = parts_of(angle, xs.__contains__)
    offset = parts.pop(ONE, ZERO)
    slopes = {}
    for part, size in parts.items():
        if slope := constant(size):
            if not isinstance(part, Symbol):
                raise error(f"{quoted(show(part))} is not linear in the inputs")
            slopes[part] = slope
    return Plane(slopes, offset)


def parts_of(angle: Angle, varies: Callable[[Symbol], bool]) -> Parts:
    """The angle as a sum, multiplied out as far as the symbols that do not vary allow."""

    def leaf(value: Angle) -> tuple[Angle, Parts]:
        return value, {value: ONE} if isinstance(value, Symbol) and varies(value) else {ONE: value}

    return {part: c for part, c in fold(angle, leaf, leaf, _combine)[1].items() if c != ZERO}


def _combine(name: str, *operands: tuple[Angle, Parts]) -> tuple[Angle, Parts]:
    angle = apply(name, *(operand for operand, _ in operands))
    (first, left), (last, right) = operands[0], operands[-1]
    left_varies, right_varies = (any(part != ONE for part in terms) for terms in (left, right))
    if not (left_varies or right_varies):
        return angle, {ONE: angle}
    if name in ("+", "-"):
        parts = {**left, **right}
        return angle, {p: apply(name, left.get(p, ZERO), right.get(p, ZERO)) for p in parts}
    if name == "neg":
        return angle, {part: -c for part, c in left.items()}
    if name in ("*", "/") and not right_varies:
        return angle, {part: apply(name, c, last) for part, c in left.items()}
    if name == "*" and not left_varies:
        return angle, {part: first * c for part, c in right.items()}
    return angle, left if name == "^" and last == ONE else {angle: ONE}
