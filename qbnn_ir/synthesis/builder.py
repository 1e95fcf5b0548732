"""Building the oracle that a plan describes.

The rows are visited in order. The first ones are *streamed*: computed, added to a counter and
uncomputed. The rest are *kept*: their garbage stays until the whole oracle is uncomputed, which
halves their cost and needs no counter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Gate, Node, Section, Within, gate, seq
from qbnn_ir.logic.threshold import any_of, at_least
from qbnn_ir.logic.xag import Form, Xag
from qbnn_ir.synthesis.allocation import Feed, Placement, place
from qbnn_ir.synthesis.counters import Counter
from qbnn_ir.synthesis.first_layer import Front, Tracked, Tracking
from qbnn_ir.synthesis.narrow_rows import sealed_rows
from qbnn_ir.synthesis.rows import Flagged, Values, open_rows, sections, wrong


@dataclass(frozen=True)
class Plan:
    tracking: Tracking
    kept: int  # rows
    fourier: bool  # counters may rotate by any angle; otherwise they are ladders of ANDs
    sealed: bool = False  # streamed rows take the fewest qubits, not the fewest gates
    lanes: int = 1  # copies of the weights, each with its share of the rows, all of them kept
    private: bool = False  # each row has its own copy of the weights behind the first layer
    in_place: bool = True  # an AND may overwrite a qubit that is otherwise spent


@dataclass(frozen=True)
class Oracle:
    plan: Plan
    body: Within
    width: int


def build(front: Front, plan: Plan) -> Oracle:
    return _Builder(front, plan).build()


class _Builder:
    def __init__(self, front: Front, plan: Plan) -> None:
        self.front, self.problem, self.plan = front, front.problem, plan
        self.width = self.peak = self.problem.network.weight_count
        self.steps: list[Node] = []  # all that comes before the kept rows
        self.xag: Xag[Feed] = Xag()  # the kept rows and the verdict
        self.private: dict[int, dict[int, int]] = {}  # by row and weight, the qubit of its copy
        self.losses: list[list[tuple[Form, int]]] = [[] for _ in self.problem.goals]

    def build(self) -> Oracle:
        problem, plan, xag = self.problem, self.plan, self.xag
        bounds = [len(problem.rows) * lane // plan.lanes for lane in range(plan.lanes + 1)]
        every_weight = range(problem.network.weight_count)
        lanes = [every_weight, *self._copies(every_weight, plan.lanes - 1)]
        if plan.private:
            later = problem.later_weights
            for row, copy in enumerate(self._copies(later, len(problem.rows))):
                self.private[row] = dict(zip(later, copy, strict=True))
        for weights, (first, last) in zip(lanes, pairwise(bounds), strict=True):
            tracked = self.front.track(plan.tracking, range(first, last), weights, self.width)
            self.steps.append(tracked.start)
            self.width, streamed = tracked.width, len(problem.rows) - plan.kept
            rearranged = self._stream(tracked, range(streamed)) if streamed else []
            if plan.kept:
                values = Values.of(xag, problem, tracked.units, weights, rearranged)
                self._keep(tracked, tracked.rows[streamed:], values)

        xag.origin = "compare", problem.line
        goals = zip(self.losses, problem.goals, strict=True)
        missed = [at_least(xag, terms, goal.slack + 1) for terms, goal in goals]
        marked = xag.pin(any_of(xag, missed)) ^ 1
        placed = place(xag, marked, self.width, in_place=plan.in_place)
        placed, sign = _end_on_a_sign(placed, marked)
        body = Within(seq(*self.steps, sections(placed.steps)), self._section("compare", sign))
        return Oracle(plan, body, max(self.peak, placed.width))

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

    def _keep(self, tracked: Tracked, rows: range, values: Values) -> None:
        for row in rows:
            step = row - tracked.rows.start
            for signal, unit in tracked.units.items():
                if step and unit.tracker.moves[step]:
                    self.xag.origin = unit.neuron.layer, unit.neuron.line
                    before = values.tracked[signal]
                    values.tracked[signal] = self.xag.source(partial(unit.move, step), before)
            for position, qubit in self.private.get(row, {}).items():
                values.weights[position] = self.xag.source(qubit)
            flag = wrong(self.xag, self.problem, row, values)
            for terms, goal in zip(self.losses, self.problem.goals, strict=True):
                terms.append((flag, goal.losses[row]))

    def _stream(self, tracked: Tracked, rows: range) -> list[Gate]:
        """Returns the CX gates that it leaves applied to the weights."""
        problem, plan, units = self.problem, self.plan, tracked.units
        counters = []
        for goal in problem.goals:
            slack = goal.slack if plan.sealed else None
            counters.append(Counter(goal.losses[: len(rows)], self.width, plan.fourier, slack))
            self.width += len(counters[-1].register)
        rearranged: list[Gate] = []
        if plan.sealed:
            flags = sealed_rows(problem, units, self.front.meets, self.width, plan.fourier)
        else:
            flags, rearranged = open_rows(problem, units, self.width, plan.in_place, rows)

        self.steps.append(self._section("rearrange weights", *rearranged))
        self.steps.append(self._section("counter", *(counter.start() for counter in counters)))
        for row, flagged in zip(rows, flags, strict=True):
            count = self._count(counters, row, flagged)
            self.steps += tracked.moves[row], Within(flagged.compute, count)
        self.steps.append(self._section("counter", *(counter.read() for counter in counters)))
        for terms, counter in zip(self.losses, counters, strict=True):
            terms += counter.loss(self.xag)
        return rearranged

    def _count(self, counters: list[Counter], row: int, flagged: Flagged) -> Node:
        additions = []
        for counter, goal in zip(counters, self.problem.goals, strict=True):
            if goal.losses[row]:
                addition, width = counter.add(flagged, goal.losses[row])
                additions.append(addition)
                self.peak = max(self.peak, width)
        return self._section("counter", *additions)

    def _section(self, name: str, *nodes: Node) -> Section:
        return Section(name, seq(*nodes), self.problem.line)


def _end_on_a_sign(placed: Placement, marked: Form) -> tuple[Placement, Node]:
    """The gate that negates the marked strings. A CZ can do the work of a last AND."""
    qubits, wanted = placed.qubits, marked & 1 ^ 1
    if not qubits:
        return placed, seq(*[gate("x", 0), gate("z", 0)] * 2 * marked)
    last = placed.steps[-1][1] if placed.steps else None
    if isinstance(last, Lookup) and last.clean and (last.target,) == qubits:
        corners = [entry for entry in range(4) if last.table >> entry & 1 == wanted]
        if len(corners) == 1:
            placed = Placement(placed.steps[:-1], (), placed.width - 1)
            qubits, (wanted,) = last.controls, corners
    zeros = (gate("x", qubit) for i, qubit in enumerate(qubits) if not wanted >> i & 1)
    return placed, Within(seq(*zeros), gate("cz" if len(qubits) == 2 else "z", *qubits))
