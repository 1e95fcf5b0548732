"""`estimate`: the qubits and time of a whole search on a fault-tolerant machine."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from qbnn_ir.analysis.cost import count
from qbnn_ir.frontend.load import load
from qbnn_ir.model.model import Model
from qbnn_ir.model.task import Task
from qbnn_ir.options import CompileOptions, Options
from qbnn_ir.passes.registry import SYNTHESIS
from qbnn_ir.pipeline import Compilation, compile_job
from qbnn_ir.support.diagnostics import error, quoted
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.workflows.compiling.cost import SearchCost, cost_of
from qbnn_ir.workflows.estimate.result import ResourceEstimate, ResourceEstimates
from qbnn_ir.workflows.estimate.rivals import annealing_time, exhaustive_time
from qbnn_ir.workflows.estimate.surface_code import Hardware, estimator, machines, undominated

Subject: TypeAlias = Model | Task | str | os.PathLike[str]

ANY_WIDTH = 1_000_000
_WORTH_A_MIDDLE = 3  # as a ratio of the widest circuit to the narrowest


def estimate(
    *models: Subject | Iterable[Subject],
    error_rate: float = Hardware.error_rate,
    error_budget: float = Hardware.error_budget,
    gate_ns: float = Hardware.gate_ns,
    measurement_ns: float = Hardware.measurement_ns,
    time_limit: float = 2,
    **options: Unpack[CompileOptions],
) -> Any:
    """Estimate the physical qubits and the run time of a whole search on a surface code.

    It needs the extra `estimate`. Nothing leaves this computer.

    Args:
        *models: Models, train jobs or `.qbnn` files, or lists of them.
        error_rate: Of each physical gate and measurement.
        error_budget: The chance to allow of a logical error anywhere in one run.
        gate_ns: How long a physical gate takes, in nanoseconds.
        measurement_ns: How long a physical measurement takes.
        time_limit: CPU seconds to spend on timing annealing, for each model.
        **options: As for `compile`, but the defaults suit a fault-tolerant machine: a staged
            search, the fewest T gates, Clifford+T, measured uncomputation and no qubit budget.

    Returns:
        For one model, a `ResourceEstimate`: the counts, `physical_qubits` and `seconds`, the
        `tradeoff` between those two, and the `classical` times. For several, an object with one
        of those for each in `estimates`.

    Examples:
        >>> result = qbnn.estimate("examples/edge2x2.qbnn")
        >>> result.physical_qubits > 1000 * result.logical_qubits
        True
    """
    hardware = Hardware(error_rate, error_budget, gate_ns, measurement_ns)
    if not (isinstance(time_limit, Real) and 0 < time_limit < math.inf):
        raise error(f"time_limit must be a positive number, not {quoted(time_limit)}")
    given = Options.of(**options)
    if given.part != "all" or given.device is not None:
        raise error("`estimate` is for the whole search on a surface code: no part or device")
    tasks = list(_tasks(models, given.name))
    if not tasks:
        raise error("there is nothing to estimate", help="pass one model or more")
    estimator()  # if it is missing, say so before the work
    found = []
    with progress_bar("estimating", len(tasks), " models") as bar:
        for label, task in tasks:
            compilation = compile_job(task, fault_tolerant(task, options))
            found.append(_estimate(label, compilation, hardware, time_limit))
            bar.update()
    return found[0] if len(found) == 1 else ResourceEstimates(tuple(found))


def fault_tolerant(task: Task, given: CompileOptions) -> Options:
    """The given options, and for the rest what a fault-tolerant machine wants."""
    chosen = {name: value for name, value in given.items() if value is not None}
    asked = Options.of(**chosen)
    is_paper = not asked.optimize or asked.passes is not None
    # These two need rotations that Clifford and T gates cannot express exactly.
    rotates = asked.exact_amplification or (is_paper and (asked.method or task.method) == "qpe")
    defaults = {
        "search": task.search or ("plain" if is_paper else "staged"),
        "objective": "t",
        "basis": "cx" if rotates else "clifford+t",
        "measured_uncompute": not is_paper,
        "max_qubits": None if is_paper else ANY_WIDTH,
    }
    in_file = task.iterations if task.search is None else None
    if isinstance(in_file if asked.iterations is None else asked.iterations, int):
        defaults["search"] = "plain"  # a staged search would choose its own iterations
    return Options.of(**defaults | chosen)


def _tasks(models: Iterable[Any], name: str | None) -> Iterator[tuple[str, Task]]:
    """Each under the name of its file, or else its own."""
    for given in models:
        model = load(given) if isinstance(given, str | os.PathLike) else given
        if isinstance(model, Model):
            task = model.task(name)
            yield task.name if model.file.startswith("<") else Path(model.file).stem, task
        elif isinstance(model, Task):
            yield model.name, model
        elif isinstance(model, list | tuple):
            yield from _tasks(model, name)
        else:
            raise error(f"`estimate` takes a train job, not a {type(model).__name__}")


def _estimate(
    label: str, compilation: Compilation, hardware: Hardware, time_limit: float
) -> ResourceEstimate:
    task, cost, counts = compilation.job, cost_of(compilation), count(compilation.program)
    assert isinstance(task, Task) and isinstance(cost, SearchCost)
    own = machines(cost.qubits, counts, hardware)
    others = (machines(c.program.width, count(c.program), hardware) for c in _narrower(compilation))
    options, defaults = asdict(compilation.options), asdict(Options())
    return ResourceEstimate(
        model=label,
        weights=task.network.weight_count,
        marked=cost.marked,
        marked_is_exact=cost.marked_is_exact,
        search=cost.search,
        stages=cost.stages,
        success_probability=cost.success_probability,
        logical_qubits=cost.qubits,
        toffoli=cost.toffoli,
        t=counts.t_gates,
        t_depth=cost.t_depth,
        depth_is_exact=cost.depth_is_exact,
        rotations=counts.rotations,
        measurements=counts.measurements,
        hardware=hardware,
        physical_qubits=own[0].physical_qubits,
        seconds=own[0].seconds,
        tradeoff=tuple(undominated([*own, *(machine for found in others for machine in found)])),
        classical=(
            exhaustive_time(task, cost.marked, min(time_limit, 0.1)),
            annealing_time(task, time_limit, compilation.options.seed),
        ),
        options={name: value for name, value in options.items() if value != defaults[name]},
        notes=tuple(_binding_budget(compilation)),
    )


def _narrower(compilation: Compilation) -> Iterator[Compilation]:
    """The same stages on the fewest qubits, and on a number in between if there is room."""
    if SYNTHESIS not in compilation.passes:
        return
    basis = "native" if compilation.options.may_rotate else "clifford+t"
    tight = _again(compilation, objective="qubits", basis=basis)
    least = max(tight.oracles(stage.criterion)[0].width for stage in compilation.plan.stages)
    width = compilation.program.width
    budgets = [math.isqrt(least * width)] if width >= _WORTH_A_MIDDLE * least else []
    for budget in [*budgets, least] if least < width else []:
        yield _again(compilation, max_qubits=budget)


def _binding_budget(compilation: Compilation) -> Iterator[str]:
    budget = compilation.options.max_qubits or ANY_WIDTH
    if SYNTHESIS in compilation.passes and budget < ANY_WIDTH:
        wide = _again(compilation, max_qubits=ANY_WIDTH).program
        now, then = count(compilation.program).t_gates, count(wide).t_gates
        if then < now:
            yield (
                f"the budget of {budget:,} logical qubits binds: with {wide.width:,}, the same "
                f"search takes {then:,} T gates in place of {now:,}; leave out --max-qubits"
            )


def _again(compilation: Compilation, **changes: Any) -> Compilation:
    return compile_job(compilation.job, replace(compilation.options, **changes), compilation.plan)
