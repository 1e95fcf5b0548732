"""A `train` job: which weight strings to mark, and how to search for them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model.dataset import Dataset, Label
from qbnn_ir.model.network import Network
from qbnn_ir.support.diagnostics import Span, error


@dataclass(frozen=True, eq=False)
class Goal:
    """Met when the points of the correct rows add up to at least `minimum`."""

    points: NDArray[np.int64]  # by row, and 0 for rows that the goal ignores
    minimum: int

    @property
    def total(self) -> int:
        return int(self.points.sum())


@dataclass(frozen=True)
class Criterion:
    """What an oracle tests: on these rows of a task's dataset, each goal reaches its minimum."""

    rows: tuple[int, ...]
    minimums: tuple[int, ...]  # in the order of `Task.goals`


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    network: Network
    dataset: Dataset
    min_correct: int
    class_minimums: Mapping[Label, int] = field(default_factory=dict)
    method: str = "counter"
    iterations: int | None = None  # None is `auto`
    solutions: int | None = None
    counter_bits: int | None = None
    span: Span | None = None
    search: str | None = None  # "plain" or "staged"; None leaves it to the command

    @property
    def goals(self) -> tuple[Goal, ...]:
        """A weight string is marked when it meets them all. The first is the overall score."""
        points, labels = self.dataset.points, self.dataset.labels
        by_class = (
            Goal(points * (labels == label).all(axis=1), minimum)
            for label, minimum in self.class_minimums.items()
        )
        return (Goal(points, self.min_correct), *by_class)

    @property
    def criterion(self) -> Criterion:
        """What the full oracle tests."""
        minimums = (self.min_correct, *self.class_minimums.values())
        return Criterion(tuple(range(len(self.dataset))), minimums)

    def restricted(self, criterion: Criterion) -> "Task":
        """The task whose marked strings are those that meet `criterion`."""
        if criterion == self.criterion:
            return self
        overall, *by_class = criterion.minimums
        return replace(
            self,
            dataset=self.dataset.take(criterion.rows),
            min_correct=overall,
            class_minimums=dict(zip(self.class_minimums, by_class, strict=True)),
            solutions=None,
            counter_bits=None,
        )


def required_score(amount: int | str, total: int, span: Span | None = None) -> int:
    """A score given as a number, or as a percentage of `total`, which rounds up."""
    text = str(amount).strip()
    number = text.removesuffix("%").strip()
    is_percentage = number != text
    digits = number.replace(".", "", 1) if is_percentage else number
    if not (digits.isascii() and digits.isdigit() and len(digits) < 100):
        raise error(f"min_correct must be a number of rows or a percentage, not '{text}'", span)
    score = math.ceil(Fraction(number) * total / 100) if is_percentage else int(number)
    if score > total:
        raise error(f"min_correct is {text}, but the highest possible score is {total}", span)
    return score
