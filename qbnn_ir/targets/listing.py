"""A Program as emitters want it: flat runs of gates on the target's qubits."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

from qbnn_ir.analysis.cost import count
from qbnn_ir.angles import evaluate
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Amplify, Gate, Node, Repeat, Section, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import children, on_qubits, unroll
from qbnn_ir.support.limits import EMITTED_GATES

T = TypeVar("T")

RESULT_REGISTER = "c"


def flag_register(qubit: int) -> str:
    """Holds a mid-circuit measurement. QASM 2 can only test a whole register, so each has one."""
    return f"m{qubit}"


def layout_remark(program: Program) -> str:
    """For formats with no place for a layout: the device's qubit for each of the program's."""
    return "qbnn layout: " + " ".join(map(str, program.layout))


class Run(NamedTuple):
    gates: list[Gate]
    repeats: int


@dataclass(frozen=True)
class Listing:
    width: int
    runs: list[Run]  # without the measurements of the weights
    results: dict[int, int]  # the qubit to measure, at the end, into each weight's bit

    @classmethod
    def of(cls, program: Program) -> "Listing":
        EMITTED_GATES.check(count(program).gates)
        runs = [run for run in rolled_runs(program.body) if run.gates and run.repeats]
        last = runs[-1].gates if runs and runs[-1].repeats == 1 else []
        measured = pop_results(last, program.weight_count)
        layout = program.layout or range(program.width)
        if program.layout:
            runs = [
                Run([on_qubits(gate, layout) for gate in run.gates], run.repeats) for run in runs
            ]
        return cls(max(layout, default=-1) + 1, runs, {bit: layout[bit] for bit in measured})

    @property
    def bit_count(self) -> int:
        return max(self.results, default=-1) + 1

    @cached_property
    def flags(self) -> list[int]:
        """The qubits whose classical bit is used before the end."""
        gates = (gate for run in self.runs for gate in run.gates)
        return sorted({gate.qubits[0] for gate in gates if GATES[gate.name].base is None})

    def translated(self, translate: Callable[[Gate], Iterable[T]]) -> Iterator[tuple[list[T], int]]:
        """Each run and its repeats. A gate is translated once, however often it occurs."""
        once = cache(lambda gate: list(translate(gate)))
        for gates, repeats in self.runs:
            yield [item for gate in gates for item in once(gate)], repeats


def placed_observables(program: Program) -> list[list[tuple[dict[int, str], float]]]:
    """Each observable as terms: the Pauli letter on each of the target's qubits, and a factor."""
    layout = program.layout or range(program.width)
    return [
        [
            ({layout[qubit]: letter for qubit, letter in product}, float(evaluate(coefficient)))
            for product, coefficient in observable.terms
        ]
        for observable in program.observables
    ]


def rolled_runs(node: Node) -> list[Run]:
    """The gates in order, with each outermost loop written once."""
    if isinstance(node, Amplify):
        return rolled_runs(node.steps)
    if isinstance(node, Repeat):
        return [Run(unroll(node.body) if node.count else [], node.count)]
    if not isinstance(node, Seq | Section):
        return [Run(unroll(node), 1)]
    runs = [Run([], 1)]
    for child in children(node):
        for run in rolled_runs(child):
            if run.repeats == runs[-1].repeats == 1:
                runs[-1].gates.extend(run.gates)
            else:
                runs.append(run)
    return runs


def pop_results(gates: list[Gate], weight_count: int) -> list[int]:
    """Take the final measurements of weights off the gates, and say which weights they read."""
    measured = set()
    while gates and gates[-1].name == "measure" and gates[-1].qubits[0] < weight_count:
        measured.add(gates.pop().qubits[0])
    return sorted(measured)
