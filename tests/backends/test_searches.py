"""Staged searches and bare oracles in every target, and circuits that were read."""

import re
from functools import cache

import cirq
import numpy as np
import pennylane as qml
import pytest
from cirq.contrib.qasm_import import circuit_from_qasm
from pytket import Circuit
from pytket.extensions.qiskit import tk_to_qiskit
from pytket.qasm import circuit_from_qasm_str
from qiskit import qasm2, qasm3, transpile
from qiskit.circuit.library import grover_operator
from qiskit.primitives import StatevectorSampler
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator

import qbnn_ir as qbnn
from qbnn_ir import targets
from qbnn_ir.ir.parts import with_iterations
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model import reference
from qbnn_ir.model.plan import SearchPlan, Stage
from qbnn_ir.model.strings import every_string
from qbnn_ir.model.task import Criterion
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.targets.readers.reading import read
from qbnn_ir.workflows.execution.backends import probabilities
from tests.backends.programs import SDKS
from tests.models import EXAMPLES

TASK = qbnn.loads("""
network n {
    input x[4]
    output y = neuron(x, product=xnor, threshold=3)
}
dataset d {
    1100 -> 1
    1110 -> 1
    0011 -> 0
    0101 -> 0
    1001 -> 0
    1000 -> 1
}
train n on d { min_correct = 5 }
""").task()
STRINGS = every_string(4)  # weight i is bit i of the index
MARKED = reference.marked(TASK, STRINGS)
STAGES = (
    Stage(Criterion((0, 5), (2,)), 1),
    Stage(Criterion((1, 3), (2,)), 2),
    Stage(TASK.criterion, 1),
)


@cache
def staged(**options):
    return compile_job(TASK, Options.of(objective="qubits", **options), SearchPlan(STAGES)).program


def amplified():
    """The same search with matrices, from the definition of amplitude amplification."""
    state = np.full(16, 1 / 4)
    for criterion, iterations in STAGES:
        signs = 1 - 2 * reference.marked(TASK.restricted(criterion), STRINGS)
        step = (np.eye(16) - 2 * np.outer(state, state)) * signs
        state = np.linalg.matrix_power(step, iterations) @ state
    return state**2


def on_aer(circuit):
    circuit = circuit.remove_final_measurements(inplace=False)
    circuit = transpile(circuit, basis_gates=["cx", "u"], optimization_level=0)
    circuit.save_probabilities(range(4))
    return AerSimulator().run(circuit, shots=1).result().data()["probabilities"]


def emit(target, program):
    return targets.backend(target).emit(program)


@pytest.mark.parametrize("sdk", [*SDKS, "pennylane"])
def test_each_simulator_gives_a_staged_searchs_distribution(sdk):
    assert probabilities(staged(), sdk) == pytest.approx(amplified(), abs=1e-9)


def test_a_staged_search_that_measures_its_ancillas():
    program = compile_job(
        TASK,
        Options.of(measured_uncompute=True, basis="clifford+t", objective="t"),
        SearchPlan(STAGES),
    ).program
    assert "if (" in emit("qasm3", program)
    assert probabilities(program, "qiskit") == pytest.approx(amplified(), abs=1e-9)


def test_a_planned_search_runs_alike_natively_and_on_aer():
    program = qbnn.compile(
        qbnn.load(EXAMPLES / "edge3x3.qbnn"), search="staged", objective="qubits"
    )
    assert len(program.compilation.plan.stages) > 1
    native, aer = (program.run(backend=name).success_probability for name in ("native", "qiskit"))
    assert aer == pytest.approx(native, abs=1e-9)


def test_a_staged_search_as_qasm_loads_everywhere():
    text = emit("qasm2", staged())
    assert on_aer(qasm2.loads(text, strict=True)) == pytest.approx(amplified(), abs=1e-9)
    gates = sorted(unroll(read(text).body), key=str)
    for circuit in circuit_from_qasm_str(text), circuit_from_qasm(text):
        assert sum(g.name == "cx" for g in unroll(read(circuit).body)) == sum(
            g.name == "cx" for g in gates
        )
    assert on_aer(qasm3.loads(emit("qasm3", staged()))) == pytest.approx(amplified(), abs=1e-9)


@pytest.mark.parametrize("target", [*SDKS, "qasm2", "qasm3"])
@pytest.mark.parametrize("device", [None, "line"])
def test_a_staged_search_reads_back_with_all_its_gates(target, device):
    program = with_iterations(
        staged(basis="cx", device=device), 1, 18 if target == "qasm3" else 1, 1
    )
    back = read(emit(target, program))
    assert back.readout == (("c", (0, 1, 2, 3)),)
    for qubit in range(program.width):
        ours, theirs = (
            [g.qubits for g in unroll(p.body) if g.name == "cx" and qubit in g.qubits]
            for p in (program, back)
        )
        assert ours == theirs


