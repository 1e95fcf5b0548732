"""The rows of a comparison for one model: who is given what, and what came of it."""

from concurrent.futures import Executor, Future
from dataclasses import replace

from qbnn_ir.lower.paper.oracle import paper_oracle
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.support.diagnostics import QbnnError
from qbnn_ir.support.subprocesses import Stopped, isolated
from qbnn_ir.targets.routing.devices import find_device, is_unsized
from qbnn_ir.workflows.compare.contestants import (
    Entry,
    compile_with_backend,
    compile_with_qbnn,
    judge,
)
from qbnn_ir.workflows.compare.result import PAPER, QBNN, Row
from qbnn_ir.workflows.verify.probe import choose_probe
from qbnn_ir.workflows.verify.result import Verdict

PATIENCE = 60  # the least time limit of a step that is not a rival compiler's, in seconds
_COUNTS = ("qubits", "gates", "cx", "two_qubit", "two_qubit_depth", "depth", "depth_is_exact", "t")


class Contest:
    def __init__(
        self, label: str, job: Task | Circuit, ours: Options, timeout: float, pool: Executor
    ) -> None:
        """Starts to build the two source circuits in the pool."""
        self.label, self.job, self.timeout = label, job, timeout
        self.probe = choose_probe(job, ours.seed) if isinstance(job, Circuit) else None
        self.allowance = (
            job.qubit_count
            if isinstance(job, Circuit)
            else ours.max_qubits or paper_oracle(job).width
        )
        if ours.device is not None:
            # A lattice without a size must be the same one for every compiler.
            device = find_device(ours.device, self.allowance if is_unsized(ours.device) else 1)
            self.allowance = min(self.allowance, len(device.qubits))
            ours = replace(ours, device=device)
        paper = replace(ours, optimize=0, passes=None, measured_uncompute=False)
        self.options = {PAPER: paper, QBNN: ours}
        self.sources = {
            QBNN: pool.submit(self._with_qbnn, replace(ours, device=None)),
            # Multi-controlled gates stay whole: breaking them up is part of the contest.
            PAPER: pool.submit(self._with_qbnn, replace(paper, device=None, basis="native")),
        }

    def row(self, compiler: str, source: str, version: Future[str | None]) -> Row | None:
        """None for a backend that turns out not to be a compiler."""
        row = Row(self.label, compiler, source, "ok")
        try:
            if version.result() is None:
                return None
            row = replace(row, version=version.result())
            entry = self._compile(compiler, source)
        except Stopped as stop:
            return replace(row, status=stop.status, detail=stop.detail)
        except QbnnError as problem:
            if compiler == source == QBNN:
                raise  # the model or the options are at fault
            return replace(row, status="failed", detail=sentence(problem))
        verdict = self._judge(entry)
        return replace(
            row,
            **{name: getattr(entry.cost, name) for name in _COUNTS},
            estimated_success=entry.estimated_success,
            seconds=float(f"{entry.seconds:.3g}"),
            status="wrong" if verdict.ok is False else "ok",
            verified=verdict.ok,
            exhaustive=verdict.exhaustive,
            checked=verdict.checked,
            counterexample=verdict.counterexample,
            detail=verdict.reason,
        )

    def _with_qbnn(self, options: Options) -> Entry:
        return isolated(self.timeout, compile_with_qbnn, self.job, options, self.probe)

    def _compile(self, compiler: str, source: str) -> Entry:
        options = self.options[source]
        if compiler == QBNN:
            is_built = source == QBNN and options.device is None
            return self.sources[source].result() if is_built else self._with_qbnn(options)
        try:
            program = self.sources[source].result().program
        except Stopped as stop:
            raise Stopped(stop.status, f"while qbnn built its input: {stop.detail}") from None
        program = replace(program, width=max(program.width, self.allowance))
        return isolated(self.timeout, compile_with_backend, compiler, program, options)

    def _judge(self, entry: Entry) -> Verdict:
        """In another process than the compiler's, which therefore cannot sway it."""
        limit, options = max(self.timeout, PATIENCE), self.options[QBNN]
        try:
            return isolated(limit, judge, self.probe or self.job, entry.program, options)
        except Stopped as stop:
            return Verdict(None, reason=f"the check did not finish: {stop.detail}")
        except QbnnError as problem:
            return Verdict(None, reason=sentence(problem))


def sentence(problem: QbnnError) -> str:
    first = problem.diagnostics[0]
    return "; ".join(filter(None, [first.message, first.help]))
