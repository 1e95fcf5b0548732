import pytest

from qbnn_ir.analysis.cost import cost
from qbnn_ir.angles import PI, Symbol
from qbnn_ir.ir.gates import GATES, matrix
from qbnn_ir.ir.nodes import Gate, gate
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.lower.basis import to_basis
from qbnn_ir.support.diagnostics import QbnnError
from tests.dense import same_up_to_phase, unitary

CLIFFORD_T = {"x", "y", "z", "h", "s", "sdg", "t", "tdg", "cx"}


@pytest.mark.parametrize("name", [name for name, kind in GATES.items() if kind.base])
def test_clifford_t_is_exact(name):
    kind = GATES[name]
    width = kind.arity or 2
    step = PI / (4 if width == 1 else 2)
    for multiple in range(-1, 8):
        whole = Gate(name, tuple(range(width)), (step * multiple,) * kind.angle_count)
        program = Program("test", width, whole)
        gates = unroll(to_basis(program, "clifford+t").body)
        assert {part.name for part in gates} <= CLIFFORD_T
        assert same_up_to_phase(unitary(gates, width), matrix(whole))
        assert cost(program).t == sum(part.name in ("t", "tdg") for part in gates)


@pytest.mark.parametrize("angle", [PI / 8, PI / 3, PI + 1, Symbol("a")], ids=str)
def test_other_rotations_are_refused_and_have_no_t_count(angle):
    program = Program("test", 1, gate("ry", 0, angle=angle))
    assert cost(program).t is None
    with pytest.raises(QbnnError, match="not a multiple of pi/4"):
        to_basis(program, "clifford+t")
