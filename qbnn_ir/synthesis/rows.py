"""The logic of one row: from the weights and the tracked neurons to "this row is wrong"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Gate, Node, Section, Seq, seq
from qbnn_ir.logic.threshold import any_of, at_least, both_at_least, positive_terms
from qbnn_ir.logic.xag import Form, Xag
from qbnn_ir.synthesis.allocation import Feed, Instruction
from qbnn_ir.synthesis.first_layer import TrackedNeuron
from qbnn_ir.synthesis.reduction import Problem
from qbnn_ir.synthesis.sums import Sums


class RowFlag(NamedTuple):
    """A computation that leaves garbage, and a qubit that says whether the row is wrong."""

    compute: Node
    qubit: int
    negated: bool
    width: int


@dataclass
class RowLogic:
    """Adds rows to a graph, in which the weights and the tracked neurons are forms."""

    xag: Xag[Feed]
    problem: Problem
    sums: Sums
    weights: dict[int, Form]  # 0 for one that already holds its product with a tracked neuron
    tracked: dict[int, Form]

    @classmethod
    def reading(
        cls,
        xag: Xag[Feed],
        problem: Problem,
        sums: Sums,
        tracked: Mapping[int, TrackedNeuron],
        qubits: Sequence[int],
        applied: Sequence[Gate | Lookup] = (),
    ) -> "RowLogic":
        """The weights were on `qubits` before the X, CX and AND gates that are `applied`."""
        outputs = {neuron.output for neuron in tracked.values()}
        others = (neuron for signal, neuron in problem.neurons.items() if signal not in tracked)
        read = sorted({position for neuron in others for position in neuron.positions})
        carries = [step.target for step in applied if isinstance(step, Lookup)]
        held = [*(qubits[position] for position in read), *carries]
        forms = {qubit: 0 if qubit in outputs else xag.source(qubit) for qubit in held}
        for step in reversed(applied):
            *controls, target = step.qubits
            if isinstance(step, Lookup):
                xag.and_(forms[controls[0]], forms[controls[1]], known=forms[target])
            else:
                forms[target] ^= forms[controls[0]] if controls else 1
        weights = {position: forms[qubits[position]] for position in read}
        values = {signal: xag.source(neuron.output) for signal, neuron in tracked.items()}
        return cls(xag, problem, sums, weights, values)

    def wrong(self, row: int, data: Sequence[int] | None = None) -> Form:
        """Whether the row is wrong, or would be with other `data` as its known signals."""
        signals = list(self.problem.known[row].tolist() if data is None else data)
        for signal, neuron in self.problem.needed(row).items():
            if signal in self.tracked:
                signals[signal] = self.tracked[signal]
            else:
                signals[signal] = at_least(self.xag, self._terms(signal, signals), neuron.threshold)
        mistakes = (signals[signal] ^ value for signal, value in self.problem.conditions(row))
        return self.xag.pin(any_of(self.xag, mistakes))

    def either_wrong(self) -> Form:
        """For two rows and one neuron, whose products are the same or opposite in the two."""
        ((signal, neuron),) = self.problem.neurons.items()
        tests = []
        for row in self.problem.rows:
            terms = self._terms(signal, self.problem.known[row].tolist())
            if self.problem.labels[row, 0]:
                tests.append(positive_terms(terms, neuron.threshold))
            else:
                tests.append(positive_terms([(f, -w) for f, w in terms], 1 - neuron.threshold))
        (terms_of_first, first), (terms_of_second, second) = tests
        common = [term for term in terms_of_first.items() if term[0] in terms_of_second]
        opposed = [term for term in terms_of_first.items() if term[0] not in terms_of_second]
        return both_at_least(self.xag, common, opposed, first, second) ^ 1

    def _terms(self, signal: int, signals: Sequence[Form]) -> list[tuple[Form, int]]:
        neuron = self.problem.neurons[signal]
        self.xag.origin = neuron.layer, neuron.line
        trained = [self.weights[p] for p in neuron.weights] or [0] * len(neuron.inputs)
        edges = zip(neuron.inputs, trained, neuron.flips, strict=True)
        products = [signals[source] ^ weight ^ flip for source, weight, flip in edges]
        bias = ((self.weights[position], amount) for position, amount in neuron.bias_terms.items())
        return [*self.sums.terms(self.xag, signal, products), *bias]


def sections(steps: Sequence[Instruction]) -> Seq:
    """Each run of steps with the same origin, as a section."""
    runs = groupby(steps, key=lambda step: step[0])
    return seq(*(Section(name, seq(*(n for _, n in run)), line) for (name, line), run in runs))
