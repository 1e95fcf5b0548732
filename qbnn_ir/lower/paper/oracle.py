"""The paper's oracle, in blocks: count the correct rows, compare, and uncount."""

from itertools import accumulate

from qbnn_ir.angles import PI
from qbnn_ir.ir.blocks import Compare, Increment, Kick, Qft, Score
from qbnn_ir.ir.controls import layer
from qbnn_ir.ir.nodes import Node, Oracle, Repeat, Section, Within, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.paper.wiring import workspace_size
from qbnn_ir.model.task import Task
from qbnn_ir.support.diagnostics import error


def paper_oracle(task: Task) -> Program:
    """The qubits are the weights, the counters, the marker and the workspace."""
    weights = tuple(range(task.network.weight_count))
    sizes = _counter_sizes(task)
    *starts, end = accumulate(sizes, initial=len(weights))
    counters = tuple(tuple(range(a, a + size)) for a, size in zip(starts, sizes, strict=True))
    flags = tuple(range(end, end + len(counters))) if len(counters) > 1 else ()
    marker = end + len(flags)
    workspace = range(marker + 1, marker + 1 + workspace_size(task.network))

    count: Node
    if task.method == "qpe":
        count = seq(*(_estimate(task, *pair, workspace) for pair in enumerate(counters)))
    else:
        count = Score(task, tuple(Increment(*pair) for pair in enumerate(counters)), workspace)
    compare = Compare(counters, tuple(goal.minimum for goal in task.goals), flags, marker)

    line = task.span.line if task.span else 0
    body = Within(count, Section("compare", compare, line))
    oracle = Oracle(body, line, criterion=task.criterion)
    return Program(task.name, workspace.stop, oracle, len(weights))


def _counter_sizes(task: Task) -> list[int]:
    sizes = [max(goal.total.bit_length(), 1) for goal in task.goals]
    if task.counter_bits is not None and task.counter_bits < sizes[0]:
        message = f"{task.counter_bits} counter bits cannot count to {task.dataset.total}"
        raise error(message, task.span, f"write counter_bits = {sizes[0]} or more")
    return [task.counter_bits or sizes[0], *sizes[1:]]


def _estimate(task: Task, goal: int, counter: tuple[int, ...], workspace: range) -> Node:
    """Phase estimation. The paper's step of `pi / rows` is exact only for a power of two."""
    step = 2 * PI / 2 ** len(counter)
    powers = (
        Repeat(2**power, Score(task, (Kick(goal, qubit, step),), workspace))
        for power, qubit in enumerate(reversed(counter))
    )
    line = task.span.line if task.span else 0
    return seq(
        Section("counter", layer("h", counter), line),
        seq(*powers),
        Section("inverse QFT", Qft(counter, inverted=True), line),
    )
