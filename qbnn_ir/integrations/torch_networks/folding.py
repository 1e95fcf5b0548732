"""From a product and what follows it to binary weights, and thresholds or biases.

With inputs and weights of -1 and +1, a unit's *sum* is the inputs that agree with their weights
less those that do not. So `count = (sum + inputs) / 2`. All that follows a unit is a function of
its sum, and it is tabulated at every sum that can occur.
"""

from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.integrations.torch_networks.tracing import Array, Gap, Product
from qbnn_ir.support.diagnostics import error

ROUNDING = 1e-5  # relative; a little more than single precision loses


class Levels(NamedTuple):
    """The values that stand for the bits 0 and 1."""

    low: float
    high: float

    @classmethod
    def of(cls, values: Array) -> "Levels | None":
        """None if there are more than two values."""
        low, high = float(values.min()), float(values.max())
        if low == high:
            return cls(-abs(low), abs(low)) if low else cls(0, 1)
        apart = np.minimum(values - low, high - values).max()
        return cls(low, high) if apart <= ROUNDING * (high - low) else None

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


@dataclass(frozen=True)
class Folded:
    negated: NDArray[np.bool_]  # units whose result falls as their sum rises: their weights flip
    numbers: list[float]  # the thresholds, or an argmax's biases


def refuse(product: Product, reason: str, help: str | None = None) -> NoReturn:
    raise error(f"cannot import '{product.path or 'the module'}': {reason}", help=help)


def after(gap: Gap) -> str:
    return f"after {', '.join(gap.modules)}" if gap.modules else "after it"


def outputs_at(product: Product, sums: Array, inputs: Levels) -> Array:
    """What the product gives, with shape (sums, units)."""
    weights = product.weights.reshape(len(product.weights), -1)
    scales = abs(weights).max(axis=1)
    if not np.isfinite(weights).all() or (abs(weights).min(axis=1) < scales * (1 - ROUNDING)).any():
        help = "a binary layer multiplies by the signs of its weights, times a scale for each unit"
        refuse(product, "a unit's weights are not all of one size", help)
    offsets = product.bias + inputs.middle * weights.sum(axis=1)
    return np.asarray(sums[:, None] * scales * (inputs.high - inputs.middle) + offsets)


def by_unit(product: Product, gap: Gap, values: Array) -> Array:
    """A probe's values with shape (sums, units), if a filter is treated alike in every place."""
    places = values.reshape(len(values), product.shape[0], -1)
    if not np.allclose(places, places[:, :, :1], rtol=ROUNDING, atol=0):
        refuse(product, f"{after(gap)}, one filter has different thresholds in different places")
    return places[:, :, 0]


def thresholds(product: Product, gap: Gap, sums: Array, fires: NDArray[np.bool_]) -> Folded:
    """`fires` has shape (sums, units). A unit may also always fire, or never."""
    negated = fires[0] & ~fires[-1]
    rising = np.where(negated, fires[::-1], fires)  # the sums lie evenly about 0
    if (rising[:-1] > rising[1:]).any():
        refuse(product, f"{after(gap)}, a unit's output is not a threshold of its sum")
    width = product.weights[0].size
    counts = np.append((sums + width) / 2, width + 1)
    return Folded(negated, counts[(~rising).sum(axis=0)].tolist())


def biases(product: Product, gap: Gap, sums: Array, scores: Array) -> Folded:
    """`scores` has shape (sums, units), and must rise or fall at one rate for all the classes."""
    slopes, middles = (scores[-1] - scores[0]) / (sums[-1] - sums[0]), (scores[-1] + scores[0]) / 2
    rate, tolerance = abs(slopes).max(), ROUNDING * abs(scores).max()
    if not rate or abs(sums[:, None] * slopes + middles - scores).max() > tolerance:
        refuse(product, f"{after(gap)}, the scores are neither bits nor linear in the sums")
    if (rate - abs(slopes).min()) * sums[-1] > tolerance:
        help = "an argmax adds a bias to each class; leave out a batch normalisation of the scores"
        refuse(product, f"{after(gap)}, the classes' scores have different scales", help)
    in_counts = (middles - middles[0]) / (2 * rate)
    whole = np.round(in_counts)  # scores that tie must still tie
    is_whole = abs(in_counts - whole) * 2 * rate <= tolerance / 10
    return Folded(slopes < 0, np.where(is_whole, whole, in_counts).tolist())
