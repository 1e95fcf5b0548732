"""Errors that say which angle does not exist, and at what values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from qbnn_ir.analysis.domains import (
    LARGEST_ANGLE,
    Values,
    angles,
    calls,
    is_restricted,
    margins,
    restricted_calls,
)
from qbnn_ir.angles import ARCS, ROUNDING, Angle, Apply, Symbol, evaluate, show, symbols
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.support.diagnostics import QbnnError, Span, error


def check_domain(circuit: Circuit, values: Values) -> None:
    """Raise for the first angle that does not exist. Symbols without a value are let be."""
    for angle, span in angles(circuit):
        for part in (*filter(is_restricted, calls(angle)), angle):
            if not all(symbol in values for symbol in symbols(part)):
                continue
            result = evaluate(part, values)
            if (point := _first(~np.isfinite(result), part, values)) is not None:
                raise _undefined(circuit, part, span, values, point)
            if part is angle and (point := _first(abs(result) >= LARGEST_ANGLE, part, values)):
                raise error(f"the angle {show(part)} is too large to be accurate{_at(point)}", span)


def vertical_slope(circuit: Circuit, values: Values, by_inputs: bool = False) -> QbnnError:
    """The error for a gradient that does not exist although every angle does."""
    trained = {variable.name for variable in circuit.parameters}
    for call, span in restricted_calls(circuit):
        is_trained = any(symbol.name in trained for symbol in symbols(call))
        if is_trained or by_inputs:
            for margin in margins(call):
                if point := _first(evaluate(margin, values) <= ROUNDING, call, values):
                    advice = "keep its argument strictly inside the function's domain"
                    advice += "" if is_trained else ", or do not ask for the gradient by the inputs"
                    return error(f"{show(call)} has no finite slope{_at(point)}", span, advice)
    return error("the numbers are too large to work with", circuit.span, "scale the data down")


def _first(is_bad: Any, angle: Angle, values: Values) -> dict[Symbol, float] | None:
    """The angle's symbols at the first bad row, if there is one."""
    if not np.any(is_bad):
        return None
    row = np.argmax(is_bad)
    return {s: float(np.take(values[s], row, mode="clip")) for s in symbols(angle)}


def _at(point: Mapping[Symbol, float]) -> str:
    return " at " + ", ".join(f"{s} = {v:.15g}" for s, v in point.items()) if point else ""


def _undefined(
    circuit: Circuit, part: Angle, span: Span | None, values: Values, point: Mapping[Symbol, float]
) -> QbnnError:
    from qbnn_ir.fourier.spectra.encodings import valid_intervals

    message = f"{show(part)} is undefined{_at(point)}"
    if not (isinstance(part, Apply) and part.function in ARCS):
        return error(message, span)
    message += f": its argument is {evaluate(part.arguments[0], point):.15g}, outside [-1, 1]"
    trained = {variable.name for variable in circuit.parameters}
    parameters = {s: float(number) for s, number in values.items() if s.name in trained}
    intervals = (
        f"the valid interval of {x} is [{float(low):.15g}, {float(high):.15g}]"
        for x, (low, high) in valid_intervals(circuit, parameters).items()
        if x in point
    )
    return error(message, span, next(intervals, None))
