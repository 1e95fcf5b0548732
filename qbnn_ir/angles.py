"""Angles: expressions over exact numbers, multiples of pi and named symbols."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")

OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "^": operator.pow,
    "neg": operator.neg,
}
# Each takes one argument, and has NumPy's name.
FUNCTIONS = (
    "sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh",
    "exp", "log", "sqrt", "abs",
)  # fmt: skip
ARCS = ("arcsin", "arccos")
ROUNDING = 1e-14  # by how much their argument may pass 1


class _Arithmetic:
    """Python's operators, so that angles can be written as formulas."""

    __slots__ = ()

    def __add__(self: Any, other: "AngleLike") -> "Angle":
        return apply("+", self, other)

    def __radd__(self: Any, other: "AngleLike") -> "Angle":
        return apply("+", other, self)

    def __sub__(self: Any, other: "AngleLike") -> "Angle":
        return apply("-", self, other)

    def __rsub__(self: Any, other: "AngleLike") -> "Angle":
        return apply("-", other, self)

    def __mul__(self: Any, other: "AngleLike") -> "Angle":
        return apply("*", self, other)

    def __rmul__(self: Any, other: "AngleLike") -> "Angle":
        return apply("*", other, self)

    def __truediv__(self: Any, other: "AngleLike") -> "Angle":
        return apply("/", self, other)

    def __rtruediv__(self: Any, other: "AngleLike") -> "Angle":
        return apply("/", other, self)

    def __pow__(self: Any, other: "AngleLike") -> "Angle":
        return apply("^", self, other)

    def __neg__(self: Any) -> "Angle":
        return apply("neg", self)


@dataclass(frozen=True, slots=True)
class Number(_Arithmetic):
    """Exactly `rational + pi * π`."""

    rational: Fraction = Fraction(0)
    pi: Fraction = Fraction(0)

    def __float__(self) -> float:
        return float(self.rational) + float(self.pi) * math.pi


@dataclass(frozen=True, slots=True, order=True)
class Symbol(_Arithmetic):
    """One element of an input or a parameter."""

    name: str
    index: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}[{', '.join(map(str, self.index))}]" if self.index else self.name


@dataclass(frozen=True, slots=True)
class Apply(_Arithmetic):
    """One of OPERATORS or FUNCTIONS on its arguments. Build it with `apply`."""

    function: str
    arguments: tuple["Angle", ...]


Angle: TypeAlias = Number | Symbol | Apply
AngleLike: TypeAlias = Angle | Fraction | int | float

ZERO = Number()
ONE = Number(Fraction(1))
PI = Number(pi=Fraction(1))


def pi_times(factor: Fraction | int) -> Number:
    return Number(pi=Fraction(factor))


def as_angle(value: AngleLike) -> Angle:
    """A float counts as the decimal that it prints as, so 0.1 is one tenth."""
    if isinstance(value, Number | Symbol | Apply):
        return value
    return Number(Fraction(str(value)) if isinstance(value, float) else Fraction(value))


def apply(function: str, *operands: AngleLike) -> Angle:
    """Build an expression, working out whatever stays exact. Powers are left to the caller."""
    arguments = tuple(map(as_angle, operands))
    match function, arguments:
        case "neg", (Number(r, p),):
            return Number(-r, -p)
        case "neg", (Apply("neg", (inner,)),):
            return inner
        case "+" | "-", (Number(r, p), Number(s, q)):
            return Number(OPERATORS[function](r, s), OPERATORS[function](p, q))
        case "*", (Number(r, p), Number(s, q)) if not (p and q):
            return Number(r * s, r * q + p * s)
        case "/", (Number(r, p), Number(s, q)) if s and not q:
            return Number(r / s, p / s)
        case "/", (Number(r, p), Number(s, q)) if q and not (r or s):
            return Number(p / q)
        case "%", (Number(r, p), Number(s, q)) if s and not (p or q):
            return Number(r % s)
        case ("+" | "-", (kept, Number(0, 0))) | ("+", (Number(0, 0), kept)):
            return kept
        case ("*" | "/", (kept, Number(1, 0))) | ("*", (Number(1, 0), kept)):
            return kept
        case ("*", (Number(0, 0), _)) | ("*", (_, Number(0, 0))):
            return ZERO
    return Apply(function, arguments)


def fold(
    angle: Angle,
    number: Callable[[Number], T],
    symbol: Callable[[Symbol], T],
    function: Callable[..., T],
) -> T:
    """Translate an expression bottom up. `function` takes a name, then the arguments."""
    if isinstance(angle, Apply):
        arguments = [fold(argument, number, symbol, function) for argument in angle.arguments]
        return function(angle.function, *arguments)
    return number(angle) if isinstance(angle, Number) else symbol(angle)


def symbols(angle: Angle) -> Iterator[Symbol]:
    if isinstance(angle, Symbol):
        yield angle
    elif isinstance(angle, Apply):
        for argument in angle.arguments:
            yield from symbols(argument)


def substitute(angle: Angle, values: Mapping[Symbol, AngleLike]) -> Angle:
    return fold(angle, as_angle, lambda symbol: as_angle(values.get(symbol, symbol)), apply)


def evaluate(angle: Angle, values: Mapping[Symbol, Any] | None = None) -> Any:
    """The value as a float, or as an array where `values` holds arrays. NaN outside a domain."""
    if isinstance(angle, Number):
        return float(angle)
    import numpy as np

    def call(name: str, first: Any, *rest: Any) -> Any:
        if name in ARCS:
            first = np.where(abs(first) <= 1 + ROUNDING, np.clip(first, -1, 1), first)
        return (OPERATORS.get(name) or getattr(np, name))(first, *rest)

    with np.errstate(all="ignore"):
        return fold(angle, np.float64, lambda s: np.asarray((values or {})[s], float)[()], call)


def show(angle: Angle, name: Callable[[Symbol], str] = str) -> str:
    """The expression as a model file would write it."""
    return fold(angle, _show_number, lambda symbol: (name(symbol), _ATOM), _show_function)[0]


_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_BINDING = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "%": _PRODUCT, "^": _POWER}


def _show_number(number: Number) -> tuple[str, int]:
    terms = []
    if number.rational or not number.pi:
        decimal = repr(float(number.rational)) if abs(number.rational) < 1e300 else "0"
        is_decimal = number.rational.denominator > 1 and Fraction(decimal) == number.rational
        terms.append(decimal if is_decimal else str(number.rational))
    if number.pi:
        multiple = {1: "pi", -1: "-pi"}.get(number.pi.numerator, f"{number.pi.numerator}*pi")
        terms.append(multiple + (f"/{number.pi.denominator}" if number.pi.denominator > 1 else ""))
    text = " + ".join(terms).replace("+ -", "- ")
    if len(terms) > 1 or text.startswith("-"):
        return text, _SUM
    return text, _PRODUCT if "/" in text or "*" in text else _ATOM


def _show_function(name: str, *arguments: tuple[str, int]) -> tuple[str, int]:
    def operand(position: int, least_binding: int) -> str:
        text, binding = arguments[position]
        return text if binding >= least_binding else f"({text})"

    if name == "neg":
        return f"-{operand(0, _POWER)}", _SUM
    if name not in _BINDING:
        return f"{name}({arguments[0][0]})", _ATOM
    binding = _BINDING[name]
    return f"{operand(0, binding + (name == '^'))} {name} {operand(1, binding + 1)}", binding
