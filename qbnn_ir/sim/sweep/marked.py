"""Which weight strings a compiled oracle marks, found by running it on all of them."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.angles import Angle
from qbnn_ir.ir.program import Program
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.strings import from_numbers
from qbnn_ir.sim.sweep import workers
from qbnn_ir.sim.sweep.bitslice import variables
from qbnn_ir.sim.sweep.codegen import LANE_BITS, Code, schedule
from qbnn_ir.sim.sweep.interpreter import run_oracle
from qbnn_ir.sim.sweep.trace import Trace
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import SWEPT_WEIGHTS
from qbnn_ir.support.progress import progress_bar

_DIRECT_WEIGHTS = 18  # up to here an operation on Python integers is cheaper than tracing it
_PIECE_WORK = 4_000_000  # instructions: a few hundredths of a second
_MOST_PIECES = 1 << 14
_BATCH = 1 << 24  # strings whose marks a worker holds at once


@dataclass(frozen=True, eq=False)
class Sweep:
    """Only a count is kept for each chunk of strings. A chunk is run again to pick from it."""

    angle: Angle  # the phase that marked strings get
    counts: NDArray[np.int64]
    chunk_marks: Callable[[int], bytes]
    places: tuple[int, ...]  # the bit of a string's place in the sweep that each weight is

    @cached_property
    def count(self) -> int:
        return int(self.counts.sum())

    @property
    def size(self) -> int:
        return 1 << len(self.places)

    def strings(self, ranks: ArrayLike, marked: bool = True) -> Bits:
        """The marked strings, or the others, that have these ascending ranks among their kind."""
        ranks, chunk_size = np.asarray(ranks, np.int64), self.size // len(self.counts)
        counts = self.counts if marked else chunk_size - self.counts
        ends = counts.cumsum()
        chunks = ends.searchsorted(ranks, "right")
        numbers, start = np.empty_like(ranks), 0
        while start < len(ranks):
            chunk = int(chunks[start])
            stop = int(chunks.searchsorted(chunk, "right"))
            lanes = np.flatnonzero(_unpack(self.chunk_marks(chunk), chunk_size) == marked)
            first_rank = ends[chunk] - counts[chunk]
            numbers[start:stop] = chunk * chunk_size + lanes[ranks[start:stop] - first_rank]
            start = stop
        return from_numbers(numbers, len(self.places))[:, list(self.places)]


def marks(logic: Program, strings: Bits) -> NDArray[np.bool_]:
    """Whether the oracle marks each of the strings, which may be of any length."""
    columns = np.packbits(strings.T, axis=1, bitorder="little")
    weights = [int.from_bytes(column.tobytes(), "little") for column in columns]
    marking = run_oracle(logic, weights, (1 << len(strings)) - 1)
    _refuse_faults(marking.faults)
    return _unpack(_pack(marking.marked, len(strings)), len(strings))


def count_marked(logic: Program, scheduler: str | None = None) -> int:
    return sweep(logic, scheduler).count


def sweep(logic: Program, scheduler: str | None = None) -> Sweep:
    """Run the oracle on every weight string: here, or on the Dask cluster at `scheduler`."""
    weight_count = logic.weight_count
    SWEPT_WEIGHTS.check(weight_count)
    if weight_count <= (_DIRECT_WEIGHTS if scheduler is None else LANE_BITS):
        marked, angle, faults = run_oracle(logic, *variables(weight_count))
        _refuse_faults(faults)
        packed = _pack(marked, 1 << weight_count)
        counts = np.array([marked.bit_count()])
        return Sweep(angle, counts, lambda _: packed, tuple(range(weight_count)))
    code, angle = trace_oracle(logic)
    return Sweep(angle, _counts(code, scheduler), partial(_chunk_marks, code), code.places)


def trace_oracle(logic: Program) -> tuple[Code, Angle]:
    trace = Trace(logic.weight_count)
    marked, angle, faults = run_oracle(logic, trace.weights, trace.one)
    return schedule(trace, (marked, faults)), angle


def count_chunks(code: Code, executor: Executor) -> NDArray[np.int64]:
    size = 1 << len(code.places)
    wanted = min(int(code.cost * (size >> LANE_BITS)) // _PIECE_WORK, _MOST_PIECES // 2)
    piece = max(size >> max(wanted.bit_length(), 4), _chunk_size(code))
    counts = []
    with progress_bar("sweeping", size, " strings") as progress:
        for part in executor.map(partial(_count_piece, code, piece), range(0, size, piece)):
            counts.append(part)
            progress.update(piece)
    return np.concatenate(counts)


@lru_cache(maxsize=1)  # `iterations = auto` and the run that follows need the same sweep
def _counts(code: Code, scheduler: str | None) -> NDArray[np.int64]:
    with workers.threads() if scheduler is None else workers.cluster(scheduler) as executor:
        return count_chunks(code, executor)


def _chunk_size(code: Code) -> int:
    """Small enough to run again for each shot, large enough that there are at most 2^20."""
    weight_count = len(code.places)
    return 1 << min(max(14, weight_count - 20), weight_count)


def _count_piece(code: Code, size: int, start: int) -> NDArray[np.int64]:
    batch, words = min(size, _BATCH), _chunk_size(code) // 64
    batches = (_evaluate(code, first, batch) for first in range(start, start + size, batch))
    counts = [np.bitwise_count(b).reshape(-1, words).sum(1, np.uint32) for b in batches]
    return np.concatenate(counts, dtype=np.int64)


def _chunk_marks(code: Code, chunk: int) -> bytes:
    size = _chunk_size(code)
    return _evaluate(code, chunk * size, size).tobytes()


def _evaluate(code: Code, start: int, size: int) -> NDArray[np.uint64]:
    from qbnn_ir.sim.sweep.kernel import evaluate

    words, faulty = evaluate(code, start, size)
    _refuse_faults(faulty)
    return words


def _refuse_faults(faults: int) -> None:
    if faults:
        raise error(
            "the oracle is not a clean sign: for some weight string it leaves a qubit changed, "
            "or reads one that holds no definite bit",
            help="`qbnn verify` finds such a string",
        )


def _pack(bits: int, size: int) -> bytes:
    return bits.to_bytes(-(-size // 8), "little")


def _unpack(packed: bytes, size: int) -> NDArray[np.bool_]:
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=size, bitorder="little").view(bool)
