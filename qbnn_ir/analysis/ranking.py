"""Which of two programs of gates is better."""

from qbnn_ir.analysis.cost import count
from qbnn_ir.analysis.depth import depth
from qbnn_ir.ir.program import Program


def rank(program: Program, objective: str) -> tuple[int, ...]:
    """Lower is better. The last entry, the number of gates, only settles ties."""
    counts = count(program)
    if objective == "depth":
        return depth(program)[0], counts.cx, counts.gates
    if objective == "t":
        return counts.rotations, counts.t_gates, counts.cx, counts.gates
    return counts.cx, counts.gates
