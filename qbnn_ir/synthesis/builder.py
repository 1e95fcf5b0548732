"""Building the oracle that a strategy describes.

The oracle is `compute; sign; uncompute`. Whatever phases `compute` leaves, its inverse takes back.
Its registers are the weights and any copies of them, the trackers, the counters, and scratch.

The rows are visited in order. The first ones are *streamed*: computed, added to a counter and
uncomputed. The rest are *kept*: their garbage stays until the whole oracle is uncomputed, which
halves their cost and needs no counter.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Gate, Node, Section, Within, gate, seq
from qbnn_ir.logic.tables import MOST_INPUTS
from qbnn_ir.logic.threshold import any_of, at_least
from qbnn_ir.logic.xag import Form, Xag
from qbnn_ir.synthesis.allocation import Feed, place
from qbnn_ir.synthesis.counters import AnyWrong, Counter
from qbnn_ir.synthesis.first_layer import FirstLayer, Tracked, Tracking
from qbnn_ir.synthesis.narrow_rows import narrow_rows
from qbnn_ir.synthesis.reduction import Problem
from qbnn_ir.synthesis.rows import RowFlag, RowLogic, sections
from qbnn_ir.synthesis.sign import end_on_a_sign
from qbnn_ir.synthesis.streaming import StreamedRows
from qbnn_ir.synthesis.sums import Sums


@dataclass(frozen=True)
class Strategy:
    tracking: Tracking
    kept: int  # rows
    fourier: bool  # counters may rotate by any angle; otherwise they are ladders of ANDs
    narrow: bool = False  # streamed rows take the fewest qubits, not the fewest gates
    table_inputs: int = MOST_INPUTS  # the largest neuron that a narrow row looks up in a table
    shared: bool = False  # adders are chosen for rows to share, and streamed rows keep the first
    paired: bool = False  # the only two rows of the only neuron are tested as one
    counting: bool = True  # streamed rows are counted even for a goal that allows none wrong
    lanes: int = 1  # copies of the weights, each with its share of the rows, all of them kept
    private: bool = False  # each row has its own copy of the weights behind the first layer
    in_place: bool = True  # an AND may overwrite a qubit that is otherwise spent
    shallow: bool = False  # depth counts for more than gates in the kept rows
    single_sign: bool = True  # the sign is one gate, so that it can take a control or a phase


@dataclass(frozen=True)
class Construction:
    strategy: Strategy
    body: Within
    width: int
    streamed: int  # rows


class Builder:
    """Builds oracles for one problem. What several strategies have in common is built once."""

    def __init__(self, problem: Problem, price: Callable[[Node], float]) -> None:
        self.problem, self.first_layer = problem, FirstLayer(problem, price)
        self.sums, self.streamed_rows = cache(self._sums), cache(self._streamed_rows)

    def build(self, strategy: Strategy) -> Construction:
        return _Assembly(self, strategy).finished()

    def _sums(self, tracked: Tracked, shared: bool) -> Sums:
        return Sums(self.problem, tracked.neurons, shared)

    def _streamed_rows(self, tracked: Tracked, shared: bool, in_place: bool) -> StreamedRows:
        sums = self.sums(tracked, shared)
        return StreamedRows(self.problem, sums, tracked.neurons, tracked.width, in_place)


class _Assembly:
    def __init__(self, builder: Builder, strategy: Strategy) -> None:
        self.builder, self.problem, self.strategy = builder, builder.problem, strategy
        self.width = self.peak = self.problem.network.weight_count
        self.streamed = len(self.problem.rows) - strategy.kept
        self.steps: list[Node] = []  # all that comes before the kept rows
        self.xag: Xag[Feed] = Xag()  # the kept rows and the verdict
        self.private: dict[int, dict[int, int]] = {}  # by row and weight, the qubit of its copy
        self.losses: list[list[tuple[Form, int]]] = [[] for _ in self.problem.goals]

    def finished(self) -> Construction:
        problem, strategy, xag = self.problem, self.strategy, self.xag
        self._add_rows()
        xag.origin = "compare", problem.line
        goals = zip(self.losses, problem.goals, strict=True)
        missed = any_of(xag, [at_least(xag, terms, goal.slack + 1) for terms, goal in goals])
        marked = (xag.pin(missed) if strategy.single_sign else missed) ^ 1
        placed = place(
            xag, marked, self.width, in_place=strategy.in_place, shallow=strategy.shallow
        )
        placed, sign = end_on_a_sign(placed, marked, strategy.single_sign)
        body = Within(seq(*self.steps, sections(placed.steps)), self._section("compare", sign))
        return Construction(strategy, body, max(self.peak, placed.width), self.streamed)

    def _add_rows(self) -> None:
        problem, strategy = self.problem, self.strategy
        rows, streamed = len(problem.rows), self.streamed
        bounds = [rows * lane // strategy.lanes for lane in range(strategy.lanes + 1)]
        every_weight = range(problem.network.weight_count)
        lanes = [every_weight, *self._copies(every_weight, strategy.lanes - 1)]
        if strategy.private:
            later = problem.later_weights
            for row, copy in enumerate(self._copies(later, rows)):
                self.private[row] = dict(zip(later, copy, strict=True))
        for weights, (first, last) in zip(lanes, pairwise(bounds), strict=True):
            track = self.builder.first_layer.track
            tracked = track(strategy.tracking, range(first, last), weights, self.width)
            self.steps.append(tracked.start)
            self.width = tracked.width
            applied = self._stream(tracked, range(streamed)) if streamed else []
            if strategy.kept:
                sums = self.builder.sums(tracked, strategy.shared)
                logic = RowLogic.reading(self.xag, problem, sums, tracked.neurons, weights, applied)
                self._keep(tracked, tracked.rows[streamed:], logic)

    def _copies(self, qubits: Sequence[int], count: int) -> list[range]:
        """New sets of qubits, filled by doubling."""
        starts = (self.width + copy * len(qubits) for copy in range(count))
        copies = [range(start, start + len(qubits)) for start in starts]
        sets = [qubits, *copies]
        for number, copy in enumerate(copies, 1):
            source = sets[number - 2 ** (number.bit_length() - 1)]
            gates = (gate("cx", *pair) for pair in zip(source, copy, strict=True))
            self.steps.append(self._section("copy weights", *gates))
        self.width += count * len(qubits)
        return copies

    def _keep(self, tracked: Tracked, rows: range, logic: RowLogic) -> None:
        if self.strategy.paired:
            self.losses[0].append((logic.either_wrong(), 1))
            return
        for row in rows:
            step = row - tracked.rows.start
            for signal, member in tracked.neurons.items():
                if step and member.tracker.moves[step]:
                    self.xag.origin = member.neuron.layer, member.neuron.line
                    before = logic.tracked[signal]
                    logic.tracked[signal] = self.xag.source(partial(member.move, step), before)
            for position, qubit in self.private.get(row, {}).items():
                logic.weights[position] = self.xag.source(qubit)
            flag = logic.wrong(row)
            for terms, goal in zip(self.losses, self.problem.goals, strict=True):
                terms.append((flag, goal.losses[row]))

    def _stream(self, tracked: Tracked, rows: range) -> list[Gate | Lookup]:
        """Returns the gates that it leaves applied to the weights."""
        problem, strategy = self.problem, self.strategy
        applied: list[Gate | Lookup] = []
        loads: list[Node]
        if strategy.narrow:
            counters, loads = self._counters(rows), [seq()] * len(rows)
            products = self.builder.first_layer.product_weights
            style = strategy.fourier, strategy.table_inputs
            flags = narrow_rows(problem, tracked.neurons, products, self.width, *style)
        else:
            stream = self.builder.streamed_rows(tracked, strategy.shared, strategy.in_place)
            self.steps.append(self._section("before all rows", *stream.opening))
            self.width = stream.width
            counters = self._counters(rows)
            loads = [self._section("load row", stream.move(row)) for row in rows]
            flags = [stream.flag(row, self.width) for row in rows]
            applied += *stream.opening, *stream.loaded(rows[-1])

        self.steps.append(self._section("counter", *(counter.start() for counter in counters)))
        for row, load, flag in zip(rows, loads, flags, strict=True):
            count = self._count(counters, row, flag)
            self.steps += tracked.moves[row], load, Within(flag.compute, count)
        self.steps.append(self._section("counter", *(counter.read() for counter in counters)))
        for terms, counter in zip(self.losses, counters, strict=True):
            terms += counter.loss(self.xag)
        return applied

    def _counters(self, rows: range) -> list[Counter | AnyWrong]:
        counters: list[Counter | AnyWrong] = []
        for goal in self.problem.goals:
            losses = goal.losses[: len(rows)]
            if goal.allows_none and not self.strategy.counting:
                counters.append(AnyWrong(sum(map(bool, losses)), self.width))
            else:
                slack = goal.slack if self.strategy.narrow else None
                counters.append(Counter(losses, self.width, self.strategy.fourier, slack))
            self.width += len(counters[-1].register)
        return counters

    def _count(self, counters: list[Counter | AnyWrong], row: int, flag: RowFlag) -> Node:
        additions = []
        for counter, goal in zip(counters, self.problem.goals, strict=True):
            if goal.losses[row]:
                addition, width = counter.add(flag, goal.losses[row])
                additions.append(addition)
                self.peak = max(self.peak, width)
        return self._section("counter", *additions)

    def _section(self, name: str, *nodes: Node) -> Section:
        return Section(name, seq(*nodes), self.problem.line)
