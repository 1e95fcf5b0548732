"""Imported circuits, beside the libraries that they came from."""

import json

import cirq
import numpy as np
import pennylane as qml
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from pytket import Circuit, OpType
from qiskit import QuantumCircuit, qasm3, qpy
from qiskit.circuit import Parameter, ParameterVector, library
from qiskit.quantum_info import Pauli, Statevector

import qbnn_ir as qbnn
from tests.models import EXAMPLES

WIDTH = 3
X, W = np.array([0.3, -0.8]), 0.6
VALUES = {"x0": X[0], "x1": X[1], "w": W}
STRINGS = ["ZII", "IXY", "YZX"]
# Each from the two inputs, the parameter, and the library's sine.
ANGLES = [
    lambda x, w, sin: x[0],
    lambda x, w, sin: 2 * x[1] - w,
    lambda x, w, sin: -w * x[0] / 3,
    lambda x, w, sin: (np.pi - x[0]) * (np.pi - x[1]),
    lambda x, w, sin: 0.4,
    lambda x, w, sin: sin(w * x[1]) + x[0] ** 2,
]


def steps(random, kinds, angles=ANGLES):
    """Random gates, and at the end some that use every symbol and every qubit."""
    chosen = [(random.choice(kinds), random.choice(angles)) for _ in range(8)]
    chosen += [(kinds[0], angle) for angle in ANGLES[:2]]
    return [(kind, angle, random.sample(range(WIDTH), WIDTH)) for kind, angle in chosen]


def means(state):
    """From amplitudes in which qubit 0 is the most significant."""
    return [np.vdot(state, Pauli(string).to_matrix() @ state).real for string in STRINGS]


def from_qiskit(random, as_text=False):
    x, w, circuit = ParameterVector("x", 2), Parameter("w"), QuantumCircuit(WIDTH)
    circuit.h(range(WIDTH))
    kinds = [
        library.RYGate, library.CRXGate, library.RZXGate, library.PhaseGate, library.CPhaseGate,
        lambda t: library.UGate(t, 0.2, -t), lambda t: library.MCPhaseGate(t, 2),
        lambda t: library.RGate(t, 0.3), lambda t: library.CUGate(t, 0.1, 0.2, t),
        lambda t: library.ECRGate(), lambda t: library.CRYGate(t, ctrl_state=0),
    ]  # fmt: skip
    for kind, angle, qubits in steps(random, kinds[: 6 if as_text else None]):  # Qiskit's limit
        gate = kind(angle(x, w, lambda value: value.sin()))
        circuit.append(gate, qubits[: gate.num_qubits])
    state = Statevector(circuit.assign_parameters({x: X, w: W})).reverse_qargs().data
    return qasm3.dumps(circuit) if as_text else circuit, means(state)


def from_cirq(random):
    *x, w = sympy.symbols("x0 x1 w")
    wires = cirq.GridQubit.rect(1, WIDTH)
    kinds = [
        cirq.ry, lambda t: cirq.X**t, lambda t: cirq.CNOT**t, lambda t: cirq.ZZ**t,
        lambda t: cirq.ControlledGate(cirq.Y**t, control_values=[0]), lambda t: cirq.H**t,
        lambda t: cirq.rz(t).controlled(2), lambda t: cirq.FSimGate(t, 0.3),
        lambda t: cirq.ISWAP**t, lambda t: cirq.PhasedXPowGate(phase_exponent=t, exponent=0.3),
        lambda t: cirq.CCZ**t,
    ]  # fmt: skip
    circuit = cirq.Circuit(cirq.H.on_each(wires))
    for kind, angle, qubits in steps(random, kinds):
        gate = kind(angle(x, w, sympy.sin))
        circuit.append(gate(*(wires[q] for q in qubits[: gate.num_qubits()])))
    return circuit, means(cirq.unitary(cirq.resolve_parameters(circuit, VALUES))[:, 0])


def from_tket(random):
    *x, w = sympy.symbols("x0 x1 w")
    kinds = [
        (OpType.Ry, 1, 1), (OpType.CRx, 1, 2), (OpType.ZZPhase, 1, 2), (OpType.U3, 3, 1),
        (OpType.TK1, 3, 1), (OpType.PhasedX, 2, 1), (OpType.ISWAP, 1, 2), (OpType.CU1, 1, 2),
        (OpType.CnRy, 1, 3), (OpType.ECR, 0, 2),
    ]  # fmt: skip
    circuit = Circuit(WIDTH).H(0).H(1).H(2)
    for (kind, angles, arity), angle, qubits in steps(random, kinds):
        circuit.add_gate(kind, [angle(x, w, sympy.sin), 0.3, 0.7][:angles], qubits[:arity])
    bound = circuit.copy()
    bound.symbol_substitution({sympy.Symbol(name): value for name, value in VALUES.items()})
    return circuit, means(bound.get_statevector())


