"""Replacing blocks by gates."""

from dataclasses import replace

from qbnn_ir.angles import PI
from qbnn_ir.ir.blocks import Compare, Diffuser, Qft, Score
from qbnn_ir.ir.evolve import Evolve
from qbnn_ir.ir.nodes import Amplify, Node, Oracle, Seq, gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import inverse, map_children, rewrite
from qbnn_ir.lower.arithmetic import lower_arithmetic
from qbnn_ir.lower.circuit import expand_evolve
from qbnn_ir.lower.diffuser import diffuser
from qbnn_ir.lower.paper.scoring import expand_compare, expand_score
from qbnn_ir.options import Options


def expand_oracle(program: Program) -> Program:
    """Spell out the paper's oracle row by row."""

    def expand(node: Node) -> Node:
        if type(node) is Score:
            return expand_score(node)
        return expand_compare(node) if type(node) is Compare else node

    return replace(program, body=rewrite(program.body, expand))


def lower_blocks(program: Program, options: Options) -> Program:
    """Leave only gates. A search's oracle must have been expanded or synthesised."""

    def lower(node: Node) -> Node:
        if type(node) is Diffuser:
            size, measured = len(node.weights), options.measured_uncompute
            return diffuser(size, program.width - size, options.objective, measured, node.angle)
        if type(node) is Evolve:
            return expand_evolve(node)
        return _fourier_transform(node) if type(node) is Qft else node

    return replace(program, body=rewrite(program.body, lower))


def _fourier_transform(qft: Qft) -> Node:
    gates = []
    for high, target in reversed(list(enumerate(qft.register))):
        gates.append(gate("h", target))
        for low, control in enumerate(qft.register[:high]):
            gates.append(gate("cp", control, target, angle=PI / 2 ** (high - low)))
    return inverse(seq(*gates)) if qft.inverted else seq(*gates)


def lower_synthesised(program: Program, options: Options) -> Program:
    """Replace the lookups and turns of each oracle by gates."""

    def visit(node: Node) -> Node:
        if isinstance(node, Oracle):
            return replace(node, body=lower_arithmetic(node.body, options.measured_uncompute))
        return map_children(node, visit) if isinstance(node, Seq | Amplify) else node

    return replace(program, body=visit(program.body))
