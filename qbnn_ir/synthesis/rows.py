"""The logic of one row: from the weights and the tracked neurons to "this row is wrong"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Section, Seq, seq
from qbnn_ir.logic.threshold import any_of, at_least
from qbnn_ir.logic.xag import Form, Xag
from qbnn_ir.model.network import Neuron
from qbnn_ir.synthesis.allocation import Feed, Placement, Step, place
from qbnn_ir.synthesis.first_layer import Unit
from qbnn_ir.synthesis.reduction import Problem


@dataclass
class Values:
    """The weights and the tracked neurons, as forms in a graph."""

    weights: dict[int, Form]  # 0 for one that is already XORed into the neuron that it meets
    tracked: dict[int, Form]

    @classmethod
    def of(
        cls,
        xag: Xag[Feed],
        problem: Problem,
        units: Mapping[int, Unit],
        qubits: Sequence[int],
        rearranged: Sequence[Gate] = (),
    ) -> "Values":
        outputs = {unit.qubits[-1] for unit in units.values()}
        untracked = (neuron for signal, neuron in problem.neurons.items() if signal not in units)
        read = sorted({position for n in untracked for position in n.positions})
        weights = {p: 0 if qubits[p] in outputs else xag.source(qubits[p]) for p in read}
        for _, (control, target), _ in reversed(rearranged):
            weights[target] ^= weights[control]
        return cls(weights, {signal: xag.source(unit.qubits[-1]) for signal, unit in units.items()})


class Flagged(NamedTuple):
    """A computation that leaves garbage, and a qubit that says whether the row is wrong."""

    compute: Node
    flag: int
    negated: bool
    width: int


def wrong(xag: Xag[Feed], problem: Problem, row: int, values: Values) -> Form:
    signals = problem.known[row].tolist()
    for signal, neuron in problem.needed(row).items():
        xag.origin = neuron.layer, neuron.line
        if signal in values.tracked:
            signals[signal] = values.tracked[signal]
        else:
            terms = _terms(neuron, signals, values.weights)
            signals[signal] = at_least(xag, terms, neuron.threshold)
    return xag.pin(
        any_of(xag, (signals[signal] ^ label for signal, label in problem.conditions(row)))
    )


def open_rows(
    problem: Problem, units: Mapping[int, Unit], width: int, in_place: bool, rows: range
) -> tuple[list[Flagged], list[Gate]]:
    """Rows that are computed whole before any of it is cleared.

    The CX gates among the weights that every row would begin with are taken out, and come second.
    """
    weights = range(problem.network.weight_count)
    still = set(weights) - {unit.qubits[-1] for unit in units.values()}
    read = {s for signal, n in problem.neurons.items() if signal not in units for s in n.inputs}
    data = problem.known[:, sorted(read.union(problem.checked.ravel().tolist()))]
    keys = [(data[row].tobytes(), problem.conditions(row)) for row in rows]

    def placed(row: int) -> tuple[Placement, Form]:
        xag: Xag[Feed] = Xag()
        flag = wrong(xag, problem, row, Values.of(xag, problem, units, weights))
        return place(xag, flag, width, still, in_place), flag

    kinds = {key: placed(row) for key, row in dict(zip(keys, rows, strict=True)).items()}
    openings = [_opening(placement.steps, still) for placement, _ in kinds.values()]
    if len({tuple(opening.values()) for opening in openings}) > 1:
        openings = [{}] * len(openings)

    flags = {}
    for (key, (placement, flag)), opening in zip(kinds.items(), openings, strict=True):
        steps = [step for position, step in enumerate(placement.steps) if position not in opening]
        (qubit,) = placement.qubits or (placement.width,)  # a constant reads a qubit that stays 0
        end = max(placement.width, qubit + 1)
        definition = Definition("row", end, sections(steps))
        flags[key] = Flagged(Call(definition, tuple(range(end))), qubit, bool(flag & 1), end)
    return [flags[key] for key in keys], list(openings[0].values())


def sections(steps: Sequence[Step]) -> Seq:
    """Each run of steps with the same origin, as a section."""
    runs = groupby(steps, key=lambda step: step[0])
    return seq(*(Section(name, seq(*(n for _, n in run)), line) for (name, line), run in runs))


def _terms(
    neuron: Neuron, signals: Sequence[Form], weights: Mapping[int, Form]
) -> list[tuple[Form, int]]:
    trained = [weights[position] for position in neuron.weights] or [0] * len(neuron.inputs)
    products = zip(neuron.inputs, trained, neuron.flips, strict=True)
    bias = ((weights[position], amount) for position, amount in neuron.bias_terms.items())
    return [*((signals[signal] ^ weight ^ flip, 1) for signal, weight, flip in products), *bias]


def _opening(steps: Sequence[Step], still: set[int]) -> dict[int, Gate]:
    """By position, the CX gates that act on still qubits before anything else does."""
    opening, untouched = {}, set(still)
    for position, (_, node) in enumerate(steps):
        if isinstance(node, Gate) and untouched.issuperset(node.qubits):
            opening[position] = node
        elif isinstance(node, Gate | Lookup):
            untouched.difference_update(node.qubits)
    return opening
