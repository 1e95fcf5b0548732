"""`cost`: the gates of a program, and for a search what a solution costs."""

from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Any

from qbnn_ir.analysis.cost import Cost
from qbnn_ir.ir.nodes import Block, Call, Gate, Oracle
from qbnn_ir.ir.walk import descendants
from qbnn_ir.model.plan import SearchPlan, Stage
from qbnn_ir.model.task import Task
from qbnn_ir.pipeline import Compilation
from qbnn_ir.sim.grover import grover_success
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.tables import text_table

_QUICKLY_COUNTED = 2**35  # strings times rows


@dataclass(frozen=True)
class StageSummary:
    rows: int
    allowed_wrong: int  # in points, if the rows have weights
    iterations: int


@dataclass(frozen=True, kw_only=True)
class SearchCost(Cost):
    """The last three are None if iterations were given and counting would be slow."""

    search: str  # "plain" or "staged"
    iterations: int  # of the outermost stage
    stages: tuple[StageSummary, ...]  # innermost first
    marked_is_exact: bool  # or else the rest are estimates
    marked: int | None
    success_probability: float | None
    cx_per_solution: float | None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"stages": [asdict(stage) for stage in self.stages]}

    def __str__(self) -> str:
        if self.search == "plain":
            return super().__str__()
        rows = ((number, *asdict(stage).values()) for number, stage in enumerate(self.stages, 1))
        table = text_table(["stage", "rows", "allowed wrong", "iterations"], rows)
        return f"{super().__str__()}\n\n{table}"

    def lines(self) -> dict[str, str]:
        counts = " x ".join(f"{stage.iterations:,}" for stage in self.stages)
        lines = super().lines() | {"iterations": counts}
        if self.marked is None or self.success_probability is None:
            return lines | {"marked": "not counted"}
        each = self.cx_per_solution
        if self.marked_is_exact:
            lines |= {"marked": f"{self.marked:,}", "success": f"{self.success_probability:.6g}"}
            return lines | {"cx per solution": "-" if each is None else f"{round(each):,}"}
        return lines | {
            "marked": f"about {self.marked:.2g} (estimated)",
            "success": f"about {self.success_probability:.2g} (estimated)",
            "cx per solution": "-" if each is None else f"about {each:.2g} (estimated)",
        }


def cost_of(compilation: Compilation) -> Cost:
    check_something_is_marked(compilation)
    task, gates = compilation.job, compilation.cost
    if not (isinstance(task, Task) and compilation.is_search):
        return gates
    plan = counted_plan(compilation)
    each = Fraction(gates.cx) / Fraction(plan.success) if plan.success else None
    return SearchCost(
        **asdict(gates),
        search="plain" if plan.stages[0].criterion == task.criterion else "staged",
        iterations=compilation.iterations,
        stages=tuple(_summary(task, stage) for stage in plan.stages),
        marked_is_exact=plan.exact,
        marked=plan.marked,
        success_probability=plan.success,
        cx_per_solution=None if each is None else float(each) if each < 1e300 else round(each),
    )


def counted_plan(compilation: Compilation) -> SearchPlan:
    """The plan, with its chance of success also where iterations were given, if that is quick."""
    task, plan, options = compilation.job, compilation.plan, compilation.options
    assert isinstance(task, Task)
    weights = task.network.weight_count
    if plan.marked is not None or len(task.dataset) << weights > _QUICKLY_COUNTED:
        return plan
    from qbnn_ir.classical.counting import count_strings

    marked = count_strings(task, options.scheduler, options.seed).marked
    success = grover_success(marked, weights, compilation.iterations)
    return replace(plan, marked=marked, success=success)


def check_something_is_marked(compilation: Compilation) -> None:
    """A search for nothing has no iterations or an empty oracle, and would look very cheap."""
    task = compilation.job
    if not isinstance(task, Task):
        return
    if compilation.marked != 0:
        nodes = descendants(compilation.oracles(task.criterion)[0].parts(Oracle)[0])
        if any(isinstance(node, Gate | Block | Call) for node in nodes):
            return
    from qbnn_ir.classical.best import best_score

    best, total = best_score(task, compilation.options.scheduler), task.dataset.total
    if best.correct is None:
        message = "no weight string is marked: none meets the minimum of every class"
        raise error(message, task.span, "lower `min_per_class`")
    found = "that can be reached" if best.exact else "that annealing found"
    raise error(
        f"no weight string is marked: none has {task.min_correct:,} of {total:,} correct, "
        f"and the best score {found} is {best.correct:,}",
        task.span,
        f"write `min_correct = {best.correct}` in the train block, "
        f"or use --min-correct {best.correct}",
    )


def _summary(task: Task, stage: Stage) -> StageSummary:
    tested = task.restricted(stage.criterion)
    allowed = tested.dataset.total - tested.min_correct
    return StageSummary(len(tested.dataset), allowed, stage.iterations)
