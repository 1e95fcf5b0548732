"""OpenQASM's classical values, and its arithmetic on them.

A value is a bool, an int, a float, one of the classes here, or an Angle that holds an `input`.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from qbnn_ir.angles import Apply, Symbol, apply
from qbnn_ir.support.diagnostics import error, quoted
from qbnn_ir.support.limits import Limit
from qbnn_ir.targets.readers.importing import as_radians, unreadable

INTEGER_BITS = Limit("bits in an integer", 4096, "use a smaller number")
_DEFAULT_SIZE = 64


class Type(NamedTuple):
    kind: str  # "bool", "int", "uint", "float", "angle" or "bit"
    size: int | None = None


class Unsigned(int):
    """A `uint[size]`, or the number in a `bit[size]`. It wraps around."""

    size: int

    @classmethod
    def of(cls, value: int, size: int) -> "Unsigned":
        number = cls(value % (1 << size))
        number.size = size
        return number


@dataclass(frozen=True)
class WrappedAngle:
    """An `angle[size]`: a whole number of steps, of which 2^size make a full turn."""

    steps: Unsigned

    @classmethod
    def of(cls, radians: float, size: int) -> "WrappedAngle":
        return cls(Unsigned.of(round(Fraction(radians / math.tau) * (1 << size)), size))

    def __float__(self) -> float:
        return self.steps / (1 << self.steps.size) * math.tau


@dataclass(eq=False)
class Bit:
    value: int | None = None  # None once it holds a measurement


class Outcome(NamedTuple):
    """Whether measured bits hold a number. Only a running circuit knows, so only `if` takes it."""

    bits: tuple[Bit, ...]
    value: int = 1


CONSTANTS: dict[str, Any] = {
    "pi": math.pi, "π": math.pi, "tau": math.tau, "τ": math.tau, "euler": math.e, "ℇ": math.e,
    "true": True, "false": False,
}  # fmt: skip
_REAL_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "sin": math.sin, "cos": math.cos, "tan": math.tan, "exp": math.exp, "sqrt": math.sqrt,
    "log": math.log, "arcsin": math.asin, "arccos": math.acos, "arctan": math.atan,
    "floor": math.floor, "ceiling": math.ceil, "abs": abs,
}  # fmt: skip
_OTHER_SPELLINGS = {"ln": "log", "asin": "arcsin", "acos": "arccos", "atan": "arctan"}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "&&": lambda a, b: a and b, "||": lambda a, b: a or b,
}  # fmt: skip
_ON_REALS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "%": math.fmod, "**": math.pow,
}  # fmt: skip


def literal(text: str) -> int | float:
    try:
        if text.isdecimal():
            return int(text)
        return int(text, 0) if text[:2].lower() in ("0x", "0b", "0o") else _decimal(text)
    except ValueError:
        raise unreadable(f"{quoted(text)} as a real number") from None


def whole(value: Any) -> int:
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    raise error(f"expected a whole number, not {describe(value)}")


def real(value: Any) -> Any:
    """A float, or an Angle if the value depends on an input."""
    if isinstance(value, Symbol | Apply):
        return value
    if not isinstance(value, int | float | WrappedAngle):
        raise error(f"expected a number, not {describe(value)}")
    return float(value)


def cast(value: Any, to: Type) -> Any:
    size = to.size or _DEFAULT_SIZE
    if to.kind == "float" or (to.kind == "angle" and isinstance(value, Symbol | Apply)):
        return real(value)
    if isinstance(value, Outcome) and len(value.bits) == 1 and to[:2] != ("int", 1):
        return value
    if not isinstance(value, int | float | WrappedAngle):
        raise unreadable(f"{describe(value)} as a value of type {to.kind}")
    if to.kind == "angle":
        if isinstance(value, Unsigned) and value.size == to.size:
            return WrappedAngle(value)
        return WrappedAngle.of(float(value), size)
    number = value.steps if isinstance(value, WrappedAngle) else value
    if to.kind == "bool" or to == Type("bit"):
        return bool(number)
    if to.kind != "int":
        return Unsigned.of(int(number), size)
    half = 1 << size - 1
    if isinstance(number, Unsigned) and number.size == size:  # the same bits, in two's complement
        return (number + half) % (2 * half) - half
    if not -half <= number < half:
        raise error(f"{number} does not fit in an int[{size}]")
    return int(number)


def unary(sign: str, value: Any) -> Any:
    match sign, value:
        case "+", _:
            return value
        case "-", WrappedAngle(steps):
            return WrappedAngle(Unsigned.of(-steps, steps.size))
        case "-", int() | float() | Symbol() | Apply():
            return -value
        case "!" | "~", Outcome((_,) as bits, number):
            return Outcome(bits, 1 - number)
        case ("!", int() | float()) | ("~", bool()):
            return not value
        case "~", Unsigned():
            return Unsigned.of(~value, value.size)
        case "~", int():
            return ~value
    raise unreadable(f"`{sign}` on {describe(value)}")


def binary(sign: str, left: Any, right: Any) -> Any:
    if isinstance(left, int | float) and isinstance(right, int | float):
        if sign in _COMPARISONS:
            return bool(_COMPARISONS[sign](left, right))
        if isinstance(left, int) and isinstance(right, int):
            return _on_integers(sign, left, right)
        if sign in _ON_REALS:
            return _ON_REALS[sign](left, right)
    elif isinstance(left, Outcome) or isinstance(right, Outcome):
        return _on_outcome(sign, *((left, right) if isinstance(left, Outcome) else (right, left)))
    elif isinstance(left, Symbol | Apply) or isinstance(right, Symbol | Apply):
        if sign in _ON_REALS and sign != "%":
            return apply(sign.replace("**", "^"), as_radians(real(left)), as_radians(real(right)))
    elif (result := _on_angles(sign, left, right)) is not None:
        return result
    raise unreadable(f"`{sign}` between {describe(left)} and {describe(right)}")


def function(name: str, arguments: list[Any]) -> Any:
    name = _OTHER_SPELLINGS.get(name, name)
    match name, arguments:
        case _, [Symbol() | Apply() as value] if name in _REAL_FUNCTIONS:
            if name not in ("floor", "ceiling"):
                return apply(name, value)
        case _, [value] if name in _REAL_FUNCTIONS:
            return float(_REAL_FUNCTIONS[name](real(value)))
        case "mod" | "pow", [left, right]:
            return binary("%" if name == "mod" else "**", left, right)
        case "popcount", [int(value)] if value >= 0:
            return value.bit_count()
        case "rotl" | "rotr", [Unsigned() as value, int(distance)]:
            left = (distance if name == "rotl" else -distance) % value.size
            return Unsigned.of(value << left | value >> value.size - left, value.size)
    raise unreadable(f"the function '{name}' of {' and '.join(map(describe, arguments))}")


def describe(value: Any) -> str:
    match value:
        case Outcome():
            return "a measured bit"
        case Symbol() | Apply():
            return "a value that depends on an input"
        case WrappedAngle():
            return "an angle"
    return quoted(value)


def _decimal(text: str) -> int | float:
    return int(text) if text.replace("_", "").isdecimal() else float(text)


def _on_integers(sign: str, left: int, right: int) -> int | float:
    if sign in ("/", "%"):  # as in C, the quotient is rounded towards zero
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        if sign == "/" and quotient != left // right:
            doubt = "readers round a negative quotient differently; add `.0` to divide as reals"
            raise unreadable(f"the division of whole numbers {left} / {right}", doubt)
        result = quotient if sign == "/" else left - quotient * right
    elif sign == "**":
        if right < 0:
            return math.pow(left, right)
        INTEGER_BITS.check((abs(left).bit_length() - 1) * right)
        result = int(left) ** right
    elif sign in ("<<", ">>"):
        INTEGER_BITS.check(right)
        result = left << right if sign == "<<" else left >> right
        return Unsigned.of(result, left.size) if isinstance(left, Unsigned) else result
    else:
        bitwise = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
        result = (bitwise.get(sign) or _ON_REALS[sign])(left, right)
    INTEGER_BITS.check(result.bit_length())
    if isinstance(left, Unsigned) and isinstance(right, Unsigned):
        return Unsigned.of(result, max(left.size, right.size))
    return result


def _on_outcome(sign: str, outcome: Outcome, other: Any) -> Outcome:
    if len(outcome.bits) != 1 or sign not in ("==", "!=") or other not in (0, 1):
        raise unreadable("a condition other than that one bit is 1, or is 0")
    return outcome if (sign == "==") == bool(other) else Outcome(outcome.bits, 1 - outcome.value)


def _on_angles(sign: str, left: Any, right: Any) -> Any:
    """At least one side is an angle. None if the language has no such operation."""
    size = max(side.steps.size for side in (left, right) if isinstance(side, WrappedAngle))
    if sign == "*" and isinstance(left, int):
        left, right = right, left
    if sign in ("*", "/", "<<", ">>") and isinstance(right, int):
        return WrappedAngle(Unsigned.of(int(_on_integers(sign, int(left.steps), right)), size))
    if sign == "/" and isinstance(left, WrappedAngle) and isinstance(right, WrappedAngle):
        return int(float(left) / float(right) + 1e-12)
    if sign not in ("+", "-") and sign not in _COMPARISONS:
        return None
    result = binary(sign, *(WrappedAngle.of(real(side), size).steps for side in (left, right)))
    return result if isinstance(result, bool) else WrappedAngle(result)
