"""Which weight strings a compiled oracle marks, found by running it on all of them."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.angles import evaluate
from qbnn_ir.ir.nodes import Oracle
from qbnn_ir.ir.program import Program
from qbnn_ir.model.dataset import Bits
from qbnn_ir.sim.sweep.bitslice import Slice, variables
from qbnn_ir.sim.sweep.codegen import LANE_BITS, Code, schedule
from qbnn_ir.sim.sweep.interpreter import Marking, run_oracle
from qbnn_ir.sim.sweep.patterns import Marker, PatternSweep, is_worth_keeping, sweep_patterns
from qbnn_ir.sim.sweep.trace import Trace
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import SWEPT_WEIGHTS

DIRECT_WEIGHTS = 18  # up to here an operation on Python integers is cheaper than tracing it
_INSTRUCTION_SECONDS = 1e-8  # on one block


@dataclass(frozen=True, eq=False)
class _Listed:
    """An oracle that has been run on every string already."""

    words: NDArray[np.uint64]
    seconds: float = 0

    def __call__(self, start: int, size: int) -> NDArray[np.uint64]:
        return self.words[start // 64 : -(-(start + size) // 64)]


@dataclass(frozen=True, eq=False)
class _Traced:
    code: Code
    _kept: dict[tuple[int, int], NDArray[np.uint64]] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return _INSTRUCTION_SECONDS * (self.code.cost + 20) / (1 << LANE_BITS)

    def __call__(self, start: int, size: int) -> NDArray[np.uint64]:
        from qbnn_ir.sim.sweep import kernel

        if (words := self._kept.get((start, size))) is None:
            words, faulty = kernel.evaluate(self.code, start, size)
            _refuse_faults(faulty)
            if is_worth_keeping(len(self.code.places), size):
                self._kept[start, size] = words
        return words


def marks(logic: Program, strings: Bits) -> NDArray[np.bool_]:
    """Whether the first oracle marks each of the strings, which may be of any length."""
    columns = np.packbits(strings.T, axis=1, bitorder="little")
    weights = [int.from_bytes(column.tobytes(), "little") for column in columns]
    marking = run_oracle(logic, weights, (1 << len(strings)) - 1)
    _refuse_faults(marking.faults)
    packed = _words(marking.marked, len(strings)).view(np.uint8)
    return np.unpackbits(packed, count=len(strings), bitorder="little").view(bool)


def sweep(logic: Program, scheduler: str | None = None) -> PatternSweep:
    """Run each stage's oracle on every string: here, or on the Dask cluster at `scheduler`."""
    return sweep_patterns(*oracle_markers(logic, scheduler is not None), scheduler)


def sweep_seconds(cx: int, weight_count: int) -> float:
    """A forecast from an oracle's gates, for use before it is traced."""
    return float(_INSTRUCTION_SECONDS * cx * 2 ** (weight_count - LANE_BITS))


def oracle_markers(
    logic: Program, spread: bool = False, in_order: bool = False
) -> tuple[list[Marker], tuple[int, ...]]:
    """A marker for each stage's oracle, and the bit of a string's place that each weight is."""
    weight_count = logic.weight_count
    SWEPT_WEIGHTS.check(weight_count)
    oracles = [replace(logic, body=oracle) for oracle in logic.parts(Oracle)]
    if weight_count <= (LANE_BITS if spread else DIRECT_WEIGHTS):
        markings = [_checked(oracle, *variables(weight_count)) for oracle in oracles]
        for marking in markings:
            _refuse_faults(marking.faults)
        listed = (_Listed(_words(marking.marked, 1 << weight_count)) for marking in markings)
        return list(listed), tuple(range(weight_count))
    trace = Trace(weight_count)
    markings = [_checked(oracle, trace.weights, trace.one) for oracle in oracles]
    codes = schedule(trace, [(marking.marked, marking.faults) for marking in markings], in_order)
    return [_Traced(code) for code in codes], codes[0].places


def _checked(logic: Program, weights: Sequence[Slice], one: Slice) -> Marking:
    """The closed form takes the oracle's angle from its node, so the gates must agree with it."""
    marking, claimed = run_oracle(logic, weights, one), logic.parts(Oracle)[0].angle
    if marking.marked and abs(cmath.exp(1j * evaluate(marking.angle - claimed)) - 1) > 1e-9:
        raise error("the oracle's gates do not give the phase that its search needs")
    return marking


def _refuse_faults(faults: int) -> None:
    if faults:
        raise error(
            "the oracle is not a clean sign: for some weight string it leaves a qubit changed, "
            "or reads one that holds no definite bit",
            help="`qbnn verify` finds such a string",
        )


def _words(bits: int, size: int) -> NDArray[np.uint64]:
    return np.frombuffer(bits.to_bytes(-(-size // 64) * 8, "little"), "<u8")
