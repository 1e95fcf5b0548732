"""The plans worth trying for a problem, and the oracles that they give.

A larger budget only ever adds plans, so it never gives a worse result.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.synthesis.builder import Oracle, Plan, build
from qbnn_ir.synthesis.first_layer import Front, Tracking
from qbnn_ir.synthesis.prices import Prices
from qbnn_ir.synthesis.reduction import Problem, reduce_task

# In neuron inputs. Placing a graph takes time and memory that grow as its size squared.
_LARGEST_GRAPH = 20_000
_ALL_GRAPHS = 200_000
_FEW_ROWS = 64
_INPUTS_A_QUBIT = 3  # of kept rows; twice as many fit if all rows are kept, as they share more


class Priced(NamedTuple):
    oracle: Oracle
    price: float  # in T gates if they are the objective, and else in CX


def oracles(task: Task, options: Options, reach: int) -> list[Priced]:
    """Plans that are sure to need far more than `reach` qubits are left out."""
    prices = Prices(options.objective == "t", options.measured_uncompute)
    front = Front(reduce_task(task), prices)
    built = (build(front, plan) for plan in dict.fromkeys(_plans(front, task, options, reach)))
    least = task.network.weight_count
    if least > 3 and options.part == "all" and not options.may_rotate:
        least += 1  # with no spare qubit the diffuser needs small rotations
    return [Priced(replace(o, width=max(o.width, least)), prices(o.body)) for o in built]


def _plans(front: Front, task: Task, options: Options, reach: int) -> Iterator[Plan]:
    fourier = options.may_rotate
    rows, neurons = len(front.problem.rows), front.problem.neurons
    can_track = fourier and bool(front.families)
    tracking: Tracking = "cheapest" if can_track else "none"
    yield Plan(tracking, 0, fourier, sealed=True)
    is_tight = options.max_qubits is not None or options.objective == "qubits"
    if can_track and (is_tight or rows * len(neurons) <= _ALL_GRAPHS // 10):
        yield Plan("tables", 0, fourier, sealed=True)

    may_keep = task.method != "qpe" or not fourier  # phase estimation is the Fourier counter
    tracked = {signal for family in front.families for signal in family}
    for style in dict.fromkeys([tracking, "none"]):
        opened = [n for signal, n in neurons.items() if style == "none" or signal not in tracked]
        inputs = max(sum(len(neuron.inputs) for neuron in opened), 1)
        varies = any(signal not in neurons for neuron in opened for signal in neuron.inputs)
        if inputs > _LARGEST_GRAPH or (varies and inputs * rows > _ALL_GRAPHS):
            continue
        for kept in _ladder(rows) if style == tracking else [rows]:
            room = min(_INPUTS_A_QUBIT * reach * (1 + (kept == rows)), _LARGEST_GRAPH)
            if kept <= 1 or (kept * inputs <= room and may_keep):
                yield from _variants(Plan(style, kept, fourier), front.problem, options, reach)


def _ladder(rows: int) -> list[int]:
    """How many rows to keep. With many rows, a few more are not worth the time to try them."""
    steps = {1, rows // 2, rows}
    if rows <= _FEW_ROWS:
        steps |= {2, 3, *(rows * sixths // 6 for sixths in range(1, 6))}
    return sorted({min(max(kept, 1), rows) for kept in steps})


def _variants(plan: Plan, problem: Problem, options: Options, reach: int) -> Iterator[Plan]:
    yield plan
    if options.measured_uncompute:
        yield replace(plan, in_place=False)
    if options.objective != "depth" or plan.kept < (rows := len(problem.rows)):
        return
    most_lanes = reach // problem.network.weight_count
    counts = [-(-rows // rows_a_lane) for rows_a_lane in (1, 2, 3, 4, 6, 8, 16)]
    yield from (replace(plan, lanes=lanes) for lanes in counts if 1 < lanes <= most_lanes)
    if plan.tracking == "none" and 0 < rows * len(problem.later_weights) < reach:
        counts = [lanes for lanes in (1, 2, 4) if lanes <= min(most_lanes, rows // 2)]
        yield from (replace(plan, lanes=lanes, private=True) for lanes in counts)
