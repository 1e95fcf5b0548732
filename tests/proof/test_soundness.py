"""The prover against the dense simulator: whatever it proves is true, global phase included."""

import math
from fractions import Fraction

import numpy as np
import pytest

from qbnn_ir.angles import as_angle, evaluate, pi_times
from qbnn_ir.ir.controls import break_down, layer
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Gate, Seq, Within, gate, seq
from qbnn_ir.ir.walk import inverse, unroll
from qbnn_ir.proof.budget import Deadline
from qbnn_ir.proof.prover import Claim, prove
from tests import dense

INPUTS, WIDTH = 3, 5
UNITARY = [name for name, kind in GATES.items() if kind.base is not None]
CLASSICAL = ["x", "cx", "ccx", "rccx", "swap", "cswap", "t", "cp", "mcx", "mcp", "cz", "cy"]


def random_gate(random, names):
    name = str(random.choice(names))
    kind = GATES[name]
    qubits = random.choice(WIDTH, kind.arity or random.integers(2, 5), replace=False).tolist()
    dyadic = (pi_times(Fraction(int(random.integers(-8, 9)), 8)) for _ in range(kind.angle_count))
    angles = tuple(as_angle(random.normal()) if random.random() < 0.1 else a for a in dyadic)
    return Gate(name, tuple(qubits), angles)


def random_circuit(seed):
    """A phase on the string of zeros, beside gates that are undone in another spelling.

    Half of the circuits then get a stray gate, or lose one.
    """
    random = np.random.default_rng(seed)
    angle = pi_times(Fraction(int(random.choice([1, 2, 4])), 4))
    marking = Within(layer("x", range(INPUTS)), gate("mcp", *range(INPUTS), angle=angle))
    there = [random_gate(random, CLASSICAL if random.random() < 0.7 else UNITARY) for _ in range(7)]
    back = [part for whole in unroll(inverse(seq(*there))) for part in break_down(whole, WIDTH)]
    nodes = [marking, *there, *back]
    if seed % 3 == 0:
        action = random_gate(random, ["z", "cz", "x", "t", "h"])
        nodes = [marking, Within(seq(*there), action), Within(seq(*there), inverse(action))]
    place = int(random.integers(len(nodes)))
    if seed % 4 == 1:
        nodes.insert(place, random_gate(random, ["t", "z", "cz", "x", "cx", "rz", "s"]))
    elif seed % 4 == 3:
        del nodes[place]
    return Seq(tuple(nodes)), evaluate(angle)


def true_phase(body, angle):
    """The global phase if the claim holds, and else None."""
    columns = np.arange(2**INPUTS) << WIDTH - INPUTS
    wanted = np.eye(2**WIDTH, dtype=complex)[:, columns]
    found = dense.evolve(unroll(body), wanted, WIDTH)
    wanted[:, 0] *= np.exp(1j * angle)
    return np.angle(np.vdot(wanted, found)) if dense.same_up_to_phase(found, wanted) else None


@pytest.mark.parametrize("routed", [False, True])
def test_only_true_claims_are_proved_and_most_of_those(routed):
    true, proved = 0, 0
    for seed in range(150):
        body, angle = random_circuit(seed)
        attempt = prove(body, WIDTH, Claim(INPUTS, angle), Deadline.after(60), routed)
        phase = true_phase(body, angle)
        true, proved = true + (phase is not None), proved + attempt.proved
        assert phase is not None or not attempt.proved, seed
        assert phase is None or attempt.suspect is None, seed
        if attempt.phase is not None:
            assert math.remainder(attempt.phase - phase, math.tau) == pytest.approx(0, abs=1e-6), (
                seed
            )
    assert true < 130 and proved > 0.7 * true


def test_many_slight_errors_add_up():
    """Each turn is small enough to be taken for rounding."""
    slight = gate("ry", 1, angle=as_angle(3e-8))

    def attempt(times):
        body = seq(gate("x", 0), gate("z", 0), gate("x", 0), *[slight] * times)
        return prove(body, 2, Claim(1, math.pi), Deadline.after(60))

    assert attempt(1).proved
    assert not attempt(2000).proved


def test_a_proof_stops_at_its_deadline():
    attempt = prove(seq(), 1, Claim(1, 0.0), Deadline.after(0))
    assert (attempt.proved, attempt.obstacle) == (False, "the time limit was reached")
