"""The bit-sliced machine, on integers and through the kernel, against plain state vectors."""

from fractions import Fraction

import numpy as np
import pytest

from qbnn_ir.angles import PI
from qbnn_ir.ir.arithmetic import Lookup, Turn
from qbnn_ir.ir.blocks import Qft
from qbnn_ir.ir.nodes import Call, Definition, Oracle, Repeat, Within, gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.strings import every_string
from qbnn_ir.model.task import Criterion
from qbnn_ir.sim.sweep.bitslice import look_up, variables
from qbnn_ir.sim.sweep.dyadic import WHOLE, Dyadic
from qbnn_ir.sim.sweep.marked import marks, sweep
from qbnn_ir.support.diagnostics import QbnnError
from tests import dense

ARITIES = {"x": 1, "cx": 2, "ccx": 3, "rccx": 3, "mcx": 4, "swap": 2, "h": 1, "s": 1, "t": 1}
SIGNS = {"z": 1, "cz": 2, "mcz": 3}
HALF = Fraction(1, 2)


def oracle(body, weights, ancillas=4):
    return Program("test", weights + ancillas, Oracle(body, criterion=Criterion((), (0,))), weights)


def random_node(random, depth, gates=ARITIES):
    kind = random.integers(5) if depth else None
    if kind in (0, 1):
        action = random_node(random, depth - 1, gates | SIGNS if kind else SIGNS)
        return Within(random_node(random, depth - 1), action)
    if kind == 2:
        return seq(*(random_node(random, depth - 1, gates) for _ in range(3)))
    if kind == 3:
        shared = Definition("shared", 5, random_node(random, depth - 1, gates))
        return Call(shared, tuple(random.permutation(5).tolist()), bool(random.integers(2)))
    if kind == 4:
        return Repeat(int(random.integers(3)), random_node(random, depth - 1, gates))
    name = str(random.choice(list(gates)))
    return gate(name, *random.permutation(5)[: gates[name]].tolist())


def test_any_circuit_is_run_exactly_or_refused():
    strings = every_string(3)
    starts = np.eye(32)[:, strings @ [16, 8, 4]]
    outcomes = []
    for seed in range(600):
        random = np.random.default_rng(seed)
        body = Within(random_node(random, 2), random_node(random, 2, SIGNS))
        try:
            signs = np.where(marks(oracle(body, 3, 2), strings), -1, 1)
        except QbnnError:
            outcomes.append("refused")
        else:
            assert np.allclose(dense.evolve(unroll(body), starts, 5), starts * signs), seed
            outcomes.append("mixed" if len(set(signs)) == 2 else "constant")
    assert outcomes.count("mixed") > 150
    assert outcomes.count("refused") > 20


@pytest.mark.parametrize("inputs", range(9))
def test_look_up_gives_its_table(inputs):
    random = np.random.default_rng(inputs)
    slices, one = variables(inputs)
    for table in [0, one, *(int.from_bytes(random.bytes(32)) & one for _ in range(20))]:
        assert look_up(table, slices, one) == table


