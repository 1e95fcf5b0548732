import pytest

from qbnn_ir.angles import PI, Symbol
from qbnn_ir.ir.blocks import Qft
from qbnn_ir.ir.nodes import Call, Definition, Gate, Repeat, Section, Within, gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.validate import validate
from qbnn_ir.support.diagnostics import QbnnError

PAIR = Definition("pair", 2, gate("cx", 0, 1))
READ = Definition("read", 1, gate("measure", 0))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (gate("cnot", 0, 1), "cnot on 0, 1 is not in the gate table"),
        (gate("cx", 0), "has 1 qubits, not 2"),
        (Gate("mcx", ()), "has 0 qubits, not at least 1"),
        (gate("cx", 1, 1), "uses a qubit twice"),
        (Section("deep", Repeat(2, gate("x", 3))), "outside 0 to 2"),
        (gate("x", -1), "outside 0 to 2"),
        (gate("rz", 0), "has 0 angles, not 1"),
        (gate("rz", 0, angle=Symbol("b") + PI), "undeclared b"),
        (Repeat(-1, seq()), "negative count"),
        (Call(PAIR, (0,)), "a call to pair has 1 qubits, not 2"),
        (
            Call(Definition("narrow", 1, gate("x", 1)), (2,)),
            "in narrow, x on 1 uses a qubit outside",
        ),
        (Within(Call(READ, (0,)), seq()), "must undo a measurement"),
        (Call(READ, (0,), inverted=True), "must undo a measurement"),
        (Qft((0, 1)), "Qft has not been lowered"),
    ],
)
def test_each_rule(body, message):
    with pytest.raises(QbnnError, match=message):
        validate(Program("test", 3, body, parameters=(Symbol("a"),)), lowered=True)


def test_blocks_are_valid_until_lowering_and_every_fault_is_listed():
    body = seq(Qft((0, 1)), gate("x", 2), Within(Call(PAIR, (1, 0)), Call(READ, (1,))))
    with pytest.raises(QbnnError) as raised:
        validate(Program("test", 2, body, weight_count=3))
    assert [fault.message for fault in raised.value.diagnostics] == [
        "invalid program: 3 weights do not fit in 2 qubits",
        "invalid program: in test, x on 2 uses a qubit outside 0 to 1",
    ]
