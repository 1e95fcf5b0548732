from dataclasses import replace

import pytest

from qbnn_ir.analysis.light_cone import leaves
from qbnn_ir.angles import show
from qbnn_ir.ir.walk import unroll
from qbnn_ir.lower.blocks import lower_blocks
from qbnn_ir.lower.circuit import lower_circuit
from qbnn_ir.options import Options
from qbnn_ir.passes.light_cone import prune_light_cone
from qbnn_ir.passes.merge_rotations import merge_rotations
from qbnn_ir.targets.symbols import bound
from qbnn_ir.workflows.check.circuits import circuit_warnings
from tests import dense
from tests.workflows.circuits.judge import random_circuit, small


def after(transform, body):
    program = transform(lower_circuit(small(body, qubits=3).circuit()))
    return "; ".join(
        " ".join([gate.name, *map(show, gate.angles), *map(str, gate.qubits)])
        for gate in unroll(lower_blocks(program, Options()).body)
    )


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("ry(x) q[0]; ry(x) q[1]", "ry x 0"),
        ("rz(x) q[0]; ry(x) q[0]; rz(x) q[0]", "ry x 0"),
        ("h q[0]; h q[1]; cx q[0], q[1]", "h 0"),
        ("h q[0]; h q[1]; cx q[1], q[0]", "h 0; h 1; cx 1 0"),
        ("cry(x) q[1], q[0]; h q[0]", "h 0"),
        ("h q[0]; h q[1]; h q[2]; cz q[1], q[2]; cz q[0], q[1]; h q[0]", "h 0; h 1; cz 0 1; h 0"),
    ],
)
def test_light_cone(before, expected):
    assert after(prune_light_cone, f"{before}; observe Z(q[0])") == expected


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("rx(x) q[0]; rx(1) q[0]", "rx x + 1 0"),
        ("rx(x) q[0]; rx(-x) q[0]", ""),
        ("rz(1) q[0]; cx q[0], q[1]; rz(2) q[0]", "rz 3 0; cx 0 1"),
        ("rz(1) q[1]; cx q[0], q[1]; rz(2) q[1]", "rz 1 1; cx 0 1; rz 2 1"),
        ("crx(1) q[0], q[1]; crx(2) q[1], q[0]", "crx 1 0 1; crx 2 1 0"),
        ("evolve(1) 2 * X(q[0]); h q[1]; evolve(x) 2 * X(q[0])", "rx 2 * (1 + x) 0; h 1"),
    ],
)
def test_merge_rotations(before, expected):
    assert after(merge_rotations, f"{before}; observe Z(q[0])") == expected


@pytest.mark.parametrize("seed", range(15))
def test_merging_keeps_the_unitary(seed):
    circuit = random_circuit(seed, gates=8)
    echoed = circuit.operations + circuit.operations[::-1] + circuit.operations[::2]
    program = lower_circuit(replace(circuit, operations=echoed))

    def unitary(program):
        named = program.inputs + program.parameters
        gates = lower_blocks(replace(program, parameters=named), Options())
        values = [1 / (2 + position) for position in range(len(named))]
        return dense.unitary(unroll(bound(gates, values).body), program.width)

    assert dense.same_up_to_phase(unitary(merge_rotations(program)), unitary(program))


def test_a_long_loop_merges_without_deep_recursion():
    model = small("for i in 0:3000 {; rx(x) q[0]; }; observe Z(q[0])")
    (gate,) = leaves(merge_rotations(lower_circuit(model.circuit())).body)
    assert show(gate.angles[0]).count("x") == 3000


def test_warnings_name_what_can_have_no_effect():
    body = "param t[3], u; rz(t[0]) q[0]; ry(t[1]) q[0]; rz(t[2]) q[0]; rx(x) q[1]; observe Z(q[0])"
    assert [
        (w.severity, w.span.line, w.message) for w in circuit_warnings(small(body).circuit())
    ] == [
        ("warning", 3, "input x can have no effect"),
        ("warning", 4, "parameter t[0], t[2] can have no effect"),
        ("warning", 4, "parameter u can have no effect"),
    ]
    assert not circuit_warnings(small("param t; ry(t * x) q[0]; observe Z(q[0])").circuit())
