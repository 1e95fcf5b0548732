"""Exact counts for one hidden layer under one output neuron, by branch and bound.

A hidden neuron is a *voter*. A setting of its weights, and of its weight in the output, gives a
*ballot*: the set of rows on which it pulls the output the wrong way. A row is lost when enough
voters are wrong on it. Settings with equal ballots are counted together, and voters with the same
inputs are interchangeable, so the search is over sets of ballots and not over weight strings.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.classical.ballots import Ballots, Election, by_row, search
from qbnn_ir.classical.folding import EITHER, FIXED, Edge, FoldedNeuron, FoldedTask
from qbnn_ir.classical.scoring import Words
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.strings import every_string, from_numbers
from qbnn_ir.support.deadline import check_deadline
from qbnn_ir.support.progress import progress_bar

_STEPS_PER_SECOND = 7e8
_TABLE_BITS_PER_SECOND = 1e9
_MOST_OUTPUT_WEIGHTS = 8  # that are not on a hidden neuron, such as a bias: each doubles the work
_MOST_BALLOT_WORDS = 1 << 24
_LARGEST_EXACT = 2**48  # floats hold the counts, and the products on the way to them
_LOW_BITS = 10


class _Voter(NamedTuple):
    neuron: FoldedNeuron
    edge: Edge

    @property
    def positions(self) -> list[int]:
        """Bit `i` of a setting is the weight at position `i` of these."""
        in_output = [] if self.edge.position == FIXED else [self.edge.position]
        return [*self.neuron.positions.tolist(), *in_output]

    @property
    def kind(self) -> tuple[bytes, bytes, bool, int]:
        """Equal for voters that are interchangeable."""
        neuron, edge = self
        return neuron.slopes.tobytes(), neuron.needs.tobytes(), edge.position == FIXED, edge.flip


class _Branch(NamedTuple):
    """The search for one setting of the output's other weights."""

    output_weights: Bits
    election: Election
    ballots: Ballots
    settings: NDArray[np.int64]  # those of each ballot together, in the order of the ballots
    counts: NDArray[np.float64]  # of marked strings, by their first ballot


@dataclass(frozen=True, eq=False)
class Tally:
    task: FoldedTask
    kinds: list[list[_Voter]]
    branches: list[_Branch]

    @property
    def count(self) -> int:
        voters = (voter for kind in self.kinds for voter in kind)
        read = len(self.task.neurons[-1].positions) + sum(len(v.positions) for v in voters)
        counted = sum(int(branch.counts.sum()) for branch in self.branches)
        return counted << self.task.weight_count - read

    def draw(self, count: int, random: np.random.Generator) -> Bits:
        strings = random.integers(0, 2, (count, self.task.weight_count), np.uint8)
        totals = np.array([branch.counts.sum() for branch in self.branches])
        taken = random.choice(len(totals), count, p=totals / totals.sum())
        for number, branch in enumerate(self.branches):
            if len(rows := np.flatnonzero(taken == number)):
                strings[rows] = self._filled(strings[rows], branch, random)
        return strings

    def _filled(self, strings: Bits, branch: _Branch, random: np.random.Generator) -> Bits:
        ballots, ends = branch.ballots, branch.counts.cumsum()
        ranks = np.sort(random.integers(0, int(ends[-1]), len(strings))).astype(np.float64)
        firsts = ends.searchsorted(ranks, "right")
        ranks -= (ends - branch.counts)[firsts]
        chosen = np.concatenate(
            [
                search(branch.election, ballots, f, ranks[firsts == f]).picks
                for f in np.unique(firsts)
            ]
        )
        # Within a kind, any voter is as likely as another to be the one that casts a ballot.
        order = np.argsort(ballots.kinds[chosen] + random.random(chosen.shape), axis=1)
        chosen = random.permutation(np.take_along_axis(chosen, order, axis=1))
        times = ballots.times.astype(np.int64)
        settings = branch.settings[
            (times.cumsum() - times)[chosen] + random.integers(times[chosen])
        ]
        voters = (voter for kind in self.kinds for voter in kind)
        for voter, column in zip(voters, settings.T, strict=True):
            strings[:, voter.positions] = from_numbers(column, len(voter.positions))
        strings[:, self.task.neurons[-1].positions] = branch.output_weights
        return strings


