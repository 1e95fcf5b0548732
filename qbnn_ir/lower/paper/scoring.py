"""The paper's DS block and its comparison, as gates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from qbnn_ir.ir.blocks import Compare, Increment, Kick, Score
from qbnn_ir.ir.controls import controlled_x, layer, other_qubits
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Repeat, Section, Within, gate, seq
from qbnn_ir.ir.walk import inverse
from qbnn_ir.lower.paper.activation import Shape, by_adders, by_patterns, needs_adders
from qbnn_ir.lower.paper.wiring import Wiring, wire
from qbnn_ir.support.limits import Limit

SCORED_EDGES = Limit(
    "edges times rows for the paper's circuit",
    2_000_000,
    "leave out -O0, or add the pass oracle-synthesis",
)


def expand_score(score: Score) -> Node:
    task = score.task
    edges = sum(len(neuron.inputs) for neuron in task.network.neurons)
    SCORED_EDGES.check(edges * len(task.dataset), task.span)
    scorer = _Scorer(score, wire(score))
    rows = zip(
        task.dataset.inputs.tolist(),
        task.dataset.labels.tolist(),
        zip(*(goal.points.tolist() for goal in task.goals), strict=True),
        strict=True,
    )
    body = seq(*(scorer.row(*row) for row in rows))
    line = task.dataset.span.line if task.dataset.span else 0
    return Section("rows", inverse(body) if score.inverted else body, line)


def expand_compare(compare: Compare) -> Node:
    goals = list(zip(compare.counters, compare.minimums, strict=True))
    if compare.flags:
        set_flags = (
            Within(layer("x", zeros), controlled_x(controls, flag))
            for goal, flag in zip(goals, compare.flags, strict=True)
            for controls, zeros in _ranges(*goal)
        )
        return Within(seq(*set_flags), _mark([(compare.flags, ())], compare))
    return _mark(list(_ranges(*goals[0])), compare)


@dataclass(frozen=True)
class _Scorer:
    score: Score
    wiring: Wiring

    def row(self, inputs: list[int], labels: list[int], points: Sequence[int]) -> Node:
        network, wiring = self.score.task.network, self.wiring
        outputs = [wiring.signals[signal] for signal in network.outputs]
        if self.score.folded:
            agree = layer("x", (q for q, label in zip(outputs, labels, strict=True) if not label))
            return Within(seq(self._network(inputs), agree), self._steps(outputs, points))

        ones = [qubit for qubit, label in zip(wiring.expected, labels, strict=True) if label]
        for neuron, sites in zip(network.neurons, wiring.sites, strict=True):
            edges = zip(neuron.inputs, sites, strict=True)
            ones += [site for signal, site in edges if signal < len(inputs) and inputs[signal]]
        # The paper's two cases, both 1 and both 0, are for one output. Others compare by XOR.
        *others, pair = zip(wiring.expected, outputs, strict=True)
        agree = seq(*(seq(gate("cx", *other), gate("x", other[1])) for other in others))
        steps = self._steps([pair[0], *outputs], points)
        cases = seq(steps, Within(layer("x", pair), steps))
        return Within(seq(layer("x", ones), self._shared_network, agree), cases)

    @cached_property
    def _shared_network(self) -> Call:
        """The same for every row, which is loaded before it."""
        network, width = self.score.task.network, self.score.workspace.stop
        body = self._network([0] * network.input_count)
        return Call(Definition("network", width, body), tuple(range(width)))

    def _network(self, inputs: list[int]) -> Node:
        sections = []
        for neuron, sites, activation in zip(
            self.score.task.network.neurons, self.wiring.sites, self._activations, strict=True
        ):
            products: list[Gate] = []
            weights = neuron.weights or [None] * len(sites)
            for signal, weight, flip, site in zip(
                neuron.inputs, weights, neuron.flips, sites, strict=True
            ):
                sources = (self.wiring.signals.get(signal), weight)
                products += [gate("cx", q, site) for q in sources if q not in (None, site)]
                if flip ^ (signal < len(inputs) and inputs[signal]):
                    products.append(gate("x", site))
            # Backwards, so that a qubit is copied before a product overwrites it.
            form = seq(*reversed(products))
            body = Within(form, activation) if self.score.folded else seq(form, activation)
            sections.append(Section(neuron.layer, body, neuron.line))
        return seq(*sections)

    @cached_property
    def _activations(self) -> list[Call]:
        calls = []
        wiring, neurons = self.wiring, self.score.task.network.neurons
        for neuron, sites, output in zip(
            neurons, wiring.sites, wiring.signals.values(), strict=True
        ):
            qubits = (*sites, *neuron.bias, *neuron.bonus, output)
            shape = Shape.of(neuron)
            if self.score.adders and needs_adders(neuron):
                definition, extra = by_adders(shape), list(wiring.scratch)
            else:
                # Its own weights first: borrowing them holds up no other neuron.
                own = [weight for weight in dict.fromkeys(neuron.weights) if weight not in sites]
                others = other_qubits((*qubits, *own), self.score.workspace.stop, len(qubits))
                extra = (own + others)[: max(len(qubits) - 3, 0)]
                definition = by_patterns(shape, len(extra))
            calls.append(Call(definition, (*qubits, *extra)[: definition.width]))
        return calls

    def _steps(self, controls: Sequence[int], points: Sequence[int]) -> Node:
        span = self.score.task.span
        steps = (_step(step, controls, points[step.goal]) for step in self.score.steps)
        return Section("counter", seq(*steps), span.line if span else 0)


def _step(step: Increment | Kick, controls: Sequence[int], points: int) -> Node:
    if isinstance(step, Kick):
        name = "cp" if len(controls) == 1 else "mcp"
        kick = gate(name, *controls, step.qubit, angle=step.angle * points)
        return seq() if not points else kick if step.repeats == 1 else Repeat(step.repeats, kick)
    counter = step.qubits
    return seq(
        *(
            controlled_x((*controls, *counter[low:high]), counter[high])
            for low in range(points.bit_length())
            if points >> low & 1
            for high in reversed(range(low, len(counter)))
        )
    )


def _ranges(counter: Sequence[int], minimum: int) -> Iterator[tuple[Sequence[int], Sequence[int]]]:
    """The values from `minimum` up as disjoint patterns: some top bits, and which of them are 0."""
    size = len(counter)
    while minimum < 2**size:
        free = (minimum & -minimum or 2**size).bit_length() - 1
        yield counter[free:], [counter[i] for i in range(free, size) if not minimum >> i & 1]
        minimum += 2**free


def _mark(patterns: Sequence[tuple[Sequence[int], Sequence[int]]], compare: Compare) -> Node:
    marker = compare.marker

    def flip(controls: Sequence[int]) -> Node:
        if marker is not None:
            return controlled_x(controls, marker)
        if not controls:
            return seq(*(gate(name, compare.counters[0][0]) for name in "xzxz"))
        return gate(("z", "cz", "mcz")[min(len(controls), 3) - 1], *controls)

    flips = seq(*(Within(layer("x", zeros), flip(controls)) for controls, zeros in patterns))
    return flips if marker is None else Within(seq(gate("x", marker), gate("h", marker)), flips)
