from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pytest
import pyzx

import qbnn_ir as qbnn
from qbnn_backends.pyzx import emit
from qbnn_ir.analysis.cost import count
from qbnn_ir.analysis.depth import depth
from qbnn_ir.angles import Number, Symbol
from qbnn_ir.ir.nodes import Gate, gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.basis import to_basis
from qbnn_ir.options import Options
from qbnn_ir.passes.cancel_gates import cancel_gates
from qbnn_ir.passes.gate_runs import rewrite_runs
from qbnn_ir.passes.pauli_rotations import optimize_rotations
from qbnn_ir.passes.pauli_rotations.merging import merge_in_place
from qbnn_ir.targets.symbols import bound
from tests.models import EXAMPLES
from tests.passes.test_cancel_gates import (
    EVERY_GATE,
    exact_unitary,
    program_of,
    random_gates,
    text_after,
)

SYMBOLS = Symbol("a"), Symbol("b")
GATE_SETS = {
    "every gate": EVERY_GATE,
    "cliffords": ["cx", "cx", "cz", "swap", "h", "s", "x", "sx"],
    "clifford+t": ["cx"] * 4 + ["h", "x", "t", "tdg", "s"],
    "networks": ["cx"] * 6 + ["x", "z", "p", "rz"],
    "rotations": ["cx", "cx", "h", "p", "rx", "ry", "rzz", "cp", "u3"],
}


def random_program(random, names, width, length):
    def maybe_symbolic(angle):
        return (angle, angle, SYMBOLS[0], -SYMBOLS[0], 2 * SYMBOLS[1])[random.integers(5)]

    gates = random_gates(random, names, width, length)
    gates = [Gate(name, on, tuple(map(maybe_symbolic, angles))) for name, on, angles in gates]
    return Program("test", width, seq(*gates), parameters=SYMBOLS)


def same_unitary(first, second):
    assert type(first.global_phase) is Number
    return np.allclose(
        *(exact_unitary(bound(program, [0.37, -1.9])) for program in (first, second))
    )


@pytest.mark.parametrize("separable", [False, True])
@pytest.mark.parametrize("names", GATE_SETS.values(), ids=GATE_SETS)
def test_merging_keeps_the_unitary_with_its_phase(names, separable):
    random = np.random.default_rng(1)
    for _ in range(15):
        program = random_program(random, names, 3, 40)
        merged = rewrite_runs(program, lambda gates: merge_in_place(gates, separable))
        assert same_unitary(merged, program)
        assert count(merged).cx <= count(program).cx


@pytest.mark.parametrize("basis", ["native", "cx"])
@pytest.mark.parametrize("names", GATE_SETS.values(), ids=GATE_SETS)
def test_resynthesis_keeps_the_unitary_with_its_phase_and_saves_cx(names, basis):
    random, saved = np.random.default_rng(2), []
    for width in 3, 4, 5:
        program = to_basis(random_program(random, names, width, 30), basis)
        after = optimize_rotations(program, Options(basis=basis))
        assert same_unitary(after, program)
        saved.append(count(cancel_gates(program)).cx - count(cancel_gates(after)).cx)
    assert min(saved) >= 0 and max(saved) > 0


def test_a_circuit_longer_than_the_search_looks_ahead(monkeypatch):
    monkeypatch.setattr("qbnn_ir.passes.pauli_rotations.network._WINDOW", 6)
    program = random_program(np.random.default_rng(3), GATE_SETS["rotations"], 3, 12)
    network = [gate("cx", a, b) for a, b in [(0, 1), (1, 2), (2, 0), (1, 0), (0, 2)] * 4]
    local = [gate(name, 0, angle=SYMBOLS[0]) for name in ["rx", "ry"] * 10]
    program = replace(program, body=seq(*local, *network, program.body, *network, *local))
    after = optimize_rotations(program, Options())
    assert same_unitary(after, program) and count(after).cx < count(program).cx - 20


