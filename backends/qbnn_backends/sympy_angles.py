"""Angles as SymPy expressions, which Cirq and tket take, and Qiskit can give."""

import math
from collections.abc import Callable, Container
from typing import Any

from qbnn_ir.angles import ONE, Angle, Apply, Symbol, apply
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.readers.importing import as_radians, unreadable
from qbnn_ir.targets.symbols import ARITHMETIC, symbol_names, translate

_SYMPY_NAMES = {
    "sin": "sin", "cos": "cos", "tan": "tan", "arcsin": "asin", "arccos": "acos",
    "arctan": "atan", "sinh": "sinh", "cosh": "cosh", "tanh": "tanh", "exp": "exp",
    "log": "log", "abs": "Abs",
}  # fmt: skip
_OUR_NAMES = {its: ours for ours, its in _SYMPY_NAMES.items()}


def sympy_angles(
    program: Program, target: str, reserved: Container[str] = ()
) -> Callable[[Angle], Any]:
    """A function from the program's angles to radians."""
    names = symbol_names(program, reserved)
    if not names:  # SymPy is slow to import
        return lambda angle: translate(angle, target, {}, {})
    import sympy

    # Plain symbols: `sympify` mangles names, and Cirq cannot bind a real symbol by name.
    symbols = {symbol: sympy.Symbol(name) for symbol, name in names.items()}
    functions = {**ARITHMETIC, **{ours: getattr(sympy, its) for ours, its in _SYMPY_NAMES.items()}}
    return lambda angle: translate(angle, target, symbols, functions)


def from_sympy(value: Any, symbol: Callable[[str], Symbol], unit: float = 1) -> Angle:
    """A number or a SymPy expression, in units of so many radians."""
    if not getattr(value, "free_symbols", None):
        return as_radians(_real(value) * unit)
    if value.is_Symbol and unit == 1:
        return symbol(value.name)
    if value.is_Add:  # in pairs, so that a long sum is not a deep expression
        terms = [from_sympy(term, symbol, unit) for term in value.as_ordered_terms()]
        while len(terms) > 1:
            terms = [_sum(*terms[start : start + 2]) for start in range(0, len(terms), 2)]
        return terms[0]
    factor, rest = value.as_independent(*value.free_symbols, as_Add=False)
    if factor != 1 or unit != 1:
        scale = _tidy(_real(factor) * unit)
        return (
            -from_sympy(rest, symbol)
            if scale == -1
            else as_radians(scale) * from_sympy(rest, symbol)
        )
    arguments = [from_sympy(argument, symbol) for argument in value.args]
    if value.is_Mul:
        return math.prod(arguments, start=ONE)
    name = "^" if value.is_Pow else _OUR_NAMES.get(type(value).__name__)
    if name is None:
        raise unreadable(f"the function '{type(value).__name__}' in an angle")
    return apply(name, *arguments)


def _sum(first: Angle, second: Angle | None = None) -> Angle:
    if isinstance(second, Apply) and second.function == "neg":
        return first - second.arguments[0]
    return first if second is None else first + second


def _real(value: Any) -> float:
    if abs((number := complex(value)).imag) > 1e-12:
        raise unreadable(f"the angle {value}, which is not a real number")
    return number.real


def _tidy(factor: float) -> float:
    """Takes back the rounding that going to half-turns and back leaves on a short decimal."""
    short = float(f"{factor:.9g}")
    return short if math.isclose(short, factor, rel_tol=4e-15) else factor
