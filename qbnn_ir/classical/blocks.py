"""The compiled loop of exhaustive search, over blocks of 2,048 strings.

The strings of a block differ only in their first 11 weights, the *lanes*. What the lanes add to a
neuron's count on a row is the same in every block, so it is tabulated, as slices that say "at
least k". What the other weights add is one number for the whole block. A first-layer neuron thus
costs a popcount and a look-up for each row, and a block is left once all its strings have failed.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from qbnn_ir.classical.folding import EITHER, FIXED, FoldedNeuron, FoldedTask
from qbnn_ir.classical.scoring import Words, to_slices
from qbnn_ir.model.strings import every_string
from qbnn_ir.sim.sweep.vectors import any_bit, filled, load, popcount, store
from qbnn_ir.support.jit import kernel

LANE_BITS = 11
_WORDS = 2**LANE_BITS // 64
PLACE_BITS = 62  # later weights stay 0: no sweep gets so far, and a rate can be measured without
_LANES = every_string(LANE_BITS)
_SKIPPED = 2  # in place of a row's wish, for a neuron that the row does not need


class Tables(NamedTuple):
    lanes: Words  # a slice for each lane weight
    at_least: Words  # the tabulated slices
    # By neuron: where its groups and its edges end, and how many slices a row has beyond "ones".
    neurons: NDArray[np.int64]
    cells: NDArray[np.int32]  # by row and neuron: what it wants, its need, and its first slice
    # The other weights come in groups with one size of slope.
    amounts: NDArray[np.int64]
    groups: Words  # by row and group: a mask of the weights, and those with a negative slope
    edges: NDArray[np.int64]
    points: NDArray[np.int64]  # (rows, goals)
    slacks: NDArray[np.int64]


def block_marks(tables: Tables, blocks: NDArray[np.int64]) -> Words:
    """The marks of each block's strings, 64 to a word. Block `b` starts at string `b * 2048`."""
    marks = np.zeros((len(blocks), _WORDS), np.uint64)
    if (tables.slacks >= 0).all():
        _run(*tables, blocks, marks)
    return marks


def tabulate(task: FoldedTask) -> Tables:
    slices, amounts, groups, edges, neurons = [np.zeros((0, _WORDS), np.uint64)], [], [], [], []
    cells = np.empty((task.row_count, len(task.neurons), 3), np.int32)
    read, slice_count = task.read_neurons(), 0
    for number, neuron in enumerate(task.neurons):
        table, kinds = _lane_table(neuron)
        slices.append(table.reshape(-1, _WORDS))
        for amount, masks in _groups(neuron).items():
            amounts.append(amount)
            groups.append(masks)
        for source, position, flip in neuron.edges:
            edges.append((source, position if FIXED < position < PLACE_BITS else PLACE_BITS, -flip))
        neurons.append((len(amounts), len(edges), table.shape[1] - 1))
        idle = (neuron.wanted == EITHER) & (number not in read)
        least = neuron.slopes[:, neuron.positions < PLACE_BITS].clip(max=0).sum(axis=1)
        cells[:, number, 0] = np.where(idle, _SKIPPED, neuron.wanted)
        cells[:, number, 1] = neuron.needs - least
        cells[:, number, 2] = slice_count + kinds * table.shape[1]
        slice_count += len(slices[-1])
    return Tables(
        to_slices(_LANES),
        _aligned(np.concatenate(slices)),
        np.array(neurons, np.int64).reshape(-1, 3),
        cells,
        np.array(amounts, np.int64),
        np.array(groups, np.uint64)
        .reshape(len(groups), 2, task.row_count)
        .transpose(2, 0, 1)
        .copy(),
        np.array(edges, np.int64).reshape(-1, 3),
        task.points.T.copy(),
        task.slacks,
    )


def _lane_table(neuron: FoldedNeuron) -> tuple[Words, NDArray[np.intp]]:
    """For each kind of row, the slices of "the lanes add at least k"; and the kind of each row."""
    inside = neuron.positions < LANE_BITS
    slopes, kinds = _distinct(neuron.slopes[:, inside])
    top = int(abs(slopes).sum(axis=1).max(initial=0)) + 1
    table = np.zeros((len(slopes), top + 1, _WORDS), np.uint64)
    table[:, 0] = 2**64 - 1
    rows, levels = np.arange(len(slopes))[:, None], np.arange(top + 1)
    for lane, slope in zip(to_slices(_LANES)[neuron.positions[inside]], slopes.T, strict=True):
        counted = np.where(slope[:, None, None] < 0, ~lane, lane)
        table |= table[rows, (levels - abs(slope)[:, None]).clip(0)] & counted
    return table, kinds


def _distinct(rows: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    padded = np.pad(rows, ((0, 0), (0, 1)))  # so that a row is never empty
    keys = np.ascontiguousarray(padded).view(f"V{4 * padded.shape[1]}").ravel()
    _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], kinds


