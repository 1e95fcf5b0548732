"""A train job reduced to what its oracle must compute. Nothing here looks at a weight string."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.logic.tour import short_path
from qbnn_ir.model.dataset import Bits, equal_rows
from qbnn_ir.model.network import Network, Neuron
from qbnn_ir.model.task import Task
from qbnn_ir.support.limits import Limit

ORACLE_ROWS = Limit(
    "distinct rows in an oracle",
    250_000,
    "use a sample of the rows; in place of `else`, list the rows that matter",
)
_TOUR_ROWS = 128  # rows are ordered this many at a time, which keeps the work linear


class Allowance(NamedTuple):
    """Met when the losses of the wrong rows add up to at most `slack`. A loss may be negative."""

    losses: tuple[int, ...]
    slack: int

    @property
    def allows_none(self) -> bool:
        """Whether it just asks that every row with a loss be right."""
        return self.slack == 0 and min(self.losses, default=0) >= 0


@dataclass(frozen=True, eq=False)
class Problem:
    network: Network
    neurons: dict[int, Neuron]  # by signal: those that matter to an output and depend on a weight
    known: Bits  # (rows, signals): the value of every other signal
    checked: NDArray[np.intp]  # for each row, the signals that decide whether it is right
    labels: Bits  # and the values that they must have
    goals: tuple[Allowance, ...]
    line: int
    origins: NDArray[np.intp]  # for each row, its number in the dataset

    @property
    def rows(self) -> range:
        return range(len(self.labels))

    def patterns(self, neuron: Neuron, rows: range) -> Bits:
        """For each row, the part of each product that the data fixes."""
        return self.known[rows.start : rows.stop, neuron.inputs] ^ np.array(neuron.flips, np.uint8)

    def conditions(self, row: int) -> tuple[tuple[int, int], ...]:
        """The (signal, value) pairs that all hold when the row is right."""
        return tuple(zip(self.checked[row].tolist(), self.labels[row].tolist(), strict=True))

    def needed(self, row: int) -> dict[int, Neuron]:
        """The neurons that the row's conditions depend on: under argmax, not all of them."""
        if not self.network.argmax:
            return self.neurons
        return _ancestors(self.neurons, self.checked[row].tolist())

    def reads_only_data(self, neuron: Neuron) -> bool:
        return self.neurons.keys().isdisjoint(neuron.inputs)

    @property
    def later_weights(self) -> list[int]:
        later = (n for n in self.neurons.values() if not self.reads_only_data(n))
        return sorted({position for neuron in later for position in neuron.positions})


def is_self_dual(neuron: Neuron) -> bool:
    """Whether negating all its inputs negates its output."""
    return not neuron.bias_terms and 2 * neuron.threshold == len(neuron.inputs) + 1


def reduce_task(task: Task) -> Problem:
    network, dataset = task.network, task.dataset
    checked, labels = _conditions(network, dataset.labels)
    outputs = np.unique(checked).tolist()
    varying, known = _fold_constants(network, dataset.inputs)
    neurons = _ancestors(varying, outputs)
    read = {signal for neuron in neurons.values() for signal in neuron.inputs}
    columns = sorted(read.union(outputs) - neurons.keys())
    if columns and all(map(is_self_dual, neurons.values())):
        # The network gives opposite outputs to opposite rows, so one of each pair will do.
        flip = known[:, columns[:1]]
        known, labels = known.copy(), labels ^ flip
        known[:, columns] ^= flip

    # With one output, a row is wrong exactly when its copy with the other label is right.
    keys = known[:, columns]
    if labels.shape[1] > 1:
        keys = np.hstack([keys, labels, *[dataset.labels] * bool(network.argmax)])
    group = equal_rows(np.pad(keys, ((0, 0), (0, 1))))  # there may be no columns
    first = np.unique(group, return_index=True)[1]
    ORACLE_ROWS.check(len(first), task.span)
    opposed = (labels != labels[first[group]]).any(axis=1)
    goals = []
    for goal in task.goals:
        losses = np.zeros(len(first), np.int64)
        np.add.at(losses, group, np.where(opposed, -goal.points, goal.points))
        slack = goal.total - goal.minimum - int(goal.points[opposed].sum())
        goals.append(_tighten(losses.tolist(), slack))

    line = task.span.line if task.span else 0
    binding = tuple(goal for goal in goals if any(goal.losses) or goal.slack < 0)
    by_row = known[first], checked[first], labels[first]
    problem = Problem(network, neurons, *by_row, binding, line, first)
    counted = [row for row in problem.rows if any(goal.losses[row] for goal in binding)]
    return _select(problem, _tour(problem, counted))