def count_by_votes(task: FoldedTask, seconds: float) -> Tally | None:
    """None if the network has another shape, or it would take more than about `seconds`."""
    kinds = _voters(task)
    if not kinds:
        return None
    output_settings = every_string(len(task.neurons[-1].positions))
    rows, places = _rows_by_place(task)
    table_bits = len(rows) * sum(2 ** len(kind[0].positions) for kind in kinds)
    seconds -= len(output_settings) * table_bits / _TABLE_BITS_PER_SECOND
    branches, steps = [], seconds * _STEPS_PER_SECOND
    for output_weights in output_settings:
        if steps <= 0:
            return None
        election = _election(task, kinds, output_weights, rows, places)
        found = _ballots(task, kinds, election, rows)
        if not found or not (counted := _count(election, found[0], steps)):
            return None
        branches.append(_Branch(output_weights, election, *found, counted[0]))
        steps -= counted[1]
    return Tally(task, kinds, branches)


def _voters(task: FoldedTask) -> list[list[_Voter]] | None:
    """The hidden neurons by kind, if each has weights of its own and feeds only the output."""
    if len(task.neurons) < 3 or not task.points.any():
        return None
    *hidden, output = task.neurons
    if (
        sorted(edge.source for edge in output.edges) != list(range(len(hidden)))
        or any(neuron.edges or (neuron.wanted != EITHER).any() for neuron in hidden)
        or (output.wanted == EITHER).any()
        or len(output.positions) > _MOST_OUTPUT_WEIGHTS
    ):
        return None
    voters = [_Voter(hidden[edge.source], edge) for edge in output.edges]
    positions = [*output.positions.tolist(), *(p for voter in voters for p in voter.positions)]
    if len(set(positions)) < len(positions):
        return None
    kinds: dict[object, list[_Voter]] = {}
    for voter in voters:
        kinds.setdefault(voter.kind, []).append(voter)
    return list(kinds.values())


