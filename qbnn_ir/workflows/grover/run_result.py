"""What a search measured."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table

_HISTOGRAM_ROWS, _BAR_WIDTH = 8, 24


@dataclass(frozen=True)
class Solution:
    weights: str
    correct: int
    probability: float


@dataclass(frozen=True)
class SearchResult(Result):
    iterations: int  # of the last stage
    iterations_source: str
    stage_iterations: list[int]  # the innermost stage first
    marked: int | None  # None if they would be slow to count beside a device
    marked_error: float  # the standard error of `marked`, which is 0 when that is exact
    success_probability: float
    guess_probability: float | None  # the chance that a random string is marked
    exact: bool  # or else the probabilities are estimates, or frequencies
    measured: bool  # on a device: the probabilities are frequencies among the shots
    method: str
    counts: dict[str, int]  # the most frequent first
    solutions: list[Solution]  # the likeliest first, and among equals the best
    weights: str | None  # the best of the solutions and the shots, or of all if none is marked
    correct: int | None
    is_best: bool  # whether `weights` was shown to be the best of all strings
    min_correct: int
    total: int
    advice: str | None

    @property
    def accuracy(self) -> float | None:
        return None if self.correct is None else self.correct / self.total

    def as_dict(self) -> dict[str, Any]:
        return {**asdict(self), "accuracy": self.accuracy}

    def __str__(self) -> str:
        goal = f"at least {self.min_correct:,} of {self.total:,} correct"
        best = f"{self.weights}  {self.correct} of {self.total:,} correct, {self.accuracy or 0:.1%}"
        if self.marked == 0:
            return self._nothing_marked(goal, best)
        iterations = " x ".join(f"{count:,}" for count in self.stage_iterations)
        lines = [
            f"best weights  {best if self.weights else 'no marked string was measured'}",
            f"marked        {self._marked} (strings with {goal})",
            f"iterations    {iterations} ({self.iterations_source})",
        ]
        if self.measured:
            lines.insert(0, f"success       {self._beside_guessing}")
        elif self.exact:
            lines.append(f"success       {self.success_probability:.6f}")
        else:
            lines.append(f"success       about {self.success_probability:.2f} (an estimate)")
        lines.append(f"method        {self.method}{', exact' if self.exact else ''}")
        if self.advice:
            lines.append(f"note          {self.advice}")
        return "\n".join([*lines, "", _histogram(self.counts)])

    @property
    def _marked(self) -> str:
        if self.marked is None:
            return "not counted"
        if self.marked_error:
            return f"about {self.marked:.2g} +-{self.marked_error / self.marked:.0%}, an estimate"
        return f"{self.marked:,}"

    @property
    def _beside_guessing(self) -> str:
        shots, guess = sum(self.counts.values()), self.guess_probability
        seen = f"{self.success_probability:.3g} measured in {shots:,} shots"
        if guess is None:
            return f"{seen}; the chance by guessing was not counted"
        # Guessing would exceed its mean by three standard deviations and one shot only rarely.
        noise = 3 * math.sqrt(guess * (1 - guess) / shots) + 1 / shots
        verdict = "" if self.success_probability > guess + noise else ": NO BETTER THAN GUESSING"
        return f"{seen}, against {guess:.3g} by guessing{verdict}"

    def _nothing_marked(self, goal: str, best: str) -> str:
        if self.weights is None:
            none = "none meets" if self.is_best else "classical annealing found none that meets"
            return f"No weight string is marked: {none} the minimum of every class."
        reach = "can be reached" if self.is_best else "classical annealing reached"
        return (
            f"No weight string is marked: none has {goal}.\n"
            f"The best score that {reach} is {self.correct}.\nbest weights  {best}\n"
            f"Search for it with --min-correct {self.correct}."
        )


def _histogram(counts: dict[str, int]) -> str:
    shown, most = list(counts.items())[:_HISTOGRAM_ROWS], max(counts.values())
    rows = [(text, shots, "#" * round(_BAR_WIDTH * shots / most)) for text, shots in shown]
    if others := list(counts.values())[_HISTOGRAM_ROWS:]:
        rows.append((f"{len(others):,} more", sum(others), ""))
    return text_table(("weights", "shots", ""), rows)
