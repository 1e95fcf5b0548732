"""The trade between qubits and cost."""

from dataclasses import dataclass, replace
from typing import Any, Unpack

from qbnn_ir.analysis.cost import Cost
from qbnn_ir.model.model import Model
from qbnn_ir.model.task import Task
from qbnn_ir.options import CompileOptions, Options
from qbnn_ir.passes.registry import SYNTHESIS
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table
from qbnn_ir.synthesis.strategies import oracles
from qbnn_ir.workflows.compiling.cost import check_something_is_marked

_ANY_WIDTH = 10**9


@dataclass(frozen=True)
class Frontier(Result):
    """Each point is wider than the one before, and better in `measure`."""

    name: str
    measure: str  # "cx", "t" or "depth"
    iterations: int
    points: tuple[Cost, ...]

    def as_dict(self) -> dict[str, Any]:
        points = [point.as_dict() for point in self.points]
        return {"measure": self.measure, "iterations": self.iterations, "frontier": points}

    def __str__(self) -> str:
        rows = ((p.qubits, p.cx, p.t, p.depth, p.gates) for p in self.points)
        return text_table(("qubits", "cx", "t", "depth", "gates"), rows)


def frontier(model: Model | Task | Any, **options: Unpack[CompileOptions]) -> Frontier:
    """The trade between qubits and gates.

    Args:
        model: A loaded model, or a train job.
        **options: As for `compile`. `max_qubits` is the largest budget to try.

    Returns:
        The best cost at each budget where the objective falls, as `points`.

    Examples:
        >>> points = qbnn.frontier(qbnn.load("examples/edge2x2.qbnn"), max_qubits=20).points
        >>> points[0].qubits < points[-1].qubits and points[0].cx > points[-1].cx
        True
    """
    settings = Options.of(**options)
    settings = replace(settings, objective=settings.objective.replace("qubits", "cx"))
    job = model.task(settings.name) if isinstance(model, Model) else model
    if not isinstance(job, Task):
        raise error("only a train job has a frontier")
    widest = compile_job(job, settings)
    if not isinstance(widest.job, Task) or SYNTHESIS not in widest.passes:
        raise error(
            f"a frontier needs the pass {SYNTHESIS}", job.span, "leave out -O0 and --passes"
        )
    check_something_is_marked(widest)

    most, measure = settings.max_qubits or _ANY_WIDTH, settings.objective
    widths = {
        oracle.width for oracle, _ in oracles(widest.job, replace(settings, max_qubits=most), most)
    }
    points: list[Cost] = []
    for width in sorted(width for width in widths if width <= most):
        point = compile_job(job, replace(settings, max_qubits=width), widest.plan).cost
        if not points or getattr(point, measure) < getattr(points[-1], measure):
            points.append(point)
    return Frontier(job.name, measure, widest.iterations, tuple(points))
