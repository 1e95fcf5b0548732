"""The trade between qubits and cost."""

from dataclasses import dataclass, replace
from typing import Any

from qbnn_ir.analysis.cost import Cost
from qbnn_ir.model.model import Model
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.passes.registry import SYNTHESIS
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table
from qbnn_ir.synthesis.plans import oracles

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


def frontier(model: Model | Task, **options: Any) -> Frontier:
    """The best cost at each budget where it falls, up to `max_qubits` if that is given."""
    settings = Options.of(**options)
    settings = replace(settings, objective=settings.objective.replace("qubits", "cx"))
    job = model.task(settings.name) if isinstance(model, Model) else model
    widest = compile_job(job, settings)
    if not isinstance(widest.job, Task) or SYNTHESIS not in widest.passes:
        raise error(
            f"a frontier needs the pass {SYNTHESIS}", job.span, "leave out -O0 and --passes"
        )
    widest.oracles(widest.job.criterion)  # a budget that is too small is reported here
    if not settings.exact_amplification:
        settings = replace(settings, iterations=widest.iterations)
    settings = replace(settings, solutions=widest.marked or None)

    most, measure = settings.max_qubits or _ANY_WIDTH, settings.objective
    widths = {
        oracle.width for oracle, _ in oracles(widest.job, replace(settings, max_qubits=most), most)
    }
    points: list[Cost] = []
    for width in sorted(width for width in widths if width <= most):
        point = compile_job(job, replace(settings, max_qubits=width)).cost
        if not points or getattr(point, measure) < getattr(points[-1], measure):
            points.append(point)
    return Frontier(job.name, measure, widest.iterations, tuple(points))
