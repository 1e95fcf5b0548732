"""`popcount-thresholds`: neurons of linear cost. Keeps the action on the weights."""

from dataclasses import replace

from qbnn_ir.ir.program import Program
from qbnn_ir.lower.paper.wiring import rewire


def count_ones(program: Program) -> Program:
    """Neurons add up their products in scratch qubits, in place of listing firing patterns."""
    return rewire(program, lambda score: replace(score, adders=True))
