from fractions import Fraction

import numpy as np
import pytest

import qbnn_ir as qbnn
from qbnn_ir.analysis.cost import cost, count, count_by_section
from qbnn_ir.angles import PI, Symbol, as_angle, pi_times
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Call, Definition, Gate, Repeat, Section, Within, gate, seq
from qbnn_ir.ir.parse import from_text
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.text import to_text
from qbnn_ir.ir.walk import inverse, unroll
from qbnn_ir.model.reference import marked
from qbnn_ir.passes.cancel_gates import cancel_gates
from tests.dense import evolve, unitary

THREE_MARKED = """
network n { input x[4]; output y = neuron(x, product=xnor, threshold=3) }
dataset d { 1100 -> 1; 1110 -> 1; 0011 -> 0; 0101 -> 0; 1001 -> 0; 1000 -> 1 }
train n on d { min_correct = 5 }
""".replace("; ", "\n")
EVERY_GATE = [name for name, kind in GATES.items() if kind.base]
GATE_SETS = {
    "every gate": EVERY_GATE,
    "cliffords": ["cx", "cx", "cz", "cy", "h", "s", "x"],
    "networks": ["cx"] * 8 + ["x", "t"],
    "walks": ["cx", "cx", "cz", "h", "x", "t", "p", "ry"],
    "toffolis": ["ccx", "rccx", "x", "z", "h", "mcz"],
}


def program_of(lines):
    """From IR text, with `;` between its lines."""
    return from_text("qbnn-ir 1\nprogram test\nqubits 6\nparam a, b\n" + lines.replace("; ", "\n"))


def parse(lines):
    return unroll(program_of(lines).body)


def text_after(transform, lines):
    """The text of the result, without what every `program_of` begins with."""
    after = to_text(transform(program_of(lines))).splitlines()[4:]
    return "; ".join(line.strip() for line in after if line)


def random_gates(random, names, width, length):
    angles = [pi_times(Fraction(k, 8)) for k in range(-17, 18)] + [as_angle(0.3)]
    gates = []
    for name in map(str, random.choice(names, length)):
        kind = GATES[name]
        qubits = tuple(map(int, random.permutation(width)[: kind.arity or 3]))
        gates.append(Gate(name, qubits, tuple(random.choice(angles, kind.angle_count))))
    return gates


def cancelled(body, width=4, **settings):
    return unroll(cancel_gates(Program("test", width, body), **settings).body)


def exact_unitary(program):
    return np.exp(1j * float(program.global_phase)) * unitary(unroll(program.body), program.width)


def cx_count(gates, width=4):
    return count(Program("test", width, seq(*gates))).cx


@pytest.mark.parametrize("settings", [{}, {"fusing": True}, {"shallow": True}], ids=str)
@pytest.mark.parametrize("names", GATE_SETS.values(), ids=GATE_SETS)
def test_keeps_the_unitary_with_its_phase_and_adds_no_cx(names, settings):
    random = np.random.default_rng(1)
    for width in [3, 3, 4] * 15:
        gates = random_gates(random, names, width, 40)
        after = cancel_gates(Program("test", width, seq(*gates)), **settings)
        assert np.allclose(exact_unitary(after), unitary(gates, width))
        assert count(after).cx <= cx_count(gates, width)


@pytest.mark.parametrize("most_inlined", [0, 10**6])
def test_looks_inside_every_kind_of_node(most_inlined, monkeypatch):
    monkeypatch.setattr("qbnn_ir.passes.gate_runs._MOST_INLINED", most_inlined)
    random = np.random.default_rng(2)

    def some(width=4):
        return seq(*random_gates(random, GATE_SETS["walks"], width, 5))

    for _ in range(10):
        call = Call(Definition("part", 3, Within(some(3), some(3))), (3, 0, 2), inverted=True)
        compute = seq(some(), call, Section("a", Within(call, some())), Repeat(3, some()), some())
        for body in Within(compute, some(2)), compute, Repeat(3, seq(call, some())):
            after = cancel_gates(Program("test", 4, body), fusing=True)
            assert np.allclose(exact_unitary(after), unitary(unroll(body), 4))


