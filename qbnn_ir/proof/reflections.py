"""What a run of controlled reflections does to a qubit on the equator.

A controlled Pauli whose axis lies on the equator at longitude b takes the longitude a to 2b - a,
where its control is 1. A Toffoli's target, a look-up table and a Fourier counter all work this way.
A run of them is `Rz(turn) X^parity`, where `parity` is the XOR of the controls. If the turn is a
multiple of pi for every weight string, the qubit holds a bit again, and the run has *closed*.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from operator import and_, xor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.proof.frames import HALF_TURN
from qbnn_ir.proof.values import Algebra, Bdd, Value

_TABULATED_CONTROLS = 8


@dataclass(eq=False, slots=True)
class Table:
    """A run's turn for each setting of its few controls. It only says when to try closing."""

    turns: NDArray[np.int64]
    is_whole: bool = False
    after: dict[tuple[int, int], "Table"] = field(default_factory=dict)

    def then(self, control: int, longitude: int) -> "Table":
        if (table := self.after.get((control, longitude))) is None:
            turns = np.tile(self.turns, 2) if 1 << control == len(self.turns) else self.turns
            is_set = np.arange(len(turns)) >> control & 1
            turns = np.where(is_set, 2 * longitude - turns, turns) % HALF_TURN
            table = self.after[control, longitude] = Table(turns, not turns.any())
        return table


class Run(NamedTuple):
    """The last reflection, linked to those before it."""

    earlier: "Run | None"
    control: Value
    longitude: int
    zones: int  # that could take all the controls, as a bit mask
    table: Table | None
    tabulated: tuple[Value, ...]  # the table's controls


class Closed(NamedTuple):
    """A run takes the bit `b` to `c = b XOR flip`. Its phase, in units of pi, is both
    `(parity AND b) + sign - flip / 2` and `(parity AND c) + sign_after + flip / 2`."""

    flip: Value
    zone: int | None
    parity: Value
    sign: Bdd
    sign_after: Bdd


