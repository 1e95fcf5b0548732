"""The steps of a comparison. Each public function runs in a process of its own."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from typing import Any

from qbnn_ir import targets
from qbnn_ir.analysis.cost import Cost, cost
from qbnn_ir.ir.nodes import gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.usage import Usage
from qbnn_ir.lower.basis import to_basis
from qbnn_ir.lower.blocks import lower_blocks
from qbnn_ir.lower.oracle_forms import controlled, flipping_a_bit
from qbnn_ir.lower.search import lower_search
from qbnn_ir.lower.textbook import textbook_oracle
from qbnn_ir.model.plan import SearchPlan
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.pipeline import Job, compile_job
from qbnn_ir.support.diagnostics import QbnnError, error
from qbnn_ir.targets.optimizing import Attempt, Goal, improvements, written_cx
from qbnn_ir.targets.symbols import bound
from qbnn_ir.workflows.compare.probe import Probe, check_values
from qbnn_ir.workflows.compare.result import QBNN
from qbnn_ir.workflows.verify.result import Verdict

MOST_CX = 1_000_000  # in the parts of a circuit that is to be checked or given to an SDK
# An SDK loads much of itself on first use, which is no part of its compile time.
_WARM_UP = Program("warm_up", 2, seq(gate("h", 0), gate("cx", 0, 1)), weight_count=2)


@dataclass(frozen=True)
class Entry:
    """A circuit that takes part, and how it was made."""

    program: Program
    setting: str
    seconds: float = 0
    version: str | None = None
    values: Sequence[float] = ()  # for its parameters
    plan: SearchPlan | None = None  # of a search that qbnn laid out
    cut_short: str = ""  # why its compiler stopped before it had tried everything


@dataclass(frozen=True)
class Absent:
    """A backend that cannot take part: its SDK is missing, or else it has no optimiser."""

    problem: QbnnError | None = None


@dataclass(frozen=True)
class Judged:
    cost: Cost
    routing_seconds: float
    verdict: Verdict


def compile_with_qbnn(job: Job, options: Options, plan: SearchPlan | None, whole: bool) -> Entry:
    """`whole` asks for the chance that a search succeeds."""
    from qbnn_ir.workflows.compiling.cost import check_something_is_marked, counted_plan

    start = time.process_time()
    compilation = compile_job(job, options, plan)
    check_something_is_marked(compilation)
    program = compilation.program
    seconds = time.process_time() - start
    if isinstance(job, Task):
        plan = counted_plan(compilation) if whole else compilation.plan
    setting = f"passes {', '.join(compilation.passes)}" if compilation.passes else "-O0"
    return Entry(program, setting, seconds, metadata.version(QBNN), plan=plan)


def build_textbook(task: Task, options: Options, whole: bool) -> Entry:
    from qbnn_ir.planning.plain import plan_plain
    from qbnn_ir.workflows.compiling.cost import counted_plan

    start = time.process_time()
    program, plan = textbook_oracle(task), None
    if options.part == "all":
        plain = compile_job(task, options).job
        assert isinstance(plain, Task)
        plan = plan_plain(plain, options)
        program = lower_blocks(lower_search(plan, [program]), options)
    elif options.part != "oracle":
        program = flipping_a_bit(program) if options.part == "bit-oracle" else controlled(program)
    if program.width > (options.max_qubits or program.width):
        raise error(f"{options.max_qubits:,} qubits are too few: it needs {program.width:,}")
    seconds = time.process_time() - start
    plan = counted_plan(compile_job(task, options, plan)) if whole else plan
    return Entry(program, "as built", seconds, metadata.version(QBNN), plan=plan)


def compile_with_backend(
    name: str, source: Entry, options: Options
) -> Generator[Entry | Absent, None, None]:
    """Each result that is the backend's best so far."""
    try:
        backend: Any = targets.backend(name)
    except QbnnError as problem:
        yield Absent(problem)
        return

    def only_setting(program: Program, goal: Goal) -> Iterator[Attempt]:
        yield Attempt("optimize", backend.optimize(bound(program, goal.values), goal.seed))

    if not hasattr(backend, "optimize"):
        yield Absent()
        return
    optimizer = getattr(backend, "attempts", only_setting)
    version = str(backend.version()) if hasattr(backend, "version") else ""
    next(optimizer(_WARM_UP, Goal()))
    goal = Goal(options.seed, options.basis, options.objective, source.values)
    start = time.process_time()
    for setting, program in improvements(optimizer, source.program, goal):
        yield Entry(program, setting, time.process_time() - start, version, plan=source.plan)


def judge(
    subject: Task | Probe, entry: Entry, options: Options, most_cx: int = MOST_CX
) -> Generator[Judged, None, None]:
    """The counts, and then the same with a verdict. Routing comes first if it is yet to be done."""
    program = to_basis(bound(entry.program, entry.values), options.basis)
    seconds, success = 0.0, None
    if options.device is not None:
        from qbnn_ir.targets.routing.destination import Destination

        destination = Destination(options)
        if not program.layout:
            destination.route(replace(_WARM_UP, weight_count=0))
            start = time.process_time()
            program = destination.route(program)
            seconds = time.process_time() - start
        success = destination.success(program)
    # An allowance that a compiler leaves idle is not held against it.
    counted = replace(
        cost(program), qubits=len(Usage().of(program.body)), estimated_success=success
    )
    yield Judged(counted, seconds, Verdict(None, reason="it is too large to check"))
    if written_cx(program) <= most_cx:
        yield Judged(counted, seconds, _verdict(subject, program, entry.plan, options))


def _verdict(
    subject: Task | Probe, program: Program, plan: SearchPlan | None, options: Options
) -> Verdict:
    try:
        if isinstance(subject, Probe):
            return check_values(subject, program)
        from qbnn_ir.workflows.verify.command import verify_compilation
        from qbnn_ir.workflows.verify.flat import misplaced_weights

        verdict = verify_compilation(compile_job(subject, options, plan), program)
        hint = "" if verdict.ok else misplaced_weights(program, subject.network.weight_count)
        return replace(verdict, reason=verdict.reason + hint)
    except QbnnError as problem:
        return Verdict(None, reason=sentence(problem))


def sentence(problem: QbnnError) -> str:
    first = problem.diagnostics[0]
    return "; ".join(filter(None, [first.message, first.help]))
