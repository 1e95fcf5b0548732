"""The compiled branch and bound over sets of ballots. `votes` defines the terms.

Ballots are taken smallest first, a ballot's size being the points of its rows. The rows can bear
only so many wrong votes in all, so once a ballot is taken, those still to come are no smaller than
it and no larger than what is left to bear. That cuts each level's list of candidates short.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from qbnn_ir.classical.scoring import Words, to_bits, to_slices
from qbnn_ir.sim.sweep.vectors import any_bit, filled, load, popcount, store
from qbnn_ir.support.jit import kernel

_NO_RANKS = np.zeros(0)
_WORDS = 16  # in a block of ballots
_BLOCK = 64 * _WORDS
_DENSE = 12  # a list that holds one ballot in this many is sifted as a range


class Election(NamedTuple):
    lost_after: Words  # for each v, the rows that v wrong votes lose
    places: NDArray[np.int64]  # each row of a word is worth 2^place
    goals: Words  # the rows that count for each goal
    slacks: NDArray[np.int64]
    seats: NDArray[np.int64]  # the voters of each kind

    @property
    def bearable(self) -> int:
        """The most that the sizes of all the ballots can add up to."""
        spare = np.bitwise_count(~self.lost_after[1:] & self.goals[0]) @ (1 << self.places)
        return int(spare.sum() + self.slacks[0] * self.seats.sum())


class Ballots(NamedTuple):
    wrong: Words  # (ballots, words)
    by_row: Words  # the same bits as (blocks of ballots, rows, words of the block)
    sizes: NDArray[np.int64]  # ascending
    times: NDArray[np.float64]  # the settings that give each
    kinds: NDArray[np.int64]


class Searched(NamedTuple):
    strings: float
    steps: int
    picks: NDArray[np.int64]  # the ballots of the string at each of the ranks


def by_row(wrong: Words) -> Words:
    padded = np.pad(wrong, ((0, -len(wrong) % _BLOCK), (0, 0)))
    blocks = padded.reshape(-1, _BLOCK, wrong.shape[1])
    slices = [to_slices(to_bits(block, 64 * wrong.shape[1])) for block in blocks]
    return np.array(slices, np.uint64).reshape(len(blocks), 64 * wrong.shape[1], _WORDS)


def search(
    election: Election,
    ballots: Ballots,
    first: int,
    ranks: NDArray[np.float64] = _NO_RANKS,
    most_steps: int = 1 << 62,
) -> Searched:
    """The marked strings whose smallest ballot is `first`. It gives up past `most_steps`."""
    picks = np.zeros((len(ranks), len(election.lost_after) - 1), np.int64)
    return Searched(*_search(*election, *ballots, first, ranks, picks, most_steps), picks)


@kernel(nogil=True, inline="always")
def _sift_list(
    wrong: Any, listed: Any, critical: Any, places: Any, room: int, kept: Any
) -> tuple[int, int]:
    """Keep the ballots whose critical rows are worth no more than `room`. Also gives the steps."""
    count = 0
    for ballot in listed:
        losing = 0
        for w in range(len(places)):
            losing += popcount(critical[w] & wrong[ballot, w]) << places[w]
        kept[np.uint64(count)] = ballot
        count += losing <= room
    return count, len(listed) * len(places) // 2


@kernel(nogil=True, inline="always")
def _sift_range(
    by_row: Any, span: Any, critical: Any, places: Any, room: int, kept: Any, digits: Any
) -> tuple[int, int]:
    """The same for a range of ballots, by blocks, on a counter that overflows past `room`."""
    count, steps, width, every = 0, 0, 0, filled(load(by_row, 0, _WORDS), -1)
    while room >> width:
        width += 1
    for block in range(span[0] // _BLOCK, (span[1] - 1) // _BLOCK + 1):
        for place in range(width):
            store(digits, place, filled(every, (room >> place & 1) - 1))
        passing = every
        for w in range(len(places)):
            rows = critical[w]
            while rows and any_bit(passing):
                carry = load(
                    by_row,
                    block * by_row.shape[1] + 64 * w + np.int64(trailing_zeros(rows)),
                    _WORDS,
                )
                for place in range(places[w], width):
                    digit = load(digits, place, _WORDS)
                    store(digits, place, digit ^ carry)
                    carry = digit & carry
                passing, rows = passing & (carry ^ every), rows & rows - np.uint64(1)
                steps += 2 + width
        store(digits, 0, passing)
        for word in range(_WORDS):
            bits = digits[word]
            while bits:
                ballot = block * _BLOCK + 64 * word + np.int64(trailing_zeros(bits))
                if span[0] <= ballot < span[1]:
                    kept[count], count = ballot, count + 1
                bits, steps = bits & bits - np.uint64(1), steps + 2
    return count, steps


@kernel(nogil=True)
def _search(
    start: Any, places: Any, goals: Any, slacks: Any, seats: Any, wrong: Any, by_row: Any,
    sizes: Any, times: Any, kinds: Any, first: int, ranks: Any, picks: Any, most_steps: int,
) -> tuple[float, int]:  # fmt: skip
    voters, words, slack = len(start) - 1, len(places), slacks[0]
    lost_after = np.empty((voters + 1, voters + 1, words), np.uint64)
    for votes in range(voters + 1):
        for w in range(words):
            lost_after[0, votes, w] = start[votes, w]
    # By level: the candidates, the one that is taken, how many there are, and the ballots' limit.
    candidates = np.empty((voters, len(sizes) - first), np.uint32)
    at, counts = np.zeros(voters, np.int64), np.zeros(voters, np.int64)
    bearable = np.full(voters, 1 << 62)
    ways, repeats = np.ones(voters + 1), np.zeros(voters, np.int64)
    taken, seated = np.zeros(voters, np.int64), np.zeros(len(seats), np.int64)
    critical = np.empty(words, np.uint64)  # the rows that one more wrong vote loses
    digits = np.empty(64 * _WORDS, np.uint64)
    for index in range(len(sizes) - first):
        candidates[0, index] = first + index
    counts[0] = len(sizes) - first
    strings, steps, picked, level = 0.0, counts[0] // 8, 0, 0

    while steps <= most_steps:
        left = voters - level - 1  # after this ballot
        ballot = np.int64(candidates[level, min(at[level], counts[level] - 1)])
        if at[level] == counts[level] or sizes[ballot] * (left + 1) > bearable[level]:
            level -= 1
            if level <= 0:
                break
            seated[kinds[taken[level]]] -= 1
            at[level] += 1
            continue
        kind, taken[level] = kinds[ballot], ballot
        if seated[kind] == seats[kind]:
            at[level] += 1
            continue
        repeats[level] = repeats[level - 1] + 1 if level and taken[level - 1] == ballot else 1
        ways[level + 1] = ways[level] * (seated[kind] + 1) / repeats[level] * times[ballot]

        spare, after, steps = 0, level + 1, steps + 40 + 2 * words * left
        for w in range(words):
            for votes in range(left + 1):
                tipped = lost_after[level, votes + 1, w] & wrong[ballot, w]
                lost_after[after, votes, w] = lost_after[level, votes, w] | tipped
                if votes:
                    spare += popcount(~lost_after[after, votes, w] & goals[0, w]) << places[w]
        if not left:
            meets = True
            for goal in range(1, len(slacks)):
                lost = 0
                for w in range(words):
                    lost += popcount(lost_after[after, 0, w] & goals[goal, w]) << places[w]
                meets &= lost <= slacks[goal]
            strings += ways[after] * meets
            while picked < len(ranks) and ranks[picked] < strings:
                for voter in range(voters):
                    picks[picked, voter] = taken[voter]
                picked += 1
            at[level] += 1
            continue

        # A row that is lost can bear a wrong vote from every voter that is left.
        bearable[after], room = spare + slack * left, slack
        for w in range(words):
            room -= popcount(lost_after[after, 0, w]) << places[w]
        largest = bearable[after] - sizes[ballot] * (left - 1)
        for w in range(words):
            critical[w] = lost_after[after, 1, w] & ~lost_after[after, 0, w]
        low, high = at[level], counts[level] if sizes[ballot] <= largest else at[level]
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (low, middle) if sizes[candidates[level, middle]] > largest else (middle + 1, high)
            )
        listed = candidates[level, at[level] : high]
        if len(listed) > 64 and listed[-1] - listed[0] < _DENSE * len(listed):
            span = np.int64(listed[0]), np.int64(listed[-1]) + 1
            kept, spent = _sift_range(
                by_row, span, critical, places, room, candidates[after], digits
            )
        else:
            kept, spent = _sift_list(wrong, listed, critical, places, room, candidates[after])
        steps += spent
        if kept:
            seated[kind] += 1
            level, at[after], counts[after] = after, 0, kept
        elif level:
            at[level] += 1
        else:
            break
    return strings, steps
