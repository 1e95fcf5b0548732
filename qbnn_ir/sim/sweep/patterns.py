"""Counts all the weight strings by which of several tests they pass, and picks among them.

A string's *pattern* has bit `i` set if it passes test `i`.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.strings import from_numbers, to_text
from qbnn_ir.sim.sweep import workers
from qbnn_ir.sim.sweep.codegen import LANE_BITS
from qbnn_ir.support.deadline import check_deadline
from qbnn_ir.support.progress import progress_bar

BATCH = 1 << 22  # strings whose marks a worker holds at once
_PIECE_SECONDS = 0.05
_MOST_PIECES = 1 << 14
_LEAST_CHUNK_BITS = 14
_MOST_COUNT_BITS = 21
_KEPT_WEIGHTS = 26  # 8 MB of marks


class Marker(Protocol):
    """One test, run on strings by their place in the sweep. A Dask worker gets it by pickle."""

    @property
    def seconds(self) -> float:
        """Roughly what one string takes."""

    def __call__(self, start: int, size: int) -> NDArray[np.uint64]:
        """The marks of `size` strings from place `start`, 64 to a word."""


@dataclass(frozen=True, eq=False)
class PatternSweep:
    """Only counts are kept for each chunk of strings. A chunk is run again to pick from it."""

    markers: tuple[Marker, ...]
    places: tuple[int, ...]  # the bit of a string's place in the sweep that each weight is
    chunk_counts: NDArray[np.int64]  # (chunks, patterns)
    exact: ClassVar[bool] = True

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.asarray(self.chunk_counts.sum(axis=0))

    def strings(self, ranks: ArrayLike, pattern: int) -> Bits:
        """The strings that have these ascending ranks among those of one pattern."""
        ranks, counts = np.asarray(ranks, np.int64), self.chunk_counts[:, int(pattern)]
        size, ends = (1 << len(self.places)) // len(counts), counts.cumsum()
        chunks = ends.searchsorted(ranks, "right")
        numbers, start = np.empty_like(ranks), 0
        while start < len(ranks):
            chunk = int(chunks[start])
            stop = int(chunks.searchsorted(chunk, "right"))
            words = _all_strings(size)
            for test, marker in enumerate(self.markers):
                marks = marker(chunk * size, size)
                words &= marks if pattern >> test & 1 else ~marks
            lanes = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
            first_rank = ends[chunk] - counts[chunk]
            numbers[start:stop] = chunk * size + lanes[ranks[start:stop] - first_rank]
            start = stop
        return from_numbers(numbers, len(self.places))[:, list(self.places)]

    def draw(self, pattern: int, count: int, random: np.random.Generator) -> Bits:
        """Independent, uniform draws from the strings of one pattern."""
        return self.strings(np.sort(random.integers(0, self.counts[pattern], count)), pattern)

    def shots(self, pattern: int, count: int, random: np.random.Generator) -> dict[str, int]:
        """How often each string comes up in so many draws."""
        drawn = random.integers(0, self.counts[pattern], count)
        ranks, times = np.unique(drawn, return_counts=True)
        return dict(zip(to_text(self.strings(ranks, pattern)), times.tolist(), strict=True))

    def some(self, pattern: int, most: int) -> list[str]:
        """Distinct strings of one pattern: all of them, if there are no more than `most`."""
        return to_text(self.strings(range(min(most, self.counts[pattern])), pattern))


def sweep_patterns(
    markers: Sequence[Marker], places: Sequence[int], scheduler: str | None = None
) -> PatternSweep:
    """Run the tests on every string: here, or on the Dask cluster at `scheduler`."""
    markers, size = tuple(markers), 1 << len(places)
    is_quick = size * sum(marker.seconds for marker in markers) < 4 * _PIECE_SECONDS
    if size <= 1 << LANE_BITS or (is_quick and scheduler is None):
        counts = _count_piece(markers, _chunk_size(markers, size), size, 0)
    else:
        with workers.threads() if scheduler is None else workers.cluster(scheduler) as executor:
            counts = count_chunks(markers, size, executor)
    return PatternSweep(markers, tuple(places), counts)


def is_worth_keeping(weight_count: int, size: int) -> bool:
    """Whether a marker should keep these marks: planning and training sweep one test many times."""
    return weight_count <= _KEPT_WEIGHTS and size > 1 << _LEAST_CHUNK_BITS


def count_chunks(markers: tuple[Marker, ...], size: int, executor: Executor) -> NDArray[np.int64]:
    chunk = _chunk_size(markers, size)
    wanted = min(
        size * sum(marker.seconds for marker in markers) / _PIECE_SECONDS, _MOST_PIECES / 2
    )
    piece = max(size >> max(int(wanted).bit_length(), 4), chunk)
    if size <= 1 << _KEPT_WEIGHTS:  # the same pieces each time, so that kept marks are found
        piece = max(size >> 4, chunk)
    counts = []
    with progress_bar("sweeping", size, " strings") as progress:
        count_piece = partial(_count_piece, markers, chunk, piece)
        for part in executor.map(count_piece, range(0, size, piece)):
            counts.append(part)
            progress.update(piece)
            check_deadline()
    return np.concatenate(counts)


def _chunk_size(markers: tuple[Marker, ...], size: int) -> int:
    """Small enough to run again for each shot, and large enough that the counts stay small."""
    return min(max(1 << _LEAST_CHUNK_BITS, size << len(markers) >> _MOST_COUNT_BITS), size)


def _count_piece(
    markers: tuple[Marker, ...], chunk: int, size: int, start: int
) -> NDArray[np.int64]:
    batch, words = min(size, max(BATCH, chunk)), max(chunk // 64, 1)
    counts = np.zeros((size // batch, batch // chunk, 1 << len(markers)), np.int64)
    for number, part in enumerate(counts):
        marks = [marker(start + number * batch, batch) for marker in markers]
        for pattern, places, members in _split(marks, None, _all_strings(batch)):
            ones = np.bitwise_count(members)
            if places is None:
                part[:, pattern] = ones.reshape(-1, words).sum(axis=1, dtype=np.uint32)
            else:
                part[:, pattern] = np.bincount(places // words, ones, len(part))
    return counts.reshape(size // chunk, -1)


def _split(
    marks: list[NDArray[np.uint64]], places: NDArray[np.intp] | None, members: NDArray[np.uint64]
) -> Iterator[tuple[int, NDArray[np.intp] | None, NDArray[np.uint64]]]:
    """The members of each pattern that has any. Most are rare: only their `places` are kept."""
    occupied = members != 0
    count = np.count_nonzero(occupied)
    if not count:
        return
    if 8 * count < len(members):
        kept = np.flatnonzero(occupied)
        places, members = kept if places is None else places[kept], members[kept]
    if not marks:
        yield 0, places, members
        return
    passing = members & (marks[-1] if places is None else marks[-1][places])
    for bit, side in enumerate((members ^ passing, passing)):
        for pattern, *found in _split(marks[:-1], places, side):
            yield pattern | bit << len(marks) - 1, *found  # type: ignore[misc]


def _all_strings(size: int) -> NDArray[np.uint64]:
    return np.full(max(size // 64, 1), (1 << min(size, 64)) - 1, np.uint64)
