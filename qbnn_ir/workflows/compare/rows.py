"""The rows of a comparison for one model: who is given what, and what came of it."""

from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from qbnn_ir.ir.program import Program
from qbnn_ir.lower.paper.oracle import paper_oracle
from qbnn_ir.lower.textbook import textbook_oracle
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.plan import SearchPlan
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.passes.registry import chosen_passes
from qbnn_ir.support.diagnostics import QbnnError, error
from qbnn_ir.support.subprocesses import Stopped
from qbnn_ir.targets.optimizing import written_cx
from qbnn_ir.targets.routing.devices import find_device, is_unsized
from qbnn_ir.workflows.compare.contestants import (
    MOST_CX,
    Absent,
    Entry,
    build_textbook,
    compile_with_backend,
    compile_with_qbnn,
    sentence,
)
from qbnn_ir.workflows.compare.own_circuits import as_oracle, as_search, examined, on_equal_terms
from qbnn_ir.workflows.compare.probe import choose_probe, with_witnesses
from qbnn_ir.workflows.compare.result import NONE, PAPER, QBNN, TEXTBOOK, Row
from qbnn_ir.workflows.compare.runner import Runner

_COUNTS = ("qubits", "gates", "cx", "two_qubit", "two_qubit_depth", "depth", "depth_is_exact", "t")


def _sources(job: Task | Circuit, ours: Options) -> dict[str, Options]:
    """The options that give each source. The paper and the textbook know only the plain search."""
    paper = replace(ours, optimize=0, passes=None, measured_uncompute=False)
    if isinstance(job, Circuit):
        return {PAPER: paper, QBNN: ours}
    paper = replace(paper, search="plain")
    return {PAPER: paper, TEXTBOOK: paper, QBNN: ours}


def _most_cx(source: str) -> int:
    """What SDKs make of the paper's multi-controlled gates is much slower to check."""
    return MOST_CX // 5 if source == PAPER else MOST_CX


