"""Training a parameterised circuit on a function or a dataset."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any

import numpy as np

from qbnn_ir.analysis.domains import Undefined, value
from qbnn_ir.angles import show
from qbnn_ir.model.circuit import Fit, Function
from qbnn_ir.model.model import Model
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import counted, error
from qbnn_ir.support.limits import Limit
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.support.result import Result
from qbnn_ir.workflows.circuits.evaluator import Evaluator
from qbnn_ir.workflows.circuits.inputs import Floats, by_symbol
from qbnn_ir.workflows.circuits.parameters import Params, ParamsLike
from qbnn_ir.workflows.fit.descent import LeastSquares, Point
from qbnn_ir.workflows.fit.restarts import Restarts, search

SLOPES = Limit(
    "slopes in one step (rows x observables x parameters)",
    100_000_000,
    "use fewer rows, or train in batches with `loss_and_gradient`",
)
_EXPLORING = 0.8  # the share of the steps in which a descent may be given up for a new start
_EXACT = 1e-24  # a loss that only rounding keeps from 0
_MOST_CORNERS = 256


@dataclass(frozen=True, eq=False)
class FitResult(Result):
    job: Fit = field(repr=False)
    loss: float  # the mean squared error
    params: Params
    history: list[float] = field(repr=False)  # the best loss at the start and after each step
    inputs: Floats = field(repr=False)  # these three have a row for each sample
    targets: Floats = field(repr=False)
    predictions: Floats = field(repr=False)

    @property
    def steps(self) -> int:
        return len(self.history) - 1

    @property
    def max_error(self) -> float:
        return float(np.max(abs(self.predictions - self.targets)))

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.job.name,
            "loss": self.loss,
            "steps": self.steps,
            "starting_loss": self.history[0],
            "max_error": self.max_error,
            "rows": len(self.inputs),
            "params": {name: values.tolist() for name, values in self.params.items()},
        }

    def __str__(self) -> str:
        lines = [
            f"{self.job.name}: loss {self.loss:.3g} after {counted(self.steps, 'step')},"
            f" from {self.history[0]:.3g}",
            f"largest error {self.max_error:.3g} over {counted(len(self.inputs), 'row')}",
        ]
        for name, values in self.params.items():
            lead = f"  {name} = "
            lines.append(lead + np.array2string(values, 100, 6, True, ", ", lead, threshold=64))
        return "\n".join(lines)


def fit(
    model: Model | Fit,
    *,
    steps: int | None = None,
    params: ParamsLike | None = None,
    restarts: bool | None = None,
    backend: Any = "native",
    shots: int | None = None,
    yes: bool = False,
    **options: Any,
) -> FitResult:
    """Minimise the mean squared error, starting from `params` or the circuit's starting values.

    A step is one gradient, and `steps` is the most to take over all restarts. Those are on by
    default only where gradients are cheap: on the native simulator, without shots.
    """
    settings = Options.of(**options)
    if not isinstance(model, Model | Fit):
        raise error("there is no target to fit to", help="make one with `qbnn.fit_job`")
    job = model.pick("fit job", model.fits, settings.name) if isinstance(model, Model) else model
    steps = whole("steps", job.steps if steps is None else steps, 0)
    is_cheap = backend == "native" and shots is None
    evaluator = Evaluator(compile_job(job.circuit, settings), backend, shots, yes=yes)
    start = evaluator.layout.flatten(params)
    if not len(start):
        raise error(f"'{job.circuit.name}' has no parameters to train", job.span)
    inputs, targets = evaluator.samples(*_samples(job, len(start), is_cheap, settings.seed))
    problem = LeastSquares(evaluator, inputs, targets)
    best = _inside(problem, start, params is None)
    if best is None:
        raise evaluator.explain(start, inputs)
    points = problem.descend(best)
    if is_cheap if restarts is None else restarts:
        draws = Restarts(problem, settings.seed)
        points = search(problem, best, draws, int(_EXPLORING * steps))

    history = [best.loss]
    with progress_bar("fitting", steps, "step") as bar:
        for best in islice(points, steps):
            history.append(best.loss)
            bar.set_postfix_str(f"loss {best.loss:.3g}", refresh=False)
            bar.update()
            if best.loss < _EXACT:
                break
    predictions = targets + best.misses.reshape(targets.shape)
    trained = evaluator.layout.by_name(best.parameters.copy())
    return FitResult(job, best.loss, trained, history, inputs, targets, predictions)


def _inside(problem: LeastSquares, start: Floats, is_default: bool) -> Point | None:
    """The start, moved off the edge of its domain, where slopes are infinite.

    Random values shrink as far as they must. Values that the user chose barely move.
    """
    is_random = [
        is_default and v.start is None for v in problem.circuit.parameters for _ in range(v.size)
    ]
    for halvings in range(60 if problem.is_restricted.any() else 1):
        shrink = np.where(is_random, 0.5**halvings, 1 - 1e-6 * bool(halvings))
        candidate = np.where(problem.is_restricted, start * shrink, start)
        with suppress(Undefined):
            point = problem.at(candidate)
            if problem.is_restricted.any():
                problem.jacobian(candidate)
            return point
    return None


def _samples(job: Fit, parameters: int, is_cheap: bool, seed: int) -> tuple[Floats, Floats]:
    target, outputs = job.target, len(job.circuit.observables)
    if not isinstance(target, Function):
        SLOPES.check(target.targets.size * parameters, job.span)
        return target.inputs, target.targets
    columns = sum(variable.size for variable in job.circuit.inputs)
    points = job.points or max((256 if is_cheap else 16) * max(columns, 1), 3 * parameters)
    SLOPES.check(points * max(outputs * parameters, columns), job.span)
    if columns == 1:
        inputs = np.linspace(*target.interval, points)[:, None]
    else:
        # With the corners among them, an arcsine that is valid on the samples is valid between.
        inputs = np.random.default_rng(seed).uniform(*target.interval, (points, columns))
        if 2**columns <= min(points // 2, _MOST_CORNERS):
            inputs[: 2**columns] = list(product(target.interval, repeat=columns))
    values = by_symbol(job.circuit.inputs, inputs)
    targets = np.broadcast_to(value(target.expression, values), points)
    if not np.isfinite(targets).all():
        row = np.argmin(np.isfinite(targets))
        place = ", ".join(f"{symbol} = {column[row]:.6g}" for symbol, column in values.items())
        message = f"the target {show(target.expression)} is undefined at {place}"
        raise error(message, job.span, "narrow the interval")
    return inputs, targets
