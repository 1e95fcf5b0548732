"""A task with its rows folded into its neurons: the form that every classical method reads.

Once a row is fixed, a product `input XOR weight` is either `weight` or `1 - weight`. So on each
row, what a neuron counts from the data is a linear function of the weight string.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model.dataset import Bits, equal_rows
from qbnn_ir.model.network import Neuron
from qbnn_ir.model.task import Task

FIXED = -1  # the position of an edge that has no trained weight
EITHER = -1  # what a row wants of a neuron that does not decide it


class Edge(NamedTuple):
    """Counts `source XOR weight XOR flip`, where `source` is an earlier folded neuron."""

    source: int
    position: int
    flip: int


@dataclass(frozen=True, eq=False)
class FoldedNeuron:
    """Fires on a row when `slopes[row] @ string[positions]`, plus its edges, reach `needs[row]`."""

    positions: NDArray[np.int64]
    slopes: NDArray[np.int32]  # (rows, positions)
    needs: NDArray[np.int64]
    edges: tuple[Edge, ...]
    wanted: NDArray[np.int8]  # by row: 1 if it must fire, 0 if it must not, or EITHER


@dataclass(frozen=True, eq=False)
class FoldedTask:
    """A string is marked when, for each goal, its wrong rows lose no more than the slack."""

    weight_count: int
    neurons: tuple[FoldedNeuron, ...]  # only those that depend on a weight and decide some row
    points: NDArray[np.int64]  # (goals, rows)
    slacks: NDArray[np.int64]  # negative for a goal that is out of reach
    reachable: int  # the score of a string that loses nothing

    @property
    def row_count(self) -> int:
        return int(self.points.shape[1])

    def renumbered(self, kept: Sequence[int], places: Sequence[int], width: int) -> "FoldedTask":
        """With only these neurons, on strings of `width` in which weight `i` is at `places[i]`."""
        moved, numbers = np.array([*places, FIXED]), {old: new for new, old in enumerate(kept)}
        neurons = tuple(
            replace(
                neuron,
                positions=moved[neuron.positions],
                edges=tuple(Edge(numbers[s], int(moved[p]), flip) for s, p, flip in neuron.edges),
            )
            for neuron in (self.neurons[number] for number in kept)
        )
        return replace(self, weight_count=width, neurons=neurons)

    def read_neurons(self) -> set[int]:
        """The neurons that feed others, and so are needed on every row."""
        return {edge.source for neuron in self.neurons for edge in neuron.edges}


def fold(task: Task) -> FoldedTask:
    """Equal rows merge, and rows that no string gets right go. The rest are shuffled, heaviest
    first, because sorted rows would be slow to reject a string."""
    rows = task.dataset.merged()
    order = np.random.default_rng(0).permutation(len(rows))
    rows = rows.take(order[np.argsort(-rows.points[order], kind="stable")])
    task = Task(task.name, task.network, rows, task.min_correct, task.class_minimums)

    network = task.network
    known: dict[int, Bits] = dict(enumerate(np.ascontiguousarray(rows.inputs.T)))
    wanted, possible = _wanted(task)
    needed = _needed(task, set(wanted))
    numbers: dict[int, int] = {}
    folded: list[tuple[Any, ...]] = []
    for signal, neuron in enumerate(network.neurons, network.input_count):
        if signal not in needed:
            continue
        slopes, needs, edges = _fold_neuron(neuron, known, numbers, len(rows))
        if slopes or edges:
            numbers[signal] = len(folded)
            folded.append((slopes, needs, edges, wanted[signal]))
        else:
            known[signal] = (needs <= 0).view(np.uint8)
    for signal in wanted.keys() & known.keys():
        possible &= (wanted[signal] == EITHER) | (wanted[signal] == known[signal])

    kept = np.flatnonzero(possible)
    neurons = tuple(
        FoldedNeuron(
            np.array(list(slopes), np.int64),
            np.array(list(slopes.values()), np.int32).reshape(len(slopes), len(rows)).T[kept],
            needs[kept],
            edges,
            wants[kept],
        )
        for slopes, needs, edges, wants in folded
    )
    points = np.array([goal.points[kept] for goal in task.goals], np.int64)
    slacks = points.sum(axis=1) - [goal.minimum for goal in task.goals]
    return FoldedTask(network.weight_count, neurons, points, slacks, int(points[0].sum()))


def _wanted(task: Task) -> tuple[dict[int, NDArray[np.int8]], NDArray[np.bool_]]:
    """What each row wants of each signal, and whether its wishes agree with each other."""
    labels = task.dataset.labels
    wanted: dict[int, NDArray[np.int8]] = defaultdict(lambda: np.full(len(labels), EITHER, np.int8))
    possible, kinds = np.ones(len(labels), bool), equal_rows(labels)
    for kind, first in enumerate(np.unique(kinds, return_index=True)[1]):
        rows = kinds == kind
        for signal, value in task.network.conditions(labels[first]):
            possible[rows] &= wanted[signal][first] != 1 - value
            wanted[signal][rows] = value
    return wanted, possible


def _needed(task: Task, signals: set[int]) -> set[int]:
    network = task.network
    for signal, neuron in reversed(list(enumerate(network.neurons, network.input_count))):
        if signal in signals:
            signals.update(neuron.inputs)
    return signals


def _fold_neuron(
    neuron: Neuron, known: dict[int, Bits], numbers: dict[int, int], row_count: int
) -> tuple[dict[int, NDArray[np.int32]], NDArray[np.int64], tuple[Edge, ...]]:
    slopes: dict[int, NDArray[np.int32]] = defaultdict(lambda: np.zeros(row_count, np.int32))
    needs, edges = np.full(row_count, neuron.threshold, np.int64), []
    positions = neuron.weights or (FIXED,) * len(neuron.inputs)
    for signal, position, flip in zip(neuron.inputs, positions, neuron.flips, strict=True):
        if signal in numbers:
            edges.append(Edge(numbers[signal], position, flip))
            continue
        product = (known[signal] ^ flip).astype(np.int32)  # while the weight is 0
        needs -= product
        if position != FIXED:
            slopes[position] += 1 - 2 * product
    for position, amount in neuron.bias_terms.items():
        slopes[position] += amount
    return slopes, needs, tuple(edges)
