import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import qbnn_ir as qbnn
from qbnn_ir.angles import FUNCTIONS
from qbnn_ir.sim.batched import simulator
from tests.models import EXAMPLES
from tests.workflows.circuits.judge import expectations, random_circuit, random_values, small

WAVE = EXAMPLES / "wave.qbnn"


def flat(params):
    return np.concatenate(list(params.values()), axis=None)


@pytest.mark.parametrize("seed", range(40))
def test_native_values_match_dense_matrices(seed):
    circuit = random_circuit(seed)
    X, y, params = random_values(circuit, seed, rows=1 + seed % 11)
    expected = expectations(circuit, X, params)
    for optimize in (0, 1):
        found = qbnn.compile(circuit, optimize=optimize).expectation(X, params)
        assert found.shape == (y.shape if y.shape[1] > 1 else (len(y),))
        assert_allclose(found.reshape(y.shape), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_gradients_match_finite_differences(seed):
    circuit = random_circuit(seed)
    X, y, params = random_values(circuit, seed, rows=1 + seed % 10)
    direction = random_values(circuit, seed + 100, rows=1)[2]

    def loss_at(distance):
        moved = {name: params[name] + distance * direction[name] for name in params}
        return np.mean((expectations(circuit, X, moved) - y) ** 2)

    loss, gradient = qbnn.compile(circuit).loss_and_gradient(X, y, params)
    assert loss == pytest.approx(loss_at(0), abs=1e-12)
    assert {name: slopes.shape for name, slopes in gradient.items()} == {
        variable.name: variable.shape for variable in circuit.parameters
    }
    slope = (loss_at(1e-5) - loss_at(-1e-5)) / 2e-5
    assert flat(gradient) @ flat(direction) == pytest.approx(slope, abs=1e-6)


@pytest.mark.parametrize("backend", ["qiskit", "cirq", "tket"])
@pytest.mark.parametrize("seed", range(4))
def test_sdks_agree_on_values_and_on_shifted_gradients(backend, seed):
    circuit = random_circuit(seed, gates=10)
    X, y, params = random_values(circuit, seed, rows=2)
    program = qbnn.compile(circuit)
    values = program.expectation(X, params, backend=backend)
    assert_allclose(values, program.expectation(X, params), atol=1e-9, rtol=0)
    _, shifted = program.loss_and_gradient(X, y, params, backend=backend)
    assert_allclose(flat(shifted), flat(program.loss_and_gradient(X, y, params)[1]), atol=1e-9)


@pytest.mark.parametrize(
    "gates",
    [
        "crx(a * x) q[0], q[1]",
        "evolve(a) Z(q[0]) + 3 * Z(q[1]) + 0.5 * Z(q[0]) * Z(q[1])",
        "rx(a) q[0]; cz q[0], q[1]; u3(a, a^2, x) q[1]",
    ],
)
def test_shifts_are_right_where_the_two_term_rule_is_not(gates):
    body = f"param a = 0.7; ry(1) q[0]; ry(2) q[1]; {gates}; observe X(q[0]) + Y(q[0]) * X(q[1])"
    program = qbnn.compile(small(body))
    adjoint = program.loss_and_gradient([0.9], [2])[1]["a"]
    assert abs(adjoint) > 0.01
    assert program.loss_and_gradient([0.9], [2], backend="qiskit")[1]["a"] == pytest.approx(adjoint)


@pytest.mark.parametrize(
    "angle", [*(f"{name}(a * x)" for name in FUNCTIONS), "x / a", "x % a", "a % x", "x^a", "a^3"]
)
def test_each_function_and_its_slope(angle):
    model = small(f"param a; ry({angle}) q[0]; observe Z(q[0])")
    X = np.array([[0.3], [0.5], [1.2]])
    below, at, above = (
        np.mean(expectations(model.circuit(), X, {"a": 0.7 + h}) ** 2) for h in (-1e-6, 0, 1e-6)
    )
    loss, gradient = qbnn.compile(model).loss_and_gradient(X, np.zeros(3), {"a": 0.7})
    assert loss == pytest.approx(at, abs=1e-13)
    assert gradient["a"] == pytest.approx((above - below) / 2e-6, abs=1e-8)


def test_large_angles_keep_their_accuracy():
    x = np.geomspace(1e-3, 1e13, 200) * (-1) ** np.arange(200)
    found = qbnn.compile(small("ry(x) q[0]; observe X(q[0])")).expectation(x)
    assert_allclose(found, np.sin(x), atol=3e-15, rtol=0)


def test_threads_change_nothing(monkeypatch):
    circuit = random_circuit(3)
    X, y, params = random_values(circuit, 3, rows=45)
    loss, gradient = qbnn.compile(circuit).loss_and_gradient(X, y, params)
    monkeypatch.setattr(simulator, "_WORK_IN_A_PIECE", 1)
    monkeypatch.setattr(simulator, "_WORK_FOR_THREADS", 1)
    program = qbnn.compile(circuit)
    pieced_loss, pieced = program.loss_and_gradient(X, y, params)
    assert_allclose([pieced_loss, *flat(pieced)], [loss, *flat(gradient)], atol=1e-13)
    assert np.mean((program.expectation(X, params).reshape(y.shape) - y) ** 2) == pytest.approx(
        loss
    )


def test_nothing_is_compiled_for_a_new_circuit_or_array_layout():
    for seed in range(3):
        circuit = random_circuit(seed)
        X, y, params = random_values(circuit, seed, rows=9)
        program = qbnn.compile(circuit)
        awkward = np.asfortranarray(X[::-1])[::-1]
        awkward.flags.writeable = False
        assert program.loss_and_gradient(awkward, y, params)[0] == pytest.approx(
            program.loss_and_gradient(X.tolist(), y.tolist(), params)[0]
        )
    assert len(simulator.simulate.signatures) == 1


def test_wide_circuits_run_by_their_light_cone_or_as_a_matrix_product_state():
    body = "for i in 0:60 {; ry(x) q[i]; }; for i in 0:59 {; cx q[i], q[i + 1]; }; observe Z(q[%d])"
    for last in (2, 59):
        found = qbnn.compile(small(body % last, qubits=60)).expectation([0.4])
        assert found == pytest.approx(np.cos(0.4) ** (last + 1))
    chain = "ry(x) q[0]; for i in 0:39 {; cx q[i], q[i + 1]; }; observe Z(q[39])"
    assert "0.92106" in str(qbnn.compile(small(chain, qubits=40)).run(inputs=[0.4]))


def test_a_wide_and_entangled_circuit_is_refused():
    body = "for l in 0:40 {; ry(x) q; for i in 0:60 {; cx q[i], q[(i + l + 1) % 60]; }; }"
    with pytest.raises(qbnn.QbnnError, match="too many qubits to simulate: 60"):
        qbnn.compile(small(body + "; observe Z(q[0])", qubits=60), optimize=0).expectation([0.4])


@pytest.mark.parametrize("backend", ["native", "qiskit"])
def test_shot_noise_is_fresh_on_each_call_and_follows_the_seed(backend):
    def calls(seed):
        program = qbnn.compile(qbnn.load(WAVE), seed=seed)
        settings = {"shots": 1000, "backend": backend, "params": EXAMPLES / "wave.json"}
        runs = [program.run(inputs=[0.1, 0.2], **settings).expectation for _ in range(2)]
        return [*runs, *(program.expectation([0.1, 0.2], **settings).tolist() for _ in range(2))]

    first = calls(0)
    assert len(set(map(tuple, first))) == 4
    assert first == calls(0) != calls(1)


def test_run_says_when_its_parameters_are_untrained(cli):
    assert "untrained, with random values for theta" in cli("run", WAVE, "--input", "x=0").out
    trained = cli("run", WAVE, "--input", "x=0", "--params", EXAMPLES / "wave.json", "--json")
    assert json.loads(trained.out)["note"] is None


@pytest.mark.parametrize("backend", ["native", "cirq"])
def test_error_bars_match_the_scatter(backend):
    program = qbnn.compile(qbnn.load(WAVE))
    x = np.linspace(-1, 1, 40)
    run = program.run(inputs={"x": x}, shots=400, seed=1, backend=backend)
    scores = (run.expectation - program.expectation(x)) / run.errors
    assert 0.6 < np.sqrt(np.mean(scores**2)) < 1.4


def test_run_prints_the_values(cli):
    result = json.loads(cli("run", WAVE, "--input", "x=0.1,pi/4", "--json").out)
    circuit = qbnn.load(WAVE).circuit()
    expected = expectations(circuit, [[0.1], [np.pi / 4]], qbnn.starting_values(circuit))
    assert_allclose(result["expectation"], expected[:, 0])
    assert result["errors"] is None
    assert f"{expected[1, 0]:.6g}" in cli("run", WAVE, "--input", "x=0.1,pi/4").out


def test_a_circuit_needs_neither_inputs_nor_gates():
    model = qbnn.loads("circuit c {\nqubits q[1]\nobserve 2 * Z(q[0]), X(q[0]) + 1\n}")
    for backend in ("native", "qiskit"):
        assert_allclose(qbnn.compile(model).run(backend=backend).expectation, [[2, 1]])
