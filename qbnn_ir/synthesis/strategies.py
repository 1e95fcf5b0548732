"""The strategies worth trying for a problem, and the oracles that they give.

A larger budget only ever adds strategies, so it never gives a worse result.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from qbnn_ir.logic.tables import MOST_INPUTS
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.synthesis.builder import Builder, Construction, Strategy
from qbnn_ir.synthesis.first_layer import Tracking
from qbnn_ir.synthesis.prices import Prices
from qbnn_ir.synthesis.reduction import Problem, reduce_task

# Each rung holds strategies that take fewer qubits, and more gates, than the rung before.
Ladder: TypeAlias = list[list[Strategy]]

# In neuron inputs. Placing a graph takes time and memory that grow as its size squared.
_LARGEST_GRAPH = 20_000
_ALL_GRAPHS = 200_000
_FEW_ROWS = 64
_MOST_UNCOUNTED_ROWS = 48  # the tree that replaces a counter is too hard to prove on more
_CHEAP_TABLE = 6  # inputs; past this, counting a narrow neuron afresh takes fewer CX than its table
_HANDFUL = 8  # rows; past this, shared adders beat a tracker only if every row is kept
_INPUTS_A_QUBIT = 3  # of kept rows; twice as many fit if all rows are kept, as they share more


class Priced(NamedTuple):
    oracle: Construction
    price: float  # in T gates if they are the objective, and else in CX


def oracles(task: Task, options: Options, reach: int) -> list[Priced]:
    """Strategies that are sure to need far more than `reach` qubits are left out.

    Where nothing but gates is at stake and the budget is just `reach`, so are those that would only
    save qubits which are there to be used.
    """
    prices = Prices(options.objective == "t", options.measured_uncompute)
    builder = Builder(reduce_task(task), prices)
    single_sign = options.exact_amplification or options.part not in ("all", "oracle")
    least = task.network.weight_count
    if least > 3 and options.part == "all" and not options.may_rotate:
        least += 1  # with no spare qubit the diffuser needs small rotations
    hurried = options.objective in ("cx", "t") and not (options.max_qubits or options.device)
    found: dict[Strategy, Priced] = {}

    def any_fits(strategies: Iterable[Strategy]) -> bool:
        """Builds them all."""
        widths = []
        for strategy in strategies:
            if strategy not in found:
                built = builder.build(replace(strategy, single_sign=single_sign))
                built = replace(built, width=max(built.width, least))
                found[strategy] = Priced(built, prices(built.body))
            widths.append(found[strategy].oracle.width)
        return hurried and any(width <= reach for width in widths)

    ladders = _ladders(builder, task, options, reach)
    if not sum(any(map(any_fits, ladder)) for ladder in ladders):
        any_fits(_narrow(builder, options))
    return list(found.values())


def _narrow(builder: Builder, options: Options) -> Iterator[Strategy]:
    problem, tracking = builder.problem, _best_tracking(builder, options)
    yield Strategy(tracking, 0, options.may_rotate, narrow=True)
    sizes = (len(neuron.inputs) + len(neuron.bias_terms) for neuron in problem.neurons.values())
    if options.may_rotate and any(_CHEAP_TABLE < size <= MOST_INPUTS for size in sizes):
        yield Strategy(tracking, 0, True, narrow=True, table_inputs=_CHEAP_TABLE)
    is_tight = options.max_qubits is not None or options.objective == "qubits"
    is_small = len(problem.rows) * len(problem.neurons) <= _ALL_GRAPHS // 10
    if tracking != "none" and (is_tight or is_small):
        yield Strategy("tables", 0, options.may_rotate, narrow=True)


def _best_tracking(builder: Builder, options: Options) -> Tracking:
    return "cheapest" if options.may_rotate and builder.first_layer.families else "none"


def _ladders(builder: Builder, task: Task, options: Options, reach: int) -> Iterator[Ladder]:
    """One with the first layer tracked, if it can be, and one without."""
    problem, fourier = builder.problem, options.may_rotate
    rows, neurons, best = len(problem.rows), problem.neurons, _best_tracking(builder, options)
    may_keep = task.method != "qpe" or not fourier  # phase estimation is the Fourier counter
    tracked = {signal for family in builder.first_layer.families for signal in family}
    for tracking in dict.fromkeys([best, "none"]):
        others = [n for signal, n in neurons.items() if tracking == "none" or signal not in tracked]
        inputs = max(sum(len(neuron.inputs) for neuron in others), 1)
        reads_data = any(signal not in neurons for neuron in others for signal in neuron.inputs)
        if inputs > _LARGEST_GRAPH or (reads_data and inputs * rows > _ALL_GRAPHS):
            continue
        counting = not may_keep or rows > _MOST_UNCOUNTED_ROWS
        shared = Strategy(tracking, rows, fourier, shared=reads_data, counting=counting)
        ladder: Ladder = []
        for strategy in _by_falling_width(shared, problem, is_last_resort=tracking == best):
            kept = strategy.kept
            room = min(_INPUTS_A_QUBIT * reach * (1 + (kept == rows)), _LARGEST_GRAPH)
            if kept <= 1 or (kept * inputs <= room and may_keep):
                ladder.append(list(_variants(strategy, problem, options, reach)))
        yield ladder


def _by_falling_width(kept: Strategy, problem: Problem, is_last_resort: bool) -> Iterator[Strategy]:
    """From one that keeps every row. With many rows, a few more kept are not worth trying."""
    rows = len(problem.rows)
    counts = {rows}
    if is_last_resort or rows <= _HANDFUL:
        counts |= {1, rows // 2}
        if rows <= _FEW_ROWS:
            counts |= {2, 3, *(rows * sixths // 6 for sixths in range(1, 6))}
    for count in sorted({min(max(count, 1), rows) for count in counts}, reverse=True):
        yield replace(kept, kept=count)
    if is_last_resort and rows > 1:
        yield replace(kept, kept=1, shared=False)
        if any(goal.allows_none for goal in problem.goals):
            yield replace(kept, kept=1, shared=False, counting=True)


def _variants(
    strategy: Strategy, problem: Problem, options: Options, reach: int
) -> Iterator[Strategy]:
    """Strategies of about the same width, any of which may turn out the cheapest."""
    variants = [strategy]
    if strategy.kept == len(problem.rows) and strategy.shared:
        if _is_a_pair(problem):
            variants.append(replace(strategy, shared=False, paired=True))
        elif strategy.kept <= _FEW_ROWS:
            variants.append(replace(strategy, shared=False))
    yield from variants
    if options.measured_uncompute:
        yield from (replace(variant, in_place=False) for variant in variants)
    if options.objective == "depth" and strategy.kept == len(problem.rows):
        yield from _side_by_side(replace(strategy, shared=False, shallow=True), problem, reach)


def _is_a_pair(problem: Problem) -> bool:
    """Whether two rows must both be right, and one neuron decides that."""
    if (len(problem.rows), len(problem.neurons), len(problem.goals)) != (2, 1, 1):
        return False
    return problem.goals[0].allows_none and problem.checked.shape[1] == 1


def _side_by_side(strategy: Strategy, problem: Problem, reach: int) -> Iterator[Strategy]:
    """For depth: copies of the weights let rows run at the same time."""
    yield strategy
    rows, most_lanes = len(problem.rows), reach // problem.network.weight_count
    counts = [-(-rows // rows_a_lane) for rows_a_lane in (1, 2, 3, 4, 6, 8, 16)]
    yield from (replace(strategy, lanes=lanes) for lanes in counts if 1 < lanes <= most_lanes)
    if strategy.tracking == "none" and 0 < rows * len(problem.later_weights) < reach:
        counts = [lanes for lanes in (1, 2, 4) if lanes <= min(most_lanes, rows // 2)]
        yield from (replace(strategy, lanes=lanes, private=True) for lanes in counts)
