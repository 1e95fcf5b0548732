"""The shape of an angle as a function of one input."""

from dataclasses import dataclass
from typing import TypeAlias

from qbnn_ir.angles import ONE, PI, ZERO, Angle, Apply, Symbol, apply, fold

# Each part that varies with the input, and ONE, to a coefficient that does not.
Terms: TypeAlias = dict[Angle, Angle]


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


def shape(angle: Angle, x: Symbol) -> Line | Arcsine | None:
    """None for any other function of x. An angle that does not vary is a line of slope ZERO."""
    terms = _terms(angle, x)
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


def _terms(angle: Angle, x: Symbol) -> Terms:
    def leaf(value: Angle) -> tuple[Angle, Terms]:
        return value, {x: ONE} if value == x else {ONE: value}

    return {part: c for part, c in fold(angle, leaf, leaf, _combine)[1].items() if c != ZERO}


def _combine(name: str, *operands: tuple[Angle, Terms]) -> tuple[Angle, Terms]:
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