def from_pennylane(random):
    kinds = [
        lambda t, q: qml.RY(t, q[0]), lambda t, q: qml.Rot(t, 0.3, -t, q[0]),
        lambda t, q: qml.CRX(t, q[:2]), lambda t, q: qml.IsingXY(t, q[:2]),
        lambda t, q: qml.PauliRot(t, "XYZ", q), lambda t, q: qml.MultiRZ(t, q),
        lambda t, q: qml.ctrl(qml.U3(t, 0.1, 0.2, q[0]), q[1:], [0, 1]),
        lambda t, q: qml.adjoint(qml.SingleExcitation(t, q[:2])), lambda t, q: qml.QFT(q),
        lambda t, q: qml.pow(qml.RX(t, q[0]), 2),
    ]  # fmt: skip
    chosen = steps(random, kinds)

    def circuit(x, w):
        for wire in range(WIDTH):
            qml.Hadamard(wire)
        for kind, angle, qubits in chosen:
            kind(angle(x, w, np.sin), qubits)

    return circuit, means(qml.matrix(circuit, range(WIDTH))(X, W)[:, 0])


SOURCES = {
    "qiskit": from_qiskit,
    "qasm3": lambda random: from_qiskit(random, as_text=True),
    "cirq": from_cirq,
    "tket": from_tket,
    "pennylane": from_pennylane,
}


@pytest.mark.parametrize("source", SOURCES)
@settings(max_examples=8, derandomize=True, deadline=None)
@given(random=st.randoms(use_true_random=True))
def test_an_imported_circuit_and_its_file_agree_with_the_library(source, random, tmp_path_factory):
    circuit, expected = SOURCES[source](random)
    file = tmp_path_factory.mktemp("import") / "m.qbnn"
    for model in qbnn.import_circuit(circuit, ["x"], STRINGS, output=file), qbnn.load(file):
        assert qbnn.compile(model).expectation([X], {"w": W})[0] == pytest.approx(
            expected, abs=1e-9
        )


def shapes_of(model):
    circuit = model.circuit()
    return [{v.name: v.shape for v in part} for part in (circuit.inputs, circuit.parameters)]


def test_a_parameter_vector_stays_one_array_in_numerical_order():
    circuit = library.zz_feature_map(3).compose(library.real_amplitudes(3, reps=3))
    model = qbnn.import_circuit(circuit, inputs=["x"], observables=["ZZI"])
    assert shapes_of(model) == [{"x": (3,)}, {"θ": (12,)}]
    values = np.linspace(0.1, 2, 15)
    expected = Statevector(circuit.assign_parameters(values)).expectation_value(Pauli("IZZ"))
    assert qbnn.compile(model).expectation([values[:3]], {"θ": values[3:]}) == pytest.approx(
        expected
    )
    by_objects = qbnn.import_circuit(circuit, inputs=circuit.parameters[:3])
    assert shapes_of(by_objects) == shapes_of(model)


def test_any_name_becomes_one_that_a_model_file_takes(tmp_path):
    names = ["$\\beta$", "a b", "a_b", "pi", "q", "2x", "for", "sin", "Z", "lambda", "param"]
    circuit = QuantumCircuit(1, name="circuit-7")
    for name in names:
        circuit.rx(Parameter(name), 0)
    qbnn.import_circuit(circuit, ["$\\beta$"], "Z", output=tmp_path / "m.qbnn")
    inputs, parameters = shapes_of(model := qbnn.load(tmp_path / "m.qbnn"))
    assert (list(inputs), len(parameters)) == (["beta"], len(names) - 1)
    value = qbnn.compile(model).expectation([[0.1]], dict.fromkeys(parameters, 0.1))
    assert value == pytest.approx(np.cos(0.1 * len(names)))


