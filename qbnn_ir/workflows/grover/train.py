"""Finding the best weights without knowing the best score: Dürr and Høyer's rising threshold."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from qbnn_ir.model.dataset import Dataset
from qbnn_ir.model.model import Model
from qbnn_ir.model.strings import to_text
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.sim.unknown_count import Misses, iteration_limits
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import Limit
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.workflows.grover.sampler import NATIVE, Search, check_backend, marked_scores, suited
from qbnn_ir.workflows.grover.train_result import Improvement, Training
from qbnn_ir.workflows.scoring.evaluate import evaluate

TRAINED_WEIGHTS = Limit("weights to train", 100, "fix some of the weights, or use `qbnn cost`")


class Ascent(NamedTuple):
    history: list[Improvement]
    oracle_calls: int
    measurements: int
    chance_of_better: float


def train(
    model: Model | Task,
    *,
    backend: Any = NATIVE,
    test: str | Dataset | None = None,
    confidence: float = 0.999,
    yes: bool = False,
    **options: Any,
) -> Training:
    """The best weights that meet the class minimums, found from measured outcomes alone.

    The search stops at a perfect score, or once a better string would have been found with
    probability `confidence`. If the number of `solutions` is known, the first try is the job as it
    is written, which `exact_amplification` makes certain to succeed.
    """
    settings = Options.of(**suited(options, backend))
    task = model.task(settings.name) if isinstance(model, Model) else model
    _check(task, settings, backend, confidence)
    written = compile_job(task, settings)
    if test is not None:  # a bad name must not cost a whole training
        evaluate(model, "0" * task.network.weight_count, on=test, name=settings.name)

    @cache
    def search(score: int) -> Search:
        return Search.for_score(task, score, settings, backend, yes)

    random, opening = np.random.default_rng(settings.seed), None
    if settings.solutions or task.solutions:
        (text,) = Search(task, written, backend, yes).measure(written.iterations, 1, random).counts
        opening = text, written.iterations
    ascent = ascend(task, search, random, confidence, opening)

    best = ascent.history[-1] if ascent.history else None
    return Training(
        *ascent,
        weight_count=task.network.weight_count,
        total=task.dataset.total,
        as_good=search(best.correct).marked if best else None,
        test=evaluate(model, best.weights, on=test, name=settings.name)
        if best and test is not None
        else None,
    )


def ascend(
    task: Task,
    search: Callable[[int], Search],
    random: np.random.Generator,
    confidence: float,
    opening: tuple[str, int] | None = None,
) -> Ascent:
    """`search(score)` marks the strings with at least that score. It is only ever measured.

    Fewer strings are marked at each higher score, so the limit on iterations never starts again.
    """
    width, unbounded = task.network.weight_count, replace(task, min_correct=0)
    limits, misses = iteration_limits(width), Misses(width)
    history: list[Improvement] = []
    wanted = calls = measurements = 0

    def attempt(limit: int) -> tuple[str, int]:
        misses.add(limit)
        if iterations := int(random.integers(limit)):
            return next(iter(search(wanted).measure(iterations, 1, random).counts)), iterations
        return to_text(random.integers(0, 2, (1, width), np.uint8))[0], 0  # needs no circuit

    with progress_bar("training", None, " oracle calls") as progress:
        while wanted <= task.dataset.total and misses.chance > 1 - confidence:
            text, iterations = opening if opening and not measurements else attempt(next(limits))
            calls, measurements = calls + iterations + 1, measurements + 1
            progress.update(iterations + 1)
            score = marked_scores(unbounded, [text]).get(text, -1)
            if score >= wanted:
                history.append(Improvement(text, score, calls))
                wanted, misses = score + 1, Misses(width)
    return Ascent(history, calls, measurements, misses.chance * (wanted <= task.dataset.total))


def _check(task: Task, options: Options, backend: Any, confidence: float) -> None:
    if not isinstance(task, Task):
        raise error("only a train job can be trained", help="`fit` trains a circuit")
    if not (isinstance(confidence, int | float) and 0 < confidence < 1):
        raise error(f"confidence must lie between 0 and 1, not {confidence!r}")
    if options.part != "all" or options.iterations not in (None, "auto"):
        message = "training runs whole searches, and chooses their iterations itself"
        raise error(message, help="drop --part and --iterations, or use `qbnn run`")
    unknown_count = options.min_correct or (options.exact_amplification and not task.solutions)
    if unknown_count and not options.solutions:
        message = "training can aim at a score only if it knows how many strings reach it"
        raise error(message, help="add --solutions N, or use `qbnn run`")
    check_backend(backend, task)
    TRAINED_WEIGHTS.check(task.network.weight_count, task.span)
