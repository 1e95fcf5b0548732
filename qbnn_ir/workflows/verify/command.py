"""`verify`: the final gates of an oracle or a search, against the reference evaluator."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from qbnn_ir.analysis.cost import count
from qbnn_ir.angles import evaluate
from qbnn_ir.ir.nodes import Amplify, Gate, Node, Repeat, Section, Seq
from qbnn_ir.ir.program import DIFFUSER, MEASURE, ORACLE, PREPARE, Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.model import Model
from qbnn_ir.model.strings import from_text
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.sim.clusters.unitaries import Steps, to_steps
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import SWEPT_WEIGHTS, Limit
from qbnn_ir.workflows.verify.cutting import cut_search
from qbnn_ir.workflows.verify.parts import Verifier
from qbnn_ir.workflows.verify.result import Verdict

SAMPLES = 4096
SAMPLED_STRINGS = Limit("strings to sample", 2**20, "run again with another --seed for more")
ENUMERATED_WEIGHTS = replace(
    SWEPT_WEIGHTS, what="weights to check exhaustively", advice="leave out --exhaustive"
)
MOST_GATES = 5_000_000

_OUTLINE = re.compile(f"{ORACLE}|{PREPARE}( {ORACLE} {DIFFUSER})+( {MEASURE})?")


def verify(
    model: Model | Task,
    circuit: Any = None,
    *,
    exhaustive: bool = False,
    samples: int = SAMPLES,
    include: Sequence[str] = (),
    **options: Any,
) -> Verdict:
    """Check what we compile with these options, or `circuit`, against the model.

    `circuit` is a path, QASM text or an SDK's circuit, with weight `i` on qubit `i`. `include`
    names weight strings that a sample must hold.
    """
    settings = Options.of(**options)
    task = model.task(settings.name) if isinstance(model, Model) else model
    if not isinstance(task, Task):
        raise error(f"verify checks a train job, not a {type(task).__name__}")
    if settings.iterations is None and not settings.exact_amplification:
        settings = replace(settings, iterations=1)  # they are all alike, and `auto` costs a sweep
    compilation = compile_job(task, settings)
    assert isinstance(compilation.job, Task)
    if circuit is None:
        program = compilation.program
    else:
        from qbnn_ir.targets.readers.reading import read

        program = read(circuit, task.network.weight_count)
    return verify_program(
        compilation.job,
        program,
        angle=evaluate(compilation.phase),
        exhaustive=exhaustive,
        samples=samples,
        include=include,
        seed=settings.seed,
    )


def verify_program(
    task: Task,
    program: Program,
    *,
    angle: float = math.pi,
    exhaustive: bool = False,
    samples: int = SAMPLES,
    include: Sequence[str] = (),
    seed: int = 0,
) -> Verdict:
    """Check a bare oracle or a whole search, with or without sections.

    `angle` is the phase that the oracle and the diffuser give.
    """
    width = task.network.weight_count
    _check_request(width, program, exhaustive, samples, include)
    named = from_text(include).reshape(len(include), width)
    verifier = Verifier(task, angle, exhaustive, samples, named, seed)

    outline = list(_outline(program.body))
    has_sections = _OUTLINE.fullmatch(" ".join(section.name for section in outline))
    sections = list({id(section): section for section in outline}.values())
    size = count(replace(program, body=Seq(tuple(sections))) if has_sections else program).gates
    if size > MOST_GATES:
        return Verdict(None, reason=f"{size:,} gates are over the limit of {MOST_GATES:,}")
    if not has_sections:
        return _check_gates(verifier, unroll(program.body), program.width)
    measured = [Gate("measure", (weight,)) for weight in range(width)]
    if sections[-1].name == MEASURE and sorted(unroll(sections.pop())) != measured:
        return Verdict(False, reason="the search does not end by measuring each weight once")
    return verifier.check((s.name, _diagonal(s, width, program.width)) for s in sections)


def _check_request(
    width: int, program: Program, exhaustive: bool, samples: int, include: Sequence[str]
) -> None:
    if program.width < width:
        raise error(f"the circuit has {program.width} qubits, but the model has {width} weights")
    if unbound := program.inputs + program.parameters:
        raise error(f"the circuit has an unbound parameter, {unbound[0]}", help="bind it first")
    if exhaustive:
        ENUMERATED_WEIGHTS.check(width)
    if samples < 1:
        raise error(f"samples must be a whole number from 1 up, not {samples}")
    SAMPLED_STRINGS.check(samples)
    for string in include:
        if not re.fullmatch(f"[01]{{{width}}}", string):
            raise error(f"a weight string of this model is {width} digits 0 or 1, not '{string}'")


def _outline(node: Node) -> Iterator[Section]:
    """The outermost sections in order, with a loop as two rounds and any other node unnamed."""
    match node:
        case Section():
            yield node
        case Amplify():
            yield from _outline(node.steps)
        case Seq():
            for child in node.nodes:
                yield from _outline(child)
        case Repeat():
            yield from list(_outline(node.body)) * (1 if node.count == 1 else 2)
        case _:
            yield Section("", node)


def _diagonal(section: Section, weight_count: int, width: int) -> Steps:
    """H on every weight takes the uniform state to 0, and the diffuser to an oracle for 0."""
    hadamards = [Gate("h", (weight,)) for weight in range(weight_count)]
    before = hadamards if section.name == DIFFUSER else []
    after = hadamards if section.name != ORACLE else []
    return to_steps([*before, *unroll(section), *after], width)


def _check_gates(verifier: Verifier, gates: list[Gate], width: int) -> Verdict:
    """A circuit that ends by measuring is a search. Any other is one only if it cuts like one."""
    weight_count = verifier.task.network.weight_count
    measured: set[int] = set()
    while gates and gates[-1].name == "measure":
        measured.update(gates.pop().qubits)
    circuit = to_steps(gates, width)
    if measured & set(range(weight_count)):
        advice = "give the bare oracle, with no preparation, diffuser or measurement"
        verdict = Verdict(None, reason=f"found no oracle and diffuser in this search; {advice}")
        if skipped := set(range(weight_count)) - measured:
            return Verdict(False, reason=f"the search does not measure weight {min(skipped)}")
    elif (verdict := verifier.check([(ORACLE, circuit)])).ok:
        return verdict
    parts = cut_search(circuit, weight_count, verifier.phases)
    return verifier.check(parts) if parts else verdict
