"""A train job reduced to what its oracle must compute. Nothing here looks at a weight string."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from qbnn_ir.logic.tour import short_path
from qbnn_ir.model.dataset import Bits, equal_rows
from qbnn_ir.model.network import Network, Neuron
from qbnn_ir.model.task import Task

_TOUR_ROWS = 128  # rows are ordered this many at a time, which keeps the work linear


class Allowance(NamedTuple):
    """Met when the losses of the wrong rows add up to at most `slack`. A loss may be negative."""

    losses: tuple[int, ...]
    slack: int


@dataclass(frozen=True, eq=False)
class Problem:
    network: Network
    neurons: dict[int, Neuron]  # by signal: those that matter to an output and depend on a weight
    known: Bits  # (rows, signals): the value of every other signal
    labels: Bits
    goals: tuple[Allowance, ...]
    line: int

    @property
    def rows(self) -> range:
        return range(len(self.labels))

    def patterns(self, neuron: Neuron, rows: range) -> Bits:
        """For each row, the part of each product that the data fixes."""
        return self.known[rows.start : rows.stop, neuron.inputs] ^ np.array(neuron.flips, np.uint8)

    def reads_only_data(self, neuron: Neuron) -> bool:
        return self.neurons.keys().isdisjoint(neuron.inputs)

    @property
    def later_weights(self) -> list[int]:
        later = (n for n in self.neurons.values() if not self.reads_only_data(n))
        return sorted({position for neuron in later for position in neuron.weights + neuron.bias})


def is_self_dual(neuron: Neuron) -> bool:
    """Whether negating all its inputs negates its output."""
    return not neuron.bias and 2 * neuron.threshold == len(neuron.inputs) + 1


def bias_terms(neuron: Neuron) -> dict[int, int]:
    """What each bit of its bias adds to the sum that must reach the threshold."""
    size = len(neuron.bias)
    return {position: -(2 ** (size - 1 - i)) for i, position in enumerate(neuron.bias)}


def reduce_task(task: Task) -> Problem:
    network, dataset = task.network, task.dataset
    neurons, known = _fold_constants(network, dataset.inputs)
    labels = dataset.labels
    read = {signal for neuron in neurons.values() for signal in neuron.inputs}
    columns = sorted(read.union(network.outputs) - neurons.keys())
    if columns and all(map(is_self_dual, neurons.values())):
        # The network gives opposite outputs to opposite rows, so one of each pair will do.
        flip = known[:, columns[:1]]
        known, labels = known.copy(), labels ^ flip
        known[:, columns] ^= flip

    # With one output, a row is wrong exactly when its copy with the other label is right.
    keys = known[:, columns] if labels.shape[1] == 1 else np.hstack([known[:, columns], labels])
    group = equal_rows(np.pad(keys, ((0, 0), (0, 1))))  # there may be no columns
    first = np.unique(group, return_index=True)[1]
    opposed = (labels != labels[first[group]]).any(axis=1)
    goals = []
    for goal in task.goals:
        losses = np.zeros(len(first), np.int64)
        np.add.at(losses, group, np.where(opposed, -goal.points, goal.points))
        slack = goal.total - goal.minimum - int(goal.points[opposed].sum())
        goals.append(_tighten(losses.tolist(), slack))

    line = task.span.line if task.span else 0
    binding = tuple(goal for goal in goals if any(goal.losses) or goal.slack < 0)
    problem = Problem(network, neurons, known[first], labels[first], binding, line)
    counted = [row for row in problem.rows if any(goal.losses[row] for goal in binding)]
    return _select(problem, _tour(problem, counted))


def _fold_constants(network: Network, inputs: Bits) -> tuple[dict[int, Neuron], Bits]:
    known = np.pad(inputs, ((0, 0), (0, len(network.neurons))))
    varying: dict[int, Neuron] = {}
    for signal, neuron in enumerate(network.neurons, network.input_count):
        if neuron.weights or neuron.bias or not varying.keys().isdisjoint(neuron.inputs):
            varying[signal] = neuron
        else:
            ones = (known[:, neuron.inputs] ^ np.array(neuron.flips, np.uint8)).sum(axis=1)
            known[:, signal] = ones >= neuron.threshold
    needed = set(network.outputs)
    for signal in reversed(varying):
        if signal in needed:
            needed.update(varying[signal].inputs)
    return {signal: neuron for signal, neuron in varying.items() if signal in needed}, known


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
    return replace(
        problem, known=problem.known[rows], labels=problem.labels[rows], goals=tuple(goals)
    )
