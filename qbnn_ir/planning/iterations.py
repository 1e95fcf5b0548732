"""How many iterations each stage takes, for the least cost of a solution."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_BUCKETS_PER_DOUBLING = 12
_MOST_BUCKETS = 600
# Counts to try, as shares of the one at which a stage's marked strings first peak.
_SHARES = np.concatenate([2.0 ** np.arange(-40, -2, 0.5), np.linspace(0.25, 1.1, 18)])
_FEW = np.arange(8.0)


class Schedule(NamedTuple):
    iterations: tuple[int, ...]  # 0 leaves a stage out
    cost: float
    success: float
    before_last: float  # the chance of success without the last stage

    @property
    def cost_per_solution(self) -> float:
        return self.cost / self.success


def best_schedule(
    shares: NDArray[np.float64],
    passes: NDArray[np.bool_],
    prices: Sequence[float],
    certain: bool = False,
) -> Schedule:
    """Dynamic programming over the stages, keeping the cheapest way to each chance of success.

    `shares` is the share of all strings in each class, and `passes[i]` says which classes stage `i`
    marks. The last stage is the full oracle. `prices` are of one oracle and one diffuser.
    With `certain`, that stage runs for as long as exact amplification takes.
    """
    solves = passes[-1]
    chances, costs, counts = shares[None], np.zeros(1), np.zeros((1, 0))
    for stage, (marks, price) in enumerate(zip(passes, prices, strict=True), 1):
        good = np.clip(chances @ marks, 1e-300, 1 - 1e-15)[:, None]
        angle = np.arcsin(np.sqrt(good))
        few = np.broadcast_to(_FEW, (len(costs), len(_FEW)))
        tried = np.hstack([few, np.round(_SHARES * np.maximum(np.pi / 4 / angle - 0.5, 0))])
        turned = np.sin((2 * tried + 1) * angle) ** 2
        if (is_last := stage == len(passes)) and certain:
            tried = np.ceil(np.pi / 4 / angle - 0.5 - 1e-9)
            turned = np.ones_like(tried)
        up, down = turned / good, (1 - turned) / (1 - good)
        success = up * (chances @ (solves & marks))[:, None]
        success += down * (chances @ (solves & ~marks))[:, None]
        totals = (2 * tried + 1) * costs[:, None] + tried * price
        kept = _best(totals, success) if is_last else _cheapest_by_bucket(totals, success)
        state, choice = np.unravel_index(kept, tried.shape)
        before_last = float(good[state[0], 0])
        scale = np.where(marks, up[state, choice, None], down[state, choice, None])
        chances, costs = chances[state] * scale, totals[state, choice]
        counts = np.hstack([counts[state], tried[state, choice, None]])
    return Schedule(
        tuple(map(int, counts[0])), float(costs[0]), float(chances[0] @ solves), before_last
    )


def _best(costs: NDArray[np.float64], success: NDArray[np.float64]) -> NDArray[np.intp]:
    """Guessing costs no gates, and is no search."""
    ratios = np.log(np.where(costs > 0, costs, np.inf)) - np.log(np.maximum(success, 1e-300))
    return np.array([ratios.argmin()])


def _cheapest_by_bucket(
    costs: NDArray[np.float64], success: NDArray[np.float64]
) -> NDArray[np.intp]:
    """Among near chances of success, the one that pays least for its amplitude."""
    doublings = np.log2(np.maximum(success.ravel(), 1e-300))
    floor = doublings[0]  # no stage at all
    fineness = min(_BUCKETS_PER_DOUBLING, _MOST_BUCKETS / (doublings.max() - floor + 1))
    buckets = np.floor(np.maximum(doublings - floor, -1e-9) * fineness + 1e-12)
    order = np.lexsort((costs.ravel() / np.exp2((doublings - floor) / 2), buckets))
    order = order[buckets[order] >= 0]
    return np.asarray(order[np.unique(buckets[order], return_index=True)[1]])
