"""How a search is to run: its stages, and what is known of its outcome."""

from dataclasses import dataclass
from typing import NamedTuple

from qbnn_ir.angles import PI, Angle
from qbnn_ir.model.task import Criterion


class Stage(NamedTuple):
    """Amplifies the strings that meet the criterion, among those that earlier stages left."""

    criterion: Criterion
    iterations: int


@dataclass(frozen=True)
class SearchPlan:
    """A plain search has one stage, which tests every row."""

    stages: tuple[Stage, ...]  # innermost first
    angle: Angle = PI  # of the last stage's oracle and reflection
    marked: int | None = None  # strings that meet the whole task, if that is known
    success: float | None = None  # the chance of measuring one of them
    exact: bool = True  # or else both of those are estimates
    source: str = "as given"  # where the iterations came from, in words
