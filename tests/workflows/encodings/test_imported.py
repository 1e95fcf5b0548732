"""`analyze` on circuits from elsewhere."""

import json

import numpy as np
import pytest

import qbnn_ir as qbnn
from tests.fourier.reference import from_coefficients
from tests.models import EXAMPLES

QASM = """OPENQASM 3.0;
include "stdgates.inc";
input float a;
input float b;
input float w;
qubit[2] q;
ry(2 * a + w) q[0];
ry(b) q[1];
cx q[0], q[1];
"""


def test_qiskits_feature_map_has_the_waves_that_qiskit_simulates():
    from qiskit.circuit.library import real_amplitudes, zz_feature_map
    from qiskit.quantum_info import Pauli, Statevector

    circuit = zz_feature_map(2, reps=1).compose(real_amplitudes(2, reps=1, parameter_prefix="t"))
    angles = [0.3, 0.9, 1.4, 2.0]
    result = qbnn.analyze(circuit, inputs={"x[1]": 0.4}, observables=["ZI"], params={"t": angles})
    found, points = result.inputs["x[0]"], np.linspace(-4, 4, 5)
    assert found.frequencies == pytest.approx([0, 2, 3.483, 5.483, 7.483], abs=1e-3)
    states = (Statevector(circuit.assign_parameters([*angles, x, 0.4])) for x in points)
    simulated = [state.expectation_value(Pauli("IZ")).real for state in states]
    assert np.allclose(from_coefficients(found.coefficients, points), simulated)
    assert list(qbnn.analyze(circuit).inputs) == ["x[0]", "x[1]"]
    assert len(qbnn.analyze(circuit, inputs=circuit.parameters[:4]).inputs) == 4


def test_a_pennylane_model_has_a_joint_spectrum():
    qml = pytest.importorskip("pennylane")

    def model(x, w):
        for layer in range(2):
            qml.AngleEmbedding(x, wires=range(2))
            qml.RY(w[layer], 0)
            qml.CNOT([0, 1])
        return qml.expval(qml.Z(1))

    result = qbnn.analyze(model, shapes={"x": 2}, params={"w": [0.4, 1.1]}, joint=True)
    point, node = np.array([0.3, -1.2]), qml.QNode(model, qml.device("default.qubit"))
    waves = (complex(c.cos, -c.sin) * np.exp(1j * point @ c.frequency) for c in result.coefficients)
    assert sum(waves).real == pytest.approx(node(point, [0.4, 1.1]))


def test_with_no_x_every_symbol_is_an_input():
    assert list(qbnn.analyze(QASM).inputs) == ["a", "b", "w"]
    assert list(qbnn.analyze(QASM, inputs="b").inputs) == ["b"]


def test_the_command_reads_qasm(cli, tmp_path):
    (file := tmp_path / "c.qasm").write_text(QASM)
    outcome = cli("analyze", file, "--inputs", "a,b", "--observable", "IZ", "--joint", "--json")
    assert [c["frequency"] for c in json.loads(outcome.out)["coefficients"]] == [[2, -1], [2, 1]]
    assert "unknown symbol 'c'" in cli("analyze", file, "--input", "c=1").err


@pytest.mark.parametrize(
    ("subject", "settings", "message"),
    [
        (lambda: qbnn.load(EXAMPLES / "neuron2.qbnn").task(), {}, "binary network"),
        (lambda: EXAMPLES / "wave.qbnn", {"observables": ["ZZ"]}, "write `observe`"),
        (lambda: EXAMPLES / "wave.qbnn", {"inputs": ["theta"]}, "unknown input 'theta'"),
        (lambda: EXAMPLES / "wave.qbnn", {"inputs": [0.3]}, "not the name of an input"),
        (lambda: "missing.qasm", {}, "cannot read"),
    ],
)
def test_bad_requests_are_errors(subject, settings, message):
    with pytest.raises(qbnn.QbnnError, match=message):
        qbnn.analyze(subject(), **settings)
