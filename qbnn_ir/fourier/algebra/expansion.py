"""An expression as a `Series`, or the reason why it is none.

`abs` and `%` are resolved at a point, so the expression is expanded once for each of its pieces.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from qbnn_ir.analysis.domains import calls
from qbnn_ir.angles import ONE, Angle, Apply, Number, Symbol, apply, fold, show, symbols
from qbnn_ir.fourier.algebra import elementary
from qbnn_ir.fourier.algebra.constants import Precise, constant, mp, precise, precise_value
from qbnn_ir.fourier.algebra.series import UNIT, Series
from qbnn_ir.fourier.algebra.target import Reals, Target, show_interval
from qbnn_ir.support.diagnostics import QbnnError, error

_DEFAULT_REACH = 10
_MOST_PIECES = 64
_RATIOS = {"tan": ("sin", "cos"), "tanh": ("sinh", "cosh")}


@dataclass(frozen=True)
class Obstacle:
    reason: str
    proven: bool  # that the function is no series; otherwise we cannot tell


class _Ratio(NamedTuple):
    top: Series
    bottom: Series = UNIT


# A proven obstacle here is transcendental over all series, and stays so under arithmetic with them.
_Value: TypeAlias = _Ratio | Obstacle


def expand(target: Target) -> Series | Obstacle:
    """The one series that equals the target wherever it is defined on its interval."""
    points = _point_in_each_piece(target)
    try:
        pieces = [_expand_near(target.expression, point) for point in points[:_MOST_PIECES]]
        series = [piece for piece in pieces if isinstance(piece, Series)]
        if any((other - series[0]).merged().terms for other in series[1:]):
            return Obstacle("it is not analytic: its pieces differ", True)
    except QbnnError as limit:
        return Obstacle(limit.diagnostics[0].message, False)
    if obstacles := [piece for piece in pieces if isinstance(piece, Obstacle)]:
        return max(obstacles, key=lambda obstacle: obstacle.proven)
    if len(points) > _MOST_PIECES:
        return Obstacle(f"it has more than {_MOST_PIECES} pieces", False)
    return series[0]


def _point_in_each_piece(target: Target) -> list[float]:
    low, high = target.given_interval or (-_DEFAULT_REACH, _DEFAULT_REACH)
    # Unround positions miss the corners. They crowd at the ends and the middle, where those gather.
    fractions = (1 - np.cos((np.arange(4096) + 0.318) * np.pi / 4096)) / 4
    points = low + (high - low) * np.concatenate([fractions, 0.5 + fractions])
    points = points[np.isfinite(target.raw(points))]
    if not points.size:
        raise error(
            f"{target} has no finite value on {show_interval((low, high))}",
            help="say where it is defined with --interval",
        )
    branches = [np.zeros(len(points)), *_branches(target.expression, points)]
    _, piece = np.unique(np.array(branches), axis=1, return_inverse=True)
    members = (points[piece == index] for index in range(min(piece.max(), _MOST_PIECES) + 1))
    return [float(inside[len(inside) // 2]) for inside in members]


def _branches(expression: Angle, points: Reals) -> Iterator[Reals]:
    for call in calls(expression):
        if call.function == "abs":
            yield np.sign(Target(call.arguments[0]).raw(points))
        elif call.function == "%":
            yield np.floor(Target(apply("/", *call.arguments)).raw(points))


def _expand_near(expression: Angle, point: float) -> Series | Obstacle:
    def number(value: Number) -> tuple[Angle, _Value]:
        return value, _constant(value)

    def symbol(value: Symbol) -> tuple[Angle, _Value]:
        return value, _Ratio(Series.polynomial(0, 1))

    def function(name: str, *operands: tuple[Angle, _Value]) -> tuple[Angle, _Value]:
        angle = Apply(name, tuple(operand for operand, _ in operands))
        if not any(symbols(angle)):
            return angle, _constant(angle)
        return angle, _apply(angle, [value for _, value in operands], mp.mpf(point))

    value = fold(expression, number, symbol, function)[1]
    return _quotient(value) if isinstance(value, _Ratio) else value


def _constant(angle: Angle) -> _Ratio:
    return _Ratio(Series.polynomial(precise(constant(angle))))


def _apply(angle: Apply, values: list[_Value], point: Precise) -> _Value:
    first, last = angle.arguments[0], angle.arguments[-1]
    match angle.function:
        case "+" | "-" | "*" | "/":
            return _arithmetic(angle.function, *values)
        case "neg":
            return _arithmetic("*", values[0], _constant(-ONE))
        case "abs":
            is_negative = mp.re(precise_value(first, point)) < 0
            return _arithmetic("*", values[0], _constant(-ONE if is_negative else ONE))
        case "%":
            wholes = mp.floor(precise_value(first / last, point))
            removed = _arithmetic("*", values[1], _Ratio(Series.polynomial(wholes)))
            return _arithmetic("-", values[0], removed)
        case "tan" | "tanh":
            parts = (
                _function(Apply(name, (first,)), values[0]) for name in _RATIOS[angle.function]
            )
            return _arithmetic("/", *parts)
        case "sqrt":
            return _power(angle, values[0], ONE / 2)
        case "^" if not any(symbols(last)):
            return _power(angle, values[0], last)
        case "^" if not any(symbols(first)) and constant(first) > 0:
            return _function(Apply("exp", (last * apply("log", first),)), values[1])
        case "^":
            return _undecided(angle)
    return _function(angle, values[0])


def _arithmetic(name: str, left: _Value, right: _Value) -> _Value:
    match left, right:
        case _Ratio(a, b), _Ratio(c, d):
            if name in "*/":
                return _Ratio(a * c, b * d) if name == "*" else _Ratio(a * d, b * c)
            if b.terms != d.terms:
                a, c, b = a * d, c * b, b * d
            return _Ratio(a + c if name == "+" else a - c, b)
        case (_Ratio(top), Obstacle() as obstacle) | (Obstacle() as obstacle, _Ratio(top)):
            return obstacle if name in "+-" or top.merged().terms else _Ratio(Series({}))
    return Obstacle("it combines parts that may or may not cancel", False)


def _power(angle: Apply, base: _Value, power: Angle) -> _Value:
    exponent = constant(power)
    if not exponent:
        return _Ratio(UNIT)
    if isinstance(base, _Ratio) and exponent.denominator == 2:
        radicand = _quotient(base)
        root = elementary.square_root(radicand) if isinstance(radicand, Series) else None
        base = _undecided(angle) if root is None else _Ratio(root)
    if exponent.denominator > 2:
        return _undecided(angle)
    if isinstance(base, Obstacle):
        return base
    top, bottom = base if exponent > 0 else base[::-1]
    return _Ratio(top ** abs(exponent.numerator), bottom ** abs(exponent.numerator))


def _function(angle: Apply, value: _Value) -> _Value:
    if (series := elementary.closed_form(angle)) is not None:
        return _Ratio(series)
    if isinstance(value, _Ratio):
        argument = _quotient(value)
        if isinstance(argument, Series):
            is_line, is_constant = (argument.coefficients(d) is not None for d in (1, 0))
        else:
            is_line = is_constant = not argument.proven
        # By Ax's theorem, a new exponential or logarithm can hide only in these cases.
        if angle.function in elementary.EXPONENTIALS:
            may_simplify = is_line
        else:
            may_simplify = is_constant or not all(part.is_algebraic for part in value)
        if not may_simplify:
            return Obstacle(f"{show(angle)} is no finite sum of waves, powers and roots", True)
    return _undecided(angle)


def _undecided(angle: Angle) -> Obstacle:
    return Obstacle(f"{show(angle)} has no expansion that we know", False)


def _quotient(ratio: _Ratio) -> Series | Obstacle:
    top, bottom = ratio.top.merged(), ratio.bottom.merged()
    if bottom.radicands or not bottom.terms:
        return Obstacle("it divides by a square root or by zero", False)
    quotient = top.divided(bottom)
    if quotient is None:
        return Obstacle("it is a quotient that leaves a remainder", not top.radicands)
    return quotient
