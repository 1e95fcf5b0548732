"""Searching without knowing how many strings are marked (Boyer, Brassard, Høyer and Tapp).

Each try takes a random number of iterations below a limit, and the limit grows after each miss.
"""

import math
from collections.abc import Iterator

import numpy as np

GROWTH = 6 / 5
_EXACT_COUNTS = 1024
_HIGHEST_SIDE_LOBE = 0.28  # of sin(2 m x) / (2 m sin x) for x from pi / 2 to pi, whatever m is
# With a limit m and a marked share of sin(x / 2)^2, a try misses with a chance of
# (1 + sin(2 m x) / (2 m sin x)) / 2. From m = 4 up, no side lobe of that ratio reaches this.
_SIDE_LOBE, _FEWEST = 0.23, 4
_MAIN_LOBE_END = 2.6  # of 2 m x: past it, the main lobe is lower still
FOUND = (1 - _SIDE_LOBE) / 2
PLAIN_COST = 0.6  # iterations, for each square root of the space, that divide the doubt by e


def iteration_limits(weight_count: int) -> Iterator[int]:
    """They stop growing where a single marked string is likeliest to be found."""
    limit, highest = 1.0, 1.12 * 2 ** (weight_count / 2)
    while True:
        yield math.ceil(limit)
        limit = min(limit * GROWTH, highest)


def limit_for(share: float) -> int:
    """The limit at which a try finds a marked string with a chance of `FOUND` or more, if the
    marked strings hold this share of the state, or any larger one."""
    return max(math.ceil(_MAIN_LOBE_END / 4 / math.asin(math.sqrt(min(share, 1)))), _FEWEST)


class Misses:
    """The chance that a run of tries all miss, for the worst number of marked strings above 0."""

    def __init__(self, weight_count: int) -> None:
        size = 2.0**weight_count
        counts = np.arange(1, min(size, _EXACT_COUNTS) + 1)
        self._steps = 2 * np.arcsin(np.sqrt(counts[counts < size] / size))
        self._chances = np.ones_like(self._steps)
        self._chance_for_more = 1.0  # a bound for all the larger numbers at once

    def add(self, limit: int) -> None:
        envelope = 1 / (2 * limit * np.sin(self._steps))
        self._chances *= (1 + np.sin(2 * limit * self._steps) * envelope) / 2
        if len(envelope) < _EXACT_COUNTS:
            self._chance_for_more = 0.0
        else:
            self._chance_for_more *= (1 + np.clip(envelope[-1], _HIGHEST_SIDE_LOBE, 1)) / 2

    @property
    def chance(self) -> float:
        return float(self._chances.max(initial=self._chance_for_more))