def test_a_staged_search_stays_small_however_long_it_runs():
    long = with_iterations(staged(), 300, 1000, 10**6)
    assert len(emit("qasm3", long)) < 3 * len(emit("qasm3", staged()))
    assert len(emit("qiskit", long)) < 100
    assert len(targets.backend("cirq").emit(with_iterations(long, 20, 20, 20))) < 100


def on_weights(target, program, width):
    """What the target's own simulator makes of the uniform state, with qubit i as bit i."""
    circuit, ancillas = program.to(target), program.compilation.program.width - width
    start = np.kron(np.ones(2**width), np.eye(1, 2**ancillas)[0]) / 2 ** (width / 2) + 0j
    if target in ("qiskit", "qasm3"):
        circuit = qasm3.loads(circuit) if target == "qasm3" else circuit
        end = Statevector(start).reverse_qargs().evolve(circuit).reverse_qargs().data
    elif target == "cirq":
        end = circuit.final_state_vector(initial_state=start, dtype=complex)
    elif target == "tket":
        opening = Circuit()
        for qubit in circuit.qubits[:width]:
            opening.add_qubit(qubit)
            opening.H(qubit)
        end = (opening >> circuit).get_statevector()
    else:
        end = qml.QNode(
            lambda: (qml.StatePrep(start, range(width + ancillas)), circuit(), qml.state())[-1],
            qml.device("default.qubit"),
        )()
    return end.reshape(2**width, -1)[:, 0].reshape((2,) * width).T.ravel() * 2 ** (width / 2)


@cache
def oracle(part):
    return qbnn.compile(TASK, part=part, objective="depth", basis="cx", max_qubits=10)


@pytest.mark.parametrize("target", [*SDKS, "qasm3", "pennylane"])
@pytest.mark.parametrize("part", ["oracle", "controlled-oracle"])
def test_an_oracle_has_exactly_its_signs(target, part):
    signs = 1 - 2 * MARKED
    expected = signs if part == "oracle" else np.concatenate([np.ones(16), signs])
    assert on_weights(target, oracle(part), 4 + (part != "oracle")) == pytest.approx(expected)


def test_an_oracles_qasm3_has_no_angle_that_a_reader_could_wrap():
    text = oracle("oracle").to("qasm3")
    angles = [float(angle.strip("()")) for angle in re.findall(r"r[xyz]\((.*)\) q", text)]
    assert angles and all(0 <= angle < 2 * np.pi for angle in angles) and "u3" not in text


@pytest.mark.parametrize(
    ("part", "extra"),
    [("oracle", []), ("controlled-oracle", ["q_control"]), ("bit-oracle", ["q_flag"])],
)
def test_an_oracles_registers_keep_their_order_in_every_sdk(part, extra):
    text = oracle(part).to("qasm2")
    circuits = [oracle(part).to(target) for target in ("qiskit", "tket", "qasm3")]
    for circuit in *circuits, circuit_from_qasm(text), circuit_from_qasm_str(text):
        registers = read(circuit).registers
        assert [name for name, _ in registers] == ["q", *extra, "q_work"]
        assert registers[0][1] == (0, 1, 2, 3)


def test_qiskits_grover_operator_reflects_about_the_weights_alone():
    operator = grover_operator(oracle("oracle").to("qiskit"))
    circuit = operator.copy_empty_like()
    circuit.h(range(4))
    chances = Statevector(circuit.compose(operator)).probabilities(range(4))
    assert chances[MARKED].sum() == pytest.approx(
        np.sin(3 * np.arcsin(np.sqrt(MARKED.mean()))) ** 2
    )


READ = """OPENQASM 3; include "stdgates.inc"; input float a; qubit[4] w; bit[2] out; bit last;
rx(a) w[0]; cx w[0], w[3]; cx w[3], w[1]; x w[3]; cx w[0], w[2]; x w[2]; cx w[1], w[2];
out[1] = measure w[1]; out[0] = measure w[3]; last = measure w[2];"""


@pytest.mark.parametrize("target", [*SDKS, "qasm2", "qasm3"])
@pytest.mark.parametrize("device", [None, "line"])
def test_a_compiled_file_measures_into_the_same_bits(target, device):
    program = qbnn.compile(
        READ if target != "qasm2" else READ.replace("input float a", "float a = pi"), device=device
    )
    circuit = program.to(target)
    if target == "cirq":
        result = cirq.Simulator().run(circuit, {"a": np.pi}).measurements
        assert (result["out"].tolist(), result["last"].tolist()) == ([[0, 1]], [[1]])
        return
    if target == "tket":
        circuit.symbol_substitution(dict.fromkeys(circuit.free_symbols(), np.pi))
        circuit = tk_to_qiskit(circuit)
    circuit = {"qasm2": qasm2.loads, "qasm3": qasm3.loads}.get(target, lambda c: c)(circuit)
    circuit = circuit.assign_parameters([np.pi] * circuit.num_parameters)
    data = StatevectorSampler().run([circuit], shots=1).result()[0].data
    assert (data["out"].get_bitstrings(), data["last"].get_bitstrings()) == (["10"], ["1"])
