"""Training a parameterised circuit on a function or a dataset."""

import warnings
from dataclasses import replace
from typing import Any, Unpack

from qbnn_ir.model.circuit import MSE, Circuit, Fit
from qbnn_ir.model.dataset import Samples
from qbnn_ir.model.model import Model
from qbnn_ir.options import CompileOptions, Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, error
from qbnn_ir.support.interrupts import Interrupted
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.workflows.check.capacity import fit_warnings
from qbnn_ir.workflows.check.circuits import circuit_warnings
from qbnn_ir.workflows.circuits.evaluator import Evaluator
from qbnn_ir.workflows.circuits.parameters import ParamsLike
from qbnn_ir.workflows.circuits.trained import surroundings_of
from qbnn_ir.workflows.fit.batches import Checkpoint
from qbnn_ir.workflows.fit.result import FitResult
from qbnn_ir.workflows.fit.scoring import outputs_of, score, targets_of
from qbnn_ir.workflows.fit.training import Training
from qbnn_ir.workflows.scoring.subjects import RowsLike, Subject

_EXACT = 1e-24  # a squared error that only rounding keeps from 0


def fit(
    model: Model | Fit,
    *,
    test: RowsLike | None = None,
    steps: int | None = None,
    params: ParamsLike | None = None,
    restarts: bool | None = None,
    scale_inputs: bool | None = None,
    scale_outputs: bool | None = None,
    backend: Any = "native",
    shots: int | None = None,
    yes: bool = False,
    **options: Unpack[CompileOptions],
) -> FitResult:
    """Train a circuit's parameters. It warns first of whatever `check` would.

    Args:
        model: A model with a `fit` job, or a job from `fit_job`.
        test: Rows to score at the end: a dataset's name, a data file, or `samples`.
        steps: The most gradients to take, over all starts.
        params: Where to start. The default is the circuit's starting values.
        restarts: Whether to try other starts. By default it does where gradients are cheap: on the
            native simulator, without shots.
        scale_inputs: Whether to map each input's range onto [-1, 1]. By default it does if data
            that does not look like angles then trains better.
        scale_outputs: Whether to train a scale and a bias for each observable. By default it does
            for classes, and for labels well outside the observable's range.
        backend: Where to run. Any but "native" takes gradients by parameter shifts.
        shots: Estimate each value from this many shots.
        yes: Submit to a real device without asking.
        **options: As for `compile`. `name` picks the job, and `seed` fixes every random choice.

    Returns:
        The `params` and their `loss`, with `accuracy`, `validation` and `test` where they apply.

    Raises:
        KeyboardInterrupt: On Ctrl-C. After the first step its `result` is the best so far.

    Examples:
        >>> qbnn.fit(qbnn.load("examples/wave.qbnn")).loss < 1e-12
        True
    """
    settings = Options.of(**options)
    job, subject = subject_of(model, settings.name)
    job = job if scale_outputs is None else replace(job, scaled=scale_outputs)
    steps = None if steps is None else whole("steps", steps, 0)
    test_rows = None if test is None else subject.rows(test)
    evaluator = Evaluator(compile_job(job.circuit, settings), backend, shots, yes=yes)
    test_targets = None if test_rows is None else targets_of(job.circuit, test_rows, job.classes)
    training = Training(job, evaluator, steps, params, restarts, scale_inputs, settings.seed)
    found = (*circuit_warnings(job.circuit), *fit_warnings(job))
    for warning in found:
        warnings.warn(str(warning), FitWarning, stacklevel=2)
    result = replace(train(training), warnings=found)
    if test_rows is None or test_targets is None:
        return result
    try:
        outputs = outputs_of(evaluator, test_rows.inputs, result.params)
    except KeyboardInterrupt:
        raise Interrupted(replace(result, interrupted=True)) from None
    except QbnnError as problem:  # such as a row outside an arcsine: the training is worth keeping
        failed = Diagnostic(f"the test rows cannot be scored: {problem}", severity="warning")
        warnings.warn(str(failed), FitWarning, stacklevel=2)
        return replace(result, warnings=(*found, failed))
    around = surroundings_of(result.params)
    return replace(result, test=score(job.name, test_rows.name, outputs, test_targets, around))


class FitWarning(UserWarning):
    """A circuit cannot do all that its fit asks, or has parameters with no effect."""


def train(training: Training) -> FitResult:
    checkpoints = training.checkpoints()
    best = next(checkpoints)
    history = [best.point.loss]
    try:
        with progress_bar("fitting", training.budget, "step") as bar:
            for best in checkpoints:
                history.append(best.point.loss)
                bar.set_postfix_str(f"loss {best.point.loss:.3g}", refresh=False)
                bar.update()
                if training.job.loss == MSE and best.merit < _EXACT:
                    break
        return _result(training, training.on_training_rows(best), history, interrupted=False)
    except KeyboardInterrupt:
        raise Interrupted(_result(training, best, history, interrupted=True)) from None


def _result(
    training: Training, best: Checkpoint, history: list[float], interrupted: bool
) -> FitResult:
    job, (objective, point, held) = training.job, best
    around, targets = objective.surroundings, objective.targets
    return FitResult(
        job,
        objective.params(point.parameters),
        training.method,
        history,
        objective.data,
        targets,
        point.outputs,
        score(job.name, "training", point.outputs, targets, around),
        held and score(job.name, "validation", held.outputs, training.validation_targets, around),
        interrupted,
    )


def subject_of(model: Model | Fit, name: str | None) -> tuple[Fit, Subject[Circuit]]:
    """The job, and what prepares other rows as its own were prepared."""
    if not isinstance(model, Model | Fit):
        raise error("there is no target to fit to", help="make one with `qbnn.fit_job`")
    job = model.pick("fit job", model.fits, name) if isinstance(model, Model) else model
    training = job.target if isinstance(job.target, Samples) else None
    return job, Subject(job.circuit, training, model if isinstance(model, Model) else None)