def _rows_by_place(task: FoldedTask) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The rows in words of 64, where each row of a word is worth 2^place, and each word's place.

    A row stands once for each binary digit of its points. -1 fills a word up.
    """
    rows, places = [], []
    for place in range(int(task.points[0].max()).bit_length()):
        having = np.flatnonzero(task.points[0] >> place & 1)
        rows.append(np.pad(having, (0, -len(having) % 64), constant_values=-1))
        places += [place] * (len(rows[-1]) // 64)
    return np.concatenate(rows), np.array(places, np.int64)


def _words(bits: NDArray[np.bool_]) -> Words:
    return np.ascontiguousarray(np.packbits(bits, axis=-1, bitorder="little")).view("<u8")


def _election(
    task: FoldedTask,
    kinds: list[list[_Voter]],
    output_weights: Bits,
    rows: NDArray[np.intp],
    places: NDArray[np.int64],
) -> Election:
    output, voters = task.neurons[-1], len(task.neurons) - 1
    needs = output.needs - output.slopes @ output_weights
    fatal = np.where(output.wanted == 1, voters - needs + 1, needs)[rows]
    return Election(
        _words((fatal <= np.arange(voters + 1)[:, None]) & (rows >= 0)),
        places,
        _words((task.points[:, rows] > 0) & (rows >= 0)),
        task.slacks,
        np.array([len(kind) for kind in kinds]),
    )


def _ballots(
    task: FoldedTask, kinds: list[list[_Voter]], election: Election, rows: NDArray[np.intp]
) -> tuple[Ballots, NDArray[np.int64]] | None:
    """The distinct ballots that do not lose too much alone, smallest first, and their settings."""
    worth, parts, kept_words = 1 << election.places, [], 0
    firing = _words(task.neurons[-1].wanted[rows] == 1)
    for number, kind in enumerate(kinds):
        for settings, products in _products(kind[0], rows):
            wrong = (products ^ firing) & election.goals[0]
            lost = np.bitwise_count(election.lost_after[0] | election.lost_after[1] & wrong) @ worth
            kept = np.flatnonzero(lost <= task.slacks[0])
            parts.append((wrong[kept], settings[kept], np.full(len(kept), number)))
            if (kept_words := kept_words + parts[-1][0].size) > _MOST_BALLOT_WORDS:
                return None
    wrong, settings, kind_of = (np.concatenate(column) for column in zip(*parts, strict=True))
    sizes = np.bitwise_count(wrong) @ worth
    # A hash brings equal ballots together. One that stays apart is only searched twice.
    hashes = (wrong ^ wrong >> np.uint64(32)) @ _odd_numbers(len(worth)) + (kind_of << 40).view(
        np.uint64
    )
    order = np.argsort(sizes << 31 | (hashes >> np.uint64(33)).view(np.int64))
    wrong, kind_of, fresh = wrong[order], kind_of[order], np.ones(len(order), bool)
    fresh[1:] = (wrong[1:] != wrong[:-1]).any(axis=1) | (kind_of[1:] != kind_of[:-1])
    starts = np.flatnonzero(fresh)
    times = np.diff(starts, append=len(order)).astype(np.float64)
    wrong = wrong[starts]
    return Ballots(wrong, by_row(wrong), sizes[order[starts]], times, kind_of[starts]), settings[
        order
    ]


def _odd_numbers(count: int) -> Words:
    return np.asarray(np.random.default_rng(0).integers(0, 2**64, count, np.uint64) | 1)


def _products(voter: _Voter, rows: NDArray[np.intp]) -> Iterator[tuple[NDArray[np.int64], Words]]:
    """Batches of settings, and for each setting the rows on which the output counts the voter."""
    slopes, needs = voter.neuron.slopes[rows], voter.neuron.needs[rows]
    width = slopes.shape[1]
    low = min(width, _LOW_BITS)
    dtype = np.min_scalar_type(-int(abs(slopes).sum(axis=1).max() + abs(needs).max()) - 1)
    counts = (every_string(low) @ slopes[:, :low].T).astype(dtype)
    for high in range(1 << width - low):
        rest = needs - slopes[:, low:] @ from_numbers(high, width - low)[0]
        fires, settings = _words(counts >= rest.astype(dtype)), (high << low) + np.arange(1 << low)
        yield settings, ~fires if voter.edge.flip else fires
        if voter.edge.position != FIXED:
            yield settings + (1 << width), fires if voter.edge.flip else ~fires


def _count(
    election: Election, ballots: Ballots, steps: float
) -> tuple[NDArray[np.float64], int] | None:
    """The strings by their first ballot, and the steps taken. First ballots are taken in a
    shuffled order, so that the steps so far foretell the rest, and a hopeless search ends early."""
    counts, taken = np.zeros(len(ballots.sizes)), 0
    firsts = np.flatnonzero(ballots.sizes * election.seats.sum() <= election.bearable)
    most = int(min(steps / min(len(firsts) + 1, 16), _STEPS_PER_SECOND))
    with progress_bar("counting", len(firsts)) as progress:
        for done, first in enumerate(np.random.default_rng(0).permutation(firsts), 1):
            counts[first], spent, _ = search(election, ballots, first, most_steps=most)
            taken += spent
            hopeless = taken > steps / 32 and taken * len(firsts) / done > 2 * steps
            if spent > most or taken > steps or hopeless:
                return None
            progress.update(1)
            check_deadline()
    return (counts, taken) if counts.sum() < _LARGEST_EXACT else None
