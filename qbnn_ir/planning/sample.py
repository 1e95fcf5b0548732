"""All that the choice of rows may know: the data, and a small uniform sample of weight strings."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model import reference
from qbnn_ir.model.dataset import first_equal_row
from qbnn_ir.model.task import Task

_MOST_STRINGS, _FEWEST_STRINGS = 65_536, 256
_MOST_ROWS = 384
_MOST_PRODUCTS = 200_000_000  # strings times rows times connections: under a second
_BEST_SHARE = 64  # one string in so many counts among the best
_WORST_RISK = 0.45  # a row that solutions get wrong as often as guesses do tells nothing


def sample_limit(weight_count: int) -> int:
    """About the square root of the space, so that the sample cannot stand in for the search."""
    return min(_MOST_STRINGS, math.isqrt(16 << min(weight_count, 64)))


@dataclass(frozen=True, eq=False)
class Sample:
    rows: NDArray[np.intp]  # the dataset's rows that a filter may use
    wrong: NDArray[np.float32]  # (rows, strings): 1 where the string gets the row wrong
    risks: NDArray[np.float64]  # for each row, the chance that a solution gets it wrong
    distances: NDArray[np.float64]  # (rows, rows): the share of the inputs that differ


def draw_sample(task: Task, random: np.random.Generator) -> Sample:
    network, dataset = task.network, task.dataset
    first = first_equal_row(np.hstack([dataset.inputs, dataset.labels]))
    risks = _prior_risks(task, first)
    usable = np.flatnonzero((first == np.arange(len(first))) & (risks < _WORST_RISK))
    rows = random.permutation(usable)[:_MOST_ROWS]

    connections = sum(len(neuron.inputs) for neuron in network.neurons)
    affordable = max(_MOST_PRODUCTS // (connections * len(rows) + 1), _FEWEST_STRINGS)
    size = min(sample_limit(network.weight_count), affordable)
    strings = random.integers(0, 2, (size, network.weight_count), np.uint8)
    wrong = ~reference.correct_rows(network, strings, dataset.take(rows))
    table = np.ascontiguousarray(wrong.T, np.float32)
    signs = 1 - 2 * dataset.inputs[rows].astype(np.float64)
    distances = (1 - signs @ signs.T / signs.shape[1]) / 2
    return Sample(rows, table, _posterior_risks(risks[rows], table), distances)


def _prior_risks(task: Task, first: NDArray[np.intp]) -> NDArray[np.float64]:
    """A solution may spend each goal's slack on any of its rows, but not on one worth more."""
    risks = np.ones(len(first))
    for goal in task.goals:
        points, slack = (
            np.bincount(first, goal.points, len(first))[first],
            goal.total - goal.minimum,
        )
        share = np.where(points > slack, 0, slack / max(goal.total, 1))
        risks = np.where(points > 0, np.minimum(risks, share), risks)
    return risks


def _posterior_risks(prior: NDArray[np.float64], wrong: NDArray[np.float32]) -> NDArray[np.float64]:
    """A row that the sample's best strings get wrong is the likelier to be mislabelled."""
    if not prior.any():
        return prior
    errors = wrong.sum(axis=0)
    best = np.argsort(errors, kind="stable")[: max(wrong.shape[1] // _BEST_SHARE, 8)]
    missed = np.clip(wrong[:, best].mean(axis=1, dtype=np.float64), 0.05, 0.95)
    odds = (missed / (1 - missed)) ** 1.5
    # Scale the odds until the risks add up to what the goals allow.
    for _ in range(20):
        risks = prior * odds / (1 - prior + prior * odds)
        odds *= prior.sum() / risks.sum()
    return np.asarray(risks)
