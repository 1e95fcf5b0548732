"""The first layer: which neurons are tracked, how, and on which qubits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import Literal, TypeAlias

from qbnn_ir.ir.nodes import Call, Node, Section, gate, seq
from qbnn_ir.logic.tables import MOST_INPUTS
from qbnn_ir.model.network import Neuron
from qbnn_ir.synthesis.reduction import Problem
from qbnn_ir.synthesis.trackers import Tracker, by_popcount, by_table

Tracking: TypeAlias = Literal["none", "tables", "cheapest"]

_CHEAP_TABLE = 4  # inputs; past this a popcount is always cheaper


@dataclass(frozen=True)
class TrackedNeuron:
    """A tracked neuron on its qubits."""

    neuron: Neuron
    tracker: Tracker
    qubits: tuple[int, ...]  # all that its moves act on, with its output last

    @property
    def output(self) -> int:
        return self.qubits[-1]

    def move(self, step: int, output: int | None = None) -> Node:
        definition = self.tracker.moves[step]
        if definition is None:
            return seq()
        return Call(definition, self.qubits if output is None else (*self.qubits[:-1], output))


@dataclass(frozen=True, eq=False)
class Tracked:
    """The tracked neurons over some rows."""

    neurons: dict[int, TrackedNeuron]  # by signal
    start: Node  # brings them to the first row
    rows: range
    width: int

    @cached_property
    def moves(self) -> list[Node]:
        """What brings them to each row from the one before."""
        by_layer = groupby(self.neurons.values(), lambda one: (one.neuron.layer, one.neuron.line))
        layers = [(name, list(members), line) for (name, line), members in by_layer]

        def move(step: int) -> Node:
            return seq(*(Section(n, seq(*[u.move(step) for u in us]), at) for n, us, at in layers))

        return [seq(), *map(move, range(1, len(self.rows)))]


class FirstLayer:
    """Shared by all the strategies for a problem, so that each tracker is built once."""

    def __init__(self, problem: Problem, price: Callable[[Node], float]) -> None:
        self.problem, self._price = problem, price
        families = _families(problem)
        # A tracker rewrites its weights, so all that read them must be tracked in the same way.
        self.families = [family for family in families if _are_trackable(problem, family)]
        unshared = {family[0] for family in families if len(family) == 1}
        self.product_weights = _product_weights(problem, unshared)
        self.track = cache(self._track)
        self._trackers: dict[object, list[Tracker]] = {}

    def _track(self, tracking: Tracking, rows: range, weights: range, width: int) -> Tracked:
        """`weights` are the qubits of the weights, and new qubits start at `width`."""
        placed, steps = {}, []
        for family in self.families if tracking != "none" and rows else ():
            neurons = [self.problem.neurons[signal] for signal in family]
            if not (trackers := self._choose(neurons, tracking, rows)):
                continue
            neuron, encode = neurons[0], trackers[0].encode
            shared = tuple(weights[position] for position in neuron.positions)
            if encode:  # the parity takes a qubit
                shared, width = (*shared, width), width + 1
            first: list[Node] = []
            for signal, member, tracker in zip(family, neurons, trackers, strict=True):
                own = range(width, width + tracker.own)
                # It is XORed into the first weight that it meets, and the others are made relative.
                met = self.product_weights.get(signal, ())
                output, *others = [weights[position] for position in met] or [own.stop]
                width = max(own.stop, output + 1)
                placed[signal] = TrackedNeuron(member, tracker, (*shared, *own, output))
                first += (*(gate("cx", output, other) for other in others), placed[signal].move(0))
            if encode:
                first.append(Call(encode, shared))
            steps.append(Section(neuron.layer, seq(*first), neuron.line))
        return Tracked(placed, seq(*steps), rows, width)

    def _choose(self, family: list[Neuron], tracking: Tracking, rows: range) -> list[Tracker]:
        key = (
            tuple((n.inputs, n.flips, n.threshold, len(n.bias), len(n.bonus)) for n in family),
            tracking,
            rows,
        )
        if key not in self._trackers:
            inputs = len(family[0].positions)
            patterns = [self.problem.patterns(neuron, rows) for neuron in family]
            choices = []
            if inputs <= (MOST_INPUTS if tracking == "tables" else _CHEAP_TABLE):
                choices.append(list(map(by_table, family, patterns)))
            if tracking == "cheapest" and inputs > 2:
                choices.append(by_popcount(family, patterns))
            if len(choices) > 1:
                choices.sort(key=self._total_price)
            self._trackers[key] = choices[0] if choices else []
        return self._trackers[key]

    def _total_price(self, trackers: Sequence[Tracker]) -> float:
        parts = [trackers[0].encode, *(m for t in trackers for m in t.moves)]
        return sum(self._price(Call(part, ())) for part in parts if part)


def _families(problem: Problem) -> list[list[int]]:
    """Groups of neurons that share all their weights, and none with any other neuron."""
    families: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for signal, neuron in problem.neurons.items():
        families[neuron.positions].append(signal)
    owners = Counter(weight for weights in families for weight in weights)
    return [family for weights, family in families.items() if all(owners[w] == 1 for w in weights)]


def _are_trackable(problem: Problem, family: list[int]) -> bool:
    neurons = [problem.neurons[signal] for signal in family]
    threshold = neurons[0].threshold
    alike = all(problem.reads_only_data(n) and n.threshold == threshold for n in neurons)
    return alike and 0 < threshold <= len(neurons[0].weights)


def _product_weights(problem: Problem, unshared: set[int]) -> dict[int, list[int]]:
    """The weights that each signal is XORed with, for signals that are never read otherwise.

    Such a signal needs no qubit: it is XORed into a weight, which then holds their product.
    """
    meets: dict[int, list[int]] = defaultdict(list)
    barred = set(problem.checked.ravel().tolist())
    for reader, neuron in problem.neurons.items():
        inputs = [signal for signal in neuron.inputs if signal in problem.neurons]
        if reader not in unshared or not neuron.weights or len(set(inputs)) < len(inputs):
            barred.update(inputs)
        elif inputs:
            for signal, weight in zip(neuron.inputs, neuron.weights, strict=True):
                meets[signal].append(weight)
    return {s: weights for s, weights in meets.items() if s in problem.neurons and s not in barred}
