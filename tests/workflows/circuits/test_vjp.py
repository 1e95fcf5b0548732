import numpy as np
import pytest
from numpy.testing import assert_allclose

import qbnn_ir as qbnn
from tests.workflows.circuits.judge import expectations, random_circuit, random_values, small


@pytest.mark.parametrize("seed", range(12))
def test_it_matches_finite_differences_of_dense_matrices(seed):
    circuit = random_circuit(seed)
    X, cotangent, params = random_values(circuit, seed, rows=1 + seed)
    along_x, _, along = random_values(circuit, seed + 100, rows=len(X))
    by_params, by_inputs = qbnn.compile(circuit).vjp(X, params, cotangent)

    def total(step, step_x):
        moved = {name: params[name] + step * along[name] for name in params}
        return np.vdot(cotangent, expectations(circuit, X + step_x * along_x, moved))

    slope = sum(np.vdot(by_params[name], along[name]) for name in params)
    assert slope == pytest.approx((total(1e-5, 0) - total(-1e-5, 0)) / 2e-5, abs=1e-5)
    slope = np.vdot(by_inputs, along_x)
    assert slope == pytest.approx((total(0, 1e-5) - total(0, -1e-5)) / 2e-5, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_parameter_shifts_agree_with_the_kernel(seed):
    circuit = random_circuit(seed, gates=10)
    X, cotangent, params = random_values(circuit, seed, rows=2)
    program = qbnn.compile(circuit)
    native, shifted = (program.vjp(X, params, cotangent, backend=b) for b in ("native", "qiskit"))
    assert_allclose(shifted[1], native[1], atol=1e-9)
    for name in params:
        assert_allclose(shifted[0][name], native[0][name], atol=1e-9)


def test_it_agrees_with_pennylane():
    qml = pytest.importorskip("pennylane")
    body = """param w[2, 3]; h q[2]
        for l in 0:2 {
            for i in 0:3 {; ry(w[l, i] * x) q[i]; }
            crx(w[l, 0] + x) q[0], q[1]; rzz(x * x) q[1], q[2]; cz q[0], q[2]; p(w[l, 1]) q[2]
        }
        observe Z(q[0]), X(q[1]) * Y(q[2])"""

    @qml.qnode(qml.device("default.qubit"))
    def node(x, w):
        qml.Hadamard(2)
        for layer in w:
            for i in range(3):
                qml.RY(layer[i] * x, i)
            qml.CRX(layer[0] + x, [0, 1])
            qml.IsingZZ(x * x, [1, 2])
            qml.CZ([0, 2])
            qml.PhaseShift(layer[1], 2)
        return qml.expval(qml.Z(0)), qml.expval(qml.X(1) @ qml.Y(2))

    random = np.random.default_rng(0)
    x, w, cotangent = (random.normal(size=shape) for shape in (5, (2, 3), (5, 2)))
    gradient = qml.grad(lambda x, w: (qml.math.stack(node(x, w), 1) * cotangent).sum())
    by_x, by_w = gradient(qml.numpy.array(x), qml.numpy.array(w))
    by_params, by_inputs = qbnn.compile(small(body, qubits=3)).vjp(x, {"w": w}, cotangent)
    assert_allclose(by_inputs, by_x, atol=1e-12, rtol=0, strict=True)
    assert_allclose(by_params["w"], by_w, atol=1e-12, rtol=0)


@pytest.mark.parametrize("backend", ["native", "qiskit"])
def test_an_infinite_slope_by_an_input_is_an_error_only_if_it_is_wanted(backend):
    program = qbnn.compile(small("param a = 0.5; ry(a * arcsin(x)) q[0]; observe X(q[0])"))
    with pytest.raises(qbnn.QbnnError, match="no finite slope at x = 1"):
        program.vjp([1], None, [1], backend=backend)
    by_params, by_inputs = program.vjp([1], None, [1], by_inputs=False, backend=backend)
    assert (by_params["a"], by_inputs) == (pytest.approx(np.pi / 8**0.5), None)


@pytest.mark.parametrize(
    ("cotangent", "message"),
    [([1], "X has 2 rows and cotangent has 1"), ([1, np.nan], "cotangent must be finite")],
)
def test_a_bad_cotangent_is_named(cotangent, message):
    with pytest.raises(qbnn.QbnnError, match=message):
        qbnn.compile(small("ry(x) q[0]; observe X(q[0])")).vjp([1, 2], None, cotangent)
