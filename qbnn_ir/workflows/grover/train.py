"""Finding the best weights without knowing the best score, beside a classical rival."""

import math
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from qbnn_ir.classical.annealing import Annealing, anneal, seconds_per_move
from qbnn_ir.classical.counting import count_exactly
from qbnn_ir.classical.exhaustive import marker
from qbnn_ir.classical.patterns import QUICKLY_SWEPT_WEIGHTS
from qbnn_ir.model.dataset import Dataset
from qbnn_ir.model.model import Model
from qbnn_ir.model.task import Task
from qbnn_ir.options import CompileOptions, Options
from qbnn_ir.pipeline import Compilation, compile_job
from qbnn_ir.planning.blind.tries import PlainTries, StagedTries
from qbnn_ir.support.deadline import OutOfTime, deadline, seconds_left
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.files import AnyPath
from qbnn_ir.support.interrupts import Interrupted
from qbnn_ir.support.limits import Limit
from qbnn_ir.workflows.grover.ascent import Ascent
from qbnn_ir.workflows.grover.machine import CannotSimulate, Machine
from qbnn_ir.workflows.grover.native import SIMULATED_PRODUCTS, products
from qbnn_ir.workflows.grover.sampler import NATIVE, check_backend, is_noisy, suited
from qbnn_ir.workflows.grover.train_result import Rival, Training
from qbnn_ir.workflows.scoring.evaluate import evaluate

TRAINED_WEIGHTS = Limit("weights to search", 100, "`--backend native` gives weights by annealing")
_RIVAL_RUNS = 5
# Seconds of annealing, as forecast from its moves so that a result does not depend on the load.
_GLANCE, _RIVAL, _ALONE = 0.5, 5, 20
_RIVAL_SHARE = 0.1  # of a time limit


def train(
    model: Model | Task,
    *,
    backend: Any = NATIVE,
    test: str | AnyPath | Dataset | None = None,
    confidence: float = 0.999,
    time_limit: float | None = None,
    yes: bool = False,
    **options: Unpack[CompileOptions],
) -> Training:
    """Find the best weights that meet the class minimums, from measured outcomes alone.

    The search stops at a perfect score, or once a better string would have been found with the
    given confidence. Classical annealing runs beside it, and gives the weights where the search
    cannot be simulated.

    Args:
        model: A loaded model, or a task.
        backend: "native", an SDK's simulator, "ibm:NAME" or an SDK's backend object.
        test: A dataset, or its name or file, to score the result on.
        confidence: How sure to be that no string is better.
        time_limit: Seconds after which to end with the best so far.
        yes: Submit to a real device without asking.
        **options: The keywords of `compile`, but `iterations` and `part`. `search` is "staged"
            unless the job says otherwise. If `solutions` is known, the first try is the job as it
            is written.

    Returns:
        The `weights` and their score, the search's `cx` and `oracle_calls`, the bound
        `chance_of_better`, and what the `classical` rival took.

    Raises:
        KeyboardInterrupt: On Ctrl-C, with the best so far in its `result`.

    Examples:
        >>> result = qbnn.train(qbnn.load("examples/edge3x3.qbnn"))
        >>> result.correct, result.classical.correct
        (16, 16)
    """
    settings = Options.of(**suited(options, backend))
    task = model.task(settings.name) if isinstance(model, Model) else model
    _check(task, settings, backend, confidence, time_limit)
    written = compile_job(task, settings)
    if test is not None:  # a bad name must not cost a whole training
        evaluate(model, "0" * task.network.weight_count, on=test, name=settings.name)

    search = settings.search or task.search or "staged"
    task = replace(task, min_correct=0, iterations=None, solutions=None, search=None)
    unaimed = replace(
        settings, min_correct=None, iterations=None, solutions=None, exact_amplification=False
    )
    ascent = Ascent(task)
    machine = Machine(task, unaimed, backend, yes, np.random.default_rng([settings.seed, 1]))
    stopped, rival, as_good = None, None, None
    try:
        with deadline(time_limit or math.inf):
            with deadline((1 - _RIVAL_SHARE) * seconds_left()):
                stopped = _search(ascent, machine, written, search, 1 - confidence)
            rival = _rival(task, None if stopped else ascent.wanted - 1, settings.seed, stopped)
            as_good = None if stopped else _as_good(ascent, machine)
    except KeyboardInterrupt as interrupt:
        stopped = Training.INTERRUPTED
        rival = interrupt.result if isinstance(interrupt, Interrupted) else rival

    is_proof = not ascent.chance_of_better  # a perfect score, which is checked classically
    result = Training(
        history=ascent.history,
        search=search,
        cx=ascent.cx,
        oracle_calls=ascent.oracle_calls,
        measurements=ascent.measurements,
        search_doubt=ascent.chance_of_better if is_proof or not is_noisy(backend) else None,
        stopped=stopped,
        methods=list(machine.methods),
        exact=all(machine.methods.values()),
        classical=Rival.of(rival) if rival else None,
        weight_count=task.network.weight_count,
        total=task.dataset.total,
        as_good=as_good,
    )
    if result.weights and test is not None:
        result = replace(result, test=evaluate(model, result.weights, on=test, name=settings.name))
    if result.interrupted:
        raise Interrupted(result)
    return result


