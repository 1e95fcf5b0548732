"""From a job to gates. Each step is taken when its result is first needed.

train job -> plan -> an oracle for each stage (paper | synthesised) -> search -+
circuit, or a program from a file ---------------------------------------------+
    -> block passes -> gates -> gate passes -> basis -> basis passes -> routing
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from qbnn_ir.analysis.cost import Cost, cost, count
from qbnn_ir.analysis.depth import depth
from qbnn_ir.analysis.toffolis import toffoli_count
from qbnn_ir.angles import PI, Angle
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.basis import to_basis
from qbnn_ir.lower.blocks import expand_oracle, lower_blocks, lower_synthesised
from qbnn_ir.lower.circuit import lower_circuit
from qbnn_ir.lower.oracle_forms import controlled, flipping_a_bit
from qbnn_ir.lower.paper.oracle import paper_oracle
from qbnn_ir.lower.search import lower_search
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.plan import SearchPlan, Stage
from qbnn_ir.model.task import Criterion, Task, required_score
from qbnn_ir.options import Options
from qbnn_ir.passes.registry import PASSES, SYNTHESIS, PassStage, chosen_passes
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.progress import working

if TYPE_CHECKING:
    from qbnn_ir.targets.routing.destination import Destination

Job: TypeAlias = Task | Circuit | Program
History: TypeAlias = list[tuple[str, Program]]  # each step that ran, and the program after it

# Candidates are tried until their single iterations add up to this many CX.
_EFFORT = {"cx": 8_000, "depth": 40_000}
_FORMS = {"controlled-oracle": controlled, "bit-oracle": flipping_a_bit}


def compile_job(job: Job, options: Options, plan: SearchPlan | None = None) -> "Compilation":
    """With a `plan`, a train job is searched as that says, and nothing is counted."""
    if isinstance(job, Task):
        passes = chosen_passes(options, "search")
        return Compilation(_overridden(job, options), options, passes, plan)
    if options.part != "all":
        span = job.span if isinstance(job, Circuit) else None
        raise error(f"'{job.name}' is a circuit, and only a train job has an oracle", span)
    is_search = isinstance(job, Program) and not (job.inputs or job.parameters or job.observables)
    return Compilation(job, options, chosen_passes(options, "search" if is_search else "circuit"))


@dataclass(frozen=True)
class Compilation:
    job: Job
    options: Options
    passes: tuple[str, ...]
    given_plan: SearchPlan | None = None
    _oracles: dict[Criterion, list[Program]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    @working("planning")
    def plan(self) -> SearchPlan:
        """The stages of a train job's search. Only this step may use counts of strings."""
        task, options = self.job, self.options
        assert isinstance(task, Task)
        if self.given_plan:
            return self.given_plan
        if not self.is_search:
            return SearchPlan((Stage(task.criterion, 1),), marked=task.solutions)
        self.oracles(task.criterion)  # a budget that is too small is refused before any count
        if task.search == "staged":
            from qbnn_ir.planning.prices import StagePrices
            from qbnn_ir.planning.staged import plan_staged

            prices = StagePrices(
                task, options.objective, lambda c: self.oracles(c)[0], self.to_gates
            )
            return plan_staged(task, options, prices)
        from qbnn_ir.planning.plain import plan_plain

        return plan_plain(task, options)

    @cached_property
    def logic(self) -> Program:
        """The program that is emitted, as it was before its blocks became gates."""
        with working("compiling"):
            return self._within_budget(self._chosen.blocks[-1][1])

    @property
    def program(self) -> Program:
        """The final program: only gates, in the basis, and routed if there is a device."""
        return self.history[-1][1]

    @cached_property
    def history(self) -> History:
        """The steps that led to the final program, from the lowering on."""
        with working("compiling"):
            self._within_budget(self._chosen.lowered)
            self._within_budget(self._chosen.history[-1][1])
        return self._chosen.history

    @cached_property
    def cost(self) -> Cost:
        program = self.program
        with working("counting gates"):
            return replace(
                cost(program),
                toffoli=toffoli_count(self.logic, self.options.measured_uncompute),
                estimated_success=self.success_on_device(program),
            )

    @property
    def lowering(self) -> str:
        if not isinstance(self.job, Task):
            return "as written"
        return SYNTHESIS if SYNTHESIS in self.passes else "the paper's lowering"

    @property
    def is_search(self) -> bool:
        """Whether a train job's whole search is wanted, and not just its oracle."""
        return isinstance(self.job, Task) and self.options.part == "all"

    @property
    def iterations(self) -> int:
        """Of the outermost stage."""
        return self.plan.stages[-1].iterations if isinstance(self.job, Task) else 0

    @property
    def marked(self) -> int | None:
        """The number of marked strings, if it was given or the iterations depend on it."""
        return self.plan.marked if isinstance(self.job, Task) else None

    @property
    def phase(self) -> Angle:
        """What the last oracle and diffuser turn by: pi, except under exact amplification."""
        return self.plan.angle if self.is_search else PI

    @property
    def iterations_note(self) -> str:
        counts = " x ".join(f"{stage.iterations:,}" for stage in self.plan.stages)
        return f"iterations: {counts} ({self.plan.source})"

    def oracles(self, criterion: Criterion) -> list[Program]:
        """Bare oracles for a criterion that fit the budget, the likeliest to be best first."""
        if criterion not in self._oracles:
            assert isinstance(self.job, Task)
            lower = self._synthesised if SYNTHESIS in self.passes else self._paper
            found = lower(self.job.restricted(criterion))
            found = [_FORMS.get(self.options.part, lambda same: same)(oracle) for oracle in found]
            found = self.destination.fitting(found) if self.destination else found
            self._oracles[criterion] = [self._within_budget(oracle) for oracle in found]
        return self._oracles[criterion]

    def to_gates(self, logic: Program) -> Program:
        if self.lowering == SYNTHESIS:
            logic = lower_synthesised(logic, self.options)
        return lower_blocks(logic, self.options)

    def success_on_device(self, program: Program) -> float | None:
        return self.destination.success(program) if self.destination else None

    def _paper(self, task: Task) -> list[Program]:
        history = self.run_passes([(self.lowering, paper_oracle(task))], "paper")
        return [expand_oracle(history[-1][1])]

    def _synthesised(self, task: Task) -> list[Program]:
        from qbnn_ir.synthesis.lowering import synthesised_oracles

        assert isinstance(self.job, Task)
        options = self.options
        if options.max_qubits and options.part in _FORMS:  # one qubit is for the control
            options = replace(options, max_qubits=max(options.max_qubits - 1, 1))
        return synthesised_oracles(task, options, paper_oracle(self.job).width)

    @cached_property
    def _chosen(self) -> "_Candidate":
        """Where several oracles come close, their final gates decide."""
        if not isinstance(self.job, Task):
            program = self.job if isinstance(self.job, Program) else lower_circuit(self.job)
            return _Candidate(self, program)
        plan = self.plan
        if len(plan.stages) == 1:
            return self._best(plan)[1]
        alone = (SearchPlan((stage._replace(iterations=1),)) for stage in plan.stages)
        return _Candidate(self, lower_search(plan, [self._best(one)[0] for one in alone]))

    def _best(self, plan: SearchPlan) -> "tuple[Program, _Candidate]":
        """For a plan of one stage, the best oracle and the candidate that holds it."""
        oracles, tried = self.oracles(plan.stages[0].criterion), []
        effort = _EFFORT.get(self.options.objective, _EFFORT["cx"])
        if self.options.max_qubits and self.options.objective != "depth":
            effort *= 4  # so that a larger budget, which adds candidates, crowds none out
        for oracle in oracles:
            candidate = _Candidate(self, lower_search(plan, [oracle]) if self.is_search else oracle)
            tried.append((oracle, candidate))
            if len(oracles) == 1 or (effort := effort - candidate.written_cx) < 0:
                break
        return min(tried, key=lambda pair: self._rank(pair[1])) if tried[1:] else tried[0]

    def _rank(self, candidate: "_Candidate") -> tuple[float, ...]:
        program, objective = candidate.history[-1][1], self.options.objective
        counts = count(program)
        if objective == "depth":
            first: float = depth(program)[0]
        elif objective == "cx":
            first = -(self.success_on_device(program) or 0)
        else:
            first = counts.t_gates if objective == "t" else program.width
        return first, counts.cx, program.width

    @cached_property
    def destination(self) -> "Destination | None":
        if self.options.device is None:
            return None
        from qbnn_ir.targets.routing.destination import Destination

        return Destination(self.options)

    def run_passes(self, history: History, *stages: PassStage) -> History:
        """The history, extended by each chosen pass of those stages."""
        history = list(history)
        for name, row in PASSES.items():
            if row.stage in stages and name in self.passes:
                history.append((name, row.run(history[-1][1], self.options)))
        return history

    def _within_budget(self, program: Program) -> Program:
        budget = self.options.max_qubits
        if budget is not None and program.width > budget:
            message = f"{budget:,} qubits are too few: it needs at least {program.width:,}"
            span = None if isinstance(self.job, Program) else self.job.span
            raise error(message, span, f"use --max-qubits {program.width} or more")
        return program


