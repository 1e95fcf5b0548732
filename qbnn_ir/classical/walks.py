"""Metropolis walks over weight strings: the compiled loop behind annealing and estimation.

A move flips one weight, and recomputes only the neurons that it can change, 64 rows at a time. How
far the energy may rise is drawn first, so a move is rejected as soon as its rows have lost more.

Where a first-layer neuron has weights of its own, they are *visited* together. The rest of the
network is evaluated once with the neuron firing and once with it silent, and a move then only has
to choose between the two on each row.
"""

from collections import Counter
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
_LEAST_VISITED = 5  # weights; fewer do not repay a visit's three evaluations
_FREE, _FIRING, _SILENT = 1, 0, -1  # what a neuron is forced to; the last two are margins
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
    # A step of the walk takes a site at random: the weights of one visit, or a weight on its own.
    site_starts: NDArray[np.int64]
    site_positions: NDArray[np.int64]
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
    sites = _sites(task, terms)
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
        _starts(sites),
        np.array([position for site in sites for position in site], np.int64),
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
    """Move each of the walkers, in place, about `moves` times at each inverse temperature.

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


def _sites(task: FoldedTask, terms: list[tuple[int, int]]) -> list[list[int]]:
    uses = Counter(position for _, position in terms)
    uses.update(edge.position for neuron in task.neurons for edge in neuron.edges)
    first_layer = (neuron.positions.tolist() for neuron in task.neurons if not neuron.edges)
    own = ([position for position in positions if uses[position] == 1] for positions in first_layer)
    visits = [positions for positions in own if len(positions) >= _LEAST_VISITED]
    visited = {position for positions in visits for position in positions}
    return visits + [[position] for position in range(task.weight_count) if position not in visited]


def _starts(lists: list[Any]) -> NDArray[np.int64]:
    return np.cumsum([0, *map(len, lists)])


@kernel(nogil=True, error_model="numpy")
def _walk(
    start_margins: Any, slopes: Any, terms: Any, edge_starts: Any, edges: Any, update_starts: Any,
    updates: Any, site_starts: Any, site_positions: Any, deciding: Any, wishes: Any,
    plane_starts: Any, plane_places: Any, planes: Any, walkers: Any, slacks: Any, penalty: int,
    betas: Any, moves: int, stop: int, seed: Any, energies: Any, best: Any,
) -> tuple[int, int, int]:  # fmt: skip
    count, chunks, width, one = len(start_margins), len(planes), walkers.shape[1], np.uint64(1)
    # Each neuron has two copies of its rows. A move writes to the spare one and makes it current,
    # so rejecting the move copies nothing.
    margins = np.empty((2 * count, chunks, _ROWS), start_margins.dtype)
    silent, wrong = np.empty_like(margins), np.empty((2 * count, chunks), np.uint64)
    current = np.arange(0, 2 * count, 2).astype(np.uint64)
    string, state = np.zeros(width + 1, np.uint8), np.full(1, seed)
    rows = np.zeros((3, chunks), np.uint64)  # that are wrong: by _FIRING, _FREE and _SILENT

    def between(starts: Any, index: Any) -> Any:
        return range(np.uint64(starts[np.uint64(index)]), np.uint64(starts[np.uint64(index) + one]))

    def swap(position: Any) -> None:
        for u in between(update_starts, position):
            current[np.uint64(updates[u, 0])] ^= one

    def lost_in(goal: int, chunk: int, wrong_rows: Any) -> Any:
        lost = 0
        for p in between(plane_starts, goal):
            lost += popcount(wrong_rows & planes[chunk, p]) << plane_places[p]
        return lost

    def sloped(margin: Any, term: Any, chunk: int, bit: Any) -> Any:
        """The margin once the term's weight has become `bit`."""
        sign = filled(margin, np.int64(bit) - 1)
        return margin + ((load(slopes, term * chunks + chunk, _ROWS) ^ sign) - sign)

    def evaluate(position: Any, is_flipped: bool, forced: int, allowed: int) -> Any:
        """Update what the weight can change, and give the points lost beyond the first slack."""
        swap(position)
        lost = -slacks[0]
        for chunk in range(chunks):
            for u in between(update_starts, position):
                neuron, term = np.uint64(updates[u, 0]), updates[u, 1]
                copy = np.int64(current[neuron])
                margin = load(margins, (copy ^ 1) * chunks + chunk, _ROWS)
                if term != _NONE and is_flipped:
                    margin = sloped(margin, term, chunk, string[position])
                store(margins, copy * chunks + chunk, margin)
                for e in between(edge_starts, neuron):
                    at = np.int64(current[np.uint64(edges[e, 0])]) * chunks + chunk
                    flip = filled(margin, (string[np.uint64(edges[e, 1])] ^ edges[e, 2]) - 1)
                    margin = margin - (load(silent, at, _ROWS) ^ flip)
                if term != _NONE and forced != _FREE:
                    margin = filled(margin, forced)
                store(silent, copy * chunks + chunk, negative(margin))
                fails = (signs(margin) ^ wishes[neuron, chunk, 0]) & wishes[neuron, chunk, 1]
                wrong[current[neuron], chunk] = fails
            wrong_rows = np.uint64(0)
            for d in range(len(deciding)):
                wrong_rows |= wrong[current[np.uint64(deciding[d])], chunk]
            rows[forced, chunk] = wrong_rows
            lost += lost_in(0, chunk, wrong_rows)
            if lost > allowed:
                break
        return max(lost, 0)

    def evaluate_visited(position: Any, allowed: int) -> Any:
        """The same for a weight of the neuron that is being visited, which changes nothing."""
        neuron, term = updates[update_starts[position], 0], updates[update_starts[position], 1]
        at, lost = np.int64(current[np.uint64(neuron)]) * chunks, -slacks[0]
        for chunk in range(chunks):
            quiet = signs(sloped(load(margins, at + chunk, _ROWS), term, chunk, string[position]))
            wrong_rows = rows[_FIRING, chunk] ^ quiet & rows[_SILENT, chunk]
            rows[_FREE, chunk] = wrong_rows
            lost += lost_in(0, chunk, wrong_rows)
            if lost > allowed:
                break
        return max(lost, 0)

    def add_term(term: Any) -> None:
        at = np.int64(current[np.uint64(terms[term, 0])]) * chunks
        for chunk in range(chunks):
            margin = load(margins, at + chunk, _ROWS)
            store(margins, at + chunk, sloped(margin, term, chunk, string[terms[term, 1]]))

    def class_shortfall() -> Any:
        shortfall = 0
        for goal in range(1, len(slacks)):
            lost = -slacks[goal]
            for chunk in range(chunks):
                lost += lost_in(goal, chunk, rows[_FREE, chunk])
            shortfall += max(lost, 0)
        return shortfall

    def random_bits() -> Any:
        """SplitMix64."""
        state[0] += np.uint64(0x9E3779B97F4A7C15)
        bits = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        return bits ^ bits >> np.uint64(31)

    def below(bound: int, bits: Any) -> Any:
        return np.int64((bits >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))

    best_energy, made_by_best, made = UNLIMITED, 0, 0
    for walker in range(len(walkers)):
        for place in range(width):
            string[place] = walkers[walker, place]
        for neuron in range(count):
            for chunk in range(chunks):
                start = load(start_margins, neuron * chunks + chunk, _ROWS)
                store(margins, np.int64(current[neuron]) * chunks + chunk, start)
        for term in range(len(terms)):
            if string[terms[term, 1]]:
                add_term(term)

        energy, level, left = UNLIMITED, -1, 1  # the first move only scores the string
        while level < len(betas):
            first, size, position = 0, 1, np.uint64(width)
            if level >= 0:
                site = below(len(site_starts) - 1, random_bits())
                first, size = site_starts[site], site_starts[site + 1] - site_starts[site]
                position = np.uint64(site_positions[first])
            if size > 1:
                for forced in (_FIRING, _SILENT):
                    evaluate(position, False, forced, UNLIMITED)
                    swap(position)
                    made += 1
                for chunk in range(chunks):
                    rows[_SILENT, chunk] ^= rows[_FIRING, chunk]  # now, where they differ
            is_stale = False
            for _ in range(size):
                allowed = UNLIMITED
                if level >= 0:
                    bits = random_bits()
                    position = np.uint64(site_positions[first + below(size, bits)])
                    chance = (np.int64(bits & np.uint64(0xFFFFFFFF)) + 0.5) / 2**32
                    allowed = energy + int(-np.log(chance) / betas[level])
                    string[position] ^= 1
                if size > 1:
                    own = evaluate_visited(position, allowed)
                else:
                    own = evaluate(position, True, _FREE, allowed)
                shortfall = class_shortfall() if own <= allowed else 0
                made += 1
                if own + penalty * shortfall > allowed:
                    string[position] ^= 1
                    if size == 1:
                        swap(position)
                    continue
                energy, is_stale = own + penalty * shortfall, size > 1
                if is_stale:
                    add_term(updates[update_starts[position], 1])
                if energy < best_energy and not shortfall:
                    best_energy, made_by_best = energy, made
                    for place in range(width):
                        best[place] = string[place]
                    if energy <= stop:
                        return best_energy, made_by_best, made
            if is_stale:
                evaluate(position, False, _FREE, UNLIMITED)
                made += 1
            left -= size
            if left <= 0:
                level, left = level + 1 if moves else len(betas), moves
        energies[walker] = energy
        for place in range(width):
            walkers[walker, place] = string[place]
    return best_energy, made_by_best, made
