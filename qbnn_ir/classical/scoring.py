"""Scores any weight strings in NumPy, 64 to a word. It starts at once, where a kernel must load.

A *slice* is an array of words that holds one bit for each string. A number is a list of slices,
least significant first.
"""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.classical.folding import EITHER, FIXED, FoldedNeuron, FoldedTask
from qbnn_ir.model.dataset import Bits

Words: TypeAlias = NDArray[np.uint64]
_ONES = np.uint64(2**64 - 1)
_WORDS_AT_ONCE = 1 << 13  # rows times words: one slice of a batch stays in the cache


def to_slices(strings: Bits) -> Words:
    """One slice for each weight."""
    packed = np.zeros((strings.shape[1], -(-len(strings) // 64) * 8), np.uint8)
    packed[:, : -(-len(strings) // 8)] = np.packbits(strings.T.copy(), axis=1, bitorder="little")
    return packed.view("<u8")


def to_bits(slices: Words, count: int) -> Bits:
    return np.unpackbits(slices.view(np.uint8), axis=-1, count=count, bitorder="little")


def passes(task: FoldedTask, strings: Bits) -> NDArray[np.bool_]:
    """Whether each string meets every goal."""
    return to_bits(marks(task, to_slices(strings)), len(strings)).view(bool)


def scores(task: FoldedTask, strings: Bits) -> NDArray[np.int64]:
    """The score of each string that meets every goal, and -1 for the others."""
    lost = lost_points(task, strings)
    return np.where((lost <= task.slacks[:, None]).all(axis=0), task.reachable - lost[0], -1)


def lost_points(task: FoldedTask, strings: Bits) -> NDArray[np.int64]:
    """The points of the rows that each string gets wrong, with shape (goals, strings)."""
    weights, lost = to_slices(strings), np.zeros((len(task.points), len(strings)), np.int64)
    totals: list[list[Words]] = [[] for _ in task.points]
    for rows in _batches(task, weights):
        wrong = _wrong_rows(task, weights, rows)
        totals = [_plus(t, wrong, p[rows]) for t, p in zip(totals, task.points, strict=True)]
    for goal, digits in enumerate(totals):
        for place, digit in enumerate(digits):
            lost[goal] += to_bits(digit, len(strings)).astype(np.int64) << place
    return lost


def marks(task: FoldedTask, weights: Words) -> Words:
    """The slice of the strings that meet every goal. Words whose strings have all failed go."""
    result, live = np.zeros(weights.shape[1], np.uint64), np.arange(weights.shape[1])
    if (task.slacks < 0).any():
        return result
    totals: list[list[Words]] = [[] for _ in task.points]
    passing, start = np.full(len(live), _ONES), 0
    while start < task.row_count and len(live):
        rows = slice(start, start + max(_WORDS_AT_ONCE // len(live), 4))
        wrong, start = _wrong_rows(task, weights, rows), rows.stop
        for goal, slack in enumerate(task.slacks):
            totals[goal] = _plus(totals[goal], wrong, task.points[goal, rows])
            passing &= ~_at_least(totals[goal], np.array(slack + 1))
        if 2 * len(kept := np.flatnonzero(passing)) <= len(live):
            live, passing, weights = live[kept], passing[kept], weights[:, kept]
            totals = [[digit[kept] for digit in digits] for digits in totals]
    result[live] = passing
    return result


def _batches(task: FoldedTask, weights: Words) -> Iterator[slice]:
    step = max(_WORDS_AT_ONCE // max(weights.shape[1], 1), 4)
    return (slice(start, start + step) for start in range(0, task.row_count, step))


def _wrong_rows(task: FoldedTask, weights: Words, rows: slice) -> Words:
    """For each of the rows, the slice of the strings that get it wrong."""
    wrong = np.zeros((task.points[:, rows].shape[1], weights.shape[1]), np.uint64)
    fired: list[Words] = []
    for neuron in task.neurons:
        fired.append(_fires(neuron, weights, fired, rows))
        wanted = neuron.wanted[rows, None]
        wrong |= (fired[-1] ^ _spread(wanted == 1)) & _spread(wanted != EITHER)
    return wrong


def _fires(neuron: FoldedNeuron, weights: Words, fired: Sequence[Words], rows: slice) -> Words:
    """A negative slope counts the weight's complement, so that nothing is subtracted."""
    slopes = neuron.slopes[rows]
    products = weights[neuron.positions, None] ^ _spread(slopes.T[..., None] < 0)
    sizes = abs(slopes.T[..., None])
    columns = [_chosen(products, sizes >> place & 1) for place in range(_width(sizes))]
    for source, position, flip in neuron.edges:
        weight = np.uint64(0) if position == FIXED else weights[position]
        product = (fired[source] ^ (~weight if flip else weight))[None]
        columns[:1] = [np.concatenate([*columns[:1], product])]
    needs = neuron.needs[rows] - slopes.clip(max=0).sum(axis=1)
    return _at_least(_add(columns), needs[:, None])


def _plus(total: list[Words], wrong: Words, points: NDArray[np.int64]) -> list[Words]:
    places = range(max(_width(points), len(total)))
    columns = [wrong[points >> place & 1 == 1] for place in places]
    for place, digit in enumerate(total):
        columns[place] = np.concatenate([columns[place], digit[None]])
    digits = _add(columns)
    while digits and not digits[-1].any():
        digits.pop()
    return digits


def _add(columns: list[Words]) -> list[Words]:
    """The sum of stacks of slices, where those of `columns[k]` are worth 2^k, by full adders."""
    digits: list[Words] = []
    carries: list[Words] = []
    while len(digits) < len(columns) or carries:
        column, carries = np.concatenate([*columns[len(digits) : len(digits) + 1], *carries]), []
        while third := len(column) // 3:
            a, b, c = (column[i * third : (i + 1) * third] for i in range(3))
            odd = a ^ b
            carries.append(a & b | odd & c)
            column = np.concatenate([odd ^ c, column[3 * third :]])
        if len(column) == 2:
            carries.append(column[:1] & column[1:])
        digits.append(np.bitwise_xor.reduce(column))
    return digits


def _at_least(digits: Sequence[Words], bounds: NDArray[np.int64]) -> Words:
    """The carry out of `number + 2^width - bound`."""
    added = (1 << len(digits)) - bounds.clip(1, 1 << len(digits))
    carry = _spread(np.zeros(bounds.shape, bool))
    for place, digit in enumerate(digits):
        bit = _spread(added >> place & 1 == 1)
        carry = digit & carry | bit & (digit | carry)
    return np.asarray(carry | _spread(bounds <= 0))


def _chosen(slices: Words, bits: NDArray[np.int32]) -> Words:
    used = bits.any(axis=(1, 2))
    return slices if bits.all() else slices[used] & _spread(bits[used] == 1)


def _spread(bits: NDArray[np.bool_]) -> Words:
    return np.asarray(bits * _ONES)


def _width(numbers: NDArray[np.integer]) -> int:
    return int(numbers.max(initial=0)).bit_length()
