"""Where a circuit's angles exist."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from qbnn_ir.angles import ARCS, Angle, Apply, Number, Symbol, symbols
from qbnn_ir.model.circuit import Circuit, Evolution, Operation
from qbnn_ir.support.diagnostics import Span

Values: TypeAlias = Mapping[Symbol, Any]  # a number, or an array with one for each row

LARGEST_ANGLE = 1e15  # past this a float does not say where on the circle it is


class Undefined(ArithmeticError):
    """An angle, a target or a slope does not exist. Cheap to raise: it does not say which."""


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
