"""What a program of gates costs, counted without unrolling it."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

from qbnn_ir.analysis.counts import Counts, gate_counts, total
from qbnn_ir.analysis.depth import depth, t_depth
from qbnn_ir.ir.nodes import Amplify, Call, Definition, Gate, Node, Repeat, Section, Seq, Within
from qbnn_ir.ir.program import Program
from qbnn_ir.support.limits import EMITTED_GATES
from qbnn_ir.support.result import Result

Place: TypeAlias = tuple[str, int]  # a section's name and line

_DEPTH_EFFORT = 2_000_000  # steps to spend on a circuit too large to write out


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
    depth_is_exact: bool = True  # otherwise the depths are upper bounds
    estimated_success: float | None = None  # of running with no error, on a calibrated device
    toffoli: int | None = None  # None if only the final gates are known
    t_depth: int | None = None
    rotations: int = 0  # that are not multiples of pi/4
    measurements: int = 0

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(f"{name:<17}{value}" for name, value in self.lines().items())

    def lines(self) -> dict[str, str]:
        bound = "" if self.depth_is_exact else " (an upper bound)"
        no_t = f"- ({self.rotations:,} rotations are not multiples of pi/4)"
        lines = {
            "qubits": f"{self.qubits:,}",
            "gates": f"{self.gates:,}",
            "depth": f"{self.depth:,}{bound}",
            "cx": f"{self.cx:,}",
            "t": no_t if self.t is None else f"{self.t:,}",
            "t depth": "" if self.t_depth is None else f"{self.t_depth:,}{bound}",
            "toffoli": f"{self.toffoli:,}" if self.toffoli else "",
            "two-qubit gates": f"{self.two_qubit:,}",
            "two-qubit depth": f"{self.two_qubit_depth:,}{bound}",
            "measurements": f"{self.measurements:,}" if self.measurements else "",
        }
        if self.estimated_success is not None:
            lines["est. success"] = f"{self.estimated_success:.3g} (no gate or readout fails)"
        return {name: value for name, value in lines.items() if value}


def cost(program: Program) -> Cost:
    counts = count(program)
    effort = math.inf if counts.gates <= EMITTED_GATES.most else _DEPTH_EFFORT
    layers, exact = depth(program, 1, effort)
    bound = min(layers, counts.two_qubit), False
    wide_layers, wide_exact = depth(program, 2, effort) if exact else bound
    t_layers, t_exact = counts.t, exact or not counts.t
    if counts.t and exact:
        t_layers, t_exact = t_depth(program, effort)
    return Cost(
        program.width,
        counts.gates,
        layers,
        counts.cx,
        counts.t,
        counts.two_qubit,
        wide_layers,
        wide_exact and t_exact,
        t_depth=t_layers,
        rotations=counts.rotations,
        measurements=counts.measurements,
    )


def count(program: Program) -> Counts:
    """All but the depths, which take longer."""
    return total(count_by_section(program).values())


def count_by_section(program: Program) -> dict[Place, Counts]:
    """Each gate counts towards its innermost section, or else towards the program's name."""
    Tally: TypeAlias = dict[Place | None, dict[Counts, int]]
    of_definitions: dict[Definition, Tally] = {}

    def visit(nodes: Iterable[Node], width: int, times: int, at: Place | None, out: Tally) -> None:
        here = out.setdefault(at, {})
        for node in nodes:
            if type(node) is Gate:
                counts = gate_counts(node, width)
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
