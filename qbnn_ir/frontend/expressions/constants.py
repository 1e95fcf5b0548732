"""Exact arithmetic on what the user wrote, kept finite and within the limits."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Rational, Real
from typing import Any

from qbnn_ir import angles
from qbnn_ir.angles import ZERO, Angle, Apply, Number, Symbol
from qbnn_ir.support import limits
from qbnn_ir.support.diagnostics import error, quoted

_LONGEST_CHAIN = 8


@lru_cache(maxsize=1024)  # loops read the same numbers again and again
def literal(text: str) -> Number:
    mantissa, _, exponent = text.replace("_", "").lower().partition("e")
    limits.NUMBER_DIGITS.check(len(mantissa) + len(exponent))
    limits.NUMBER_DIGITS.check(abs(int(exponent or 0)))
    return Number(Fraction(Decimal(f"{mantissa}e{exponent or 0}")))


def calculate(function: str, *operands: Angle) -> Angle:
    """`angles.apply`, with whole powers worked out too."""
    match function, operands:
        case "/" | "%", (_, Number(0, 0)):
            raise error("division by zero")
        case "^", (Number(base, 0), Number(power, 0)) if power.denominator == 1:
            if not base and power < 0:
                raise error("division by zero")
            limits.NUMBER_DIGITS.check(int(Fraction(_digits(base)) * abs(power)))
            return Number(base ** int(power))
        case "abs", (Number(value, 0),):
            return Number(abs(value))
    result = angles.apply(function, *operands)
    if isinstance(result, Number):
        limits.NUMBER_DIGITS.check(int(max(_digits(result.rational), _digits(result.pi))))
    return result


def total(terms: Sequence[tuple[str, Angle]]) -> Angle:
    """Signed terms added up. A long sum is split in halves, so that it is not a deep tree."""
    if len(terms) > _LONGEST_CHAIN:
        middle = len(terms) // 2
        return calculate("+", total(terms[:middle]), total(terms[middle:]))
    result: Angle = ZERO
    for sign, term in terms:
        result = -term if (sign, result) == ("-", ZERO) else calculate(sign, result, term)
    return result


def finite(value: object) -> Angle:
    """A number or an expression, once every constant in it is known to be a finite real."""
    if isinstance(value, Rational):
        value = Number(Fraction(int(value.numerator), int(value.denominator)))
    elif isinstance(value, Real) and math.isfinite(value):
        value = angles.as_angle(float(value))
    if not isinstance(value, Number | Symbol | Apply):
        raise error(f"expected a number or an expression, found {quoted(value)}")
    level: list[Angle] = [value]
    depth = 0
    while level := [a for node in level if isinstance(node, Apply) for a in node.arguments]:
        limits.EXPRESSION_DEPTH.check(depth := depth + 1)
    angles.fold(value, _as_float, lambda _: None, _constant_value)
    return value


def constant(value: object) -> Angle:
    angle = finite(value)
    for symbol in angles.symbols(angle):
        raise error(f"expected a constant, but this depends on '{symbol}'")
    return angle


def as_integer(value: Angle) -> int | None:
    if isinstance(value, Number) and not value.pi and value.rational.denominator == 1:
        return value.rational.numerator
    return None


def _digits(number: Fraction) -> float:
    return math.log10(max(abs(number.numerator), number.denominator))


def _as_float(number: Number) -> float:
    if max(abs(number.rational), abs(number.pi)) > 10**300:
        raise error("this number is too large", help="the largest is 1e300")
    return float(number)


def _constant_value(function: str, *operands: Any) -> float | None:
    """None stands for a value that depends on a symbol."""
    if function in ("/", "%") and operands[1] == 0:
        raise error("division by zero")
    if None in operands:
        return None
    call = Apply(function, tuple(map(angles.as_angle, operands)))
    value = float(angles.evaluate(call))
    if not math.isfinite(value):
        raise error(f"{quoted(angles.show(call))} is not a finite real number")
    return value