def _conditions(network: Network, labels: Bits) -> tuple[NDArray[np.intp], Bits]:
    """For each row, the signals to check and their values. Short lists are filled by repeats."""
    _, first, group = np.unique(equal_rows(labels), return_index=True, return_inverse=True)
    lists = [network.conditions(label) for label in labels[first].tolist()]
    size = max(map(len, lists), default=1)
    pairs = np.array([np.resize(pairs, (size, 2)) for pairs in lists], np.intp).reshape(-1, size, 2)
    return pairs[group, :, 0], pairs[group, :, 1].astype(np.uint8)


def _fold_constants(network: Network, inputs: Bits) -> tuple[dict[int, Neuron], Bits]:
    known = np.pad(inputs, ((0, 0), (0, len(network.neurons))))
    varying: dict[int, Neuron] = {}
    for signal, neuron in enumerate(network.neurons, network.input_count):
        if neuron.positions or not varying.keys().isdisjoint(neuron.inputs):
            varying[signal] = neuron
        else:
            ones = (known[:, neuron.inputs] ^ np.array(neuron.flips, np.uint8)).sum(axis=1)
            known[:, signal] = ones >= neuron.threshold
    return varying, known


def _ancestors(neurons: dict[int, Neuron], signals: Iterable[int]) -> dict[int, Neuron]:
    """Those of the neurons that the signals are, or depend on."""
    needed = set(signals)
    for signal in reversed(neurons):
        if signal in needed:
            needed.update(neurons[signal].inputs)
    return {signal: neuron for signal, neuron in neurons.items() if signal in needed}


def _tighten(losses: list[int], slack: int) -> Allowance:
    """The same goal in the smallest numbers. With no losses, it is always met or never."""
    room = slack - sum(loss for loss in losses if loss < 0)
    if room < 0 or room >= sum(map(abs, losses)):
        return Allowance((0,) * len(losses), -1 if room < 0 else 0)
    sizes = [min(abs(loss), room + 1) for loss in losses]
    unit = math.gcd(*sizes)
    signed = [
        size // unit * (1 if loss > 0 else -1) for size, loss in zip(sizes, losses, strict=True)
    ]
    return Allowance(tuple(signed), room // unit + sum(loss for loss in signed if loss < 0))


def _tour(problem: Problem, rows: list[int]) -> list[int]:
    """An order in which few products of the first layer change from row to row."""
    first_layer = filter(problem.reads_only_data, problem.neurons.values())
    views = Counter((neuron.inputs, is_self_dual(neuron)) for neuron in first_layer)
    order = []
    for start in range(0, len(rows), _TOUR_ROWS):
        batch = rows[start : start + _TOUR_ROWS]
        signs = 1 - 2 * problem.known[batch].astype(np.float32)
        distances = np.zeros((len(batch), len(batch)), np.int64)
        for (inputs, self_dual), readers in views.items():
            agreement = (signs[:, inputs] @ signs[:, inputs].T).astype(np.int64)
            distances += readers * (len(inputs) - (abs(agreement) if self_dual else agreement))
        starts = 8 if len(rows) <= _TOUR_ROWS // 2 else 1
        order += [batch[point] for point in short_path(distances, starts)]
    return order


def _select(problem: Problem, rows: list[int]) -> Problem:
    goals = (Allowance(tuple(g.losses[row] for row in rows), g.slack) for g in problem.goals)
    known, checked, labels = problem.known[rows], problem.checked[rows], problem.labels[rows]
    problem = replace(problem, goals=tuple(goals), origins=problem.origins[rows])
    return replace(problem, known=known, checked=checked, labels=labels)
