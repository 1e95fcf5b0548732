"""`compare`: the same model through each compiler, with every output checked."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import replace
from importlib import metadata
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeAlias

from qbnn_ir import targets
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.model import Model
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.diagnostics import QbnnError, error, unknown
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.support.subprocesses import Stopped, isolated
from qbnn_ir.workflows.compare.contestants import compiler_version
from qbnn_ir.workflows.compare.result import PAPER, QBNN, Comparison, Row
from qbnn_ir.workflows.compare.rows import PATIENCE, Contest, sentence

Subject: TypeAlias = Model | Task | Circuit

_EMITTERS = ("qasm2", "qasm3", "ibm")  # built-in backends with no optimiser
_LONGEST_TIMEOUT = 1_000_000


def compare(
    models: Subject | Iterable[Subject],
    *,
    compilers: Sequence[str] | None = None,
    timeout: float = 30,
    workers: int | None = None,
    **options: Any,
) -> Comparison:
    """Give the paper's circuit and qbnn's to each compiler, and count and verify what comes out.

    The compilers are qbnn and every backend that has `optimize`. Each gets `timeout` seconds for
    each circuit, and `workers` run at once. A search has one iteration unless told otherwise.
    """
    if not (isinstance(timeout, Real) and 0 < timeout <= _LONGEST_TIMEOUT):
        raise error(f"timeout must be above 0 and at most {_LONGEST_TIMEOUT:,} s, not {timeout!r}")
    if workers is not None and not (isinstance(workers, Integral) and workers > 0):
        raise error(f"workers must be a whole number from 1 up, not {workers!r}")
    settings = _common(Options.of(**options))
    jobs = _labelled(models, settings)
    names = _compiler_names(compilers)
    pool = ThreadPoolExecutor(workers or min(os.cpu_count() or 1, 4))
    try:
        contests = [Contest(*job, settings, timeout, pool) for job in jobs.items()]
        rows = _rows(contests, names, timeout, pool)
    finally:
        pool.shutdown(cancel_futures=True)
    if absent := set(compilers or ()) - {row.compiler for row in rows}:
        raise error(f"the {min(absent)} backend has no optimiser to compare")
    rows.sort(key=lambda row: (list(jobs).index(row.model), names.index(row.compiler), row.source))
    is_search = settings.part == "all" and any(isinstance(job, Task) for job in jobs.values())
    device = settings.device
    return Comparison(
        tuple(rows),
        {
            "iterations": settings.iterations if is_search else None,
            "basis": settings.basis,
            "device": device and str(getattr(device, "name", device)),
            "seed": settings.seed,
            "timeout": float(timeout),
        },
    )


def _rows(contests: list[Contest], names: list[str], timeout: float, pool: Executor) -> list[Row]:
    """A step waits only for steps that were submitted before it, so no worker is ever stuck."""
    versions = {name: pool.submit(_version, name, timeout) for name in names}
    # Our own rows come first and alone, since they show up bad options. Then the slow ones.
    pairs = [(name, source) for source in (PAPER, QBNN) for name in reversed(names)]
    own = [pair for pair in pairs if pair == (QBNN, QBNN)]
    rows: list[Row] = []
    with progress_bar("comparing", len(pairs) * len(contests), "row") as bar:
        for stage in own, [pair for pair in pairs if pair not in own]:
            for finished in as_completed(
                pool.submit(contest.row, name, source, versions[name])
                for name, source in stage
                for contest in contests
            ):
                rows += filter(None, [finished.result()])
                bar.update()
    return rows


def _common(options: Options) -> Options:
    """Counts compare only in one basis, and one iteration is the unit of a search's cost."""
    if options.iterations is None:
        options = replace(options, iterations="auto" if options.exact_amplification else 1)
    return replace(options, basis="cx") if options.basis == "native" else options


def _labelled(models: Subject | Iterable[Subject], options: Options) -> dict[str, Task | Circuit]:
    """Each job, with the options' overrides, under the name of its file or else its own."""
    jobs: dict[str, Task | Circuit] = {}
    for model in models if isinstance(models, Iterable) else [models]:
        if not isinstance(model, Subject):
            raise error(f"cannot compare a {type(model).__name__}", help="pass the loaded model")
        job = model.compilable(options.name) if isinstance(model, Model) else model
        file = model.file if isinstance(model, Model) else "<model>"
        label = job.name if file.startswith("<") else Path(file).stem
        while label in jobs:
            label += "'"
        jobs[label] = compile_job(job, options).job
    if not jobs:
        raise error("there is nothing to compare", help="pass one model or more")
    return jobs


def _compiler_names(wanted: Sequence[str] | None) -> list[str]:
    others = sorted(set(targets.names()) - {*_EMITTERS}, key=lambda name: (name != "qiskit", name))
    known = [QBNN, *others]
    for name in wanted or ():
        if name not in known:
            raise unknown("compiler", name, known)
    return [name for name in known if not wanted or name in wanted]


def _version(name: str, timeout: float) -> str | None:
    if name == QBNN:
        return metadata.version(QBNN)
    try:
        return isolated(max(timeout, PATIENCE), compiler_version, name)
    except QbnnError as problem:
        raise Stopped("missing", sentence(problem)) from None
