"""A beam search for a Pauli network: few entangling gates that let every rotation run.

A state is a table of Pauli products. There is a row for each rotation, and three for each qubit:
the images of its X, Y and Z under the Clifford that ends the circuit. A move is a controlled Pauli,
which costs one CX and conjugates every row.

A rotation runs for nothing once it acts on one qubit and those that it must follow have run. The
Clifford is done once each qubit's rows act on that qubit alone. So each row has a *distance*: the
number of letters that it has yet to lose or gain. The search keeps the states whose distances are
least, counting most the rows that are due soonest.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Letters: TypeAlias = NDArray[np.uint8]  # x + 2 z for each qubit, so that a product is an XOR
Reals: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]
# A qubit and a letter, twice: -1 where both read -1. Z and then X make `cx`.
Move: TypeAlias = tuple[tuple[int, str], ...]

_LETTERS = "IXZY"
_AXES = np.arange(1, 4, dtype=np.uint8)[:, None]
_WINDOW = 128  # rotations that are looked ahead to
_BEAM, _NARROW_BEAM, _LONG = 8, 3, 1_000  # the narrow beam is for searches of over _LONG moves
_UNFINISHED = 2  # what a waiting rotation costs, besides its distance
_DETOUR = 100  # what a move costs that helps no rotation that is due


class Strategy(NamedTuple):
    """How much each row counts."""

    horizon: float  # a row counts a quarter once this many times `width` rows are ahead of it
    concavity: float  # a row costs log(1 + concavity * distance)
    clifford: float  # a factor for the Clifford's rows
    order: float  # how far a row written earlier is ahead, even if it commutes: from 0 to 1
    due: float  # a factor for rotations that wait for no other


class Network(NamedTuple):
    moves: list[Move]
    times: list[int]  # for each rotation, how many moves come before it


def find_network(
    rotations: Letters, clifford: Letters, most: int, strategy: Strategy
) -> Network | None:
    """A network of at most `most` moves, or None if none was found.

    The arrays have a column for each qubit. `clifford` has three rows for each qubit in turn.
    """
    search = _Search(rotations, clifford, strategy, _BEAM if most <= _LONG else _NARROW_BEAM)
    slack = max(4 * search.width, most // 4)
    for time in range(most + 1):
        search.run_rotations(time)
        if not search.unfinished.all():
            return search.network()
        share_done = 1 - search.left.min() / max(len(rotations), 1)
        if time > share_done * most + slack:
            break
        search.advance()
    return None


class _Search:
    """Arrays have an axis for states, then for qubits, then for rows. Only rows in view count."""

    def __init__(
        self, rotations: Letters, clifford: Letters, strategy: Strategy, beam: int
    ) -> None:
        self.strategy, self.beam = strategy, beam
        self.count, self.width = rotations.shape
        self.order, self.follows = _precedence(rotations)
        self.table = np.concatenate([rotations[self.order], clifford]).T[None].copy()
        self.times = np.full((1, self.count), -1, np.int32)
        self.history: list[tuple[Indices, Indices]] = []  # each state's parent and move
        self.start = 0  # every state has run the rotations before this one

        self.home = np.repeat(np.eye(self.width, dtype=bool), 3, axis=1)
        qubit = np.repeat(np.arange(self.width), 3)
        self.barred = np.where(qubit[:, None] < qubit, 0, np.inf).astype(np.float32)
        distances = np.arange(-1, self.width + 2).clip(0)
        logarithms: Reals = np.log1p(strategy.concavity * distances.astype(np.float32))
        prices = logarithms / logarithms[2]
        slopes = np.diff(prices)
        self.price, self.rise, self.fall = prices[1:], slopes[1:], slopes
        random = np.random.default_rng(0)
        self.tie_breaks = np.asarray(1 + random.random(self.table.shape[2]) / 20, np.float32)
        self.hash_factors = random.integers(2**40, size=self.home.size)
        self.seen: set[tuple[int, int]] = set()
        self.least, self.stalled = self.count + self.width + 1, 0
        self.focus: list[int] = []

    def run_rotations(self, time: int) -> None:
        """Run what costs nothing in each state, and measure what is left."""
        while True:
            window = slice(self.start, min(self.start + _WINDOW, self.count))
            rotations = self.table[:, :, window]
            letters = (rotations != 0).sum(axis=1)
            self.spread = (letters > 1).astype(np.float32)
            self.blockers = self.spread @ self.follows[window, window]
            self.waiting = self.spread + self.blockers > 0
            rotations *= self.waiting[:, None, :]
            times = self.times[:, window]
            times[(times < 0) & ~self.waiting] = time
            if window.stop == self.count or self.waiting.any():
                break
            self.start = window.stop
        self.size = window.stop - window.start
        self.rows = np.r_[window, self.count : self.table.shape[2]]
        self.astray = (self.table[:, :, self.count :] != 0) ^ self.home
        self.distance = np.concatenate([(letters - 1).clip(0), self.astray.sum(axis=1)], axis=1)
        self.left = self.waiting.sum(axis=1) + self.count - window.stop
        self.due = self.waiting & (self.blockers == 0)
        self.by_qubit = self.distance[:, self.size :].reshape(-1, self.width, 3).sum(axis=2)
        qubits_left = (self.by_qubit > 0).sum(axis=1)
        self.unfinished = np.where(self.left, self.left + self.width, qubits_left)

    def advance(self) -> None:
        """Keep the best states, and replace them by their most promising successors."""
        weights = self._weights()
        scores = self.price[self.distance] @ weights
        scores += _UNFINISHED * (self.waiting @ weights[: self.size])
        kept = self._best_unseen(scores)
        forecasts = (scores[kept, None, None] + self._changes(kept, weights)).ravel()
        many = min(3 * self.beam + 3, len(kept) * 9 * self.width * (self.width - 1) // 2)
        parents, moves = np.divmod(forecasts.argpartition(many - 1)[:many], self.barred.size)
        parents = kept[parents]
        self.history.append((parents, moves))
        waiting = self.waiting[kept].any(axis=0)
        self.start += int(waiting.argmax()) if waiting.any() else self.size
        self.table, self.times = self.table[parents], self.times[parents]

        # Where a letter anticommutes with the move's, the other qubit gains the move's letter.
        (a, b), axes = np.divmod(np.divmod(moves, 3 * self.width), 3)
        each, (p, q) = np.arange(many), _AXES[axes]
        on_a, on_b = self.table[each, a], self.table[each, b]
        self.table[each, a] = on_a ^ p * ((on_b != 0) & (on_b != q))
        self.table[each, b] = on_b ^ q * ((on_a != 0) & (on_a != p))

    def network(self) -> Network:
        state = int(self.unfinished.argmin())
        times = self.times[state, self.order.argsort()].tolist()
        moves = []
        for parents, made in reversed(self.history):
            ends = divmod(int(made[state]), 3 * self.width)
            moves.append(tuple((end // 3, _LETTERS[end % 3 + 1]) for end in ends))
            state = parents[state]
        return Network(moves[::-1], times)

    def _weights(self) -> Reals:
        """How much each row counts. All states share these, so that their scores compare."""
        strategy, size, states = self.strategy, self.size, len(self.table)
        spread = self.spread.sum(axis=0)
        ahead = np.full(len(self.rows), spread.sum(), np.float32)
        ahead[size:] += (self.count - self.start - size) * states
        ahead[:size] = (1 - strategy.order) * self.blockers.sum(axis=0)
        ahead[:size] += strategy.order * (spread.cumsum() - spread)
        weights: Reals = (
            self.tie_breaks[self.rows] / (1 + ahead / (states * strategy.horizon * self.width)) ** 2
        )
        weights[:size] *= 1 + (strategy.due - 1) / states * (self.blockers == 0).sum(axis=0)
        weights[size:] *= strategy.clifford

        # While nothing gets finished, the nearest row counts ever more, which ends any stalemate.
        leader = self.unfinished.argmin()
        if self.unfinished[leader] < self.least:
            self.least, self.stalled, self.focus = int(self.unfinished[leader]), 0, []
        self.stalled += 1
        if (overdue := self.stalled - 0.3 * self.width) > 0:
            self.focus = self.focus or self._nearest(int(leader))
            for row in self.focus:
                weights[self.rows == row] *= 1.5 ** min(overdue, 20)
        return weights

    def _nearest(self, state: int) -> list[int]:
        if self.left[state]:
            distances = np.where(self.due[state], self.distance[state, : self.size], np.inf)
            return [self.start + int(distances.argmin())]
        qubit = int(np.where(self.by_qubit[state], self.by_qubit[state], np.inf).argmin())
        return [self.count + 3 * qubit + letter for letter in range(3)]

    def _best_unseen(self, scores: Reals) -> Indices:
        """States that differ only by one-qubit Cliffords have the same hash."""
        hashes = self.astray.reshape(len(scores), -1) @ self.hash_factors
        keys, kept = list(zip(hashes.tolist(), self.left.tolist(), strict=True)), list[int]()
        for state in scores.argsort().tolist():
            if len(kept) < self.beam and keys[state] not in self.seen:
                self.seen.add(keys[state])
                kept.append(state)
        return np.array(kept or [int(scores.argmin())])

    def _changes(self, states: Indices, weights: Reals) -> Reals:
        """What each move would add to each state's score, by (qubit, letter) twice.

        If a row anticommutes with the move at one end, it gains a letter at the other end if it
        has none there, and loses one if it has the move's. Summed over rows, that is a product of
        two matrices.
        """
        size, distance = self.size, self.distance[states, None, :]
        view = self.table[states][:, :, None, self.rows]
        home = np.concatenate([np.zeros((self.width, size), bool), self.home], axis=1)
        further, nearer = self.rise[distance] * weights, -self.fall[distance] * weights
        gaining, losing = np.where(home, nearer, further), np.where(home, further, nearer)

        shape = len(states), 3 * self.width, len(self.rows)
        has_axis, is_empty = view == _AXES, view == 0
        anticommutes = (~(has_axis | is_empty)).astype(np.float32).reshape(shape)
        effects = (gaining[:, :, None] * is_empty + losing[:, :, None] * has_axis).reshape(shape)
        changes = anticommutes @ effects.swapaxes(1, 2)

        due = self.due[states]
        shortened = (has_axis.reshape(shape)[:, :, :size] & due[:, None, :]).astype(np.float32)
        helps = anticommutes[:, :, :size] @ shortened.swapaxes(1, 2)
        is_detour = (helps + helps.swapaxes(1, 2) == 0) & due.any(axis=1)[:, None, None]
        total: Reals = (
            changes + changes.swapaxes(1, 2) + self.barred + np.float32(_DETOUR) * is_detour
        )
        return total


def _precedence(rotations: Letters) -> tuple[Indices, NDArray[np.bool_]]:
    """The rotations by layer, and in that order whether each must come before each other one."""
    count = len(rotations)
    x, z = (rotations & 1).astype(np.float32), (rotations >> 1).astype(np.float32)
    ancestors: list[int] = []
    layers: list[int] = []
    for row in range(count):
        clashes = (x[:row] @ z[row] + z[:row] @ x[row]).astype(np.uint8) & 1
        direct = int.from_bytes(np.packbits(clashes, bitorder="little").tobytes(), "little")
        found = layer = 0
        while rest := direct & ~found:
            latest = rest.bit_length() - 1
            found, layer = found | ancestors[latest] | 1 << latest, max(layer, layers[latest] + 1)
        ancestors.append(found)
        layers.append(layer)
    length = count // 8 + 1
    packed = np.frombuffer(
        b"".join(mask.to_bytes(length, "little") for mask in ancestors), np.uint8
    )
    follows = np.unpackbits(packed.reshape(count, length), 1, count, "little").view(bool)
    order = np.argsort(np.array(layers, int), kind="stable")
    return order, follows[np.ix_(order, order)].T
