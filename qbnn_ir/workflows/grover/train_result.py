"""What training found, and what it cost beside classical annealing."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

from qbnn_ir.classical.annealing import Annealing
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table
from qbnn_ir.workflows.scoring.evaluate import Evaluation

GROVER, ANNEALING = "Grover search", "classical annealing"


@dataclass(frozen=True)
class Improvement:
    weights: str
    correct: int
    oracle_calls: int  # so far
    cx: int  # so far


@dataclass(frozen=True)
class Rival:
    """What classical annealing took to reach its score."""

    method: str
    evaluations: int
    seconds: float = field(compare=False)
    correct: int | None
    weights: str | None

    @classmethod
    def of(cls, run: Annealing) -> "Rival":
        return cls("simulated annealing", run.evaluations, run.seconds, run.correct, run.weights)


@dataclass(frozen=True)
class Training(Result):
    INTERRUPTED: ClassVar[str] = "interrupted"
    OUT_OF_TIME: ClassVar[str] = "the time limit was reached"

    history: list[Improvement]  # of the search; empty if nothing met the class minimums
    search: str  # "plain" or "staged"
    cx: int  # of every try, the failed ones too
    oracle_calls: int  # of filters and full oracles, and one classical check of each measurement
    measurements: int
    search_doubt: float | None  # the bound for the search's own best string; None under noise
    stopped: str | None  # why the search ended early, if it did
    methods: list[str]  # by which the tries were run or simulated
    exact: bool  # whether every outcome was drawn from its exact distribution
    classical: Rival | None  # None if Ctrl-C came first
    weight_count: int
    total: int
    as_good: int | None  # strings that score as well, counted afterwards
    test: Evaluation | None = None

    @property
    def found_by(self) -> str | None:
        """Annealing's weights are taken only where the search ended early, with worse."""
        score = self.history[-1].correct if self.history else -1
        rival = self.classical.correct if self.classical and self.stopped else None
        return ANNEALING if rival is not None and rival > score else GROVER if score >= 0 else None

    @property
    def weights(self) -> str | None:
        return self._best.weights if self._best else None

    @property
    def correct(self) -> int | None:
        return self._best.correct if self._best else None

    @property
    def accuracy(self) -> float | None:
        return None if self.correct is None else self.correct / self.total

    @property
    def chance_of_better(self) -> float | None:
        """The most that the chance of missing a better string can be. None makes no claim."""
        if self.found_by == ANNEALING:
            return 0.0 if self.correct == self.total else None
        return self.search_doubt

    @property
    def interrupted(self) -> bool:
        return self.stopped == self.INTERRUPTED

    @property
    def calls_to_find(self) -> int | None:
        return self.history[-1].oracle_calls if self.found_by == GROVER else None

    @property
    def classical_calls_to_find(self) -> int | None:
        """What random search without repeats takes, on average, to score as well."""
        return round(((1 << self.weight_count) + 1) / (self.as_good + 1)) if self.as_good else None

    @property
    def classical_calls(self) -> int | None:
        """What random search takes to be as sure, too, that nothing is better."""
        if self.correct == self.total:
            return self.classical_calls_to_find
        if self.chance_of_better is None or self.stopped:
            return None
        return math.ceil((1 - self.chance_of_better) * (1 << self.weight_count))

    @property
    def _best(self) -> Improvement | Rival | None:
        if self.found_by == GROVER:
            return self.history[-1]
        return self.classical if self.found_by else None

    def as_dict(self) -> dict[str, Any]:
        derived = "weights", "correct", "accuracy", "found_by", "chance_of_better", "interrupted"
        costs = "calls_to_find", "classical_calls", "classical_calls_to_find"
        stored = {key: value for key, value in asdict(self).items() if key != "search_doubt"}
        return {
            **{key: getattr(self, key) for key in (*derived, *costs)},
            **stored,
            "test": self.test.as_dict() if self.test else None,
        }

    def __str__(self) -> str:
        lines = [f"Stopped early: {self.stopped}."] if self.stopped else []
        if self.weights is None:
            lines.append("No weight string was found that meets the class minimums.")
        else:
            score = f"{self.correct:,} of {self.total:,} correct, {self.accuracy:.1%}"
            lines.append(f"best weights  {self.weights}  {score}")
        if self.found_by == ANNEALING:
            lines.append("These weights are CLASSICAL: annealing found them, not Grover search.")
        parts = ["\n".join([*lines, self._assurance()]), self._costs(), self.test]
        return "\n\n".join(str(part) for part in parts if part)

    def _assurance(self) -> str:
        subject, chance = "A better string" if self.weights else "One", self.chance_of_better
        if chance == 0:
            return f"{subject} cannot exist."
        if chance is None and self.found_by != ANNEALING:
            return f"{subject} may exist: under noise, a miss proves nothing."
        if chance is None or chance == 1:
            return f"{subject} may exist."
        return f"{subject} would have been missed with a chance of at most {_rounded_up(chance)}."

    def _costs(self) -> str:
        rows: list[tuple[object, ...]] = []
        name = f"{self.search} Grover search"
        if self.history:
            best = self.history[-1]
            rows.append((f"{name}, to find it", best.correct, best.oracle_calls, best.cx, None))
        if self.measurements:
            score = self.history[-1].correct if self.history else None
            rows.append((f"{name}, in all", score, self.oracle_calls, self.cx, None))
        if rival := self.classical:
            seconds = f"{rival.seconds:.2g}"
            rows.append(
                (f"{ANNEALING}, to find it", rival.correct, rival.evaluations, None, seconds)
            )
        table = text_table(("", "score", "evaluations", "CX", "seconds"), rows) if rows else ""
        estimated = "" if self.exact or self.search_doubt is None else " (partly estimated)"
        ran = f"\nTries run by{estimated}: {'; '.join(self.methods)}." if self.methods else ""
        return table + ran


def _rounded_up(chance: float) -> str:
    """Two digits that are still a bound."""
    unit = 10.0 ** (math.floor(math.log10(chance)) - 1)
    return f"{math.ceil(chance / unit) * unit:.2g}"
