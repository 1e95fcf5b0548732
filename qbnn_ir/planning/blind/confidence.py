"""What a sample proves about the gain of a staged search's filters.

A stage multiplies the chance of each string that passes its filter by a *gain*, which falls as the
filter's share of the state rises. The sample gives that share only within confidence limits, so
every quantity is carried as a pair of bounds.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
_WIDEST_TURN = 0.75 * math.pi  # up to here, the factors below are extreme at the limits or are 0


@dataclass(frozen=True, eq=False)
class Bounds:
    """By class of strings, bounds on the factor by which the stages so far scale their chance."""

    masses: Floats  # each class's share of the sample
    low: Floats
    high: Floats
    margin: float  # -log(the chance that one confidence limit fails) / the size of the sample
    gain: float = 1  # at least, for a string that passed every filter
    peak: float = 1  # at most, for any string, sampled or not

    @classmethod
    def uniform(cls, masses: Floats, margin: float) -> "Bounds":
        return cls(masses, np.ones(len(masses)), np.ones(len(masses)), margin)

    def share(self, passing: Floats) -> tuple[float, float]:
        """Limits on the share of the state that passes, where so much of each class does."""
        masses = self.masses * passing / self.peak
        least = chernoff_limit(float(masses @ self.low), self.margin, 0.0)
        most = chernoff_limit(min(float(masses @ self.high), 1.0), self.margin, 1.0)
        return min(least * self.peak, 1.0), min(most * self.peak, 1.0)

    def after(
        self, passing: Floats, share: tuple[float, float], iterations: int
    ) -> "Bounds | None":
        """After one more stage, or None if it might turn the state too far."""
        turns = 2 * iterations + 1
        small, large = (math.asin(math.sqrt(limit)) for limit in share)
        if turns * large > _WIDEST_TURN:
            return None
        most, least = (_gain(turns, angle) for angle in (small, large))
        rests = [(math.cos(turns * angle) / math.cos(angle)) ** 2 for angle in (small, large)]
        least_rest = 0 if turns * small < math.pi / 2 < turns * large else min(rests)
        return Bounds(
            self.masses,
            self.low * (least * passing + least_rest * (1 - passing)),
            self.high * (most * passing + max(rests) * (1 - passing)),
            self.margin,
            self.gain * least,
            self.peak * max(most, *rests),
        )


def chernoff_limit(mean: float, margin: float, towards: float) -> float:
    """The limit, towards 0 or 1, on the true mean of values in [0, 1] with this sample mean.

    It is where the Kullback-Leibler divergence reaches the margin. The result errs outwards.
    """
    inside, outside = mean, towards
    for _ in range(20 if mean != towards else 0):
        middle = (inside + outside) / 2
        if middle in (inside, outside):
            break
        divergence = mean * math.log(mean / middle) if mean else 0
        divergence += (1 - mean) * math.log((1 - mean) / (1 - middle)) if mean < 1 else 0
        inside, outside = (inside, middle) if divergence > margin else (middle, outside)
    return outside


def survival(rows: int, wrong: int, drawn: int, allowed: int) -> float:
    """The chance that a uniform draw of rows holds no more than `allowed` of the `wrong` ones."""
    hits = range(min(allowed, drawn) + 1)
    ways = sum(math.comb(wrong, hit) * math.comb(rows - wrong, drawn - hit) for hit in hits)
    return ways / math.comb(rows, drawn)


def _gain(turns: int, angle: float) -> float:
    return (math.sin(turns * angle) / math.sin(angle)) ** 2 if angle else turns**2
