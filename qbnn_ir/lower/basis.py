"""Rewriting a program of gates into a basis."""

from dataclasses import replace
from functools import cache

from qbnn_ir.angles import ZERO, Angle, show
from qbnn_ir.ir.controls import break_down
from qbnn_ir.ir.eighths import clifford_t_names, clifford_t_phase
from qbnn_ir.ir.nodes import Block, Call, Definition, Gate, Node, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import map_children, net_phase
from qbnn_ir.support.diagnostics import error


def to_basis(program: Program, basis: str) -> Program:
    """`native` keeps every gate, `cx` leaves CX and one-qubit gates, and `clifford+t` is exact.

    The width does not change. Measurements and feed-forward stay as they are.
    """
    if basis == "native":
        return program
    definitions: dict[Definition, Definition] = {}
    broken: dict[tuple[Gate, int], Node] = {}

    def visit(node: Node, width: int) -> Node:
        match node:
            case Gate():
                if node.name == "cx" or (basis == "cx" and len(node.qubits) == 1):
                    return node
                if (parts := broken.get((node, width))) is None:
                    parts = broken[node, width] = _parts(node, width, basis)
                return parts
            case Call(called):
                if called not in definitions:
                    definitions[called] = replace(called, body=visit(called.body, called.width))
                return Call(definitions[called], node.qubits, node.inverted)
            case Block():
                raise TypeError(f"{type(node).__name__} has not been lowered to gates")
        return map_children(node, lambda child: visit(child, width))

    @cache
    def lost_phase(whole: Gate) -> Angle:
        parts = (part for part in break_down(whole, program.width) if len(part.qubits) == 1)
        return sum((phase for phase in map(clifford_t_phase, parts) if phase != ZERO), ZERO)

    body = visit(program.body, program.width)
    lost = net_phase(program.body, lost_phase) if basis == "clifford+t" else ZERO
    return replace(program, body=body, global_phase=program.global_phase + lost)


def _parts(whole: Gate, width: int, basis: str) -> Node:
    parts = break_down(whole, width)
    if basis == "clifford+t":
        parts = [step for part in parts for step in _clifford_t(part, whole)]
    return parts[0] if len(parts) == 1 else Seq(tuple(parts))


def _clifford_t(part: Gate, whole: Gate) -> list[Gate]:
    if len(part.qubits) > 1:
        return [part]
    names = clifford_t_names(part)
    if names is None:
        angles = ", ".join(map(show, part.angles))
        raise error(
            f"the gate {whole.name} has no exact Clifford+T form: it needs a rotation by {angles}, "
            "which is not a multiple of pi/4",
            help="use --basis cx; for a search, the counter method needs no such rotation",
        )
    return [Gate(name, part.qubits) for name in names]
