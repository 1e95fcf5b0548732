import numpy as np
import pytest
from numpy.testing import assert_allclose

import qbnn_ir as qbnn
from qbnn_ir.passes.light_cone import dropped_gates
from qbnn_ir.workflows.circuits import states as module
from tests.workflows.circuits.judge import random_circuit, random_values, small, states

FEATURE_MAP = "h q; rz(x) q[0]; rz(2 * x) q[1]; rzz(x * x) q[0], q[1]"


@pytest.mark.parametrize("seed", range(40))
def test_states_match_dense_matrices_with_their_global_phase(seed):
    circuit = random_circuit(seed, gates=2 + seed % 13)
    X, _, params = random_values(circuit, seed, rows=3)
    expected, program = states(circuit, X, params), qbnn.compile(circuit)
    assert_allclose(program.state(X, params), expected, atol=1e-12)
    assert_allclose(program.probabilities(X, params), abs(expected) ** 2, atol=1e-12)
    overlaps = abs(expected.conj() @ expected.T) ** 2
    assert_allclose(program.kernel(X, X[:2], params), overlaps[:, :2], atol=1e-12)


def test_qubit_0_is_the_most_significant_and_whole_turns_keep_their_sign():
    found = qbnn.compile(small("ry(x) q[0]", qubits=3)).state(np.pi * np.array([1, 2, -5]))
    assert_allclose(found, [np.eye(8)[4], -np.eye(8)[0], -np.eye(8)[4]], atol=1e-14)


def test_an_observable_drops_gates_from_the_program_but_not_from_the_state():
    bare, observed = (small(FEATURE_MAP + end).circuit() for end in ("", "; observe Z(q[0])"))
    assert (dropped_gates(bare), dropped_gates(observed)) == (0, 4)
    assert (qbnn.compile(bare).cost().cx, qbnn.compile(observed).cost().cx) == (2, 0)
    assert_allclose(qbnn.compile(observed).state([0.3]), states(bare, [[0.3]], {}), atol=1e-14)


@pytest.mark.parametrize("held", [12, 2**25])
def test_a_kernel_matrix_in_blocks(held, monkeypatch):
    monkeypatch.setattr(module, "_HELD", held)
    circuit, X = small(FEATURE_MAP).circuit(), np.linspace(0, 3, 11)[:, None]
    vectors, program = states(circuit, X, {}), qbnn.compile(circuit)
    expected = abs(vectors.conj() @ vectors.T) ** 2
    assert_allclose(program.kernel(X), expected, atol=1e-14)
    assert_allclose(program.kernel(X[:7], X[3:]), expected[:7, 3:], atol=1e-14)
    assert program.kernel(X[:0], X).shape == program.kernel(X, X[:0]).T.shape == (0, 11)


@pytest.mark.parametrize(
    ("body", "qubits", "rows", "message"),
    [
        ("ry(arcsin(x)) q[1]; observe Z(q[0])", 2, 1, "undefined at x = 2"),
        ("ry(x) q[0]", 40, 1, "too many qubits to simulate: 40"),
        ("ry(x) q[0]", 24, 100, "too many amplitudes"),
    ],
)
def test_what_has_no_state_is_refused(body, qubits, rows, message):
    with pytest.raises(qbnn.QbnnError, match=message):
        qbnn.compile(small(body, qubits=qubits)).state([2] * rows)
