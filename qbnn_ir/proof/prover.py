"""Proving that a circuit gives the marked strings a phase, and does nothing else."""

import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from oxidd.util import DDMemoryError

from qbnn_ir.ir.nodes import Node
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.task import Task
from qbnn_ir.proof.budget import TOLERANCE, Deadline, TooLarge, Unproved
from qbnn_ir.proof.execution import Execution
from qbnn_ir.proof.machine import Entangled, Machine
from qbnn_ir.proof.marking import Marking, of_task, only_zeros
from qbnn_ir.proof.pairs import run_by_pairs
from qbnn_ir.proof.values import Bdd
from qbnn_ir.synthesis.reduction import reduce_task

_FEW_ROWS = 12  # so few that an oracle is likely to share its adders between them


@dataclass(frozen=True)
class Claim:
    """For any string on the first `inputs` qubits and 0 on the others, a circuit changes no qubit,
    and gives marked strings the phase `angle` over the others."""

    inputs: int
    angle: float
    task: Task | None = None  # None marks the string of zeros; an input after the weights must be 1


@dataclass(frozen=True)
class Attempt:
    proved: bool
    phase: float | None = None  # of the unmarked strings, if it is proved and nothing is measured
    obstacle: str = ""
    suspect: str | None = None  # a string that seems to be treated wrongly


@contextmanager
def _without_collections() -> Iterator[None]:
    """A proof makes millions of small objects that all stay in use, so collecting is wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collections()
def prove(
    body: Node,
    width: int,
    claim: Claim,
    deadline: Deadline,
    routed: bool = False,
    may_unroll: bool = True,
) -> Attempt:
    """`routed` is a hint that the gates hold swaps. Following those means writing them all out."""
    in_pairs, rows = routed and may_unroll, len(claim.task.dataset) if claim.task else 0
    orders = [True, False] if 1 < rows <= _FEW_ROWS else [False, True] if rows > 1 else [False]
    tries = [(grouped, False) for grouped in orders]
    if claim.task and any(goal.minimum == goal.total for goal in claim.task.goals):
        # With no wrong row allowed, a tree may replace the count.
        tries.insert(1, (orders[0], True))
        claim = replace(claim, task=_in_visiting_order(claim.task))
    while True:
        try:
            return _attempt(body, width, claim, deadline, in_pairs, *tries[0])
        except (TooLarge, DDMemoryError):
            if not (tries := tries[1:]):
                return Attempt(False, obstacle=str(TooLarge()))
        except Unproved as problem:
            if in_pairs or not (may_unroll and isinstance(problem, Entangled)):
                return Attempt(False, obstacle=str(problem))
            in_pairs = True


def _in_visiting_order(task: Task) -> Task:
    """The same task, with its rows in the order in which a synthesised oracle takes them.

    A tree's diagrams are small only in that order. It is just a hint: any order means the same.
    """
    visited = reduce_task(task).origins.tolist()
    rows = list(dict.fromkeys([*visited, *range(len(task.dataset))]))
    return replace(task, dataset=task.dataset.take(rows))


def _attempt(
    body: Node,
    width: int,
    claim: Claim,
    deadline: Deadline,
    in_pairs: bool,
    grouped: bool,
    as_tree: bool,
) -> Attempt:
    deadline.check()
    if claim.task is None:
        marking = only_zeros(claim.inputs, deadline)
    else:
        controlled = claim.inputs > claim.task.network.weight_count
        marking = of_task(claim.task, controlled, grouped, deadline)
    algebra = marking.algebra
    if as_tree:
        algebra.cut_every_and()
    machine = Machine(algebra, [algebra.of_variable(v) for v in marking.inputs], width)
    start, execution = machine.saved(), Execution(machine)
    if in_pairs:
        run_by_pairs(unroll(body), machine, execution)
    else:
        execution.run(body)

    for qubit in range(width):
        if not machine.return_to(start.frames[qubit], qubit):
            raise Entangled(qubit)
        if machine.bits[qubit] is not start.bits[qubit]:
            change = algebra.bdd(algebra.xor(machine.bits[qubit], start.bits[qubit]))
            if refuted := _refutation(marking, change, f"qubit {qubit} seems to change"):
                return refuted
    assert machine.phase is not None
    machine.phase.add(marking.marked, -claim.angle)
    wrong, rounding = machine.phase.nonzero(machine.outcomes)
    if refuted := _refutation(marking, wrong, "a phase seems to be wrong"):
        return refuted
    if (error := machine.error + rounding) > TOLERANCE:
        raise Unproved(f"its angles are too inexact (error up to {error:.1g})")
    phase = math.remainder(machine.phase.constant, math.tau) if machine.knows_global_phase else None
    return Attempt(True, phase)


def _refutation(marking: Marking, wrong: Bdd, obstacle: str) -> Attempt | None:
    ones = marking.algebra.witness(wrong)
    if ones is None:
        return None
    string = "".join(str(int(variable in ones)) for variable in marking.inputs)
    return Attempt(False, obstacle=obstacle, suspect=string)
