"""`fit` jobs, and the checks that their parts suit each other."""

from typing import Any

import numpy as np

from qbnn_ir.angles import AngleLike, evaluate, symbols
from qbnn_ir.frontend.data.wiring import for_circuit
from qbnn_ir.frontend.expressions import constants
from qbnn_ir.frontend.expressions.scope import parse_expression
from qbnn_ir.model.circuit import CROSS_ENTROPY, LOSSES, MSE, Circuit, Fit, Function, takes_classes
from qbnn_ir.model.dataset import Samples
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, choice, share, whole
from qbnn_ir.support.diagnostics import Span, counted, error

_LEAST = {"steps": 0, "points": 1, "batch": 1}
_UNREACHABLE = 0.02  # of the labels' variance may lie outside an observable's range, as noise does


def fit_job(
    circuit: Circuit,
    target: Samples | AngleLike | str,
    interval: Any = (-1, 1),
    *,
    steps: int | None = None,
    points: int | None = None,
    loss: str | None = None,
    batch: int | None = None,
    validation: float | str | None = None,
    name: str | None = None,
    span: Span | None = None,
) -> Fit:
    """A job for `fit`. The keywords are the settings of a `fit` block.

    Args:
        circuit: The circuit to train.
        target: Rows from `samples`, or an expression of the circuit's inputs such as "sin(x)".
        interval: The range of each input of an expression.
        steps: The most gradients to take. The default is 500, or with mini-batches 30 epochs but
            from 1,000 to 5,000, and then 500 more for a regression.
        points: How many inputs to sample an expression at.
        loss: "mse" or "cross_entropy", which is the default where the labels are classes.
        batch: Rows in each mini-batch. The default is 32, where mini-batches are used.
        validation: The share of the rows held back to choose when to stop, as 0.2 or "20%". The
            default is 10% of 30 rows or more, but 0 for a regression on one or two inputs.
        name: The default is the circuit's.
        span: Where a model file declares the job.

    Returns:
        The job.

    Examples:
        >>> circuit = qbnn.load("examples/wave.qbnn").circuit()
        >>> qbnn.fit(qbnn.fit_job(circuit, "sin(2 * x)", (-1, 1))).loss < 1e-12
        True
    """
    if not isinstance(circuit, Circuit):
        raise error("a fit job takes a circuit", help="pass `model.circuit()`")
    loss = fit_setting("loss", loss)
    goal: Samples | Function
    classes: tuple[str, ...] = ()
    if isinstance(target, Samples):
        target = for_circuit(target, circuit)
        with about("points"):
            if points is not None:
                raise error("`points` applies only when fitting to a function")
        goal, target_count = target, target.targets.shape[1]
        if _is_classification(circuit, target, loss):
            goal = _in_classes(circuit, target)
            classes = goal.classes
    else:
        goal, target_count = _function(circuit, target, interval), 1
        with about("loss"):
            if loss == CROSS_ENTROPY:
                raise error("cross_entropy needs a dataset whose labels are classes")
    if not classes and target_count != len(circuit.observables):
        has = counted(len(circuit.observables), "observable")
        targets = counted(target_count, "target")
        raise error(f"'{circuit.name}' has {has}, but the fit has {targets}")
    return Fit(
        name or circuit.name,
        circuit,
        goal,
        fit_setting("steps", steps),
        fit_setting("points", points),
        span,
        loss or (CROSS_ENTROPY if classes else MSE),
        fit_setting("batch", batch),
        fit_setting("validation", validation),
        classes,
        scaled=bool(classes) or (isinstance(goal, Samples) and _is_out_of_reach(circuit, goal)),
    )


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


def _is_classification(circuit: Circuit, rows: Samples, loss: str | None) -> bool:
    """Labels with an observable for each of their numbers, or bits, can be fitted as they are."""
    if loss == CROSS_ENTROPY or takes_classes(circuit, len(rows.classes)):
        return True
    if rows.targets.shape[1] == len(circuit.observables):
        return False
    is_numbered = rows.targets.shape[1] == 1 and not np.any(rows.targets % 1)
    return bool(rows.classes) or (is_numbered and len(circuit.observables) > 1)


def _in_classes(circuit: Circuit, rows: Samples) -> Samples:
    rows = rows.classified()
    if len(rows.classes) < 2:
        raise error(f"the rows of '{rows.name}' are all of one class")
    if not takes_classes(circuit, len(rows.classes)):
        has = counted(len(circuit.observables), "observable")
        message = f"'{circuit.name}' has {has}, but '{rows.name}' has {len(rows.classes):,} classes"
        raise error(
            message, help="observe one thing for each class, as in `observe Z(q[0]), Z(q[1])`"
        )
    return rows


def _is_out_of_reach(circuit: Circuit, rows: Samples) -> bool:
    centres, radii = np.array(list(map(circuit.observed_range, range(rows.targets.shape[1])))).T
    with np.errstate(over="ignore"):
        beyond = np.maximum(abs(rows.targets - centres) - radii, 0)
        return bool(np.any(np.mean(beyond**2, axis=0) > _UNREACHABLE * rows.targets.var(axis=0)))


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