def test_dyadic_sums_are_taken_modulo_two():
    random, (slices, one) = np.random.default_rng(0), variables(6)
    for _ in range(30):
        chosen, amounts = random.integers(0, 6, 20), random.integers(-40, 40, 20)
        terms = [(slices[i], int(a) * WHOLE // 16) for i, a in zip(chosen, amounts, strict=True)]
        digits = Dyadic.of(slices[0], one).plus(terms, -3 * WHOLE // 16).digits()
        sums = [sum(w * (bits >> i & 1) for w, bits in digits.items()) for i in range(64)]
        strings = every_string(6).astype(int)
        expected = (16 * strings[:, 0] + strings[:, chosen] @ amounts - 3) % 32
        assert [16 * value // WHOLE for value in sums] == expected.tolist()


def counting_oracles(n):
    """Three ways to mark the strings whose number of ones, modulo 4, is 2 or 3."""
    low, high = n, n + 1
    each = tuple(((q,), HALF) for q in range(n))
    parity = Turn(low, tuple(((q,), Fraction(1)) for q in range(n)), from_bit=True, to_bit=True)
    turned = seq(Turn(high, each, from_bit=True), parity, Turn(high, (((low,), -HALF),)))
    kicks = [gate("cp", q, n + j, angle=PI / 2**j) for q in range(n) for j in range(2)]
    estimated = seq(Qft((low, high)), *kicks, Qft((low, high), inverted=True))
    added = seq(*(seq(Lookup((q, low), high, 0b1000), gate("cx", q, low)) for q in range(n)))
    minus = seq(gate("x", n + 2), gate("h", n + 2))
    return [
        Within(turned, gate("z", high)),
        Within(estimated, Within(minus, gate("cx", high, n + 2))),
        Within(added, gate("z", high)),
    ]


@pytest.mark.parametrize("weights", [5, 19])
@pytest.mark.parametrize("design", range(3))
def test_counters_of_every_kind(weights, design):
    program = oracle(counting_oracles(weights)[design], weights)
    assert sweep(program).counts[1] == np.sum(np.bitwise_count(np.arange(2**weights)) % 4 >= 2)


def test_a_turn_over_many_parities_is_a_toggle():
    majority = (((0,), HALF), ((1,), HALF), ((2,), HALF), ((0, 1, 2), -HALF))
    body = Within(Turn(3, majority, from_bit=True, to_bit=True), gate("z", 3))
    strings = every_string(3)
    assert (marks(oracle(body, 3), strings) == (strings.sum(axis=1) >= 2)).all()


def test_a_forward_qft_is_undone_by_the_inverse():
    register = (0, 1, 2)
    body = Within(seq(Qft(register), Qft(register, inverted=True)), gate("cz", 0, 2))
    assert np.flatnonzero(marks(oracle(body, 3), every_string(3))).tolist() == [5, 7]


def faulty_oracles(n):
    """Each goes wrong for one string alone."""
    rare = gate("mcx", *range(n), n)
    half_turn = Turn(n + 1, (((n,), HALF),))
    return {
        "dirty ancilla": rare,
        "changed weight": gate("mcx", *range(n)),
        "read between bits": Within(seq(rare, half_turn), gate("z", n + 1)),
        "false to_bit": Within(seq(rare, Turn(n + 1, half_turn.terms, to_bit=True)), seq()),
        "false clean": Within(seq(rare, Lookup((0,), n, 0b10, clean=True)), seq()),
        "stray phase": seq(gate("z", 0), Within(rare, gate("s", n))),
        "inexact estimate": Within(
            seq(rare, gate("h", n + 1), gate("cp", n, n + 1, angle=PI / 4), gate("h", n + 1)), seq()
        ),
    }


@pytest.mark.parametrize("weights", [4, 19])
@pytest.mark.parametrize("fault", faulty_oracles(1))
def test_a_fault_on_one_string_is_refused(weights, fault):
    with pytest.raises(QbnnError, match="not a clean sign"):
        sweep(oracle(faulty_oracles(weights)[fault], weights))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (seq(Lookup((0,), 2, 2), gate("z", 2), Lookup((0,), 2, 2)), "phase is never undone"),
        (Within(seq(gate("h", 2), gate("cx", 2, 3)), gate("z", 3)), "entangles"),
        (Within(gate("ry", 2, angle=PI / 3), gate("z", 2)), "the gate ry"),
        (Within(gate("h", 2), gate("p", 2, angle=PI / 3)), "dyadic"),
    ],
)
def test_what_it_cannot_follow_is_refused(body, cause):
    with pytest.raises(QbnnError, match=cause):
        sweep(oracle(body, 2))


def test_strings_may_be_of_any_length():
    strings = np.random.default_rng(0).integers(0, 2, (77, 300), np.uint8)
    program = oracle(gate("cz", 3, 299), 300)
    assert (marks(program, strings) == (strings[:, 3] & strings[:, 299])).all()
    with pytest.raises(QbnnError, match="too many weights"):
        sweep(program)
