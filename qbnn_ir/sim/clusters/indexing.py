"""The loops over weight strings of the amplitude simulator. They only look up small tables."""

from typing import TypeAlias

import numba
import numpy as np
from numpy.typing import NDArray

Indices: TypeAlias = NDArray[np.uint16]
Reals: TypeAlias = NDArray[np.float64]

MOST_STRINGS = 2**16 - 1


def pair_up(
    first: Indices, first_count: int, second: Indices, second_count: int
) -> tuple[Indices, NDArray[np.intp]]:
    """Number the pairs that occur: each string's number, and each pair as a two-digit code."""
    numbers, table = np.empty_like(first), np.zeros(first_count * second_count, np.uint16)
    codes = np.empty(min(len(table), len(first)), np.intp)
    found = _pair_up(first, second, np.uint64(second_count), table, numbers, codes)
    return numbers, codes[:found]


def look_up(table: Indices, index: Indices) -> Indices:
    values = np.empty_like(index)
    _look_up(table, index, values)
    return values


# The kernels allocate nothing, which keeps them quick to compile.
@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _pair_up(
    first: Indices,
    second: Indices,
    radix: np.uint64,
    table: Indices,
    numbers: Indices,
    codes: NDArray[np.intp],
) -> int:
    for string in range(len(first)):
        table[first[string] * radix + second[string]] = 1
    found = 0
    for code in range(len(table)):
        if table[code]:
            table[code], codes[found] = found, code
            found += 1
    if found == len(table):  # as is usual; this loop is vectorised
        for string in range(len(first)):
            numbers[string] = first[string] * radix + second[string]
    else:
        for string in range(len(first)):
            numbers[string] = table[first[string] * radix + second[string]]
    return found


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _look_up(table: Indices, index: Indices, values: Indices) -> None:
    for string in range(len(index)):
        values[string] = table[index[string]]


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def add_looked_up(table: Reals, index: Indices, totals: Reals) -> None:
    for string in range(len(index)):
        totals[string] += table[index[string]]
