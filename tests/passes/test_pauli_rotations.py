from dataclasses import replace

import numpy as np
import pytest

from qbnn_ir.analysis.cost import count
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
from tests.passes.test_cancel_gates import EVERY_GATE, exact_unitary, random_gates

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