SWAP = "cx q[0], q[1]; cx q[1], q[0]; cx q[0], q[1]"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"rz(a) q[0]; {SWAP}; rz(b) q[1]", f"{SWAP}; rz(a + b) q[1]"),
        ("rx(a) q[0]; h q[0]; x q[0]; rz(a) q[0]", "h q[0]; x q[0]"),
        ("rz(a) q[0]; ry(b) q[0]; rz(a) q[0]", None),
        ("p(a) q[0]; x q[0]; p(b) q[0]", None),  # the sum would have a symbolic phase
        ("t q[0]; measure q[0]; t q[0]", None),
        ("t q[0]; swap q[0], q[1]; tdg q[1]", "swap q[0], q[1]; rz(0) q[1]"),
        ("cx q[0], q[1]; swap q[1], q[2]; cx q[0], q[2]", "swap q[1], q[2]"),
        ("cx q[0], q[1]; t q[1]; cx q[0], q[1]", None),
    ],
)
def test_merging_before_and_after(before, after):
    assert text_after(lambda p: rewrite_runs(p, merge_in_place), before) == (after or before)


def test_a_separable_merge_crosses_no_cx_that_reads_the_qubit():
    program = program_of(
        "t q[0]; h q[0]; cx q[0], q[1]; cx q[0], q[2]; cx q[1], q[2]; cx q[0], q[1]; h q[0]; t q[0]"
    )
    for separable, t_gates in (False, 0), (True, 2):
        merged = rewrite_runs(program, partial(merge_in_place, separable=separable))
        assert count(merged).t == t_gates


def all_pairs(width, step):
    return "; ".join(step.format(*pair) for pair in combinations(range(width), 2))


def test_full_entanglement_is_a_chain():
    after = text_after(
        lambda p: cancel_gates(optimize_rotations(p, Options())),
        "ry(a) q[0]; " + all_pairs(4, "cx q[{}], q[{}]"),
    )
    assert after == "ry(a) q[0]; cx q[2], q[3]; cx q[1], q[2]; cx q[0], q[1]"


def test_a_zz_layer_takes_one_cx_for_each_pair_and_a_chain():
    program = program_of(all_pairs(6, "rzz(a) q[{}], q[{}]"))
    assert count(optimize_rotations(program, Options())).cx <= 15 + 5


def test_nothing_changes_where_nothing_is_gained():
    before = "ry(a) q[0]; rzz(b) q[0], q[1]; cry(a) q[1], q[2]"
    assert text_after(lambda p: optimize_rotations(p, Options()), before) == before


def test_no_new_pair_is_coupled_for_a_device_and_no_layer_added_for_depth():
    ring = "; ".join(f"rzz(a) q[{q}], q[{(q + 1) % 6}]" for q in (0, 2, 4, 1, 3, 5))
    mixer = "; ".join(f"rx(b) q[{q}]" for q in range(6))
    program = to_basis(program_of(f"{ring}; {mixer}; {ring}"), "cx")
    free, routed = (
        optimize_rotations(program, Options(basis="cx", device=d)) for d in (None, "line")
    )
    assert count(free).cx < count(routed).cx == 24
    shallow = optimize_rotations(program, Options(basis="cx", objective="depth"))
    assert depth(shallow)[0] <= depth(program)[0] < depth(free)[0]


def test_pyzx_finds_no_t_gate_to_remove_from_an_oracle():

    model = qbnn.load(EXAMPLES / "edge2x2.qbnn")
    task = model.task()
    task = task.restricted(replace(task.criterion, rows=task.criterion.rows[:6], minimums=(5,)))
    options = {"basis": "clifford+t", "part": "oracle", "objective": "qubits"}
    before = qbnn.compile(task, passes=["oracle-synthesis", "cancel-gates"], **options)
    pyzx.full_reduce(graph := emit(before.compilation.program).to_graph())
    assert before.cost().t > pyzx.tcount(graph) >= qbnn.compile(task, **options).cost().t
    assert qbnn.verify(task, **options).ok