class Runs:
    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._empty = Table(np.zeros(1, np.int64))
        self._closed: dict[object, Closed | None] = {}

    def extended(self, run: Run | None, control: Value, longitude: int) -> Run | None:
        zones = self._algebra.reach(control).readers
        # Two reflections in one axis are one. So a stranger that a swap brought in drops out again.
        is_alike = run is not None and run.longitude == longitude
        if run and is_alike and (run.control is control or not run.zones & zones):
            both = self._algebra.xor(run.control, control)
            is_void = both is self._algebra.zero
            return run.earlier if is_void else self.extended(run.earlier, both, longitude)
        if run is None:
            return Run(None, control, longitude, zones, self._empty.then(0, longitude), (control,))
        table, tabulated = run.table, run.tabulated
        if table is not None:
            if control not in tabulated:
                tabulated = (*tabulated, control)
            fits = len(tabulated) <= _TABULATED_CONTROLS
            table = table.then(tabulated.index(control), longitude) if fits else None
        return Run(run, control, longitude, zones & run.zones, table, tabulated)

    def parity(self, run: Run | None) -> Value:
        total = self._algebra.zero
        while run is not None:
            total, run = self._algebra.xor(total, run.control), run.earlier
        return total

    def closed(self, run: Run | None, with_phase: bool) -> Closed | None:
        """None if it cannot be shown to leave a bit. Without the phase, only `flip` is right."""
        steps = []
        while run is not None:
            steps.append((run.control, run.longitude))
            run = run.earlier
        key = with_phase, *steps
        if key not in self._closed:
            self._closed[key] = self._close(steps[::-1], with_phase)
        return self._closed[key]

    def _close(self, steps: Sequence[tuple[Value, int]], with_phase: bool) -> Closed | None:
        algebra = self._algebra
        steps = [(algebra.recognised(value) if value.curves else value, b) for value, b in steps]
        values = list(dict.fromkeys(control for control, _ in steps))
        if not reduce(and_, (algebra.reach(value).readers for value in values)):
            # Some controls may be strangers, which cancel or are only XORed in.
            plain = {value: algebra.bdd(value) for value in values}
            closed = self._sum(steps, plain, None, with_phase)
            if closed and algebra.zone_of(algebra.bdd(closed.flip)) is not None:
                return closed
        zone, bdds = algebra.in_one_zone(values)
        return self._sum(steps, dict(zip(values, bdds, strict=True)), zone, with_phase)

    def _sum(
        self,
        steps: Sequence[tuple[Value, int]],
        controls: dict[Value, Bdd],
        zone: int | None,
        with_phase: bool,
    ) -> Closed | None:
        """With `p[j]` the parity of the first j controls, the turn is, but for the sign
        `(-1)^p[last]`, the sum of `2 (b[j + 1] - b[j]) p[j]`. Those amounts add up to 0, so XORing
        all parities with one of them changes only the sign. A typical one makes them simplest."""
        algebra = self._algebra
        places = {control: place for place, control in enumerate(controls)}
        masks = [0]
        for control, _ in steps:
            masks.append(masks[-1] ^ 1 << places[control])
        commonest, times = Counter(masks).most_common(1)[0]
        origin = masks.index(commonest) if times > 2 else len(masks) // 2

        parities = [algebra.false] * len(masks)
        for j in range(origin, len(steps)):
            parities[j + 1] = parities[j] ^ controls[steps[j][0]]
        for j in reversed(range(origin)):
            parities[j] = parities[j + 1] ^ controls[steps[j][0]]
        amounts: dict[Bdd, int] = defaultdict(int)
        longitudes = [0, *(longitude for _, longitude in steps), 0]
        for parity, (before, after) in zip(parities, pairwise(longitudes), strict=True):
            amounts[parity] += 2 * (after - before)
        del amounts[algebra.false]

        digits = _half_turns(algebra, amounts, 1 + with_phase)
        if digits is None:
            return None
        flip, negated = algebra.literal(digits[0], zone)
        assert not negated, "no control is 1 where all the weights are 0"
        if not with_phase:
            return Closed(flip, zone, algebra.zero, algebra.false, algebra.false)
        odd = (control for control, place in places.items() if masks[-1] >> place & 1)
        parity_value = reduce(algebra.xor, odd, algebra.zero)
        sign, sign_after = (digits[1] ^ digits[0] & end for end in (parities[-1], ~parities[0]))
        return Closed(flip, zone, parity_value, sign, sign_after)


def _half_turns(algebra: Algebra, amounts: dict[Bdd, int], count: int) -> list[Bdd] | None:
    """The lowest binary digits of a sum in units of pi, or None if it can have a fraction."""
    period, false = HALF_TURN << count, algebra.false
    columns: dict[int, list[Bdd]] = defaultdict(list)  # carry-save: two bits at most of each worth

    def add(bit: Bdd, amount: int) -> None:
        while amount:
            worth, carry = amount & -amount, bit
            amount ^= worth
            while carry != false and len(column := columns[worth]) == 2:
                differ = column[0] ^ column[1]
                columns[worth], worth = [differ ^ carry], 2 * worth
                carry = differ.ite(carry, column[0]) if worth < period else false
                algebra.check(carry)
            if carry != false:
                column.append(carry)

    # Small diagrams are added up first, and each later one comes higher in the variable order.
    constant = 0
    for bit in sorted(amounts, key=lambda b: (b.node_count().bit_length(), -(b.node_level() or 0))):
        amount = amounts[bit] % period
        if (period - amount).bit_count() < amount.bit_count():
            bit, amount, constant = ~bit, period - amount, constant + amount
        add(bit, amount)
    add(algebra.true, constant % period)

    digits = [false] * count
    while columns:
        column = columns.pop(worth := min(columns))
        if len(column) == 2 and 2 * worth < period:
            add(column[0] & column[1], 2 * worth)
        algebra.check(digit := reduce(xor, column, false))
        if worth >= HALF_TURN:
            digits[worth // HALF_TURN - 1] = digit
        elif digit != false:
            return None
    return digits
