import json
import math
import sys
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import cirq
import numpy as np
import pennylane as qml
import pytest
from cirq.contrib.qasm_import import circuit_from_qasm
from pytket import Circuit, OpType
from pytket.qasm import circuit_from_qasm_str
from qiskit import qasm2, qasm3, qpy
from qiskit.quantum_info import Operator
from qiskit_aer import AerSimulator

import qbnn_ir as qbnn
from qbnn_ir import targets
from qbnn_ir.angles import as_angle, pi_times
from qbnn_ir.ir.nodes import Repeat, gate
from qbnn_ir.ir.program import Program
from tests.backends.programs import (
    every_gate,
    example,
    feed_forward,
    measured,
    program_of,
    unitary_of,
)
from tests.dense import same_up_to_phase
from tests.models import EXAMPLES


def emit(target, program):
    return targets.backend(target).emit(program)


def in_qiskit(circuit):
    return Operator(circuit).reverse_qargs().data


LOADERS = {
    "qiskit": ("qiskit", in_qiskit),
    "cirq": ("cirq", cirq.unitary),
    "tket": ("tket", Circuit.get_unitary),
    "pennylane": ("pennylane", lambda function: qml.matrix(function, range(5))()),
    "qasm2 in strict qiskit": ("qasm2", lambda text: in_qiskit(qasm2.loads(text, strict=True))),
    "qasm2 in cirq": ("qasm2", lambda text: cirq.unitary(circuit_from_qasm(text))),
    "qasm2 in tket": ("qasm2", lambda text: circuit_from_qasm_str(text).get_unitary()),
    "qasm3 in qiskit": ("qasm3", lambda text: in_qiskit(qasm3.loads(text))),
}


@pytest.mark.parametrize("loader", LOADERS)
def test_every_gate_means_the_same_in_the_sdk(loader):
    target, matrix_of = LOADERS[loader]
    program = replace(every_gate(seed=1), global_phase=as_angle(0.7))
    same = same_up_to_phase if target == "qasm2" else np.allclose
    assert same(matrix_of(emit(target, program)), unitary_of(program))


def test_idle_qubits_are_kept_and_wires_stay_in_numerical_order():
    program = program_of([gate("x", 10)], 12)
    assert emit("qiskit", program).num_qubits == 12
    assert sorted(emit("cirq", program).all_qubits()) == cirq.LineQubit.range(12)
    circuit = emit("tket", program)
    assert circuit.qubits.index(circuit.get_commands()[0].qubits[0]) == 10
    assert circuit.n_qubits == 12


@pytest.mark.parametrize(("target", "loads"), [("qasm2", qasm2.loads), ("qasm3", qasm3.loads)])
def test_qasm_keeps_every_digit_of_an_angle(target, loads):
    angles = [pi_times(Fraction(1, 2**45)), as_angle(1e-20), as_angle(-1 / 3)]
    text = emit(target, program_of([gate("rz", 0, angle=angle) for angle in angles], 1))
    loaded = loads(text, strict=True) if target == "qasm2" else loads(text)
    assert [step.params[0] for step in loaded.data] == [math.pi / 2**45, 1e-20, -1 / 3]


def test_feed_forward_survives_every_route_into_qiskit():
    program = feed_forward()
    circuits = [
        qasm2.loads(emit("qasm2", program), strict=True),
        qasm3.loads(emit("qasm3", program)),
        qasm2.loads(qasm2.dumps(emit("qiskit", program))),
    ]
    for circuit in circuits:
        counts = AerSimulator().run(circuit, shots=50, seed_simulator=1).result().get_counts()
        assert {bits.split()[-1] for bits in counts} == {"101"}


def test_feed_forward_in_qasm2_loads_in_cirq_and_tket():
    text = emit("qasm2", feed_forward())
    records = cirq.Simulator(seed=1).run(circuit_from_qasm(text), repetitions=20).records
    assert [set(records[f"c_{bit}"].ravel()) for bit in range(3)] == [{1}, {0}, {1}]
    assert circuit_from_qasm_str(text).n_gates_of_type(OpType.Conditional) == 6


def test_a_result_of_more_than_32_bits_loads_in_tket_with_its_default_settings():
    text = emit("qasm2", measured(program_of([gate("x", 33)], 40), 40))
    assert len(circuit_from_qasm_str(text).bits) == 40
    circuit = qasm2.loads(text)
    reads = [(step.qubits[0], step.clbits[0]) for step in circuit.data[1:]]
    assert reads == list(zip(circuit.qubits, circuit.clbits, strict=True))


@pytest.mark.parametrize("target", ["qiskit", "cirq", "tket", "qasm2", "qasm3"])
def test_too_many_gates_are_refused_before_unrolling(target):
    with pytest.raises(qbnn.QbnnError, match="too many gates to write out"):
        emit(target, Program("long", 1, Repeat(10**12, gate("x", 0))))


def test_the_circuit_is_flat_and_as_large_as_its_cost():
    program = example("edge2x2", iterations=3, basis="cx")
    cx = program.cost().cx
    assert program.to("qiskit").count_ops()["cx"] == cx
    assert program.to("qiskit").depth() == program.cost().depth
    assert program.to("tket").n_2qb_gates() == cx
    assert sum(op.gate == cirq.CNOT for op in program.to("cirq").all_operations()) == cx
    assert program.to("qasm2").count("\ncx ") == program.to("qasm3").count("\ncx ") == cx


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_each_sdk_loads_its_file(cli, tmp_path, level):
    for target in ("qiskit", "cirq", "tket"):
        outcome = cli(
            "compile", EXAMPLES / "neuron2.qbnn", level, "--to", target, "-o", tmp_path / target
        )
        assert outcome.status == 0
    program = example("neuron2", optimize=int(level[-1]))
    with (tmp_path / "qiskit").open("rb") as stream:
        assert qpy.load(stream)[0].count_ops() == program.to("qiskit").count_ops()
    assert cirq.read_json(tmp_path / "cirq") == program.to("cirq")
    assert Circuit.from_dict(json.loads((tmp_path / "tket").read_text())) == program.to("tket")


def test_a_missing_sdk_gives_the_install_command(cli, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("qbnn_backends.tket")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pytket", None)
    outcome = cli("compile", EXAMPLES / "neuron2.qbnn", "--to", "tket")
    assert outcome.status == 2
    assert 'pip install ".[tket]"' in outcome.err


def test_a_misspelt_target_is_corrected(cli):
    outcome = cli("compile", EXAMPLES / "neuron2.qbnn", "--to", "qiskitt")
    assert (outcome.status, "did you mean 'qiskit'" in outcome.err) == (2, True)


@pytest.mark.parametrize("sdk", ["qiskit", "cirq", "tket"])
def test_a_file_that_would_exhaust_the_memory_is_refused(sdk, cli, monkeypatch, tmp_path):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**9))
    flags = "--iterations", 100_000, "--to", sdk, "-o", tmp_path / "out"
    outcome = cli("compile", EXAMPLES / "neuron2.qbnn", *flags)
    assert outcome.status == 2 and "gates, and 1 GB is free" in outcome.err
