"""Constants as fractions: rational ones exactly, and the rest to 300 digits.

An irrational constant is rounded once and all arithmetic after that is exact, so relations such as
`pi + 2 pi = 3 pi` still hold.
"""

import math
import sys
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, TypeAlias

import mpmath

from qbnn_ir.angles import OPERATORS, Angle, Number, apply, as_angle, fold, pi_times, show
from qbnn_ir.support.diagnostics import error

Precise: TypeAlias = Any  # a real or complex number of `mp`
Rational: TypeAlias = Fraction | int

mp = mpmath.MPContext()
mp.prec = 1024
TRUSTED_BITS = 768  # irrational numbers that agree this far are equal
_MP_NAMES = {"arcsin": "asin", "arccos": "acos", "arctan": "atan", "abs": "fabs"}


def precise(value: Rational | float) -> Precise:
    numerator, denominator = value.as_integer_ratio()
    return mp.mpf(numerator) / denominator


def precise_value(angle: Angle, x: Precise = None) -> Precise:
    """The value of an expression in one symbol, far beyond the precision of a float."""
    return fold(angle, lambda n: precise(n.rational) + precise(n.pi) * mp.pi, lambda _: x, _call)


def rational(value: Precise) -> Fraction:
    """A real number rounded so that equal numbers give one fraction, however they were reached."""
    return _simplified(Fraction(int(mp.nint(mp.ldexp(value, TRUSTED_BITS))), 1 << TRUSTED_BITS))


def constant(angle: Angle) -> Fraction:
    try:
        return fold(angle, lambda n: n.rational + n.pi * _PI, _no_symbol, _call_exactly)
    except (ArithmeticError, ValueError):
        raise error(f"{show(angle)} is not a finite real number") from None


def is_rounded(value: Rational) -> bool:
    return value.denominator.bit_length() > TRUSTED_BITS // 2


def fingerprint(value: Rational) -> Rational:
    """Equal for two numbers that differ only in how their irrational parts were rounded."""
    return rational(precise(value)) if is_rounded(value) else value


def common_unit(values: Iterable[Rational]) -> Fraction:
    """The largest number of which all the values are whole multiples, or 1 if all are zero."""
    ratios = [(value.numerator, value.denominator) for value in values]
    return Fraction(math.gcd(*(n for n, _ in ratios)) or 1, math.lcm(*(d for _, d in ratios)))


def readable(value: Rational) -> Angle:
    """A fraction, a multiple of pi or a square root where the value is one, or else a decimal."""
    if not is_rounded(exact := _simplified(Fraction(value))):
        return Number(exact)
    if not is_rounded(multiple := _simplified(value / _PI)):
        return pi_times(multiple)
    if value > 0 and not is_rounded(square := _simplified(Fraction(value) ** 2)):
        return apply("sqrt", square)
    return as_angle(float(value))


def _call(name: str, *arguments: Precise) -> Precise:
    result = (OPERATORS.get(name) or getattr(mp, _MP_NAMES.get(name, name)))(*arguments)
    # Overflow as floats do: a tower of exponentials would fill the memory.
    return result * mp.inf if mp.mag(result) > sys.float_info.max_exp else result


def _call_exactly(name: str, *arguments: Fraction) -> Fraction:
    if name == "^" and arguments[1].denominator == 1 and abs(arguments[1]) <= 64:
        value = arguments[0] ** int(arguments[1])
    elif name in OPERATORS and name != "^":
        value = OPERATORS[name](*arguments)
    elif name == "sqrt":
        value = _square_root(arguments[0])
    else:
        value = _fraction(_call(name, *map(precise, arguments)))
    if not math.isfinite(value):
        raise OverflowError
    return _simplified(value)


def _square_root(value: Fraction) -> Fraction:
    """Small squares are taken out first, so that sqrt(18) is exactly three times sqrt(2)."""
    radicand, factor = value.numerator * value.denominator, Fraction(1, value.denominator)
    for root in range(2, 100):
        while radicand and radicand % root**2 == 0:
            radicand, factor = radicand // root**2, factor * root
    return factor * _fraction(mp.sqrt(radicand))


def _fraction(value: Precise) -> Fraction:
    if mp.im(value) or not math.isfinite(mp.re(value)):
        raise ValueError
    return Fraction(int(mp.ldexp(mp.re(value), 2 * mp.prec)), 1 << 2 * mp.prec)


def _simplified(value: Fraction) -> Fraction:
    """The simple fraction that a rounded value stands for, such as 2 for sqrt(2)^2, if any."""
    if not is_rounded(value):
        return value
    simple = value.limit_denominator(1 << 128)
    return simple if abs(value - simple) * (1 << TRUSTED_BITS) < 1 else value


def _no_symbol(symbol: Angle) -> Fraction:
    raise TypeError(f"{symbol} has no value")


_PI = _fraction(+mp.pi)
