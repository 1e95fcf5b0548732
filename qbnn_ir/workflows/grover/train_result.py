"""What training found, and what it cost beside classical random search."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table
from qbnn_ir.workflows.scoring.evaluate import Evaluation


@dataclass(frozen=True)
class Improvement:
    weights: str
    correct: int
    oracle_calls: int  # so far


@dataclass(frozen=True)
class Training(Result):
    history: list[Improvement]  # empty if no string was found that meets the class minimums
    oracle_calls: int  # Grover iterations, and one classical check of each measurement
    measurements: int
    chance_of_better: float  # of missing a better string if there is one, at most
    weight_count: int
    total: int
    as_good: int | None  # strings that score as well, counted afterwards by the simulator
    test: Evaluation | None

    @property
    def weights(self) -> str | None:
        return self.history[-1].weights if self.history else None

    @property
    def correct(self) -> int | None:
        return self.history[-1].correct if self.history else None

    @property
    def accuracy(self) -> float | None:
        return self.history[-1].correct / self.total if self.history else None

    @property
    def calls_to_find(self) -> int | None:
        return self.history[-1].oracle_calls if self.history else None

    @property
    def classical_calls_to_find(self) -> int | None:
        """What random search without repeats takes, on average, to score as well."""
        return round(((1 << self.weight_count) + 1) / (self.as_good + 1)) if self.as_good else None

    @property
    def classical_calls(self) -> int | None:
        """What it takes to be as sure, too, that nothing is better."""
        if self.correct == self.total:
            return self.classical_calls_to_find
        return math.ceil((1 - self.chance_of_better) * (1 << self.weight_count))

    def as_dict(self) -> dict[str, Any]:
        derived = ("weights", "correct", "accuracy", "calls_to_find", "classical_calls")
        return {
            **{key: getattr(self, key) for key in (*derived, "classical_calls_to_find")},
            **asdict(self),
            "test": self.test.as_dict() if self.test else None,
        }

    def __str__(self) -> str:
        missed = f"would have been missed with a chance of at most {self.chance_of_better:.2g}"
        if not self.history:
            return f"No weight string was found that meets the class minimums. One {missed}."
        score = f"{self.correct:,} of {self.total:,} correct, {self.accuracy:.1%}"
        better = "cannot exist" if self.correct == self.total else missed
        costs = [
            ("to find it", self.calls_to_find, self.classical_calls_to_find),
            ("in all", self.oracle_calls, self.classical_calls),
        ]
        parts = [
            f"best weights  {self.weights}  {score}\nA better string {better}.",
            text_table(("oracle calls", "Grover search", "classical random search"), costs),
        ]
        return "\n\n".join([*parts, str(self.test)] if self.test else parts)
