"""Changing a search one part at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from qbnn_ir.angles import ZERO
from qbnn_ir.ir.nodes import Amplify, Node, Part, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import map_children


def map_parts(program: Program, change: Callable[[Program], Program]) -> Program:
    """Give `change` each part of a search as a program of its own, or any other program whole.

    The global phase that it returns with a part is counted once for each time that the part runs.
    """
    pieces, phase = [], program.global_phase
    for piece, times in program.runs():
        body = piece.body if isinstance(piece, Part) else piece
        changed = change(replace(program, body=body, global_phase=ZERO))
        pieces.append(
            replace(piece, body=changed.body) if isinstance(piece, Part) else changed.body
        )
        phase += times * changed.global_phase
    return replace(with_pieces(program, pieces), global_phase=phase)


def with_pieces(program: Program, pieces: Sequence[Node]) -> Program:
    """The program with these in place of the pieces that `Program.runs` lists."""
    new = {id(old): piece for (old, _), piece in zip(program.runs(), pieces, strict=True)}

    def visit(node: Node) -> Node:
        return new[id(node)] if id(node) in new else map_children(node, visit)

    return replace(program, body=visit(program.body))


def with_iterations(program: Program, *iterations: int) -> Program:
    """The search with other counts for its last stages. The global phase is not kept up."""

    def visit(node: Node, counts: Sequence[int]) -> Node:
        if isinstance(node, Amplify) and counts:
            prepare = visit(node.prepare, counts[:-1])
            return replace(node, prepare=prepare, iterations=counts[-1])  # type: ignore[arg-type]
        return map_children(node, lambda child: visit(child, counts)) if type(node) is Seq else node

    return replace(program, body=visit(program.body, iterations))
