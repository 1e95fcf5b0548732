"""Where a circuit's angles exist."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from qbnn_ir.angles import OPERATORS, Angle, Apply, Number, Symbol, fold, symbols
from qbnn_ir.model.circuit import Circuit, Evolution, Operation
from qbnn_ir.support.diagnostics import Span

Values: TypeAlias = Mapping[Symbol, Any]  # a number, or an array with one for each row

ROUNDING = 1e-14  # by how much an arcsine's argument may pass 1
LARGEST_ANGLE = 1e15  # past this a float does not say where on the circle it is

ARCS = ("arcsin", "arccos")


class Undefined(ArithmeticError):
    """An angle, a target or a slope does not exist. Cheap to raise: it does not say which."""


def value(angle: Angle, values: Values) -> Any:
    """Like `evaluate`, but the ends of an arcsine's interval are inside it despite rounding."""

    def call(name: str, first: Any, *rest: Any) -> Any:
        if name in ARCS:
            first = np.where(abs(first) <= 1 + ROUNDING, np.clip(first, -1, 1), first)
        return (OPERATORS.get(name) or getattr(np, name))(first, *rest)

    with np.errstate(all="ignore"):
        return fold(angle, np.float64, lambda symbol: np.asarray(values[symbol], float), call)


def angles_of(operation: Operation | Evolution) -> tuple[Angle, ...]:
    return (operation.angle,) if isinstance(operation, Evolution) else operation.angles


def angles(circuit: Circuit) -> Iterator[tuple[Angle, Span | None]]:
    return ((a, operation.span) for operation in circuit.operations for a in angles_of(operation))


def calls(angle: Angle) -> Iterator[Apply]:
    """Every operator and function in the angle, innermost first."""
    if isinstance(angle, Apply):
        for argument in angle.arguments:
            yield from calls(argument)
        yield angle


def restricted_calls(circuit: Circuit) -> Iterator[tuple[Apply, Span | None]]:
    """The parts of angles that do not exist for all arguments."""
    for angle, span in angles(circuit):
        yield from ((call, span) for call in calls(angle) if is_restricted(call))


def restricted_symbols(circuit: Circuit) -> set[Symbol]:
    return {symbol for call, _ in restricted_calls(circuit) for symbol in symbols(call)}


def margins(call: Apply) -> tuple[Angle, ...]:
    """What reaches 0 at the edges of a restricted call's domain."""
    first, last = call.arguments[0], call.arguments[-1]
    if call.function in ARCS:
        return 1 - first, 1 + first
    return (last if call.function in ("/", "%") else first,)


def is_restricted(call: Apply) -> bool:
    match call.function, call.arguments:
        case "/" | "%", (_, Number()):
            return False
        case "^", (_, Number(power, 0)):
            return power < 0 or power.denominator > 1
    return call.function in (*ARCS, "log", "sqrt", "/", "%", "^")
