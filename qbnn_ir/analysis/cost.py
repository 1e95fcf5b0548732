"""What a program of gates costs, counted without unrolling it."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from qbnn_ir.analysis.depth import depth
from qbnn_ir.angles import Angle
from qbnn_ir.ir.controls import break_down
from qbnn_ir.ir.eighths import clifford_t_names, eighths
from qbnn_ir.ir.nodes import Amplify, Call, Definition, Gate, Node, Repeat, Section, Seq, Within
from qbnn_ir.ir.program import Program
from qbnn_ir.support.limits import EMITTED_GATES
from qbnn_ir.support.result import Result

Place: TypeAlias = tuple[str, int]  # a section's name and line

_DEPTH_EFFORT = 2_000_000  # steps to spend on a circuit too large to write out
_ROTATIONS = frozenset(["rx", "ry", "rz", "p", "u3"])


@dataclass(frozen=True)
class Cost(Result):
    """`cx` and `t` are of the circuit broken down to CX and one-qubit gates, whatever its basis.

    The rest are of the circuit as emitted, measurements included.
    """

    qubits: int
    gates: int
    depth: int
    cx: int
    t: int | None  # None if some rotation is not a multiple of pi/4
    two_qubit: int  # gates on two or more qubits
    two_qubit_depth: int
    depth_is_exact: bool = True  # otherwise both depths are upper bounds
    estimated_success: float | None = None  # on a device with calibration data

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        bound = "" if self.depth_is_exact else " (an upper bound)"
        rows = {
            "qubits": f"{self.qubits:,}",
            "gates": f"{self.gates:,}",
            "depth": f"{self.depth:,}{bound}",
            "cx": f"{self.cx:,}",
            "t": "- (some rotations are not multiples of pi/4)"
            if self.t is None
            else f"{self.t:,}",
            "two-qubit gates": f"{self.two_qubit:,}",
            "two-qubit depth": f"{self.two_qubit_depth:,}{bound}",
        }
        if self.estimated_success is not None:
            rows["est. success"] = f"{self.estimated_success:.3g}"
        return "\n".join(f"{name:<17}{value}" for name, value in rows.items())


class Counts(NamedTuple):
    """The part of a cost that adds up."""

    gates: int = 0
    two_qubit: int = 0
    cx: int = 0
    t_gates: int = 0
    rotations: int = 0  # that Clifford and T gates cannot express

    @property
    def t(self) -> int | None:
        return None if self.rotations else self.t_gates


def cost(program: Program) -> Cost:
    counts = count(program)
    effort = math.inf if counts.gates <= EMITTED_GATES.most else _DEPTH_EFFORT
    layers, exact = depth(program, 1, effort)
    bound = min(layers, counts.two_qubit), False
    wide_layers, wide_exact = depth(program, 2, effort) if exact else bound
    return Cost(
        program.width,
        counts.gates,
        layers,
        counts.cx,
        counts.t,
        counts.two_qubit,
        wide_layers,
        wide_exact,
    )


def count(program: Program) -> Counts:
    """All but the depths, which take longer."""
    return total(count_by_section(program).values())


def total(parts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*parts, strict=True)))


def count_by_section(program: Program) -> dict[Place, Counts]:
    """Each gate counts towards its innermost section, or else towards the program's name."""
    Tally: TypeAlias = dict[Place | None, dict[Counts, int]]
    of_definitions: dict[Definition, Tally] = {}

    def visit(nodes: Iterable[Node], width: int, times: int, at: Place | None, out: Tally) -> None:
        here = out.setdefault(at, {})
        for node in nodes:
            if type(node) is Gate:
                counts = _of_gate(node, width)
                here[counts] = here.get(counts, 0) + times
            elif type(node) is Seq:
                visit(node.nodes, width, times, at, out)
            elif type(node) is Call:
                if (called := node.definition) not in of_definitions:
                    visit(
                        [called.body], called.width, 1, None, of_definitions.setdefault(called, {})
                    )
                for place, found in of_definitions[called].items():
                    there = out.setdefault(place or at, {})
                    for counts, often in found.items():
                        there[counts] = there.get(counts, 0) + often * times
            elif type(node) is Within:
                visit([node.compute], width, 2 * times, at, out)
                visit([node.action], width, times, at, out)
            elif type(node) is Repeat:
                visit([node.body], width, times * node.count, at, out)
            elif type(node) is Amplify:
                for part, runs in node.runs():
                    visit([part], width, times * runs, at, out)
            elif isinstance(node, Section):
                visit([node.body], width, times, (node.name, node.line), out)
            else:
                raise TypeError(f"{type(node).__name__} has not been lowered to gates")

    tally: Tally = {}
    visit([program.body], program.width, 1, (program.name, 0), tally)
    return {
        place: total(Counts(*(n * often for n in counts)) for counts, often in found.items())
        for place, found in tally.items()
        if place and any(found.values())
    }


def _of_gate(gate: Gate, width: int) -> Counts:
    name, qubits, angles = gate
    if name in _ROTATIONS:
        return _of_rotation(tuple(map(eighths, angles)))
    return _of_shape(name, len(qubits), angles, min(width, 2 * len(qubits)))


@lru_cache(maxsize=1024)
def _of_rotation(steps: tuple[int | None, ...]) -> Counts:
    return Counts(1, 0, 0, sum(step % 2 for step in steps if step), steps.count(None))


@lru_cache(maxsize=1024)
def _of_shape(name: str, arity: int, angles: tuple[Angle, ...], width: int) -> Counts:
    parts = break_down(Gate(name, tuple(range(arity)), angles), width)
    words = [clifford_t_names(part) for part in parts if len(part.qubits) == 1]
    t_gates = sum(letter in ("t", "tdg") for word in words for letter in word or ())
    return Counts(1, int(arity > 1), len(parts) - len(words), t_gates, words.count(None))