def test_pennylane_templates_take_shapes_and_keep_their_observables():
    @qml.qnode(qml.device("default.qubit", wires=["b", "a"]))
    def node(x, weights, scale=2.0):
        qml.AngleEmbedding(scale * np.arctan(x), ["a", "b"], rotation="Y")
        qml.StronglyEntanglingLayers(weights, ["a", "b"])
        qml.IQPEmbedding(x, ["a", "b"])
        return qml.expval(qml.Z("a") - 0.5 * qml.X("a") @ qml.Y("b")), qml.expval(qml.Hadamard("b"))

    weights = np.random.default_rng(0).normal(size=(2, 2, 3))
    model = qbnn.import_circuit(node, "x", shapes={"x": 2, "weights": weights.shape})
    values = qbnn.compile(model).expectation([X], {"weights": weights})
    assert values[0] == pytest.approx(node(X, weights))
    with pytest.raises(qbnn.QbnnError, match="shapes="):
        qbnn.import_circuit(node, "x")


def test_a_pennylane_tape_with_sympy_symbols():
    tape = qml.tape.QuantumScript([qml.RX(2 * sympy.Symbol("t"), 0)], [qml.expval(qml.Z(0))])
    assert qbnn.compile(qbnn.import_circuit(tape, "t")).expectation([[0.2]]) == pytest.approx(
        np.cos(0.4)
    )


def test_a_model_as_a_pennylane_function_has_the_same_values_and_gradients():
    program = qbnn.compile(model := qbnn.load(EXAMPLES / "wave.qbnn"))
    params = qbnn.starting_values(model.circuit())
    node = qml.QNode(program.to("pennylane"), qml.device("default.qubit"))
    assert node(X, **params) == pytest.approx(program.expectation(X[:, None], params))
    slope = qml.grad(lambda a: node(0.3, **{**params, "a": a}) ** 2)(qml.numpy.array(params["a"]))
    assert slope == pytest.approx(program.loss_and_gradient([[0.3]], [0], params)[1]["a"])
    back = qbnn.compile(qbnn.import_circuit(node, "x", shapes={"a": 2, "theta": (2, 2)}))
    assert back.expectation(X[:, None], params) == pytest.approx(node(X, **params))


def test_a_circuit_may_begin_by_initialising():
    circuit = QuantumCircuit(2)
    circuit.initialize([0, 0.6, 0.8, 0])
    circuit.rx(Parameter("x"), 1)
    model = qbnn.import_circuit(circuit, "x", "ZI")
    assert qbnn.compile(model).expectation([[0.3]]) == pytest.approx(0.64 - 0.36)


def test_the_command_writes_a_model(cli, tmp_path):
    circuit = library.z_feature_map(2, reps=1)
    circuit.measure_all()
    with (file := tmp_path / "map.qpy").open("wb") as stream:
        qpy.dump(circuit, stream)
    flags = "--inputs", "x", "--observables", "XI,IX - 0.5*XX"
    outcome = cli("import", file, *flags, "-o", tmp_path / "m.qbnn", "--json")
    assert json.loads(outcome.out)["inputs"] == {"x": [2]}
    assert cli("import", file, *flags).out == (tmp_path / "m.qbnn").read_text()
    first, second = np.cos(2 * X)
    values = qbnn.compile(qbnn.load(tmp_path / "m.qbnn")).expectation([X])
    assert values[0] == pytest.approx([first, second - first * second / 2])
    assert "would be overwritten" in cli("import", file, "-o", file).err
    assert "Python function" in cli("compile", tmp_path / "m.qbnn", "--to", "pennylane").err


TEXT = "input array[float, 2] x; qubit[2] q; bit c; rx(x[0] + x[1]) q[0];"


@pytest.mark.parametrize(
    ("circuit", "keywords", "complaint"),
    [
        (TEXT, {"inputs": ["y"]}, "unknown symbol 'y'"),
        (TEXT, {"inputs": ["x[0]"]}, "only a part of the array"),
        (TEXT, {"observables": ["ZZZ"]}, "3 letters, and the circuit has 2 qubits"),
        (TEXT, {"observables": ["ZQ"]}, "not a Pauli string"),
        (TEXT, {"observables": Pauli("ZZ")}, "not a Pauli string"),
        (TEXT + "c = measure q[0]; h q[0];", {}, "measured or reset before"),
        (cirq.Circuit(cirq.rx(sympy.floor(sympy.Symbol("t")))(cirq.q(0))), {}, "'floor'"),
        (lambda t: qml.X(0) if t else None, {}, "depends on the value"),
        (lambda t: qml.evolve(qml.X(0), t), {}, "a symbol in a complex number"),
        (QuantumCircuit(), {}, "no qubits"),
        (3, {}, "expected an object"),
    ],
    ids=lambda value: value if isinstance(value, str) and ";" not in value else "",
)
def test_bad_requests(circuit, keywords, complaint):
    with pytest.raises(qbnn.QbnnError, match=complaint):
        qbnn.import_circuit(circuit, **keywords)
