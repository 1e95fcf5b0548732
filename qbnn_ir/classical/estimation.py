"""Estimates how many strings are marked, by population annealing.

A population of random strings is cooled step by step. At each step it is resampled by its
Boltzmann factors, whose mean says how much of the space is left, and then each string walks.
Independent runs on one schedule give an unbiased mean and its standard error.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.classical import scoring
from qbnn_ir.classical.annealing import seconds_per_move
from qbnn_ir.classical.folding import FoldedTask
from qbnn_ir.model.dataset import Bits
from qbnn_ir.sim.sweep import workers
from qbnn_ir.support.deadline import check_deadline
from qbnn_ir.support.limits import Limit
from qbnn_ir.support.progress import progress_bar

if TYPE_CHECKING:
    from qbnn_ir.classical.walks import Landscape

ESTIMATED_WEIGHTS = Limit(
    "weights to estimate a count for", 1_000, "write `solutions = N` in the train block"
)
TRUSTED_ERROR = 0.15
_WANTED_ERROR = 0.05
_RUNS = 16
_WALKERS = 256  # in the first round; so many of each population are kept for the sample
_KEPT_SHARE = 0.85  # of a population's effective size, at each step
_COLDEST = 12.0  # a rise of one point is then accepted once in 160,000 moves
_MOST_SECONDS = 28  # as forecast from the moves
_LAST_CHANCE = 3  # times that again, for an estimate that would only just be refused
_MIXING_MOVES = 64


@dataclass(frozen=True, eq=False)
class Estimate:
    """Shares of all the strings, and a sample in which each string stands for a share."""

    task: FoldedTask
    shares: NDArray[np.float64]  # marked, by each run
    strings: Bits
    masses: NDArray[np.float64]  # they add up to 1
    runs: NDArray[np.intp]  # that each string came from
    betas: list[float]  # the inverse temperatures
    seconds: float  # a forecast from the moves made

    @property
    def share(self) -> float:
        return float(self.shares.mean())

    @property
    def relative_error(self) -> float:
        return relative_error(self.shares)

    @property
    def doubt(self) -> str | None:
        """Why the estimate cannot be trusted, if it cannot."""
        if empty := int((self.shares == 0).sum()):
            return f"{empty} of {len(self.shares)} independent runs met no marked string"
        if self.relative_error > TRUSTED_ERROR:
            spread = f"a standard error of {self.relative_error:.0%}"
            return f"independent runs disagree, with {spread} where {TRUSTED_ERROR:.0%} is trusted"
        return None

    def share_of(self, members: NDArray[np.bool_]) -> tuple[float, float]:
        """The share of all strings that some of the sample stand for, and its relative error."""
        by_run = np.bincount(self.runs, self.masses * members, len(self.shares))
        return float(by_run.sum()), relative_error(by_run.astype(np.float64))

    def draw(self, members: NDArray[np.bool_], count: int, random: np.random.Generator) -> Bits:
        """Some of the sample's members, each as often as its mass says."""
        masses = self.masses[members]
        return self.strings[members][random.choice(len(masses), count, p=masses / masses.sum())]

    def draw_marked(self, count: int, random: np.random.Generator) -> Bits:
        is_marked = partial(scoring.passes, self.task)
        return mixed(self.draw(is_marked(self.strings), count, random), is_marked, random)


class _Run(NamedTuple):
    share: float
    betas: list[float]
    strings: Bits
    masses: NDArray[np.float64]
    moves: int


def estimate(task: FoldedTask, seed: int = 0) -> Estimate:
    """Runs larger rounds, until the error is small or the time is spent.

    A round of growth g has g times the walkers, and each makes g times the moves.
    """
    first = found = first_estimate(task, seed)
    growth, left = 1, _MOST_SECONDS - first.seconds
    while found.relative_error > _WANTED_ERROR:
        is_near_trust = TRUSTED_ERROR < found.relative_error < 2 * TRUSTED_ERROR and growth > 1
        seconds = left + _LAST_CHANCE * _MOST_SECONDS * is_near_trust
        affordable = math.isqrt(int(max(seconds, 0) / max(first.seconds, 1e-3)))
        if affordable <= growth:
            break
        growth = math.ceil(min(growth * found.relative_error / _WANTED_ERROR, affordable))
        found = _round(task, first.betas, growth, np.random.default_rng([seed, growth]))
        left -= found.seconds
    return found


