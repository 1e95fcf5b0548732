"""`pauli-rotations`: merge rotations across Cliffords, and find a cheaper CX network for them.

Keeps the unitary and its phase.
"""

from functools import partial

from qbnn_ir.analysis.cost import count
from qbnn_ir.analysis.ranking import rank
from qbnn_ir.ir.nodes import Part
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.lower.basis import to_basis
from qbnn_ir.options import Options
from qbnn_ir.passes.cancel_gates import cancel_gates
from qbnn_ir.passes.gate_runs import rewrite_runs
from qbnn_ir.passes.pauli_rotations.merging import merge_in_place
from qbnn_ir.passes.pauli_rotations.resynthesis import MOST_CX, MOST_QUBITS, resynthesise

# Up to here `verify` can try every weight string, and so needs no qubit to stay unentangled.
_ENUMERABLE_WEIGHTS = 16


def optimize_rotations(program: Program, options: Options) -> Program:
    """A search keeps its CX network, on which its proof depends. Other circuits may not."""
    if program.parts(Part):
        if options.may_rotate:  # only T gates are worth the time
            return program
        separable = program.weight_count > _ENUMERABLE_WEIGHTS
        return _merged(program, options.basis, separable=separable)

    merged, counts = _merged(program, options.basis), count(program)
    if not 1 < counts.cx <= MOST_CX or counts.gates > 10 * MOST_CX or program.width > MOST_QUBITS:
        return merged
    plain = merged if options.basis != "native" else _merged(to_basis(merged, "cx"), "cx")
    plain = cancel_gates(plain)
    rebuilt = to_basis(rewrite_runs(plain, resynthesise), options.basis)
    # On a device each new pair of qubits costs swaps, which cannot be counted yet.
    is_routable = options.device is None or _pairs(rebuilt) <= _pairs(plain)
    candidates = [merged, plain, rebuilt] if is_routable else [merged, plain]
    tidy = partial(
        cancel_gates, fusing=options.objective == "depth", shallow=options.objective == "depth"
    )
    return min(candidates, key=lambda candidate: rank(tidy(candidate), options.objective)[:-1])


def _merged(program: Program, basis: str, separable: bool = False) -> Program:
    merged = rewrite_runs(program, partial(merge_in_place, separable=separable))
    return to_basis(merged, basis) if basis == "clifford+t" else merged


def _pairs(program: Program) -> set[frozenset[int]]:
    return {frozenset(gate.qubits) for gate in unroll(program.body) if len(gate.qubits) > 1}
