"""`fit` jobs, and the checks that their parts suit each other."""

from typing import Any

import numpy as np

from qbnn_ir.angles import AngleLike, evaluate, symbols
from qbnn_ir.frontend.data.wiring import for_circuit
from qbnn_ir.frontend.expressions import constants
from qbnn_ir.frontend.expressions.scope import parse_expression
from qbnn_ir.model.circuit import LOSSES, Circuit, Fit, Function
from qbnn_ir.model.dataset import Samples
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, choice, share, whole
from qbnn_ir.support.diagnostics import Span, counted, error

_LEAST = {"steps": 0, "points": 1, "batch": 1}


def fit_job(
    circuit: Circuit,
    target: Samples | AngleLike | str,
    interval: Any = (-1, 1),
    *,
    steps: int = 500,
    points: int | None = None,
    loss: str | None = None,
    batch: int | None = None,
    validation: float | str | None = None,
    name: str | None = None,
    span: Span | None = None,
) -> Fit:
    """A `fit` job, on samples or on an expression of the circuit's inputs over an interval."""
    goal: Samples | Function
    if isinstance(target, Samples):
        target = for_circuit(target, circuit)
        with about("points"):
            if points is not None:
                raise error("`points` applies only when fitting to a function")
        goal, target_count = target, target.targets.shape[1]
    else:
        goal, target_count = _function(circuit, target, interval), 1
    if target_count != len(circuit.observables):
        has = counted(len(circuit.observables), "observable")
        targets = counted(target_count, "target")
        raise error(f"'{circuit.name}' has {has}, but the fit has {targets}")
    steps, points = fit_setting("steps", steps), fit_setting("points", points)
    loss, batch = fit_setting("loss", loss), fit_setting("batch", batch)
    validation = fit_setting("validation", validation)
    return Fit(name or circuit.name, circuit, goal, steps, points, span, loss, batch, validation)


def fit_setting(key: str, value: Any) -> Any:
    """One setting as the job holds it, checked as far as it can be with no circuit."""
    if value is None:
        return None
    with about(key):
        if key == "loss":
            return choice(key, value, LOSSES)
        if key == "validation":
            return share(key, value)
        number = whole(key, value, _LEAST[key])
        if key == "points":
            limits.FIT_POINTS.check(number)
        return number


def _function(circuit: Circuit, target: AngleLike | str, interval: Any) -> Function:
    is_text = isinstance(target, str)
    expression = (
        parse_expression(str(target), circuit.inputs) if is_text else constants.finite(target)
    )
    inputs = {symbol for variable in circuit.inputs for symbol in variable.symbols}
    for symbol in set(symbols(expression)) - inputs:
        raise error(f"'{symbol}' is not an input of '{circuit.name}'")
    ends = np.array(interval, object)
    if ends.shape != (2,):
        raise error("an interval has two ends", help="write it like (-1, 1)")
    low, high = (float(evaluate(constants.constant(end))) for end in ends)
    if not low < high:
        raise error(f"the interval [{low:g}, {high:g}] is empty", help="put the lower end first")
    return Function(expression, (low, high))
