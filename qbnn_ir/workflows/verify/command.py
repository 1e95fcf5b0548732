"""`verify`: the final gates of an oracle or a search, against the model."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from qbnn_ir.analysis.cost import count
from qbnn_ir.angles import evaluate
from qbnn_ir.ir.program import Program
from qbnn_ir.model.model import Model
from qbnn_ir.model.plan import SearchPlan, Stage
from qbnn_ir.model.strings import from_text
from qbnn_ir.model.task import Task
from qbnn_ir.options import CompileOptions, Options
from qbnn_ir.pipeline import Compilation, compile_job
from qbnn_ir.proof.budget import Deadline
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import QbnnError, error
from qbnn_ir.support.limits import SWEPT_WEIGHTS, Limit
from qbnn_ir.workflows.verify import pieces, typed
from qbnn_ir.workflows.verify.flat import check_flat, misplaced_weights, with_weights_at
from qbnn_ir.workflows.verify.outcome import QUICKLY_COUNTED, with_success
from qbnn_ir.workflows.verify.parts import MOST_GATES, Verifier
from qbnn_ir.workflows.verify.result import Verdict

SAMPLES = 4096
TIME_LIMIT = 120.0
SAMPLED_STRINGS = Limit("strings to sample", 2**20, "run again with another --seed for more")
ENUMERATED_WEIGHTS = replace(
    SWEPT_WEIGHTS, what="weights to check exhaustively", advice="leave out --exhaustive"
)
_KINDS = {"controlled-oracle": "controlled", "bit-oracle": "bit"}


class Effort(TypedDict, total=False):
    """As for `verify`. With `sample=False`, what cannot be proved is undecided at once."""

    time_limit: float
    exhaustive: bool
    samples: int
    include: Sequence[str]
    sample: bool


def verify(
    model: Model | Task,
    circuit: Any = None,
    *,
    time_limit: float = TIME_LIMIT,
    exhaustive: bool = False,
    samples: int = SAMPLES,
    include: Sequence[str] = (),
    weights_at: str | Sequence[int | str] | None = None,
    **options: Unpack[CompileOptions],
) -> Verdict:
    """Prove that a circuit is right for every weight string, or else check it on a sample.

    Args:
        model: A model with a train job, or the job itself.
        circuit: A path, QASM text or an SDK's circuit. By default, what `compile` gives.
        time_limit: The CPU seconds that the proof may take. After that, strings are sampled.
        exhaustive: Run every weight string through a simulator, in place of a proof.
        samples: How many strings to check if there is no proof.
        include: Weight strings that a sample must hold.
        weights_at: The registers or qubits of `circuit` that hold the weights, if not the first.
        **options: The options of `compile`.

    Returns:
        A verdict. `ok` is True, False, or None for undecided, and `proved` says whether every
        string was covered. A fault comes with a `counterexample`.

    Examples:
        >>> verdict = qbnn.verify(qbnn.load("examples/deep4431.qbnn"), part="oracle")
        >>> verdict.proved, verdict.checked == 2**31
        (True, True)
    """
    settings = Options.of(**options)
    task = model.task(settings.name) if isinstance(model, Model) else model
    if not isinstance(task, Task):
        raise error(f"verify checks a train job, not a {type(task).__name__}")
    weights, compilation = task.network.weight_count, compile_job(task, settings)
    _check_effort(weights, time_limit, exhaustive, samples, include)
    effort = Effort(time_limit=time_limit, exhaustive=exhaustive, samples=samples, include=include)
    if circuit is None:
        if weights_at is not None:
            raise error("--weights-at is for a circuit of your own", help="add --circuit FILE")
        return verify_compilation(compilation, **effort)
    from qbnn_ir.targets.readers.reading import read

    program = read(circuit, weights)
    if weights_at is not None:
        program = with_weights_at(program, weights_at, weights + (settings.part in _KINDS))
    verdict = verify_compilation(compilation, program, **effort)
    if not verdict.ok and settings.search is None and compilation.is_search:
        verdict = _if_staged(task, settings, program, effort) or verdict
    hint = "" if verdict.ok else misplaced_weights(program, weights)
    return replace(verdict, reason=verdict.reason + hint)


def verify_compilation(
    compilation: Compilation, circuit: Program | None = None, **effort: Unpack[Effort]
) -> Verdict:
    """Check the compiled program, or another that is to do the same up to a global phase."""
    task, options = compilation.job, compilation.options
    assert isinstance(task, Task)
    needs_plan = task.search == "staged" or options.exact_amplification or compilation.given_plan
    if circuit is not None:
        plan = compilation.plan if needs_plan and compilation.is_search else None
        kind = _KINDS.get(options.part, "phase")
        return verify_program(task, circuit, plan=plan, kind=kind, seed=options.seed, **effort)
    is_cheap = task.network.weight_count <= QUICKLY_COUNTED or task.solutions is not None
    if compilation.is_search and task.iterations is None and not (needs_plan or is_cheap):
        # Every iteration is the same gates, and only their number would need the long count.
        once = compile_job(task, options, SearchPlan((Stage(task.criterion, 1),)))
        verdict = verify_compilation(once, **effort)
        return replace(verdict, stages=None, success_probability=None, best_iterations=None)
    plan = compilation.plan if compilation.is_search else None
    program, kind = compilation.program, _KINDS.get(options.part, "phase")
    return verify_program(
        task, program, plan=plan, kind=kind, exact_phase=True, seed=options.seed, **effort
    )


def verify_program(
    task: Task,
    program: Program,
    *,
    plan: SearchPlan | None = None,
    kind: str | None = None,
    exact_phase: bool = False,
    seed: int = 0,
    **effort: Unpack[Effort],
) -> Verdict:
    """Check a bare oracle of some `kind`, or a whole search that is to follow `plan`.

    With `exact_phase`, a bare oracle may leave no global phase.
    """
    weights, oracle = task.network.weight_count, typed.bare_oracle(program)
    kind = kind or (oracle.kind if oracle else "phase")
    if program.width < (needed := weights + (kind != "phase")):
        what = f"{weights} weights" + " and the oracle needs one more qubit" * (needed > weights)
        raise error(f"the circuit has {program.width} qubits, but the model has {what}")
    if unbound := program.inputs + program.parameters:
        raise error(f"the circuit has an unbound parameter, {unbound[0]}", help="bind it first")
    verifier = _verifier(weights, program, seed, **effort)
    angle = evaluate(plan.angle) if plan else math.pi

    if search := program.search:
        stages = plan.stages if plan else typed.stages_of(task, search)
        if fault := typed.fault_in_outline(task, program, stages):
            return Verdict(False, reason=fault)
        verdict = verifier.check(typed.search_pieces(task, search, stages, angle))
    elif oracle:
        phase = -evaluate(program.global_phase) if exact_phase else None
        piece = pieces.oracle(oracle.body, task, angle, kind)
        return verifier.check([replace(piece, global_phase=phase)])
    elif (size := count(program).gates) > MOST_GATES:
        return Verdict(None, reason=f"{size:,} gates are over the limit of {MOST_GATES:,}")
    else:
        is_plain = not plan or [stage.criterion for stage in plan.stages] == [task.criterion]
        staged = None if is_plain or not plan else plan.stages
        verdict = check_flat(verifier, task, program, angle, kind, staged)
        if verdict.stages is None:
            return verdict
        stages = (
            staged if staged and any(verdict.stages) else (Stage(task.criterion, *verdict.stages),)
        )
    return with_success(verdict, task, stages, angle, plan) if verdict.ok else verdict


def _if_staged(task: Task, options: Options, program: Program, effort: Effort) -> Verdict | None:
    """A whole search that fails as a plain one may be the staged search of the same options."""
    if not program.readout or task.network.weight_count > QUICKLY_COUNTED:
        return None
    try:
        staged = compile_job(task, replace(options, search="staged"))
        if len(staged.plan.stages) < 2:
            return None
    except QbnnError:
        return None
    verdict = verify_compilation(staged, program, **effort)
    return verdict if verdict.ok else None


def _verifier(
    weights: int,
    program: Program,
    seed: int,
    time_limit: float = TIME_LIMIT,
    exhaustive: bool = False,
    samples: int = SAMPLES,
    include: Sequence[str] = (),
    sample: bool = True,
) -> Verifier:
    _check_effort(weights, time_limit, exhaustive, samples, include)
    named = from_text(include).reshape(len(include), weights)
    deadline, routed = Deadline.after(time_limit), bool(program.layout)
    return Verifier(
        weights, program.width, deadline, exhaustive, samples * sample, named, seed, routed
    )


def _check_effort(
    weights: int, time_limit: float, exhaustive: bool, samples: int, include: Sequence[str]
) -> None:
    if not isinstance(time_limit, int | float) or not time_limit >= 0:
        raise error(f"time_limit must be a number of seconds from 0 up, not {time_limit!r}")
    if exhaustive:
        ENUMERATED_WEIGHTS.check(weights)
    SAMPLED_STRINGS.check(whole("samples", samples, 1))
    for string in include:
        if not re.fullmatch(f"[01]{{{weights}}}", string):
            raise error(f"a weight string of this model is {weights} digits 0 or 1, not '{string}'")
