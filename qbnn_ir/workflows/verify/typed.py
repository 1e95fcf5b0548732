"""Checking a program whose parts say what they are. What they say is checked, not believed."""

import math
from collections.abc import Iterator, Sequence

from qbnn_ir.ir.nodes import Amplify, Gate, Node, Oracle, Part, Readout, Repeat
from qbnn_ir.ir.parts import with_iterations
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import children, unroll
from qbnn_ir.model.plan import Stage
from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.workflows.verify import pieces
from qbnn_ir.workflows.verify.pieces import Piece, of_stage, running_order

_STAGES_RUN_TWICE = 6  # the nesting of more is checked at one iteration each


def stages_of(task: Task, search: Amplify) -> tuple[Stage, ...]:
    """A plain search must test every row, whatever its oracle says that it tests."""
    if len(search.stages) == 1 and task.search != "staged":
        return (Stage(task.criterion, search.iterations),)
    return tuple(Stage(stage.oracle.criterion, stage.iterations) for stage in search.stages)


def bare_oracle(program: Program) -> Oracle | None:
    match program.runs():
        case [(Oracle() as oracle, _)]:
            return oracle
    return None


def search_pieces(
    task: Task, search: Amplify, claimed: Sequence[Stage], last_angle: float
) -> list[Piece]:
    """Inner stages must give a sign, as running them again is to undo them."""
    weights = task.network.weight_count
    found = [pieces.preparation(search.preparation.body, weights)]
    for number, (stage, claim) in enumerate(zip(search.stages, claimed, strict=True)):
        angle, place = last_angle if stage is search else math.pi, of_stage(number, len(claimed))
        tested = task.restricted(claim.criterion)
        found.append(pieces.oracle(stage.oracle.body, tested, angle, stage=place))
        found.append(pieces.diffuser(stage.reflection.body, weights, angle, place))
    return found


def fault_in_outline(task: Task, program: Program, claimed: Sequence[Stage]) -> str | None:
    """What is wrong with how a search is put together, whatever its parts do."""
    search = program.search
    assert search is not None
    measured = [Gate("measure", (weight,)) for weight in range(task.network.weight_count)]
    nodes = children(program.body) if program.body is not search else (search,)
    match nodes:
        case [Amplify()]:
            pass
        case [Amplify(), Readout(body=body)]:
            if sorted(unroll(body)) != measured:
                return "the search does not end by measuring each weight once"
        case _:
            return "the search has gates outside its preparation, oracles, diffusers and readout"

    if [stage.iterations for stage in search.stages] != [stage.iterations for stage in claimed]:
        return "the search does not have the stages and iterations of its plan"
    if not all(_fits(stage.criterion, task) for stage in claimed):
        return "an oracle names rows or goals that the model does not have"
    return None if _nests(program) else "the stages do not run in the order that nests them"


def _fits(criterion: Criterion, task: Task) -> bool:
    in_range = all(0 <= row < len(task.dataset) for row in criterion.rows)
    return in_range and len(criterion.minimums) == len(task.goals)


def _nests(program: Program) -> bool:
    """Whether the loops that emitters write are the nested amplification, at a few iterations."""
    assert program.search is not None
    counts = [stage.iterations for stage in program.search.stages]
    most = 2 if len(counts) <= _STAGES_RUN_TWICE else 1
    short = with_iterations(program, *(min(count, most) for count in counts)).search
    assert short is not None
    stages: list[tuple[Node, Node, int]] = [
        (stage.oracle, stage.reflection, stage.iterations) for stage in short.stages
    ]
    wanted = [short.preparation, *running_order(stages)]
    return list(map(id, _parts(short.steps))) == list(map(id, wanted))


def _parts(node: Node) -> Iterator[Node]:
    if isinstance(node, Part | Gate):
        yield node
        return
    for _ in range(node.count if isinstance(node, Repeat) else 1):
        for child in children(node):
            yield from _parts(child)
