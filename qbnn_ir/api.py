"""`compile`, and the object that it returns.

Methods import what they need when called: most commands need few of them.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.model import Model
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.workflows.circuits.methods import CircuitMethods

if TYPE_CHECKING:
    import networkx as nx

    from qbnn_ir.analysis.cost import Cost
    from qbnn_ir.workflows.compiling.explain import Explanation


def compile(model: Model | Task | Circuit, **options: Any) -> "CompiledProgram":
    """Compile a train job or a circuit. The keywords are the fields of `Options`."""
    settings = Options.of(**options)
    job = model.compilable(settings.name) if isinstance(model, Model) else model
    return CompiledProgram(compile_job(job, settings))


@dataclass(frozen=True)
class CompiledProgram(CircuitMethods):
    def cost(self) -> "Cost":
        """Qubits, gates, depth, CX and T, counted without unrolling."""
        return self.compilation.cost

    def explain(self) -> "Explanation":
        """Where the gates go, by block and by source line, and what each pass saved."""
        from qbnn_ir.workflows.compiling.explain import explain

        return explain(self.compilation)

    def graph(self) -> "nx.DiGraph[Any]":
        """The dependency DAG of the gates."""
        from qbnn_ir.ir.graphs import dependency_graph

        return dependency_graph(self.compilation.program)

    def to(self, target: str, **values: Any) -> Any:
        """The circuit as an SDK's object or as text. `params` and `inputs` bind symbols."""
        from qbnn_ir.workflows.compiling.emit import emit

        return emit(self.compilation, target, **values)

    def run(self, **settings: Any) -> Any:
        """Run a search, or a circuit on `inputs`. See `run_search` and `run_circuit`."""
        if isinstance(self.compilation.job, Task):
            from qbnn_ir.workflows.grover.run import run_search

            return run_search(self.compilation, **settings)
        from qbnn_ir.workflows.circuits.evaluator import run_circuit

        return run_circuit(self.compilation, **settings)

    def _repr_html_(self) -> str:
        from qbnn_ir.report.notebook import compilation_html

        return compilation_html(self.compilation)
