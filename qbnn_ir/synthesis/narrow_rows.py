"""Rows on the fewest qubits: each neuron clears its own scratch before the next one starts.

Neurons of one shape share a definition, so this also suits networks too large for anything else.
Registers: the weights, one qubit for each neuron's output, and scratch that all neurons share. The
products are formed in place on the weights, and put back once the neuron has fired.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Call, Definition, Node, Section, Within, gate, seq
from qbnn_ir.logic.tables import threshold_table
from qbnn_ir.logic.threshold import at_least
from qbnn_ir.logic.xag import Xag
from qbnn_ir.synthesis import registers
from qbnn_ir.synthesis.allocation import Feed, place
from qbnn_ir.synthesis.first_layer import TrackedNeuron
from qbnn_ir.synthesis.reduction import Problem
from qbnn_ir.synthesis.rows import RowFlag


def narrow_rows(
    problem: Problem,
    tracked: Mapping[int, TrackedNeuron],
    product_weights: Mapping[int, Sequence[int]],
    width: int,
    fourier: bool,
    table_inputs: int,
) -> list[RowFlag]:
    """With `fourier`, a neuron of up to `table_inputs` inputs is a table, and takes no scratch."""
    qubits = {
        signal: weights[0] for signal, weights in product_weights.items() if len(weights) == 1
    }
    qubits |= {signal: neuron.output for signal, neuron in tracked.items()}
    others = [signal for signal in problem.neurons if signal not in qubits]
    qubits |= {signal: width + i for i, signal in enumerate(others)}
    logic = _NarrowLogic(problem, qubits, width + len(others), fourier, table_inputs)

    def view(signal: int) -> tuple[object, ...]:
        neuron = problem.neurons[signal]
        return neuron.layer, neuron.inputs, neuron.flips, bool(neuron.weights)

    untracked = (signal for signal in problem.neurons if signal not in tracked)
    layers = [logic.layer(list(signals)) for _, signals in groupby(untracked, view)]
    return [logic.flag(row, [layer[row] for layer in layers]) for row in problem.rows]


class _NarrowLogic:
    def __init__(
        self,
        problem: Problem,
        qubits: dict[int, int],
        scratch: int,
        fourier: bool,
        table_inputs: int,
    ) -> None:
        self.problem, self.qubits = problem, qubits
        self.fourier, self.table_inputs = fourier, table_inputs
        self.scratch = self.width = scratch

    def layer(self, signals: list[int]) -> list[Node]:
        """For each row, neurons that read the same inputs in the same way."""
        problem = self.problem
        first = problem.neurons[signals[0]]
        needed = map(problem.needed, problem.rows)
        wanted = [[signal for signal in signals if signal in some] for some in needed]
        bodies: list[Node]
        if not first.weights:
            bodies = [seq(*(self._fixed(s, row) for s in wanted[row])) for row in problem.rows]
        else:
            fires = {s: (problem.neurons[s].weights, self._trained(s)) for s in signals}
            loads = (_load(bits.tobytes()) for bits in problem.patterns(first, problem.rows))
            bodies = [
                seq(*[Within(Call(load, w), fire) for w, fire in map(fires.__getitem__, some)])
                for load, some in zip(loads, wanted, strict=True)
            ]
        return [Section(first.layer, body, first.line) for body in bodies]

    def flag(self, row: int, steps: list[Node]) -> RowFlag:
        outputs = self.problem.checked[row].tolist()
        terms, threshold = self._mismatches(outputs, self.problem.labels[row].tolist(), row, 1)
        if len(outputs) == 1 and terms:
            ((flag, amount),) = terms.items()
            return RowFlag(seq(*steps), flag, amount < 0, self.width)
        compare = self._call(terms, threshold, self.scratch, self.scratch + 1)
        return RowFlag(seq(*steps, compare), self.scratch, False, self.width)

    def _trained(self, signal: int) -> Node:
        """The same for every row, once the data is XORed into the weights."""
        neuron = self.problem.neurons[signal]
        pairs = zip(map(self.qubits.get, neuron.inputs), neuron.weights, strict=True)
        products = (gate("cx", q, weight) for q, weight in pairs if q is not None and q != weight)
        terms = dict.fromkeys(neuron.weights, 1) | neuron.bias_terms
        fire = self._call(terms, neuron.threshold, self.qubits[signal], self.scratch)
        return Within(multiply, fire) if (multiply := seq(*products)).nodes else fire

    def _fixed(self, signal: int, row: int) -> Node:
        neuron = self.problem.neurons[signal]
        terms, threshold = self._mismatches(neuron.inputs, neuron.flips, row, neuron.threshold)
        return self._call(terms | neuron.bias_terms, threshold, self.qubits[signal], self.scratch)

    def _mismatches(
        self, signals: Sequence[int], bits: Sequence[int], row: int, threshold: int
    ) -> tuple[dict[int, int], int]:
        """That at least `threshold` signals differ from their bits, as a weighted sum of qubits."""
        terms: dict[int, int] = {}
        for signal, bit in zip(signals, bits, strict=True):
            if signal in self.qubits:
                terms[self.qubits[signal]] = terms.get(self.qubits[signal], 0) + 1 - 2 * bit
        return terms, threshold - int((self.problem.known[row, signals] ^ np.array(bits)).sum())

    def _call(self, terms: Mapping[int, int], threshold: int, target: int, scratch: int) -> Call:
        definition = _threshold(tuple(terms.values()), threshold, self.fourier, self.table_inputs)
        end = scratch + definition.width - len(terms) - 1
        self.width = max(self.width, end)
        return Call(definition, (*terms, target, *range(scratch, end)))


@lru_cache(maxsize=256)
def _load(bits: bytes) -> Definition:
    """Eight bits at a time, so that wide rows share their gates."""
    if len(bits) <= 8:
        return Definition("load", len(bits), seq(*(gate("x", i) for i, b in enumerate(bits) if b)))
    parts = (range(len(bits))[start : start + 8] for start in range(0, len(bits), 8))
    calls = (Call(_load(bits[part.start : part.stop]), tuple(part)) for part in parts)
    return Definition("load", len(bits), seq(*calls))


@lru_cache(maxsize=256)
def _threshold(
    amounts: tuple[int, ...], threshold: int, fourier: bool, table_inputs: int
) -> Definition:
    """Flips the qubit after the inputs if their weighted sum reaches the threshold."""
    target = len(amounts)
    least, total = sum(amount for amount in amounts if amount < 0), sum(map(abs, amounts))
    if fourier and len(amounts) <= table_inputs:
        lookup = Lookup(tuple(range(target)), target, threshold_table(amounts, threshold))
        return Definition("threshold", target + 1, lookup)
    if fourier and 0 < threshold - least <= total:
        size, offset = registers.biased(total, threshold - least)
        register = (*range(target + 1, target + size), target)
        adds = registers.add(register, list(enumerate(amounts)), offset - least, first=True)
        turns = [*adds, *registers.read(register)]
        below = seq(*(turn for turn in turns if turn.target != target))
        top = seq(*(turn for turn in turns if turn.target == target))
        return Definition("threshold", target + size, Within(below, top))

    xag: Xag[Feed] = Xag()
    terms = [(xag.source(qubit), amount) for qubit, amount in enumerate(amounts)]
    fires = at_least(xag, terms, threshold)
    adders = place(xag, fires, target + 1)
    copies = (gate("cx", qubit, target) for qubit in adders.qubits)
    result = seq(*copies, *[gate("x", target)] * (fires & 1))
    return Definition("threshold", adders.width, Within(seq(*(n for _, n in adders.steps)), result))
