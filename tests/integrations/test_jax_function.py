import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import qbnn_ir as qbnn
from qbnn_ir.sim.batched import simulator
from tests.models import EXAMPLES
from tests.workflows.circuits.judge import expectations, random_circuit, random_values, small

CIRCUIT = random_circuit(1)
X, WEIGHTS, PARAMS = random_values(CIRCUIT, 1, rows=20)
PROGRAM = qbnn.compile(CIRCUIT)


def assert_same(found, expected, tolerance=1e-12):
    jax.tree.map(lambda a, b: assert_allclose(a, b, atol=tolerance), found, expected)


@pytest.mark.parametrize(("is_double", "tolerance"), [(True, 1e-12), (False, 2e-5)])
def test_values_and_gradients_under_jit(is_double, tolerance):
    with jax.enable_x64(is_double):
        f = qbnn.jax_function(CIRCUIT)
        values = jax.jit(f)(X, PARAMS)
        gradients = jax.jit(jax.grad(lambda p, X: jnp.vdot(WEIGHTS, f(X, p)), (0, 1)))(PARAMS, X)
    assert values.dtype == gradients[1].dtype == (np.float64 if is_double else np.float32)
    assert_same(values, expectations(CIRCUIT, X, PARAMS), tolerance)
    assert_same(gradients, PROGRAM.vjp(X, PARAMS, WEIGHTS), tolerance)


@jax.enable_x64()
def test_vmap_inside_and_outside_grad():
    f, (by_params, by_inputs) = qbnn.jax_function(CIRCUIT), PROGRAM.vjp(X, PARAMS, WEIGHTS)

    def loss(params, x, weights):
        return jnp.vdot(weights, f(x, params))

    whole = jax.grad(lambda p: jax.vmap(loss, (None, 0, 0))(p, X, WEIGHTS).sum())
    assert_same(jax.jit(whole)(PARAMS), by_params)
    each = jax.jit(jax.vmap(jax.grad(loss, (0, 1)), (None, 0, 0)))(PARAMS, X, WEIGHTS)
    assert_same(each[1], by_inputs)
    assert_same(jax.tree.map(lambda a: a[7], each[0]), PROGRAM.vjp(X[7], PARAMS, WEIGHTS[7])[0])
    ensemble = jax.tree.map(lambda a: np.stack([a / 2, a]), PARAMS)
    members = jax.jit(jax.vmap(jax.grad(loss), (0, None, None)))(ensemble, X, WEIGHTS)
    assert_same(jax.tree.map(lambda a: a[1], members), by_params)


@jax.enable_x64()
def test_threads_and_other_backends_give_the_same_gradient(monkeypatch):
    monkeypatch.setattr(simulator, "_WORK_FOR_THREADS", 1)
    for f, rows in (
        (qbnn.jax_function(CIRCUIT), 20),
        (qbnn.jax_function(CIRCUIT, backend="qiskit"), 2),
    ):
        gradient = jax.grad(lambda p, X: jnp.vdot(WEIGHTS[:rows], f(X, p)), (0, 1))  # noqa: B023
        expected = PROGRAM.vjp(X[:rows], PARAMS, WEIGHTS[:rows])
        assert_same(jax.jit(gradient)(PARAMS, X[:rows]), expected, 1e-9)


def test_trained_parameters_bring_their_scaling():
    model = qbnn.load(EXAMPLES / "iris_circuit.qbnn")
    params, rows = qbnn.fit(model, steps=5, scale_inputs=True).params, model.datasets["test"].inputs
    found = jax.jit(qbnn.jax_function(model))(rows, params)
    assert_same(found, qbnn.compile(model).expectation(rows, params), 1e-5)


def test_bad_shapes_are_errors_and_bad_values_are_nan():
    f = qbnn.jax_function(small("param a; ry(a * arcsin(x)) q[0]; observe X(q[0])"))
    assert np.isnan(f(2.0, {"a": 1.0}))
    assert jax.grad(f, 1)(1.0, {"a": 0.0})["a"] == pytest.approx(np.pi / 2)
    with pytest.raises(qbnn.QbnnError, match=r"X must have shape \(\.\.\., 1\)"):
        f(np.zeros((3, 2)), {"a": 1.0})
    with pytest.raises(qbnn.QbnnError, match="'a' has shape"):
        jax.jit(f)(0.5, {"a": np.zeros(2)})
