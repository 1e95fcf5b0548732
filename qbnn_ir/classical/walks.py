"""Metropolis walks over weight strings: the compiled loop behind annealing and estimation.

A move flips one weight, and recomputes only the neurons that it can change, 64 rows at a time. How
far the energy may rise is drawn first, so a move is rejected as soon as its rows have lost more.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.classical.folding import EITHER, FIXED, FoldedTask
from qbnn_ir.classical.scoring import Words, to_slices
from qbnn_ir.model.dataset import Bits
from qbnn_ir.sim.sweep.vectors import filled, load, negative, popcount, signs, store
from qbnn_ir.support.jit import kernel
from qbnn_ir.support.limits import Limit

_ROWS = 64  # in a chunk
_NONE = -1
UNLIMITED = 1 << 62  # an energy above any that a string can have
ANNEALED_PRODUCTS = Limit("rows times connections to anneal", 500_000_000, "use fewer rows")


class Landscape(NamedTuple):
    """A folded task as arrays. A *margin* is a neuron's count less its need: negative if silent."""

    margins: NDArray[np.signedinteger]  # (neurons, chunks, 64), with every weight 0 and no edge
    slopes: NDArray[np.signedinteger]  # (terms, chunks, 64)
    terms: NDArray[np.int64]  # each one's neuron and position
    edge_starts: NDArray[np.int64]  # by neuron
    edges: NDArray[np.int64]
    # A move's updates are the neurons that it can change, each with its term or _NONE. One more
    # move, after the weights', updates every neuron.
    update_starts: NDArray[np.int64]
    updates: NDArray[np.int64]
    deciding: NDArray[np.int64]  # the neurons of which some row wants a value
    wishes: Words  # by neuron and chunk: the rows that want it silent, and all that it decides
    plane_starts: NDArray[np.int64]  # by goal
    plane_places: NDArray[np.int64]
    planes: Words  # by chunk and plane: the rows whose points have the plane's binary digit


class Walked(NamedTuple):
    energies: NDArray[np.int64]  # where each walker ended
    best: Bits
    best_energy: int  # UNLIMITED if no string met the class goals
    moves_to_best: int
    moves: int  # each is one evaluation of a string, which may leave early


