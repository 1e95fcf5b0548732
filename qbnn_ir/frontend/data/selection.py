"""Choosing the inputs that say the most about the label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.support.progress import working

_BINS = 4  # real values are judged by the quartile that they fall in


def most_informative(
    inputs: NDArray[Any], groups: NDArray[np.intp], points: NDArray[np.int64], count: int
) -> list[int]:
    """The positions of `count` inputs, in order, chosen greedily by joint mutual information.

    The first says the most about a row's group. Each next one says the most when paired with each
    of those before it, so that near copies of a good input do not crowd out the rest.
    """
    codes = [binned(column) for column in inputs.T]
    group_count = int(groups.max()) + 1

    def information(code: NDArray[Any]) -> float:
        """The mutual information, but for a constant and a positive factor."""
        joint = np.bincount(code.astype(np.intp) * group_count + groups, points)
        return round(_n_log_n(joint) - _n_log_n(np.bincount(code, points)), 6)

    chosen = [int(np.argmax([information(code) for code in codes]))]
    merit = np.where([code.min() < code.max() for code in codes], 0, -1e100)
    with working("choosing inputs"):
        while len(chosen) < count:
            merit[chosen[-1]] = -np.inf
            merit += [information(code * _BINS + codes[chosen[-1]]) for code in codes]
            chosen.append(int(np.argmax(merit)))
    return sorted(chosen)


def binned(column: NDArray[Any]) -> NDArray[np.uint8]:
    """Each value as a number below `_BINS`."""
    if column.dtype == np.uint8:
        return np.ascontiguousarray(column)
    edges = np.unique(column)[1:]
    if len(edges) >= _BINS:
        edges = np.quantile(column, np.arange(1, _BINS) / _BINS)
        edges = edges[edges > column.min()] if edges[-1] > column.min() else np.unique(column)[1:2]
    return np.searchsorted(edges, column, side="right").astype(np.uint8)


def _n_log_n(counts: NDArray[Any]) -> float:
    counts = counts[counts > 0]
    return float(counts @ np.log(counts))
