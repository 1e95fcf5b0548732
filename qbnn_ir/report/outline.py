"""As much of a circuit as fits in a picture: what does not fit stays a closed box."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

from qbnn_ir.ir.gates import inverse_gate
from qbnn_ir.ir.nodes import Amplify, Call, Gate, Node, Repeat, Section, Seq, Within
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.usage import Usage
from qbnn_ir.ir.walk import on_qubits

_MOST_WIRES = 64


@dataclass(frozen=True, eq=False)
class Box:
    name: str
    qubits: tuple[int, ...]
    body: Node
    wires: Sequence[int]  # the program's qubit for each qubit of the body
    undone: bool

    @property
    def label(self) -> str:
        return self.name + "†" * self.undone


@dataclass(frozen=True)
class Fence:
    """Where a loop starts or ends."""

    label: str


Element: TypeAlias = Gate | Box | Fence


def outline(program: Program, most_steps: int) -> tuple[list[Element], bool]:
    """The steps that draw a program of gates, and whether they reach its end."""

    def opened(steps: list[Element], name: str) -> list[Element]:
        """Boxes of one name open together, so that like parts look alike."""
        parts = (
            _steps(step.body, step.wires, step.undone)
            if isinstance(step, Box) and step.name == name
            else [step]
            for step in steps
        )
        return list(islice((step for part in parts for step in part), most_steps + 1))

    def fits(steps: list[Element]) -> bool:
        return len(steps) <= most_steps and len(gate_wires(steps)) <= _MOST_WIRES

    steps: list[Element] = [Box("", (), program.body, range(program.width), False)]
    while len(steps) == 1 and isinstance(steps[0], Box):
        steps = opened(steps, steps[0].name)
    if not fits(steps):
        while not fits(steps):
            steps.pop()
        return steps, False
    too_large: set[str] = set()
    while names := {step.name for step in steps if isinstance(step, Box)} - too_large:
        choices = {name: opened(steps, name) for name in sorted(names)}
        too_large.update(name for name, choice in choices.items() if not fits(choice))
        steps = min(filter(fits, choices.values()), key=len, default=steps)
    return steps, True


def gate_wires(steps: list[Element]) -> set[int]:
    """The qubits that need a wire of their own."""
    return {qubit for step in steps if isinstance(step, Gate) for qubit in step.qubits}


def _steps(node: Node, wires: Sequence[int], undone: bool) -> Iterator[Element]:
    def placed(qubits: Sequence[int]) -> tuple[int, ...]:
        return tuple(wires[qubit] for qubit in qubits)

    match node:
        case Gate():
            yield on_qubits(inverse_gate(node) if undone else node, wires)
        case Call(called, qubits, inverted) if used := placed(list(Usage().of(node))):
            yield Box(called.name, used, called.body, placed(qubits), undone != inverted)
        case Section(name, body) if used := placed(list(Usage().of(node))):
            yield Box(name, used, body, wires, undone)
        case Seq(nodes):
            for inner in reversed(nodes) if undone else nodes:
                yield from _steps(inner, wires, undone)
        case Within(compute, action):
            yield from _steps(compute, wires, False)
            yield from _steps(action, wires, undone)
            yield from _steps(compute, wires, True)
        case Amplify():
            yield from _steps(node.steps, wires, undone)
        case Repeat(1, body):
            yield from _steps(body, wires, undone)
        case Repeat(count, body) if count:
            yield Fence(f"repeat {count:,}")
            yield from _steps(body, wires, undone)
            yield Fence("end")