def landscape(task: FoldedTask) -> Landscape:
    neurons, chunks = task.neurons, -(-task.row_count // _ROWS)
    ANNEALED_PRODUCTS.check(task.row_count * sum(len(neuron.positions) for neuron in neurons))
    reach = (abs(n.needs) + abs(n.slopes).sum(axis=1) + len(n.edges) for n in neurons)
    widest = max((int(row.max(initial=0)) for row in reach), default=0)
    dtype = np.min_scalar_type(-widest - 1)

    def chunked(rows: list[Any]) -> Any:
        table = np.zeros((len(rows), chunks * _ROWS), dtype)
        table[:, : task.row_count] = np.reshape(rows, (len(rows), task.row_count))
        return table.reshape(len(rows), chunks, _ROWS)

    def masks(rows: list[Any]) -> Words:
        return to_slices(np.array(rows, np.uint8).reshape(len(rows), task.row_count).T)

    terms = [(number, int(p)) for number, neuron in enumerate(neurons) for p in neuron.positions]
    spare = task.weight_count  # a place in a walker's string that stays 0
    edges = [(s, spare if p == FIXED else p, f) for neuron in neurons for s, p, f in neuron.edges]
    updates = _updates(task, terms)
    places = [range(int(points.max(initial=0)).bit_length()) for points in task.points]
    planes = [points >> p & 1 for points, ps in zip(task.points, places, strict=True) for p in ps]
    silencing = masks([neuron.wanted == 0 for neuron in neurons])
    return Landscape(
        chunked([-neuron.needs for neuron in neurons]),
        chunked([slope for neuron in neurons for slope in neuron.slopes.T]),
        np.array(terms, np.int64).reshape(-1, 2),
        _starts([neuron.edges for neuron in neurons]),
        np.array(edges, np.int64).reshape(-1, 3),
        _starts(updates),
        np.array([update for move in updates for update in move], np.int64).reshape(-1, 2),
        np.flatnonzero([(neuron.wanted != EITHER).any() for neuron in neurons]),
        np.stack([silencing, silencing | masks([neuron.wanted == 1 for neuron in neurons])], -1),
        _starts(places),
        np.array([place for goal in places for place in goal], np.int64),
        masks(planes).T.copy(),
    )


def walk(
    ground: Landscape,
    walkers: Bits,
    slacks: NDArray[np.int64],
    betas: NDArray[np.float64],
    moves: int,
    random: np.random.Generator,
    *,
    penalty: int = 1,
    stop: int = -1,
) -> Walked:
    """Move each of the walkers, in place, `moves` times at each inverse temperature.

    The energy is the points lost beyond the slacks; those of the class goals count `penalty` times.
    The best is the lowest energy seen that met the class goals. All stop if it is `stop` or less.
    """
    energies, best = np.zeros(len(walkers), np.int64), np.zeros(walkers.shape[1], np.uint8)
    seed = random.integers(2**64, dtype=np.uint64)
    found = _walk(*ground, walkers, slacks, penalty, betas, moves, stop, seed, energies, best)
    return Walked(energies, best, *found)


def _updates(task: FoldedTask, terms: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    touched: list[dict[int, int]] = [{} for _ in range(task.weight_count)]
    behind = [{number} for number in range(len(task.neurons))]
    for number, neuron in reversed(list(enumerate(task.neurons))):
        for source, position, _ in neuron.edges:
            behind[source] |= behind[number]
            if position != FIXED:
                touched[position][number] = _NONE
    for term, (number, position) in enumerate(terms):
        touched[position][number] = term
    moves = [
        [(n, own.get(n, _NONE)) for n in sorted(set().union(*(behind[first] for first in own)))]
        for own in touched
    ]
    return [*moves, [(number, _NONE) for number in range(len(task.neurons))]]


def _starts(lists: list[Any]) -> NDArray[np.int64]:
    return np.cumsum([0, *map(len, lists)])


@kernel(nogil=True, error_model="numpy")
def _walk(
    start_margins: Any, slopes: Any, terms: Any, edge_starts: Any, edges: Any, update_starts: Any,
    updates: Any, deciding: Any, wishes: Any, plane_starts: Any, plane_places: Any, planes: Any,
    walkers: Any, slacks: Any, penalty: int, betas: Any, moves: int, stop: int, state: Any,
    energies: Any, best: Any,
) -> tuple[int, int, int]:  # fmt: skip
    count, chunks, width = len(start_margins), len(planes), walkers.shape[1]
    # Each neuron has two copies of its rows. A move writes to the spare one and makes it current,
    # so rejecting the move copies nothing.
    margins = np.empty((2 * count, chunks, _ROWS), start_margins.dtype)
    silent, wrong = np.empty_like(margins), np.empty((2 * count, chunks), np.uint64)
    current = np.arange(0, 2 * count, 2).astype(np.uint64)
    string, lost = np.zeros(width + 1, np.uint8), np.zeros(len(slacks), np.int64)
    best_energy, made_by_best, made, one = UNLIMITED, 0, 0, np.uint64(1)

    for walker in range(len(walkers)):
        for position in range(width):
            string[position] = walkers[walker, position]
        for neuron in range(count):
            for chunk in range(chunks):
                start = load(start_margins, neuron * chunks + chunk, _ROWS)
                store(margins, np.int64(current[neuron]) * chunks + chunk, start)
        for term in range(len(terms)):
            if string[terms[term, 1]]:
                for chunk in range(chunks):
                    at = np.int64(current[terms[term, 0]]) * chunks + chunk
                    slope = load(slopes, term * chunks + chunk, _ROWS)
                    store(margins, at, load(margins, at, _ROWS) + slope)

        energy, level, left = UNLIMITED, -1, 1  # the first move only scores the string
        while level < len(betas):
            position, allowed = np.uint64(width), UNLIMITED
            if level >= 0:
                state += np.uint64(0x9E3779B97F4A7C15)  # SplitMix64
                bits = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
                bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
                bits ^= bits >> np.uint64(31)
                position = (bits >> np.uint64(32)) * np.uint64(width) >> np.uint64(32)
                chance = (np.int64(bits & np.uint64(0xFFFFFFFF)) + 0.5) / 2**32
                allowed = energy + np.int64(-np.log(chance) / betas[level])
                string[position] ^= 1
            first, last = (
                np.uint64(update_starts[position]),
                np.uint64(update_starts[position + one]),
            )
            for u in range(first, last):
                current[np.uint64(updates[u, 0])] ^= one
            for goal in range(len(slacks)):
                lost[goal] = -slacks[goal]
            own, of_classes = max(lost[0], 0), 0
            for chunk in range(chunks):
                for u in range(first, last):
                    neuron, term = np.uint64(updates[u, 0]), updates[u, 1]
                    copy = np.int64(current[neuron])
                    margin = load(margins, (copy ^ 1) * chunks + chunk, _ROWS)
                    if term != _NONE:
                        sign = filled(margin, np.int64(string[position]) - 1)
                        margin = margin + (
                            (load(slopes, term * chunks + chunk, _ROWS) ^ sign) - sign
                        )
                    store(margins, copy * chunks + chunk, margin)
                    for e in range(
                        np.uint64(edge_starts[neuron]), np.uint64(edge_starts[neuron + one])
                    ):
                        at = np.int64(current[np.uint64(edges[e, 0])]) * chunks + chunk
                        flip = filled(margin, (string[np.uint64(edges[e, 1])] ^ edges[e, 2]) - 1)
                        margin = margin - (load(silent, at, _ROWS) ^ flip)
                    store(silent, copy * chunks + chunk, negative(margin))
                    fails = (signs(margin) ^ wishes[neuron, chunk, 0]) & wishes[neuron, chunk, 1]
                    wrong[current[neuron], chunk] = fails
                rows = np.uint64(0)
                for d in range(len(deciding)):
                    rows |= wrong[current[np.uint64(deciding[d])], chunk]
                of_classes = 0
                for goal in range(len(slacks)):
                    for p in range(
                        np.uint64(plane_starts[goal]), np.uint64(plane_starts[goal + 1])
                    ):
                        lost[goal] += popcount(rows & planes[chunk, p]) << plane_places[p]
                    of_classes += max(lost[goal], 0) if goal else 0
                own = max(lost[0], 0)
                if own + penalty * of_classes > allowed:
                    break
            made += 1
            if own + penalty * of_classes > allowed:
                string[position] ^= 1
                for u in range(first, last):
                    current[np.uint64(updates[u, 0])] ^= one
            else:
                energy = own + penalty * of_classes
                if energy < best_energy and not of_classes:
                    best_energy, made_by_best = energy, made
                    for place in range(width):
                        best[place] = string[place]
                    if energy <= stop:
                        return best_energy, made_by_best, made
            left -= 1
            if not left:
                level, left = level + 1 if moves else len(betas), moves
        energies[walker] = energy
        for place in range(width):
            walkers[walker, place] = string[place]
    return best_energy, made_by_best, made
