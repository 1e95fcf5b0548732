"""Counting the weight strings that a train job marks."""

from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Any

from qbnn_ir.classical.counting import count_strings
from qbnn_ir.model.model import Model
from qbnn_ir.model.task import Task, required_score
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.result import Result


@dataclass(frozen=True)
class MarkedCount(Result):
    marked: int
    exact: bool
    standard_error: float  # 0 when the count is exact
    method: str
    weight_count: int
    min_correct: int
    total: int

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        number, kind = f"{self.marked:,}", "exact"
        if not self.exact:
            number = f"about {self.marked:.3g}"
            kind = f"an ESTIMATE with a standard error of {self.standard_error / self.marked:.1%}"
        share = float(Fraction(self.marked, 2**self.weight_count))
        return (
            f"marked  {number} (strings with at least {self.min_correct:,} of {self.total:,} "
            f"correct)\nshare   {share:.3g} of 2^{self.weight_count}\n"
            f"method  {self.method}, {kind}"
        )


def count(
    model: Model | Task,
    *,
    name: str | None = None,
    min_correct: int | str | None = None,
    scheduler: str | None = None,
    seed: int = 0,
) -> MarkedCount:
    """Count the weight strings that meet a train job's minimums.

    The count is exact up to 40 weights, and beyond wherever the network's structure allows. Else it
    is an estimate with a standard error. The job's own `solutions` is not consulted.

    Args:
        model: A loaded model, or a task.
        name: Which train job, if the model has several.
        min_correct: The score to count from, in place of the job's: a number, or as "90%".
        scheduler: The address of a Dask scheduler to sweep on.
        seed: The seed of an estimate.

    Returns:
        `marked`, `exact`, `standard_error` and the `method` that was used.

    Raises:
        QbnnError: If there is no exact method and the estimate cannot be trusted.

    Examples:
        >>> qbnn.count(qbnn.load("examples/edge3x3.qbnn")).marked
        30
    """
    task = model.task(name) if isinstance(model, Model) else model
    if not isinstance(task, Task):
        raise error("only a train job has weight strings to count", help="pass a model or a task")
    total = task.dataset.total
    if min_correct is not None:
        task = replace(task, min_correct=required_score(min_correct, total, task.span))
    found = count_strings(task, scheduler, whole("seed", seed, 0))
    facts = found.marked, found.exact, found.standard_error, found.method
    return MarkedCount(*facts, task.network.weight_count, task.min_correct, total)