def _groups(neuron: FoldedNeuron) -> dict[int, Words]:
    outside = (neuron.positions >= LANE_BITS) & (neuron.positions < PLACE_BITS)
    slopes, bits = neuron.slopes[:, outside], 1 << neuron.positions[outside] - LANE_BITS
    sizes = abs(slopes)
    return {
        int(size): np.array([(sizes == size) @ bits, (slopes < 0) @ bits], np.uint64)
        for size in np.unique(sizes)
        if size
    }


def _aligned(words: Words) -> Words:
    """A copy in which no vector straddles a cache line."""
    memory = np.empty(words.size + 8, np.uint64)
    copy = memory[-memory.ctypes.data % 64 // 8 :][: words.size]
    copy[:] = words.ravel()
    return copy


@kernel(nogil=True)
def _scratch(slices: int) -> Any:
    memory = np.zeros(slices * _WORDS + 8, np.uint64)
    return memory[-np.int64(memory.ctypes.data) % 64 // 8 :]


@kernel(nogil=True)
def _run(
    lanes: Any, at_least: Any, neurons: Any, cells: Any, amounts: Any, groups: Any, edges: Any,
    points: Any, slacks: Any, blocks: Any, marks: Any,
) -> None:  # fmt: skip
    weights, fired = _scratch(PLACE_BITS + 1), _scratch(len(neurons))
    counted, counters = _scratch(len(edges) + 2), _scratch(64 * len(slacks))
    for lane in range(LANE_BITS):
        store(weights, lane, load(lanes, lane, _WORDS))
    none = filled(load(lanes, 0, _WORDS), 0)
    every = filled(none, -1)
    # A counter starts at 2^width - 1 - slack, so it overflows once more than the slack is lost.
    widths = np.zeros(len(slacks), np.int64)
    for goal in range(len(slacks)):
        while slacks[goal] >> widths[goal]:
            widths[goal] += 1

    for index, block in enumerate(blocks):
        changed = block ^ blocks[index - 1] if index else block
        while changed:
            bit = trailing_zeros(changed)
            store(weights, LANE_BITS + bit, filled(none, -(block >> bit & 1)))
            changed &= changed - 1
        for goal in range(len(slacks)):
            for place in range(widths[goal]):
                store(counters, 64 * goal + place, filled(none, (slacks[goal] >> place & 1) - 1))
        passing = every
        for row in range(len(cells)):
            wrong, group, edge = none, np.uint64(0), 0
            for neuron in range(len(neurons)):
                group_end, edge_end = np.uint64(neurons[neuron, 0]), neurons[neuron, 1]
                wanted, top = cells[row, neuron, 0], neurons[neuron, 2]
                if wanted != _SKIPPED:
                    need, table = np.int64(cells[row, neuron, 1]), cells[row, neuron, 2]
                    for g in range(group, group_end):
                        ones = (np.uint64(block) ^ groups[row, g, 1]) & groups[row, g, 0]
                        need -= amounts[g] * popcount(ones)
                    fires = load(at_least, table + min(max(need, 0), top), _WORDS)
                    if edge < edge_end:
                        # counted[k] holds the strings in which at least k of the edges are 1.
                        store(counted, 0, every)
                        most = min(need, edge_end - edge)
                        for seen in range(edge_end - edge):
                            e = np.uint64(edge + seen)
                            product = load(fired, edges[e, 0], _WORDS) ^ filled(none, edges[e, 2])
                            product = product ^ load(weights, edges[e, 1], _WORDS)
                            store(counted, seen + 1, none)
                            useful = max(need - top - (edge_end - edge - seen - 1), 0)
                            for k in range(min(seen + 1, most), useful, -1):
                                more = load(counted, k - 1, _WORDS) & product
                                store(counted, k, load(counted, k, _WORDS) | more)
                        for k in range(max(need - top + 1, 1), most + 1):
                            rest = load(at_least, table + need - k, _WORDS)
                            fires = fires | load(counted, k, _WORDS) & rest
                    store(fired, neuron, fires)
                    if wanted != EITHER:
                        wrong = wrong | fires ^ filled(none, -wanted)
                group, edge = group_end, edge_end
            for goal in range(len(slacks)):
                amount = points[row, goal]
                if amount > slacks[goal]:
                    passing = passing & (wrong ^ every)
                    continue
                while amount:
                    carry = wrong
                    for place in range(trailing_zeros(amount), widths[goal]):
                        digit = load(counters, 64 * goal + place, _WORDS)
                        store(counters, 64 * goal + place, digit ^ carry)
                        carry = digit & carry
                    passing = passing & (carry ^ every)
                    amount &= amount - 1
            if row & 1 and not any_bit(passing):
                break
        store(marks, index, passing)
