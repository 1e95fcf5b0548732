"""Streamed rows: each is computed whole, counted, and uncomputed before the next one starts.

Whatever every row would begin with is done once, before them all: the first adders, and CX gates
among the weights. Where each weight meets only one input, the rows also share one definition. It is
written for inputs that are all 0, and a row's inputs are XORed into the weights before it runs.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import repeat

import numpy as np

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, seq
from qbnn_ir.logic.xag import Form, Xag
from qbnn_ir.synthesis.allocation import Feed, Instruction, Placement, place
from qbnn_ir.synthesis.first_layer import TrackedNeuron
from qbnn_ir.synthesis.reduction import Problem
from qbnn_ir.synthesis.rows import RowFlag, RowLogic, sections
from qbnn_ir.synthesis.sums import Sums


class StreamedRows:
    """Registers: the weights, the trackers up to `width`, the first adders' carries, and scratch.

    Attributes:
        opening: The gates that come before every row, and stay applied.
        width: Including the carries.
    """

    def __init__(
        self,
        problem: Problem,
        sums: Sums,
        tracked: Mapping[int, TrackedNeuron],
        width: int,
        in_place: bool,
    ) -> None:
        self._problem, self._sums, self._tracked = problem, sums, tracked
        self._in_place, self._first_adders = in_place, sums.first_adders(width)
        self.width = width + sum(isinstance(step, Lookup) for step in self._first_adders)
        self._inputs = _input_of_each_weight(problem, tracked)
        self._data = problem.known.copy()
        self._data[:, list(self._inputs.values())] = 0

        others = (neuron for signal, neuron in problem.neurons.items() if signal not in tracked)
        read = {signal for neuron in others for signal in neuron.inputs}
        seen = self._data[:, sorted(read.union(problem.checked.ravel().tolist()))]
        self._kinds = [(seen[row].tobytes(), problem.conditions(row)) for row in problem.rows]
        examples = dict(zip(self._kinds, problem.rows, strict=True))

        varying = {neuron.output for neuron in tracked.values()}
        varying.update(qubit for step in self._first_adders for qubit in step.qubits)
        invariant = set(range(problem.network.weight_count)) - varying
        placed = [self._placed(row, invariant, len(examples)) for row in examples.values()]
        openings = [_opening(placement.steps, invariant) for placement, _ in placed]
        if len({tuple(opening.values()) for opening in openings}) > 1:
            openings = [{}] * len(openings)
        self.opening = [*self._first_adders, *openings[0].values()]
        self._flags = {
            kind: _as_flag(*row, opening)
            for kind, row, opening in zip(examples, placed, openings, strict=True)
        }
        self.loaded = cache(self._loaded)

    def flag(self, row: int, scratch: int) -> RowFlag:
        """With its scratch moved up to start at `scratch`."""
        definition, qubit, negated = self._flags[self._kinds[row]]
        qubits = _moved(definition.width, self.width, scratch)
        end = scratch + definition.width - self.width
        return RowFlag(Call(definition, qubits), qubits[qubit], negated, end)

    def move(self, row: int) -> Node:
        """From the inputs of the row before, or from none, to this row's."""
        return seq(*sorted(self.loaded(row) ^ (self.loaded(row - 1) if row else frozenset())))

    def _loaded(self, row: int) -> frozenset[Gate]:
        """Gates, in any order, that act after the opening as flipping the weights would before.

        An AND of `a` and `b` changes by `b` if `a` flips, by `a` if `b` does, and by 1 more if both
        do. Nothing else reads `a` and `b`, so they are left as they are.
        """
        bits = self._problem.known[row].tolist()
        flipped = {weight: bits[signal] for weight, signal in self._inputs.items()}
        gates, unread = [], set[int]()
        for step in self.opening if flipped else ():
            if isinstance(step, Lookup):
                (a, b), carry = step.controls, step.target
                a_flips, b_flips = flipped[a], flipped[b]
                unread |= {a, b}
                gates += [Gate("cx", (b, carry))] * a_flips + [Gate("cx", (a, carry))] * b_flips
                flipped[carry] = a_flips & b_flips
            else:
                control, target = step.qubits
                flipped[target] = flipped.get(target, 0) ^ flipped.get(control, 0)
        gates += (Gate("x", (q,)) for q, flips in flipped.items() if flips and q not in unread)
        return frozenset(gates)

    def _placed(self, row: int, invariant: set[int], kinds: int) -> tuple[Placement, Form]:
        xag: Xag[Feed] = Xag()
        weights = range(self._problem.network.weight_count)
        logic = RowLogic.reading(
            xag, self._problem, self._sums, self._tracked, weights, self._first_adders
        )
        flag = logic.wrong(row, self._data[row].tolist())
        placement = place(
            xag, flag, self.width, invariant=invariant, in_place=self._in_place, graphs=kinds
        )
        return placement, flag


def _input_of_each_weight(problem: Problem, tracked: Mapping[int, TrackedNeuron]) -> dict[int, int]:
    """For the weights that meet known signals. Empty unless each of them meets just one signal."""
    signals: dict[int | None, set[int]] = defaultdict(set)
    for signal, neuron in problem.neurons.items():
        if signal not in tracked:
            for source, weight in zip(neuron.inputs, neuron.weights or repeat(None), strict=False):
                signals[weight].add(source)
    signals = {w: met for w, met in signals.items() if not met <= problem.neurons.keys()}
    checks_data = not problem.neurons.keys() >= set(np.unique(problem.checked).tolist())
    if checks_data or any(weight is None or len(met) > 1 for weight, met in signals.items()):
        return {}
    return {weight: signal for weight, (signal,) in signals.items() if weight is not None}


def _opening(steps: Sequence[Instruction], invariant: set[int]) -> dict[int, Gate]:
    """By position, the CX gates that act on invariant qubits before anything else does."""
    opening, untouched = {}, set(invariant)
    for position, (_, node) in enumerate(steps):
        if isinstance(node, Gate) and untouched.issuperset(node.qubits):
            opening[position] = node
        elif isinstance(node, Gate | Lookup):
            untouched.difference_update(node.qubits)
    return opening


def _as_flag(
    placement: Placement, flag: Form, opening: Mapping[int, Gate]
) -> tuple[Definition, int, bool]:
    steps = [step for position, step in enumerate(placement.steps) if position not in opening]
    (qubit,) = placement.qubits or (placement.width,)  # a constant reads a qubit that stays 0
    return (
        Definition("row", max(placement.width, qubit + 1), sections(steps)),
        qubit,
        bool(flag & 1),
    )


@lru_cache(maxsize=64)
def _moved(width: int, start: int, new_start: int) -> tuple[int, ...]:
    return (*range(start), *range(new_start, new_start + width - start))
