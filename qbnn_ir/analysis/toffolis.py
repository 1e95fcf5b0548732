"""How many Toffoli gates a program stands for, counted before its blocks become gates."""

from functools import cache

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.blocks import Diffuser
from qbnn_ir.ir.nodes import Amplify, Call, Definition, Gate, Node, Repeat, Within
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import children

_MANY_CONTROLS = frozenset(["ccx", "rccx", "cswap", "mcx", "mcz", "mcp"])


def toffoli_count(logic: Program, measured: bool = False) -> int:
    """Each AND counts once for being computed, and once for being undone unless by measurement.

    A gate on n qubits, or a lookup of degree n - 1, is n - 2 ANDs.
    """
    shared: dict[Definition, tuple[int, int]] = {}

    def visit(node: Node) -> tuple[int, int]:
        """The count for the node, and for its inverse."""
        if type(node) is Gate:
            ands = max(len(node.qubits) - 2, 0) if node.name in _MANY_CONTROLS else 0
            return ands, ands
        match node:
            case Lookup(controls, _, table, clean):
                ands = max(_degree(table, len(controls)) - 1, 0)
                return ands, 0 if measured and clean and len(controls) == 2 else ands
            case Diffuser(weights):
                ands = _of_diffuser(len(weights), logic.width - len(weights), measured)
                return ands, ands
            case Within(compute, action):
                around, (forwards, backwards) = sum(visit(compute)), visit(action)
                return around + forwards, around + backwards
            case Call(definition, _, inverted):
                if definition not in shared:
                    shared[definition] = visit(definition.body)
                forwards, backwards = shared[definition]
                return (backwards, forwards) if inverted else (forwards, backwards)
            case Amplify():
                ands = sum(visit(part)[0] * runs for part, runs in node.runs())
                return ands, ands
        times, parts = node.count if type(node) is Repeat else 1, list(map(visit, children(node)))
        return times * sum(part[0] for part in parts), times * sum(part[1] for part in parts)

    return visit(logic.body)[0]


def _of_diffuser(weights: int, clean: int, measured: bool) -> int:
    """A tree of ANDs, whose root is a CCZ and needs no undoing."""
    if weights < 3:
        return 0
    undone = weights - 3 - (min(clean, weights - 3) if measured else 0)
    return weights - 2 + undone


@cache
def _degree(table: int, inputs: int) -> int:
    """Of the function as a polynomial over GF(2)."""
    terms = [table >> entry & 1 for entry in range(2**inputs)]
    for bit in (1 << position for position in range(inputs)):
        terms = [
            term ^ terms[entry ^ bit] if entry & bit else term for entry, term in enumerate(terms)
        ]
    return max((entry.bit_count() for entry, term in enumerate(terms) if term), default=0)
