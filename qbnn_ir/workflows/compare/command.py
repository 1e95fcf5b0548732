"""`compare`: the same model through each compiler, with every output checked."""

import os
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from qbnn_ir import targets
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.model import Model
from qbnn_ir.model.task import Task
from qbnn_ir.options import CompileOptions, Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import error, unknown
from qbnn_ir.support.progress import progress_bar, working
from qbnn_ir.workflows.compare.own_circuits import read_circuits
from qbnn_ir.workflows.compare.result import NONE, QBNN, Comparison, Row
from qbnn_ir.workflows.compare.rows import Contest
from qbnn_ir.workflows.compare.runner import TIMEOUT, Runner

Subject: TypeAlias = Model | Task | Circuit

_EMITTERS = ("qasm2", "qasm3", "ibm", "pennylane")  # built-in backends with no optimiser
_LONGEST_TIMEOUT = 1_000_000


def compare(
    models: Subject | Iterable[Subject],
    *,
    compilers: Sequence[str] | None = None,
    circuit: Any = None,
    weights_at: str | Sequence[int | str] | None = None,
    timeout: float | None = None,
    workers: int | None = None,
    **options: Unpack[CompileOptions],
) -> Comparison:
    """Give several circuits for a model to each compiler, and count and check what comes out.

    The circuits are the paper's, the textbook's, qbnn's and any of your own. A search has one
    iteration, unless `iterations` or `search` asks for the whole of it.

    Args:
        models: A loaded model, train job or circuit, or several.
        compilers: Names such as "qbnn", "qiskit", "cirq", "tket" and "pyzx". Default: all.
        circuit: Your own circuit for the model: a file, QASM text or an SDK's object. It may
            also be a list of them, or a dictionary of them by name.
        weights_at: The registers or qubits that hold its weights, if they do not come first.
        timeout: Seconds for each compiler on each circuit, after which its best so far is taken.
        workers: How many compilers run at once. Default: one for each core, up to 4.
        **options: As for `compile`.

    Returns:
        A row for each compiler on each circuit. It prints as a table, cheapest first.

    Examples:
        >>> comparison = qbnn.compare(qbnn.load("examples/neuron2.qbnn"), compilers=["qbnn"])
        >>> [(row.source, row.proved) for row in comparison.rows]
        [('paper', True), ('textbook', True), ('qbnn', True)]
    """
    if not (timeout is None or (isinstance(timeout, Real) and 0 < timeout <= _LONGEST_TIMEOUT)):
        raise error(f"timeout must be above 0 and at most {_LONGEST_TIMEOUT:,} s, not {timeout!r}")
    workers = min(os.cpu_count() or 1, 4) if workers is None else whole("workers", workers, 1)
    settings = Options.of(**options)
    if settings.basis == "native":  # counts compare only in one basis
        settings = replace(settings, basis="cx")
    jobs, names = _labelled(models, settings), _compiler_names(compilers)
    circuits = read_circuits(circuit)
    if circuits and len(jobs) > 1:
        raise error("a circuit of your own is for one model", help="compare one file at a time")
    if weights_at is not None and isinstance(job := next(iter(jobs.values())), Task):
        from qbnn_ir.workflows.verify.flat import with_weights_at

        kept = job.network.weight_count + settings.part.endswith("-oracle")
        circuits = {name: with_weights_at(c, weights_at, kept) for name, c in circuits.items()}

    runner = Runner(ThreadPoolExecutor(workers), timeout, threading.Event())
    try:
        with working("checking your circuits"):
            contests = [Contest(*job, settings, circuits, runner) for job in jobs.items()]
        rows = _rows(contests, names, runner.pool)
    finally:
        runner.cancel.set()
        runner.pool.shutdown(cancel_futures=True)
    if absent := set(map(str, names if compilers else ())) - {row.compiler for row in rows}:
        raise error(f"the {min(absent)} backend has no optimiser to compare")
    searches = [contest.ours for contest in contests if isinstance(contest.job, Task)]
    ours, device = (*searches, settings)[0], settings.device
    return Comparison(
        tuple(rows),
        {
            "iterations": ours.iterations if searches and ours.part == "all" else None,
            "search": ours.search if searches and ours.part == "all" else None,
            "part": ours.part if searches else None,
            "objective": settings.objective,
            "basis": settings.basis,
            "device": device and str(getattr(device, "name", device)),
            "seed": settings.seed,
            "timeout": float(timeout or TIMEOUT),
        },
    )


def _rows(contests: list[Contest], names: list[str], pool: Executor) -> list[Row]:
    """A row waits only for its source, which was submitted before it, so no worker gets stuck."""
    wanted = [(contest, *pair) for contest in contests for pair in contest.pairs(names)]
    with progress_bar("comparing", len(wanted), "row") as bar:
        for contest in contests:
            contest.check_options()
        # The slow rows go first, so that the workers finish together.
        slow_first = sorted(wanted, key=lambda entry: entry[1] in (QBNN, NONE, "qiskit"))
        futures = {entry: pool.submit(Contest.row, *entry) for entry in slow_first}
        for finished in as_completed(futures.values()):
            finished.result()
            bar.update()
    return [row for entry in wanted if (row := futures[entry].result())]


def _labelled(models: Subject | Iterable[Subject], options: Options) -> dict[str, Task | Circuit]:
    """Each job, with the options' overrides, under the name of its file or else its own."""
    jobs: dict[str, Task | Circuit] = {}
    is_several = isinstance(models, Iterable) and not isinstance(models, str)
    for model in models if is_several else [models]:  # type: ignore[union-attr]
        if not isinstance(model, Subject):
            advice = "pass the loaded model, and a circuit of your own as `circuit=`"
            raise error(f"cannot compare a {type(model).__name__}", help=advice)
        job = model.compilable(options.name) if isinstance(model, Model) else model
        file = model.file if isinstance(model, Model) else "<model>"
        label = job.name if file.startswith("<") else Path(file).stem
        while label in jobs:
            label += "'"
        overridden = compile_job(job, options).job
        assert isinstance(overridden, Task | Circuit)
        jobs[label] = overridden
    if not jobs:
        raise error("there is nothing to compare", help="pass one model or more")
    return jobs


def _compiler_names(wanted: Any) -> list[str]:
    others = sorted(set(targets.names()) - {*_EMITTERS}, key=lambda name: (name != "qiskit", name))
    known = [QBNN, *others]
    if isinstance(wanted, str):
        wanted = wanted.replace(",", " ").split()
    listed = list(wanted) if isinstance(wanted, Iterable) else [] if wanted is None else [wanted]
    for name in listed:
        if not isinstance(name, str):
            message = f"a compiler is given by its name, and not as a {type(name).__name__}"
            raise error(message, help="pass a circuit of your own as `circuit=`")
        if name not in known:
            raise unknown("compiler", name, known)
    return [name for name in known if not listed or name in listed]
