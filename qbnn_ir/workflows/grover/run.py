"""Running a compiled Grover search."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from qbnn_ir.model.strings import to_text
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table
from qbnn_ir.workflows.grover.sampler import NATIVE, Outcome, Search, check_backend, marked_scores

MOST_SHOTS, MOST_LISTED = 10_000_000, 1_000_000
_HISTOGRAM_ROWS, _BAR_WIDTH = 8, 24
_OFFER_EXACT_BELOW = 0.99
_PROBES = 256  # marked strings scored at each step towards the best score


@dataclass(frozen=True)
class Solution:
    weights: str
    correct: int
    probability: float


@dataclass(frozen=True)
class SearchResult(Result):
    iterations: int
    iterations_source: str
    marked: int | None  # None if there are too many weights to count
    success_probability: float
    exact: bool  # or else the probabilities are frequencies among the shots
    counts: dict[str, int]  # the most frequent first
    solutions: list[Solution]  # the likeliest first, and among equals the best
    weights: str | None  # the best of the solutions and the shots, or of all if none is marked
    correct: int | None
    min_correct: int
    total: int

    @property
    def accuracy(self) -> float | None:
        return None if self.correct is None else self.correct / self.total

    def as_dict(self) -> dict[str, Any]:
        return {**asdict(self), "accuracy": self.accuracy}

    def __str__(self) -> str:
        goal = f"at least {self.min_correct:,} of {self.total:,} correct"
        best = f"{self.weights}  {self.correct} of {self.total:,} correct, {self.accuracy or 0:.1%}"
        if self.marked == 0 and self.weights is None:
            return "No weight string is marked: none meets the minimum of every class."
        if self.marked == 0:
            return (
                f"No weight string is marked: none has {goal}.\n"
                f"The best score that can be reached is {self.correct}.\nbest weights  {best}\n"
                f"Search for it with --min-correct {self.correct}."
            )
        marked = "not counted" if self.marked is None else f"{self.marked:,}"
        lines = [
            f"best weights  {best if self.weights else 'no marked string was measured'}",
            f"marked        {marked} (strings with {goal})",
            f"iterations    {self.iterations:,} ({self.iterations_source})",
            f"success       {self.success_probability:.6f}{'' if self.exact else ' (measured)'}",
        ]
        if self.exact and self.success_probability < _OFFER_EXACT_BELOW:
            lines[-1] += " (--exact-amplification makes it 1)"
        return "\n".join([*lines, "", _histogram(self.counts)])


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
    task = compilation.job
    if not (isinstance(task, Task) and compilation.is_search):
        raise error("only a whole search can be run, not a bare oracle", help="drop --part oracle")
    shots = whole("shots", 1000 if shots is None else shots, 1, MOST_SHOTS)
    top = whole("top", top, 0, MOST_LISTED)
    seed = compilation.options.seed if seed is None else whole("seed", seed, 0)
    check_backend(backend, task)

    search = Search(task, compilation, backend, yes)
    outcome = search.measure(compilation.iterations, shots, np.random.default_rng(seed))
    if search.marked == 0:
        solutions, best = [], _best_reachable(task, compilation.options, list(outcome.counts))
    else:
        solutions = _solutions(search, outcome, max(top, 1))
        best = _best({solution.weights: solution.correct for solution in solutions})
    weights, correct = best or (None, None)
    return SearchResult(
        compilation.iterations,
        compilation.plan.source,
        search.marked,
        outcome.success_probability,
        outcome.exact,
        dict(sorted(outcome.counts.items(), key=lambda item: (-item[1], item[0]))),
        solutions[:top],
        weights,
        correct,
        task.min_correct,
        task.dataset.total,
    )


def _solutions(search: Search, outcome: Outcome, wanted: int) -> list[Solution]:
    """The marked strings that were measured, and more from the simulator if they are too few."""
    texts = dict.fromkeys(outcome.counts)
    if outcome.exact:
        texts |= dict.fromkeys(
            to_text(search.sweep.strings(range(min(wanted, search.sweep.count))))
        )
    scores = marked_scores(search.task, list(texts))
    solutions = [Solution(text, score, outcome.probability(text)) for text, score in scores.items()]
    # An SDK's rounding must not break ties.
    return sorted(solutions, key=lambda s: (-round(s.probability, 12), -s.correct, s.weights))


def _best_reachable(task: Task, options: Options, seen: list[str]) -> tuple[str, int] | None:
    """Raise the threshold past the best string in hand until nothing is marked."""
    unbounded = replace(task, min_correct=0)
    best = _best(marked_scores(unbounded, seen))
    while (score := best[1] + 1 if best else 0) < task.min_correct:
        found = Search.for_score(task, score, Options(scheduler=options.scheduler)).sweep
        if not found.count:
            break
        ranks = range(0, found.count, -(-found.count // _PROBES))
        best = _best(marked_scores(unbounded, to_text(found.strings(ranks))))
    return best


def _best(scores: dict[str, int]) -> tuple[str, int] | None:
    return max(scores.items(), key=lambda item: item[1], default=None)


def _histogram(counts: dict[str, int]) -> str:
    shown, most = list(counts.items())[:_HISTOGRAM_ROWS], max(counts.values())
    rows = [(text, shots, "#" * round(_BAR_WIDTH * shots / most)) for text, shots in shown]
    if others := list(counts.values())[_HISTOGRAM_ROWS:]:
        rows.append((f"{len(others):,} more", sum(others), ""))
    return text_table(("weights", "shots", ""), rows)
