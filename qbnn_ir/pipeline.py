"""From a train job or a circuit to gates. Each stage is computed when it is first needed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from qbnn_ir.analysis.cost import Cost, cost, count
from qbnn_ir.analysis.depth import depth
from qbnn_ir.angles import PI, Angle
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.arithmetic import lower_arithmetic
from qbnn_ir.lower.basis import to_basis
from qbnn_ir.lower.blocks import expand_oracle, lower_blocks
from qbnn_ir.lower.circuit import lower_circuit
from qbnn_ir.lower.phase_matching import with_phase
from qbnn_ir.lower.search import map_oracle, oracle_only, paper_search, with_iterations
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.task import Task, required_score
from qbnn_ir.options import Options
from qbnn_ir.passes import registry
from qbnn_ir.passes.cancel_gates import cancel_gates
from qbnn_ir.passes.relative_phase_toffolis import relax_toffolis
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import SWEPT_WEIGHTS

if TYPE_CHECKING:
    from qbnn_ir.targets.routing.destination import Destination

# Candidates are tried until their single iterations add up to this many CX.
_EFFORT = {"cx": 8_000, "depth": 40_000}


def compile_job(job: Task | Circuit, options: Options) -> "Compilation":
    if isinstance(job, Task):
        passes = registry.chosen_passes(options, registry.FOR_SEARCHES)
        return Compilation(_overridden(job, options), options, passes)
    if options.part == "oracle":
        raise error(f"'{job.name}' is a circuit, and only a train job has an oracle", job.span)
    return Compilation(job, options, registry.chosen_passes(options, registry.FOR_CIRCUITS))


@dataclass(frozen=True)
class Compilation:
    job: Task | Circuit
    options: Options
    passes: tuple[str, ...]

    @cached_property
    def logic(self) -> Program:
        """The program after the block passes, before lowering to gates."""
        return self._iterated(self._wanted(self.logic_once))

    @cached_property
    def program(self) -> Program:
        """The final program: only gates, in the basis, and routed if there is a device."""
        programs, effort = [], _EFFORT.get(self.options.objective, _EFFORT["cx"])
        device = self._destination
        for logic in device.fitting(self._candidates) if device else self._candidates:
            gates = self._lower(self._wanted(logic))
            # Cancelling couples no new pair of qubits, and parts of swaps meet the gates around.
            placed = self._cancelled(device.route(gates)) if device else gates
            programs.append(self._iterated(placed))
            if len(self._candidates) == 1 or (effort := effort - count(gates).cx) < 0:
                break
        return self._within_budget(min(programs, key=self._rank) if programs[1:] else programs[0])

    @cached_property
    def cost(self) -> Cost:
        return replace(cost(self.program), estimated_success=self._success(self.program))

    @property
    def logic_once(self) -> Program:
        """`logic` with a single iteration and a plain sign, which never needs a sweep."""
        return self._candidates[0]

    @cached_property
    def marked(self) -> int | None:
        """The number of marked strings, if it was given or the iterations depend on it."""
        job = self.job
        if isinstance(job, Circuit):
            return None
        if job.solutions is not None or job.iterations is not None:
            return job.solutions
        SWEPT_WEIGHTS.check(job.network.weight_count, job.span)
        from qbnn_ir.sim.sweep.marked import count_marked

        # Every oracle for the job marks the same strings, so sweep a cheap one.
        cheap = self
        if registry.SYNTHESIS not in self.passes:
            cheap = compile_job(job, Options(method="counter"))
        return count_marked(cheap.logic_once, self.options.scheduler)

    @property
    def iterations(self) -> int:
        if isinstance(self.job, Circuit):
            return 0
        return self._schedule[0] if self.job.iterations is None else self.job.iterations

    @property
    def phase(self) -> Angle:
        """What the oracle and the diffuser turn by: pi, except under exact amplification."""
        return self._schedule[1] if self.is_search and self.options.exact_amplification else PI

    @property
    def iterations_source(self) -> str:
        if isinstance(self.job, Circuit) or self.job.iterations is not None:
            return "as given"
        counted = "counted by the simulator" if self.job.solutions is None else "as given"
        strings = "string" if self.marked == 1 else "strings"
        aim = "exact" if self.options.exact_amplification else "the best"
        return f"{aim} for {self.marked:,} marked {strings}, {counted}"

    @property
    def iterations_note(self) -> str:
        return f"iterations: {self.iterations:,} ({self.iterations_source})"

    @property
    def is_search(self) -> bool:
        """Whether the program is a whole Grover search, and so has iterations."""
        return isinstance(self.job, Task) and self.options.part == "all"

    @cached_property
    def _candidates(self) -> list[Program]:
        """Equivalent programs, the likeliest to be best first. Their final gates decide."""
        job = self.job
        if isinstance(job, Circuit):
            return [self._run(registry.CIRCUIT_PASSES, lower_circuit(job))]
        if registry.SYNTHESIS not in self.passes:
            return [expand_oracle(self._run(registry.SEARCH_PASSES, paper_search(job)))]
        from qbnn_ir.passes.oracle_synthesis import oracle_candidates

        # It replaces the whole oracle, so what the passes before it would do is of no account.
        return oracle_candidates(paper_search(job), job, self.options)

    @cached_property
    def _schedule(self) -> tuple[int, Angle]:
        from qbnn_ir.sim.grover import best_iterations, exact_schedule

        space = self.marked or 0, self.logic_once.weight_count
        if self.options.exact_amplification:
            return exact_schedule(*space)
        return best_iterations(*space), PI

    def _wanted(self, logic: Program) -> Program:
        """The part that was asked for, with its phase."""
        if self.options.part == "oracle":
            logic = oracle_only(logic)
        return self._within_budget(with_phase(logic, self.phase))

    def _run(self, passes: registry.Passes, program: Program) -> Program:
        for name, transform in passes.items():
            if name in self.passes:
                program = transform(program)
        return program

    def _lower(self, logic: Program) -> Program:
        program = lower_blocks(logic, self.options)
        if registry.SYNTHESIS in self.passes:
            measured = self.options.measured_uncompute
            program = map_oracle(program, lambda oracle: lower_arithmetic(oracle, measured))
        elif registry.RELATIVE_PHASES in self.passes:  # synthesis has already used them
            program = relax_toffolis(program)
        return self._cancelled(to_basis(program, self.options.basis))

    def _cancelled(self, program: Program) -> Program:
        if registry.CANCELLATION not in self.passes:
            return program
        basis, shallow = self.options.basis, self.options.objective == "depth"
        fusing = basis == "cx" or (basis == "native" and shallow)
        return cancel_gates(program, fusing=fusing, shallow=shallow)

    @cached_property
    def _destination(self) -> "Destination | None":
        if self.options.device is None:
            return None
        from qbnn_ir.targets.routing.destination import Destination

        return Destination(self.options)

    def _rank(self, program: Program) -> tuple[float, ...]:
        counts, objective = count(program), self.options.objective
        if objective == "depth":
            first: float = depth(program)[0]
        elif objective == "cx":
            first = -(self._success(program) or 0)
        else:
            first = counts.t_gates if objective == "t" else program.width
        return first, counts.cx, program.width

    def _success(self, program: Program) -> float | None:
        return self._destination.success(program) if self._destination else None

    def _iterated(self, program: Program) -> Program:
        return with_iterations(program, self.iterations) if self.is_search else program

    def _within_budget(self, program: Program) -> Program:
        budget = self.options.max_qubits
        if budget is not None and program.width > budget:
            message = f"{budget:,} qubits are too few: this circuit needs {program.width:,}"
            raise error(message, self.job.span, f"use --max-qubits {program.width} or more")
        return program


def _overridden(task: Task, options: Options) -> Task:
    if options.min_correct is not None:
        minimum = required_score(options.min_correct, task.dataset.total, task.span)
        if minimum != task.min_correct:  # the file's count of solutions was for its own threshold
            task = replace(task, min_correct=minimum, solutions=None)
    if isinstance(options.iterations, int):
        if options.exact_amplification:
            message = "exact amplification chooses the number of iterations itself"
            raise error(message, help="leave out --iterations")
        task = replace(task, iterations=options.iterations)
    elif options.iterations == "auto" or options.exact_amplification:
        task = replace(task, iterations=None)
    solutions, weights = options.solutions or task.solutions, task.network.weight_count
    if solutions is not None and solutions > 2**weights:
        raise error(f"{weights} weights cannot have {solutions:,} solutions", task.span)
    return replace(task, method=options.method or task.method, solutions=solutions)
