"""The oracle as one would write it by hand, for other compilers to start from.

Each distinct row is a constant: X gates load it, adders run the network, and a counter is stepped
if the outputs are right. The oracle is that for all rows, a sign, and the same undone, so every AND
can be a relative-phase Toffoli. The qubits are the weights, a counter for each goal, and scratch.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.ir.controls import layer
from qbnn_ir.ir.gates import SIGNS
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Oracle, Within, gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.paper.scoring import SCORED_EDGES
from qbnn_ir.model.network import Network
from qbnn_ir.model.task import Task

_Row: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]  # inputs and label


def textbook_oracle(task: Task) -> Program:
    network, data = task.network, task.dataset
    SCORED_EDGES.check(sum(len(neuron.inputs) for neuron in network.neurons) * len(data), task.span)
    sizes = [max(goal.total.bit_length(), 1) for goal in task.goals]
    *starts, scratch = accumulate(sizes, initial=network.weight_count)
    counters = [range(start, start + size) for start, size in zip(starts, sizes, strict=True)]
    widths: list[int] = []

    @cache
    def checker(label: tuple[int, ...]) -> tuple[Call, "_Logic", int]:
        logic = _Logic(scratch)
        is_right = logic.network(network, label)
        definition = Definition("network", logic.free, seq(*logic.gates))
        widths.append(logic.free + max(sizes) - 1)
        return Call(definition, tuple(range(logic.free))), logic, is_right

    points: dict[_Row, NDArray[np.int64]] = defaultdict(lambda: np.zeros(len(sizes), np.int64))
    for row, (inputs, label) in enumerate(
        zip(data.inputs.tolist(), data.labels.tolist(), strict=True)
    ):
        points[tuple(inputs), tuple(label)] += [goal.points[row] for goal in task.goals]
    rows: list[Node] = []
    for (inputs, label), worth in points.items():
        run, logic, is_right = checker(label)
        load = layer("x", (qubit for qubit, signal in logic.loads if inputs[signal]))
        steps = (
            _increment(is_right, counter[low:], logic.free)
            for counter, amount in zip(counters, worth.tolist(), strict=True)
            for low in range(amount.bit_length())
            if amount >> low & 1
        )
        rows.append(Within(seq(load, run), seq(*steps)))

    final = _Logic(scratch)
    flags = [
        final.at_least([(bit, 2**place) for place, bit in enumerate(counter)], goal.minimum)
        for counter, goal in zip(counters, task.goals, strict=True)
    ]
    sign = gate(SIGNS[min(len(flags), 3) - 1], *flags)
    oracle = Oracle(Within(seq(*rows, seq(*final.gates)), sign), criterion=task.criterion)
    return Program(task.name, max([*widths, final.free]), oracle, network.weight_count)


@dataclass
class _Logic:
    """Gates that compute into fresh qubits, and leave it to their inverse to clear them."""

    free: int  # the first unused qubit
    gates: list[Gate] = field(default_factory=list)
    loads: list[tuple[int, int]] = field(default_factory=list)  # a qubit, and the input XORed in

    def network(self, network: Network, label: Sequence[int]) -> int:
        """A qubit that says whether the network gives the label."""
        outputs: dict[int, int] = {}

        def product(signal: int, flip: int, *weight: int) -> tuple[int, int]:
            if signal in outputs:
                return self._xor([outputs[signal], *weight], flip), 1
            self.loads.append((qubit := self._xor(weight, flip), signal))
            return qubit, 1

        for signal, neuron in enumerate(network.neurons, network.input_count):
            edges = enumerate(zip(neuron.inputs, neuron.flips, strict=True))
            terms = [product(*edge, *neuron.weights[i : i + 1]) for i, edge in edges]
            minimum = neuron.threshold
            for weight, amount in neuron.bias_terms.items():  # -a w = a (1 - w) - a
                places = (1 << p for p in range(abs(amount).bit_length()) if abs(amount) >> p & 1)
                terms += [(self._xor([weight], amount < 0), place) for place in places]
                minimum -= min(amount, 0)
            outputs[signal] = self.at_least(terms, minimum)
        agreements = [product(signal, 1 - value) for signal, value in network.conditions(label)]
        return self.at_least(agreements, len(agreements))

    def at_least(self, terms: Sequence[tuple[int, int]], minimum: int) -> int:
        """Whether bits, each worth a power of two, add up to the minimum. They are overwritten.

        With `2^p - minimum` added to the sum, that is the carry into place `p`.
        """
        most = sum(worth for _, worth in terms)
        if not 0 < minimum <= most:
            return self._xor([], minimum <= 0)
        if len(terms) == 1:
            return terms[0][0]
        places, carries = most.bit_length(), list[int]()
        for place in range(places):
            bits = [qubit for qubit, worth in terms if worth == 2**place] + carries
            carries = self._carries(bits, plus_one=bool(2**places - minimum >> place & 1))
        return carries[0] if len(carries) == 1 else self._xor(carries, 0)

    def _carries(self, bits: list[int], plus_one: bool) -> list[int]:
        """A full adder's carry is `c ^ (a ^ c)(b ^ c)`, and that of `a + b + 1` is their OR."""
        carries = []
        while len(bits) > 2:
            a, b, c, *bits = bits
            carries.append(self._xor([c], 0))
            self.gates += gate("cx", c, a), gate("cx", c, b), gate("rccx", a, b, carries[-1])
            if bits or plus_one:  # otherwise nothing reads the sum
                self.gates += gate("cx", a, c), gate("cx", b, c)
                bits.append(c)
        if len(bits) == 2:
            carries.append(self._xor(bits * plus_one, 0))
            self.gates.append(gate("rccx", *bits, carries[-1]))
        return carries + bits * (plus_one and len(bits) == 1)

    def _xor(self, sources: Iterable[int], flip: int) -> int:
        qubit, self.free = self.free, self.free + 1
        self.gates += [*[gate("x", qubit)] * flip, *(gate("cx", s, qubit) for s in sources)]
        return qubit


def _increment(control: int, counter: range, scratch: int) -> Call:
    carries = range(scratch, scratch + len(counter) - 1)
    return Call(_incrementer(len(counter)), (control, *carries, *counter))


@cache
def _incrementer(size: int) -> Definition:
    """Qubit `i` is the carry into bit `i` of the counter, which is qubit `size + i`."""
    ands = [gate("rccx", i, size + i, i + 1) for i in range(size - 1)]
    gates = [*ands]
    for i in reversed(range(size)):
        gates += gate("cx", i, size + i), *ands[max(i - 1, 0) : i]
    return Definition("increment", 2 * size, seq(*gates))