def _search(
    ascent: Ascent, machine: Machine, written: Compilation, search: str, doubt: float
) -> str | None:
    """Climb, and say why if that ended early."""
    task, random = ascent.task, np.random.default_rng(machine.options.seed)
    weight_count = task.network.weight_count
    try:
        if machine.backend == NATIVE:
            _check_reach(machine)
        if isinstance(written.job, Task) and written.job.solutions:
            ascent.record(machine.run(written))
        if search == "staged":
            ascent.climb(StagedTries(task, machine.price, doubt, random), machine.shoot)
        else:
            ascent.climb(PlainTries(weight_count, doubt, random), machine.shoot)
    except OutOfTime:
        return Training.OUT_OF_TIME
    except CannotSimulate as reason:
        return f"the search cannot be simulated: {reason}"
    return None


def _check_reach(machine: Machine) -> None:
    """The last scores are the hardest to simulate, so try those before the rest."""
    task = machine.task
    if task.network.weight_count > TRAINED_WEIGHTS.most:
        raise CannotSimulate(f"it has more than {TRAINED_WEIGHTS.most} weights")
    if products(task) > SIMULATED_PRODUCTS.most:
        raise CannotSimulate("it has too many rows and connections")
    if task.network.weight_count > QUICKLY_SWEPT_WEIGHTS:
        best = anneal(task, evaluations=_moves(task, _GLANCE), seed=machine.options.seed).correct
        machine.marked(0 if best is None else min(best + 1, task.dataset.total))


def _rival(task: Task, score: int | None, seed: int, stopped: str | None) -> Annealing:
    """The median of a few runs to the search's score, or without one, a run for the best score."""
    if score is None or score < 0:
        is_limited = math.isfinite(seconds_left())
        moves = math.inf if is_limited and stopped else _moves(task, _ALONE if stopped else _GLANCE)
        return anneal(task, evaluations=min(moves, 64 << task.network.weight_count), seed=seed)
    runs = [anneal(task, target=score, evaluations=_moves(task, _RIVAL), seed=seed)]
    if runs[0].total_evaluations * _RIVAL_RUNS < _moves(task, _GLANCE):
        others = range(seed + 1, seed + _RIVAL_RUNS)
        runs += [anneal(task, target=score, evaluations=_moves(task, 1), seed=s) for s in others]
    runs.sort(key=lambda run: (run.correct is None or run.correct < score, run.evaluations))
    return runs[len(runs) // 2]


def _moves(task: Task, seconds: float) -> float:
    return seconds / seconds_per_move(marker(task).task)


def _as_good(ascent: Ascent, machine: Machine) -> int | None:
    if not ascent.history:
        return None
    try:
        as_good = replace(ascent.task, min_correct=ascent.wanted - 1)
        count = count_exactly(as_good, _RIVAL, machine.options.scheduler)
    except OutOfTime:
        return None
    return count.marked if count else None


def _check(
    task: Task, options: Options, backend: Any, confidence: float, time_limit: float | None
) -> None:
    if not isinstance(task, Task):
        raise error("only a train job can be trained", help="`fit` trains a circuit")
    if not (isinstance(confidence, int | float) and 0 < confidence < 1):
        raise error(f"confidence must lie between 0 and 1, not {confidence!r}")
    if time_limit is not None and not (isinstance(time_limit, int | float) and time_limit > 0):
        raise error(f"time_limit must be a number of seconds above 0, not {time_limit!r}")
    if options.part != "all" or options.iterations not in (None, "auto"):
        message = "training runs whole searches, and chooses their iterations itself"
        raise error(message, help="drop --part and --iterations, or use `qbnn run`")
    unknown_count = options.min_correct or (options.exact_amplification and not task.solutions)
    if unknown_count and not options.solutions:
        message = "training can aim at a score only if it knows how many strings reach it"
        raise error(message, help="add --solutions N, or use `qbnn run`")
    check_backend(backend)
    if backend != NATIVE:
        TRAINED_WEIGHTS.check(task.network.weight_count, task.span)
