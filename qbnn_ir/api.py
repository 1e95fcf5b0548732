"""`compile`, and the object that it returns.

Methods import what they need when called: most commands need few of them.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Never, TypedDict, Unpack

from qbnn_ir.ir.program import Program
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.model import Model
from qbnn_ir.model.task import Task
from qbnn_ir.options import CompileOptions, Options
from qbnn_ir.pipeline import Job, compile_job
from qbnn_ir.support.diagnostics import error, unknown
from qbnn_ir.workflows.circuits.methods import CircuitMethods

if TYPE_CHECKING:
    import networkx as nx

    from qbnn_ir.analysis.cost import Cost
    from qbnn_ir.workflows.circuits.inputs import Inputs
    from qbnn_ir.workflows.circuits.parameters import ParamsLike
    from qbnn_ir.workflows.compiling.explain import Explanation


class RunSettings(TypedDict, total=False):
    backend: Any
    shots: int | None
    seed: int | None
    yes: bool
    top: int
    inputs: "Inputs | None"
    params: "ParamsLike | None"


def compile(
    model: Model | Task | Circuit | str | os.PathLike[str] | Any,
    *,
    name: str | None = None,
    optimize: int = 1,
    passes: Sequence[str] | None = None,
    method: Literal["counter", "qpe"] | None = None,
    search: Literal["plain", "staged"] | None = None,
    iterations: int | Literal["auto"] | None = None,
    solutions: int | None = None,
    min_correct: int | str | None = None,
    max_qubits: int | None = None,
    objective: Literal["cx", "t", "depth", "qubits"] = "cx",
    basis: Literal["native", "cx", "clifford+t"] = "native",
    part: Literal["all", "oracle", "controlled-oracle", "bit-oracle"] = "all",
    measured_uncompute: bool = False,
    exact_amplification: bool = False,
    device: Any = None,
    scheduler: str | None = None,
    seed: int = 0,
    **misspelt: Never,
) -> "CompiledProgram":
    """Compile a train job or a circuit. The work is done when a result is first needed.

    Args:
        model: A loaded model or one of its jobs. Or a circuit from elsewhere: an SDK's object, the
            text of OpenQASM or of `to("ir")`, or a file's path.
        name: Which job, if the model has several.
        optimize: 0 is the paper's circuit, literally.
        passes: Just these passes, on top of `optimize=0`.
        method: How the paper's oracle counts correct rows. None leaves this setting, and the next
            four, to the train block.
        search: "staged" nests cheap filters inside the search, and costs far fewer gates.
        iterations: Of a plain search.
        solutions: The number of marked strings, if it is known.
        min_correct: The score that marks a string: rows, or a percentage such as "90%".
        max_qubits: The budget. By default, the width of the paper's circuit.
        objective: What to make least.
        basis: The gates that the result may use.
        part: The whole search, or one form of its oracle alone.
        measured_uncompute: Clear ANDs by measurement and feed-forward.
        exact_amplification: End on a marked string with certainty.
        device: "line", "grid", "heavy-hex", "ibm:NAME" or an SDK's device to route to.
        scheduler: The address of a Dask scheduler, for sweeps of the weight space.
        seed: Decides every random choice.
        **misspelt: Any other keyword is an error that names the nearest one.

    Returns:
        The program, which can be costed, run and emitted.

    Examples:
        >>> model = qbnn.load("examples/edge2x2.qbnn")
        >>> plain, staged = qbnn.compile(model), qbnn.compile(model, search="staged")
        >>> plain.cost().cx_per_solution > 3 * staged.cost().cx_per_solution
        True
    """
    given = {key: value for key, value in locals().items() if key in CompileOptions.__annotations__}
    options = Options.of(**given, **misspelt)
    return CompiledProgram(compile_job(_job(model, name), options))


def cost(model: Model | Task | Circuit | Any, **options: Unpack[CompileOptions]) -> "Cost":
    """Count the resources of a compiled program: short for `compile(model, ...).cost()`.

    Args:
        model: As for `compile`.
        **options: As for `compile`.

    Returns:
        Qubits, gates, depth, CX and T, and for a search its cost per solution.

    Examples:
        >>> qbnn.cost(qbnn.load("examples/edge3x3.qbnn")).marked
        30
    """
    return compile(model, **options).cost()


@dataclass(frozen=True)
class CompiledProgram(CircuitMethods):
    """What `compile` returns. Every method describes the same circuit.

    Examples:
        >>> program = qbnn.compile(qbnn.load("examples/neuron2.qbnn"))
        >>> program.run().weights
        '01'
    """

    def cost(self) -> "Cost":
        """Count the resources, without unrolling.

        Returns:
            Qubits, gates, depth, CX and T. For a search, also its stages, its chance of success
            and `cx_per_solution`.
        """
        from qbnn_ir.workflows.compiling.cost import cost_of

        return cost_of(self.compilation)

    def explain(self) -> "Explanation":
        """Account for the gates.

        Returns:
            The cost by block and by source line, and after each step that ran.
        """
        from qbnn_ir.workflows.compiling.explain import explain

        return explain(self.compilation)

    def graph(self) -> "nx.DiGraph[Any]":
        """The gates as a graph.

        Returns:
            A node for each gate, with an edge to the next gate on each of its qubits.
        """
        from qbnn_ir.ir.graphs import dependency_graph

        return dependency_graph(self.compilation.program)

    def to(
        self,
        target: str,
        *,
        params: "ParamsLike | None" = None,
        inputs: "Inputs | None" = None,
        observables: bool = False,
    ) -> Any:
        """Emit the circuit.

        Args:
            target: "qiskit", "cirq", "tket", "pennylane", "qasm2", "qasm3", "ir" or "dot".
            params: Values for the parameters, which otherwise stay symbols.
            inputs: One value for each input, likewise.
            observables: Also return the observables, in the SDK's own type.

        Returns:
            The SDK's circuit, or text. With `observables`, a pair.

        Examples:
            >>> qbnn.compile(qbnn.load("examples/neuron2.qbnn")).to("qasm2").splitlines()[0]
            'OPENQASM 2.0;'
        """
        from qbnn_ir.workflows.compiling.emit import emit

        return emit(self.compilation, target, params, inputs, observables)

    def run(self, **settings: Unpack[RunSettings]) -> Any:
        """Run a search, or a circuit on some inputs.

        Args:
            **settings: `backend`, `shots`, `seed`, and `yes` to submit to a device unasked. For a
                search also `top`, the solutions to list; for a circuit, `inputs` and `params`.

        Returns:
            A search's counts, solutions and chance of success, or a circuit's expectations.
        """
        job, given = self.compilation.job, dict(settings)
        if isinstance(job, Program):
            raise error("only a model can be run", help="`import_circuit` makes one of a circuit")
        foreign = {"inputs", "params"} if isinstance(job, Task) else {"top"}
        for key in given.keys() - (RunSettings.__annotations__.keys() - foreign):
            raise unknown("setting", key, sorted(RunSettings.__annotations__.keys() - foreign))
        if isinstance(job, Task):
            from qbnn_ir.workflows.grover.run import run_search

            return run_search(self.compilation, **given)  # type: ignore[arg-type]
        return self._run_circuit(**given)  # type: ignore[arg-type]

    def _repr_html_(self) -> str:
        from qbnn_ir.report.notebook import compilation_html

        return compilation_html(self.compilation)


def _job(source: Any, name: str | None) -> Job:
    if isinstance(source, Model):
        return source.compilable(name)
    if isinstance(source, Task | Circuit | Program):
        return source
    from qbnn_ir.workflows.compiling.sources import read_source

    return _job(read_source(source), name)
