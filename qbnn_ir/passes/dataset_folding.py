"""`dataset-folding`: rows are constants. Keeps the action on the weights."""

from dataclasses import replace

from qbnn_ir.ir.blocks import Compare
from qbnn_ir.ir.nodes import Node
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import rewrite
from qbnn_ir.lower.paper.wiring import rewire


def fold_dataset(program: Program) -> Program:
    """Products form on the weights' own qubits, so the inputs, labels and marker need none."""

    def drop_marker(node: Node) -> Node:
        return replace(node, marker=None) if isinstance(node, Compare) else node

    unmarked = replace(program, body=rewrite(program.body, drop_marker))
    return rewire(unmarked, lambda score: replace(score, folded=True))
