"""A Program as emitters want it: runs of gates on the target's qubits, and shared routines.

A plain search and any other circuit are flat. A search of several stages would be far too long
that way, so each of its parts and each stage's iteration is a routine that is written once.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

from qbnn_ir.analysis.cost import count
from qbnn_ir.angles import evaluate
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Amplify, Gate, Node, Part, Repeat, Section, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import children, on_qubits, unroll
from qbnn_ir.support.limits import EMITTED_GATES
from qbnn_ir.targets.registers import Register, qubit_registers, result_registers

T = TypeVar("T")

_MOST_CALLS = 16  # in a row; a longer loop calls a routine that holds this many iterations


def layout_remark(program: Program) -> str:
    """For formats with no place for a layout: the device's qubit for each of the program's."""
    return "qbnn layout: " + " ".join(map(str, program.layout))


class Run(NamedTuple):
    gates: list[Gate]
    repeats: int


@dataclass(frozen=True, eq=False)
class Routine:
    """Gates, or calls of other routines. It takes all of the program's qubits, in order."""

    name: str
    gates: Sequence[Gate] = ()
    calls: Sequence["Routine"] = ()


class Result(NamedTuple):
    """A final measurement."""

    qubit: int
    register: str
    bit: int


@dataclass(frozen=True)
class Listing:
    """The circuit is `runs`, then `calls` on `call_qubits`, and then `results`."""

    registers: list[Register]
    runs: list[Run]
    routines: list[Routine]  # each after those that it calls
    calls: list[Routine]
    call_qubits: Sequence[int]
    bit_registers: list[Register]
    results: list[Result]

    @classmethod
    def of(cls, program: Program) -> "Listing":
        if staged := _Routines.of(program):
            runs = [Run(unroll(staged.search.preparation), 1)]
            last = unroll(Seq(tuple(n for n in children(program.body) if n is not staged.search)))
        else:
            EMITTED_GATES.check(count(program).gates)
            runs = [run for run in rolled_runs(program.body) if run.gates and run.repeats]
            last = runs[-1].gates if runs and runs[-1].repeats == 1 else []
        if program.readout:
            _drop_final_measurements(last, {qubit for _, held in program.readout for qubit in held})
        held = result_registers(
            program, [] if program.readout else pop_results(last, program.weight_count)
        )
        layout = program.layout or range(program.width)
        if program.layout:
            runs = [Run([on_qubits(gate, layout) for gate in gates], n) for gates, n in runs]
        results = [
            Result(layout[qubit], name, bit)
            for name, qubits in held.items()
            for bit, qubit in enumerate(qubits)
            if qubit is not None
        ]
        routines, calls = (staged.made, staged.outermost) if staged else ([], [])
        bit_registers = [Register(name, len(qubits)) for name, qubits in held.items()]
        return cls(qubit_registers(program), runs, routines, calls, layout, bit_registers, results)

    @property
    def width(self) -> int:
        return sum(register.size for register in self.registers)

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

    def defined(
        self, translate: Callable[[Gate], Iterable[T]], define: Callable[[str, list[T]], T]
    ) -> list[T]:
        """What stands for each of `calls`.

        `define` is given each routine's name and translated body, and gives what a call of it is.
        """
        once = cache(lambda gate: list(translate(gate)))
        made: dict[Routine, T] = {}
        for routine in self.routines:
            body = [item for gate in routine.gates for item in once(gate)]
            made[routine] = define(routine.name, body + [made[call] for call in routine.calls])
        return [made[call] for call in self.calls]


class _Routines:
    """The routines of a staged search."""

    def __init__(self, search: Amplify) -> None:
        self.search = search
        self.made: list[Routine] = []
        self._stages = {id(stage.oracle): n for n, stage in enumerate(search.stages, 1)}
        self._calls: dict[int, list[Routine]] = {}  # by the id of a part or a loop
        self._by_gates: dict[tuple[Gate, ...], Routine] = {}
        self.outermost = [call for loop in search.steps.nodes[1:] for call in self._of(loop)]

    @classmethod
    def of(cls, program: Program) -> "_Routines | None":
        """None if it is to be flat. A routine is a gate to the SDKs, so it cannot measure."""
        search = program.search
        if not search or len(search.stages) == 1:
            return None
        parts = [part for part, _ in search.runs()]
        EMITTED_GATES.check(count(replace(program, body=Seq(tuple(parts)))).gates)
        is_unitary = all(GATES[gate.name].base for part in parts for gate in unroll(part))
        return cls(search) if is_unitary else None

    def _of(self, node: Node) -> list[Routine]:
        if id(node) not in self._calls:
            assert isinstance(node, Part | Repeat)
            self._calls[id(node)] = self._part(node) if isinstance(node, Part) else self._loop(node)
        return self._calls[id(node)]

    def _part(self, part: Part) -> list[Routine]:
        gates = tuple(unroll(part))
        if gates and gates not in self._by_gates:
            self._by_gates[gates] = self._new(f"{part.name}{self._stages.get(id(part), '')}", gates)
        return [self._by_gates[gates]] if gates else []

    def _loop(self, loop: Repeat) -> list[Routine]:
        steps = children(loop.body)
        body = [call for step in steps for call in self._of(step)] if loop.count else []
        if not body:
            return []
        # An iteration begins with its stage's oracle, and its inverse ends with it.
        is_forwards = id(steps[0]) in self._stages
        stage = self._stages[id(steps[0] if is_forwards else steps[-1])]
        name = f"stage{stage}" if is_forwards else f"undo_stage{stage}"
        routine, times, size, calls = self._new(name, calls=body), loop.count, 1, []
        while times > _MOST_CALLS:
            times, rest = divmod(times, _MOST_CALLS)
            calls += [routine] * rest
            size *= _MOST_CALLS
            routine = self._new(f"{name}_x{size}", calls=[routine] * _MOST_CALLS)
        return calls + [routine] * times

    def _new(self, name: str, gates: Sequence[Gate] = (), calls: Sequence[Routine] = ()) -> Routine:
        while any(routine.name == name for routine in self.made):
            name += "_"
        self.made.append(Routine(name, gates, calls))
        return self.made[-1]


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
        if type(child) is Gate and runs[-1].repeats == 1:
            runs[-1].gates.append(child)
            continue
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


def _drop_final_measurements(gates: list[Gate], qubits: set[int | None]) -> None:
    for place in reversed(range(len(gates))):
        if not qubits - {None}:
            return
        if gates[place].name == "measure" and gates[place].qubits[0] in qubits:
            del gates[place]
        else:
            qubits.difference_update(gates[place].qubits)