@dataclass(frozen=True)
class _Candidate:
    """One lowered program, on its way to final gates."""

    compilation: Compilation
    lowered: Program

    @cached_property
    def blocks(self) -> History:
        return self.compilation.run_passes([(self.compilation.lowering, self.lowered)], "blocks")

    @cached_property
    def unrouted(self) -> History:
        compilation, basis = self.compilation, self.compilation.options.basis
        name, logic = self.blocks[-1]
        history = [*self.blocks[:-1], (name, compilation.to_gates(logic))]
        history = compilation.run_passes(history, "gates")
        if basis != "native":
            history.append((f"basis {basis}", to_basis(history[-1][1], basis)))
        return compilation.run_passes(history, "basis", "routed")

    @cached_property
    def history(self) -> History:
        if not (device := self.compilation.destination):
            return self.unrouted
        routed = [*self.unrouted, ("routing", device.route(self.unrouted[-1][1]))]
        return self.compilation.run_passes(routed, "routed")

    @property
    def written_cx(self) -> int:
        """With each part counted once, as the time to compile it is."""
        program = self.unrouted[-1][1]
        return sum(count(replace(program, body=part)).cx for part, _ in program.runs())


def _overridden(task: Task, options: Options) -> Task:
    """The task with the options in place of what its file says."""
    if options.min_correct is not None:
        minimum = required_score(options.min_correct, task.dataset.total, task.span)
        if minimum != task.min_correct:  # the file's count of solutions was for its own threshold
            task = replace(task, min_correct=minimum, solutions=None)
    search = options.search or task.search or "plain"
    if isinstance(options.iterations, int):
        if options.exact_amplification:
            message = "exact amplification chooses the number of iterations itself"
            raise error(message, help="leave out --iterations")
        if options.search == "staged" and options.part == "all":
            message = "a staged search chooses the iterations of its stages itself"
            raise error(message, help="leave out --iterations, or use --search plain")
        task, search = replace(task, iterations=options.iterations), "plain"
    elif options.iterations == "auto" or options.exact_amplification or search == "staged":
        task = replace(task, iterations=None)
    solutions, weights = options.solutions or task.solutions, task.network.weight_count
    if solutions is not None and solutions > 2**weights:
        raise error(f"{weights} weights cannot have {solutions:,} solutions", task.span)
    return replace(task, method=options.method or task.method, solutions=solutions, search=search)
