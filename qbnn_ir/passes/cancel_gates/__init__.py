"""`cancel-gates`: cancel and merge through commuting gates. Keeps the unitary and its phase."""

from functools import partial

from qbnn_ir.ir.program import Program
from qbnn_ir.passes.cancel_gates.commutation import cancel_commuting
from qbnn_ir.passes.cancel_gates.fusion import fuse
from qbnn_ir.passes.gate_runs import rewrite_runs


def cancel_gates(program: Program, *, fusing: bool = False, shallow: bool = False) -> Program:
    """With `fusing`, each run of one-qubit gates then becomes one gate.

    Both it and `shallow` reorder commuting gates for depth. `shallow` also writes out both halves
    of a Within, which saves the few layers where they meet.
    """
    cancel = partial(cancel_commuting, scheduling=fusing or shallow)
    return rewrite_runs(program, cancel, fuse if fusing else None, unfold=shallow)