@lru_cache(maxsize=2)
def first_estimate(task: FoldedTask, seed: int) -> Estimate:
    """The cheapest round, whose sample serves for all but the rarest strings."""
    from qbnn_ir.classical.walks import landscape

    ESTIMATED_WEIGHTS.check(task.weight_count)
    random = np.random.default_rng(seed)
    return _round(task, _cool(task, landscape(task), None, 2, random).betas, 1, random)


def mixed(
    strings: Bits, belongs: Callable[[Bits], NDArray[np.bool_]], random: np.random.Generator
) -> Bits:
    """Walk each string within its set, so that copies of one sampled string drift apart."""
    rows = np.arange(len(strings))
    for _ in range(_MIXING_MOVES if len(strings) > 1 else 0):
        flipped = random.integers(0, strings.shape[1], len(strings))
        strings[rows, flipped] ^= 1
        left = ~belongs(strings)
        strings[rows[left], flipped[left]] ^= 1
    return strings


def _round(
    task: FoldedTask, betas: list[float], growth: int, random: np.random.Generator
) -> Estimate:
    from qbnn_ir.classical.walks import landscape

    cool, runs = partial(_cool, task, landscape(task), betas, growth), []
    with workers.threads() as pool, progress_bar("estimating", _RUNS, " runs") as progress:
        for run in pool.map(cool, random.spawn(_RUNS)):
            runs.append(run)
            progress.update(1)
            check_deadline()
    return Estimate(
        task,
        np.array([run.share for run in runs]),
        np.concatenate([run.strings for run in runs]),
        np.concatenate([run.masses for run in runs]) / len(runs),
        np.repeat(np.arange(len(runs)), [len(run.masses) for run in runs]),
        betas,
        sum(run.moves for run in runs) * seconds_per_move(task),
    )


def relative_error(values: NDArray[np.float64]) -> float:
    """The standard error of the mean, as a share of the mean."""
    mean = values.mean()
    return float((values / mean).std(ddof=1) / math.sqrt(len(values))) if mean else math.inf


def _cool(
    task: FoldedTask,
    ground: "Landscape",
    betas: list[float] | None,
    growth: int,
    random: np.random.Generator,
) -> _Run:
    """One run. Without `betas` it chooses its own, which biases it slightly."""
    from qbnn_ir.classical.walks import walk

    size, moves = growth * _WALKERS, growth * task.weight_count
    walkers = random.integers(0, 2, (size, task.weight_count), np.uint8)
    energies = walk(ground, walkers, task.slacks, np.zeros(0), 0, random).energies
    cooled, log_shares, made = [0.0], [0.0], 0
    kept = [(walkers[:_WALKERS], energies[:_WALKERS])]
    while beta := _next_beta(task, betas, cooled, energies):
        step, lowest = beta - cooled[-1], energies.min()
        factors = np.exp(-step * (energies - lowest))
        cooled.append(beta)
        log_shares.append(log_shares[-1] + math.log(factors.mean()) - step * lowest)
        chosen = factors.cumsum().searchsorted((np.arange(size) + random.random()) * factors.mean())
        walkers = walkers[chosen.clip(max=size - 1)]
        energies = walk(ground, walkers, task.slacks, np.array([beta]), moves, random).energies
        made += size * moves
        kept.append((walkers[::growth], energies[::growth]))

    # A kept string stands for the inverse of the chance that any of the populations holds it.
    strings, levels = (np.concatenate(part) for part in zip(*kept, strict=True))
    distinct, level_of = np.unique(levels, return_inverse=True)
    densities = np.logaddexp.reduce(-np.outer(distinct, cooled) - log_shares, axis=1)
    masses = np.exp(-densities)[level_of]
    share = math.exp(log_shares[-1]) * float((energies == 0).mean())
    return _Run(share, cooled, strings, masses / masses.sum(), made)


def _next_beta(
    task: FoldedTask, betas: list[float] | None, cooled: list[float], energies: NDArray[np.int64]
) -> float | None:
    if betas is not None:
        return betas[len(cooled)] if len(cooled) < len(betas) else None
    unit = task.points[0][task.points[0] > 0].min(initial=2**31)
    if (energies == 0).mean() >= 0.5 or cooled[-1] * unit >= _COLDEST:
        return None
    for step in np.geomspace(1 / unit, 1e-4 / task.points.max(initial=1), 60):
        factors = np.exp(-step * (energies - energies.min()))
        if factors.sum() ** 2 >= _KEPT_SHARE * len(factors) * (factors**2).sum():
            break
    return cooled[-1] + float(step)