class Contest:
    """Starts to build its sources in the pool. The user's circuits are checked first."""

    def __init__(
        self,
        label: str,
        job: Task | Circuit,
        ours: Options,
        circuits: Mapping[str, Program],
        runner: Runner,
    ) -> None:
        if isinstance(job, Circuit) and not job.observables:
            passes = [name for name in chosen_passes(ours, "circuit") if name != "light-cone"]
            job, ours = with_witnesses(job, ours.seed), replace(ours, passes=passes)
        self.label, self.job, self.runner = label, job, runner
        self.probe = choose_probe(job, ours.seed) if isinstance(job, Circuit) else None
        self.allowance = (
            job.qubit_count
            if isinstance(job, Circuit)
            else ours.max_qubits or paper_oracle(job).width
        )
        if ours.device is not None:
            # A lattice without a size must be the same one for every compiler.
            widths = [program.width for program in circuits.values()]
            if isinstance(job, Task) and is_unsized(ours.device) and not ours.max_qubits:
                widths.append(textbook_oracle(job).width)
            widest = max([self.allowance, *widths])
            device = find_device(ours.device, widest if is_unsized(ours.device) else 1)
            self.allowance = min(self.allowance, len(device.qubits))
            ours = replace(ours, device=device)
        self.circuits = {
            name: examined(job, name, program, ours, runner) for name, program in circuits.items()
        }
        self.ours = on_equal_terms(job, ours, self.circuits.values())
        self.options = _sources(job, self.ours)
        self.sources: dict[str, Future[Entry]] = {}
        for name in reversed(self.options):
            # Multi-controlled gates stay whole: breaking them up is part of the contest.
            basis = ours.basis if name == QBNN else "native"
            unrouted = replace(self.options[name], device=None, basis=basis)
            build = self._textbook if name == TEXTBOOK else self._with_qbnn
            self.sources[name] = runner.pool.submit(build, job, unrouted)
        for name in self.circuits:
            self.sources[name] = runner.pool.submit(self._given, name)

    @property
    def is_whole(self) -> bool:
        """Whether whole searches are compared, and not one iteration of each."""
        return isinstance(self.job, Task) and self.ours.part == "all" and self.ours.iterations != 1

    def check_options(self) -> None:
        """Raises what qbnn's own compiler has against the model or the options."""
        with suppress(Stopped):
            self.sources[QBNN].result()

    def pairs(self, compilers: list[str]) -> list[tuple[str, str]]:
        """Each compiler with each source. A user's circuit is also counted as it stands."""
        pairs = [(name, source) for name in compilers for source in (*self.options, *self.circuits)]
        return pairs + [(NONE, source) for source in self.circuits]

    def row(self, compiler: str, source: str) -> Row | None:
        """None for a backend that turns out not to be a compiler."""
        row = Row(self.label, compiler, source, "ok")
        try:
            entry = self._compile(compiler, source)
            if isinstance(entry, Absent):
                if entry.problem is None:
                    return None
                return replace(row, status="missing", detail=sentence(entry.problem))
            options = self.options.get(source, self.ours)
            judged = self.runner.judge(self.probe or self.job, entry, options, _most_cx(source))
        except Stopped as stop:
            return replace(row, status=stop.status, detail=stop.detail)
        except QbnnError as problem:
            if compiler == source == QBNN:
                raise  # the model or the options are at fault
            return replace(row, status="failed", detail=sentence(problem))
        verdict, plan = judged.verdict, entry.plan
        success, is_exact = verdict.success_probability, verdict.success_is_exact
        if plan and plan.success is not None:
            success, is_exact = plan.success, plan.exact
        if not self.is_whole:
            success = None
        return replace(
            row,
            **{name: getattr(judged.cost, name) for name in _COUNTS},
            estimated_success=judged.cost.estimated_success,
            seconds=float(f"{entry.seconds + judged.routing_seconds:.3g}"),
            version=entry.version,
            status="wrong" if verdict.ok is False else "ok",
            verified=verdict.ok,
            exhaustive=verdict.proved,
            proved=verdict.proved,
            checked=verdict.checked,
            counterexample=verdict.counterexample,
            detail=verdict.reason,
            setting=entry.setting,
            best_so_far=bool(entry.cut_short),
            stopped=entry.cut_short,
            success_probability=success,
            success_is_exact=None if success is None else is_exact,
            cx_per_solution=round(judged.cost.cx / Fraction(success)) if success else None,
        )

    def _given(self, name: str) -> Entry:
        """A user's circuit, on the same terms as the other sources."""
        own = self.circuits[name]
        if isinstance(self.job, Circuit):
            return self._symbolic(Entry(own.program, "as given"))
        if not own.is_oracle:
            if not self.is_whole and own.iterations not in (None, 1):
                message = f"it is a search of {own.iterations:,} iterations, and the rest have 1"
                raise error(message, help="use --iterations auto to compare whole searches")
            return Entry(own.program, "as given")
        oracle = as_oracle(self.job, own.program, self.ours)
        if self.ours.part != "all":
            return Entry(oracle, "as given")
        plan = self.sources[TEXTBOOK].result().plan
        assert plan is not None
        return Entry(as_search(oracle, plan, self.ours), "as given, in the plain search", plan=plan)

    def _symbolic(self, entry: Entry) -> Entry:
        if self.probe is None:
            return entry
        program, values = self.probe.linearised(entry.program)
        return replace(entry, program=program, values=values)

    def _with_qbnn(
        self, job: Task | Circuit | Program, options: Options, plan: SearchPlan | None = None
    ) -> Entry:
        return self._symbolic(self.runner.own(compile_with_qbnn, job, options, plan, self.is_whole))

    def _textbook(self, job: Task | Circuit | Program, options: Options) -> Entry:
        entry: Entry = self.runner.own(build_textbook, job, options, self.is_whole)
        return entry

    def _compile(self, compiler: str, source: str) -> Entry | Absent:
        is_own = compiler == QBNN and source in self.options
        try:
            given = self.sources[source].result()
        except Stopped as stop:
            detail = stop.detail if is_own else f"while qbnn built its input: {stop.detail}"
            raise Stopped(stop.status, detail) from None
        if compiler == NONE or (is_own and (source != QBNN or self.ours.device is None)):
            return given
        if is_own:  # it chooses among its circuits by how they route
            return self._with_qbnn(self.job, self.ours, given.plan)
        if compiler == QBNN:
            program = self.circuits[source].program if self.probe else given.program
            entry = self._with_qbnn(program, replace(self.ours, part="all", max_qubits=None))
            return replace(entry, plan=given.plan)
        if written_cx(given.program) > (most := _most_cx(source)):
            raise error(f"a source of over {most:,} CX is not given to other compilers")
        roomy = replace(given.program, width=max(given.program.width, self.allowance))
        try:
            found: Entry | Absent = self.runner.rival(
                compile_with_backend, compiler, replace(given, program=roomy), self.ours
            )
        except Stopped as stop:
            if not isinstance(stop.last, Entry):
                raise
            return replace(stop.last, cut_short=stop.detail)
        return found
