"""Running a compiled Grover search."""

from collections import Counter
from typing import Any

import numpy as np

from qbnn_ir.classical.best import best_score
from qbnn_ir.classical.counting import Count, count_exactly, count_strings, uniform_strings
from qbnn_ir.model.strings import to_text
from qbnn_ir.model.task import Task
from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import error
from qbnn_ir.workflows.grover.native import SIMULATED_PRODUCTS, products
from qbnn_ir.workflows.grover.run_result import SearchResult, Solution
from qbnn_ir.workflows.grover.sampler import (
    NATIVE,
    Outcome,
    check_backend,
    is_noisy,
    marked_scores,
    measure,
)

MOST_SHOTS, MOST_LISTED = 10_000_000, 1_000_000
_COURTESY_SECONDS = 5  # beside a device, a count must be quick
_OFFER_EXACT_BELOW = 0.99


def run_search(
    compilation: Compilation,
    backend: Any = NATIVE,
    shots: int | None = None,
    top: int = 32,
    seed: int | None = None,
    yes: bool = False,
) -> SearchResult:
    """Run a search on a backend's name, `ibm:NAME` or an SDK's backend object.

    `shots` defaults to 1,000 and `seed` to the compilation's. `yes` submits to a device unasked.
    """
    task, options = compilation.job, compilation.options
    if not (isinstance(task, Task) and compilation.is_search):
        raise error("only a whole search can be run, not a bare oracle", help="drop --part")
    shots = whole("shots", 1000 if shots is None else shots, 1, MOST_SHOTS)
    top = whole("top", top, 0, MOST_LISTED)
    random = np.random.default_rng(options.seed if seed is None else whole("seed", seed, 0))
    check_backend(backend)
    SIMULATED_PRODUCTS.check(products(task), task.span)

    is_counted = task.iterations is None and task.solutions is None
    count: Count | None
    if is_counted:
        count = count_strings(task, options.scheduler, options.seed)
    else:
        count = count_exactly(task, _COURTESY_SECONDS, options.scheduler)
    if count and not count.marked:
        # No circuit is needed to know that every string is as likely as before.
        guesses = Counter(to_text(uniform_strings(task.network.weight_count, shots, random)))
        outcome, stages = Outcome(guesses, 0.0, {}, True, f"{count.method} of the model", 0), []
    else:
        outcome = measure(task, compilation, backend, shots, random, listed=max(top, 1), yes=yes)
        stages = [stage.iterations for stage in compilation.plan.stages]
        if not count and backend == NATIVE and not outcome.exact:
            count = count_strings(task, options.scheduler, options.seed)
    marked = count.marked if count else outcome.marked

    solutions = _solutions(task, outcome)
    best = max(solutions, key=lambda solution: solution.correct, default=None)
    reachable = best_score(task, options.scheduler, options.seed) if marked == 0 else None
    found = reachable or best
    return SearchResult(
        iterations=stages[-1] if stages else task.iterations or 0,
        iterations_source=compilation.plan.source if stages else "no string is marked",
        stage_iterations=stages,
        marked=marked,
        marked_error=count.standard_error if count else 0.0,
        success_probability=outcome.success_probability,
        guess_probability=None if marked is None else marked / 2**task.network.weight_count,
        exact=outcome.exact,
        measured=bool(stages) and is_noisy(backend),
        method=outcome.method,
        counts=dict(sorted(outcome.counts.items(), key=lambda item: (-item[1], item[0]))),
        solutions=solutions[:top],
        weights=found.weights if found else None,
        correct=found.correct if found else None,
        is_best=bool(reachable and reachable.exact),
        min_correct=task.min_correct,
        total=task.dataset.total,
        advice=_advice(compilation, outcome, marked, not count or count.exact),
    )


def _solutions(task: Task, outcome: Outcome) -> list[Solution]:
    scores = marked_scores(task, list(outcome.probabilities))
    solutions = [
        Solution(text, score, outcome.probabilities[text]) for text, score in scores.items()
    ]
    # An SDK's rounding must not break ties.
    return sorted(solutions, key=lambda s: (-round(s.probability, 12), -s.correct, s.weights))


def _advice(
    compilation: Compilation, outcome: Outcome, marked: int | None, is_exact: bool
) -> str | None:
    task = compilation.job
    assert isinstance(task, Task)
    if not (marked and is_exact):
        return None
    if task.solutions not in (None, marked):
        return (
            f"{marked:,} string{'s are' if marked > 1 else ' is'} marked, not {task.solutions:,} "
            f"as given: use --solutions {marked}, or leave `solutions` out"
        )
    is_short = outcome.exact and outcome.success_probability < _OFFER_EXACT_BELOW
    if is_short and task.iterations is None and not compilation.options.exact_amplification:
        return "--exact-amplification makes success certain"
    return None
