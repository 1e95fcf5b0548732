"""Estimates how many strings are marked, by population annealing.

A population of random strings is cooled step by step. At each step it is resampled by its
Boltzmann factors, whose mean says how much of the space is left, and then each string walks.
Independent runs on one schedule give an unbiased mean and its standard error.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.classical.folding import FoldedTask
from qbnn_ir.model.dataset import Bits
from qbnn_ir.sim.sweep import workers
from qbnn_ir.support.limits import Limit
from qbnn_ir.support.progress import progress_bar

if TYPE_CHECKING:
    from qbnn_ir.classical.walks import Landscape

ESTIMATED_WEIGHTS = Limit(
    "weights to estimate a count for", 1_000, "write `solutions = N` in the train block"
)
TRUSTED_ERROR = 0.15
_WANTED_ERROR = 0.04
_RUNS = 16
_FIRST_WALKERS = 256
_KEPT_WALKERS = 128  # of each population, for the sample
_KEPT_SHARE = 0.85  # of a population's effective size, at each step
_COLDEST = 12.0  # a rise of one point is then accepted once in 160,000 moves
_WORK = 1e11  # rows times neurons times moves: about half a minute


@dataclass(frozen=True, eq=False)
class Estimate:
    """Shares of all the strings, and a sample in which each string stands for a share."""

    shares: NDArray[np.float64]  # marked, by each run
    strings: Bits
    masses: NDArray[np.float64]  # they add up to 1
    runs: NDArray[np.intp]  # that each string came from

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


class _Run(NamedTuple):
    share: float
    betas: list[float]
    strings: Bits
    masses: NDArray[np.float64]
    moves: int


def estimate(task: FoldedTask, seed: int = 0, effort: float = 1) -> Estimate:
    """Spends four times more in each round, until the error is small or the `effort` is spent."""
    from qbnn_ir.classical.walks import landscape

    ESTIMATED_WEIGHTS.check(task.weight_count)
    ground, random = landscape(task), np.random.default_rng(seed)
    walkers, sweeps = _FIRST_WALKERS, 1
    betas = _cool(task, ground, None, 2 * walkers, sweeps, random).betas
    while True:
        cool, runs = partial(_cool, task, ground, betas, walkers, sweeps), []
        with workers.threads() as pool, progress_bar("estimating", _RUNS, " runs") as progress:
            for run in pool.map(cool, random.spawn(_RUNS)):
                runs.append(run)
                progress.update(1)
        result = _pooled(runs)
        work = sum(run.moves for run in runs) * (task.row_count + 200) * 2
        if result.relative_error <= _WANTED_ERROR or 4 * work > effort * _WORK:
            return result
        walkers, sweeps = 2 * walkers, 2 * sweeps


def relative_error(values: NDArray[np.float64]) -> float:
    """The standard error of the mean, as a share of the mean."""
    mean = values.mean()
    return float((values / mean).std(ddof=1) / math.sqrt(len(values))) if mean else math.inf


def _cool(
    task: FoldedTask,
    ground: "Landscape",
    betas: list[float] | None,
    size: int,
    sweeps: int,
    random: np.random.Generator,
) -> _Run:
    """One run. Without `betas` it chooses its own, which biases it slightly."""
    from qbnn_ir.classical.walks import walk

    walkers = random.integers(0, 2, (size, task.weight_count), np.uint8)
    energies = walk(ground, walkers, task.slacks, np.zeros(0), 0, random).energies
    cooled, log_shares, made = [0.0], [0.0], 0
    kept = [(walkers[:_KEPT_WALKERS], energies[:_KEPT_WALKERS])]
    while beta := _next_beta(task, betas, cooled, energies):
        step, lowest = beta - cooled[-1], energies.min()
        factors = np.exp(-step * (energies - lowest))
        cooled.append(beta)
        log_shares.append(log_shares[-1] + math.log(factors.mean()) - step * lowest)
        chosen = factors.cumsum().searchsorted((np.arange(size) + random.random()) * factors.mean())
        walkers = walkers[chosen.clip(max=size - 1)]
        moves = sweeps * task.weight_count
        energies = walk(ground, walkers, task.slacks, np.array([beta]), moves, random).energies
        made += size * moves
        kept.append((walkers[:: size // _KEPT_WALKERS], energies[:: size // _KEPT_WALKERS]))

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


def _pooled(runs: list[_Run]) -> Estimate:
    return Estimate(
        np.array([run.share for run in runs]),
        np.concatenate([run.strings for run in runs]),
        np.concatenate([run.masses for run in runs]) / len(runs),
        np.repeat(np.arange(len(runs)), [len(run.masses) for run in runs]),
    )