@pytest.mark.parametrize("names", GATE_SETS.values(), ids=GATE_SETS)
def test_a_circuit_and_its_inverse_vanish(names):
    gates = seq(*random_gates(np.random.default_rng(3), names, 4, 12))
    assert cancelled(seq(gates, inverse(gates))) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "cx q[0], q[1]; t q[0]; cx q[2], q[1]; cx q[0], q[3]; cx q[0], q[1]",
            "t q[0]; cx q[2], q[1]; cx q[0], q[3]",
        ),
        ("cx q[0], q[1]; x q[0]; cx q[0], q[1]", "x q[0]; x q[1]"),
        ("cx q[0], q[1]; h q[1]; cz q[1], q[0]; h q[1]", ""),
        ("ry(pi/8) q[0]; x q[0]; ry(-pi/8) q[0]; x q[0]", "ry(pi/4) q[0]"),
        ("t q[0]; cx q[0], q[1]; t q[0]", "cx q[0], q[1]; s q[0]"),
        (
            "x q[0]; ccx q[1], q[2], q[3]; x q[0]; "
            "ccx q[2], q[1], q[3]; ccx q[2], q[1], q[3]; ccx q[1], q[2], q[3]",
            "",
        ),
        ("rccx q[0], q[1], q[2]; cz q[0], q[3]; rccx q[0], q[1], q[2]", "cz q[0], q[3]"),
        ("z q[0]; x q[0]; z q[0]", "phase pi; x q[0]"),
        ("rz(pi/4) q[0]", "phase 15*pi/8; t q[0]"),
    ],
)
def test_before_and_after(before, after):
    assert text_after(cancel_gates, before) == after


@pytest.mark.parametrize(
    ("text", "cx"),
    [
        ("cx q[0], q[1]; cz q[0], q[1]", 1),
        ("cx q[0], q[1]; cx q[2], q[1]; cz q[3], q[1]; cz q[0], q[1]", 3),
        ("cx q[0], q[1]; s q[1]; cx q[0], q[1]", 1),
    ],
)
def test_two_controlled_paulis_become_one(text, cx):
    assert cx_count(cancelled(seq(*parse(text)))) == cx


def test_commuting_gates_are_reordered_for_depth():
    gates = parse("cx q[0], q[1]; cx q[0], q[2]; cx q[0], q[3]; cx q[3], q[4]; cx q[4], q[5]")
    assert cost(cancel_gates(Program("test", 6, seq(*gates)), shallow=True)).depth == 3


def test_what_commutes_with_the_action_is_not_computed():
    body = Within(
        seq(*parse("cx q[0], q[1]; cx q[1], q[2]; h q[3]; t q[1]; cx q[0], q[3]")), gate("z", 1)
    )
    assert cancelled(body) == parse("cx q[0], q[1]; z q[1]; cx q[0], q[1]")


@pytest.mark.parametrize("power", [22, 61, 200])
def test_tiny_angles_stay_exact(power):
    tiny = gate("rz", 0, angle=PI / 2**power)
    assert tiny in cancelled(seq(gate("h", 0), tiny, gate("h", 0)), fusing=True)


def test_symbolic_rotations_commute_but_stay():
    turn = gate("rz", 0, angle=Symbol("a"))
    assert cancelled(seq(gate("cx", 0, 1), turn, gate("cx", 0, 1)), fusing=True) == [turn]


def test_nothing_crosses_a_measurement():
    gates = parse(
        "h q[0]; measure q[0]; measure q[0]; cz q[1], q[2]; h q[0]; "
        "if_cz q[0], q[1], q[2]; if_cz q[0], q[1], q[2]; cz q[1], q[2]"
    )
    assert cancelled(seq(*gates)) == gates


def test_sections_keep_their_gates():
    first, second = (
        parse("cx q[0], q[1]; cx q[1], q[2]"),
        parse("cx q[1], q[2]; cx q[2], q[3]; cx q[3], q[0]"),
    )
    body = seq(Section("first", seq(*first), 3), Section("second", seq(*second), 4))
    found = count_by_section(cancel_gates(Program("test", 4, body)))
    assert {place: counts.cx for place, counts in found.items()} == {
        ("first", 3): 1,
        ("second", 4): 2,
    }


def test_fusing_leaves_one_gate_and_keeps_the_t_count():
    program = Program(
        "test", 1, seq(*parse("t q[0]; h q[0]; t q[0]; h q[0]; t q[0]; h q[0]; s q[0]"))
    )
    fused = cost(cancel_gates(program, fusing=True))
    assert (fused.gates, fused.t) == (2, 3)
    assert (
        len(
            cancelled(
                seq(*parse("h q[0]; p(pi/8) q[0]; h q[0]; t q[0]; h q[0]; t q[0]; h q[0]; t q[0]")),
                fusing=True,
            )
        )
        == 1
    )


@pytest.mark.parametrize("basis", ["native", "cx", "clifford+t"])
@pytest.mark.parametrize("options", [{}, {"objective": "depth"}], ids=str)
def test_an_oracle_is_exactly_one_on_unmarked_strings(basis, options):
    task = qbnn.loads(THREE_MARKED).task()
    program = qbnn.compile(
        task, part="oracle", basis=basis, max_qubits=12, **options
    ).compilation.program
    strings = np.eye(2**4, dtype=complex)
    states = np.kron(strings, np.eye(2 ** (program.width - 4), 1))
    after = evolve(unroll(program.body), states, program.width)
    bits = np.array(list(np.ndindex(2, 2, 2, 2)), np.uint8)
    signs = np.where(marked(task, bits), -1, 1)
    assert np.allclose(np.exp(1j * float(program.global_phase)) * after, states * signs)
