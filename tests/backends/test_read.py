import math

import cirq
import numpy as np
import pytest
from pytket import Circuit, OpType
from pytket.circuit import CircBox, Op, QControlBox
from pytket.passes import FullPeepholeOptimise
from qiskit import QuantumCircuit, qasm2, qasm3, transpile
from qiskit.circuit import Parameter, library
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Operator, random_unitary
from qiskit.transpiler import CouplingMap

from qbnn_ir import QbnnError, targets
from qbnn_ir.ir.walk import unroll
from qbnn_ir.support.files import write_atomically
from qbnn_ir.targets.readers.reading import read
from tests.backends.programs import SDKS, every_gate, feed_forward, unitary_of
from tests.dense import same_up_to_phase

HEADER = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[4];\ncreg c[2];\n'


def same_as_qiskit(source, circuit):
    return same_up_to_phase(unitary_of(read(source)), Operator(circuit).reverse_qargs().data)


@pytest.mark.parametrize("target", [*SDKS, "qasm2", "qasm3"])
def test_objects_and_files_come_back_as_they_went(target, tmp_path):
    backend, program = targets.backend(target), every_gate(seed=3)
    write_atomically(tmp_path / "circuit", backend.serialize(program))
    for source in (backend.emit(program), tmp_path / "circuit"):
        assert same_up_to_phase(unitary_of(read(source)), unitary_of(program))


@pytest.mark.parametrize("target", [*SDKS, "qasm2", "qasm3"])
def test_feed_forward_comes_back(target):
    back = read(targets.backend(target).emit(feed_forward()))
    assert back.weight_count == 3
    assert sorted(unroll(back.body)) == sorted(unroll(feed_forward().body))
    assert targets.backend("qiskit").sample(back, 30, 1) == {"101": 30}


@pytest.mark.parametrize("seed", range(4))
def test_qiskit_circuits_and_their_qasm(seed):
    circuit = random_circuit(5, 12, seed=seed)
    for source in (circuit, qasm2.dumps(circuit), qasm3.dumps(circuit)):
        assert same_as_qiskit(source, circuit)


@pytest.mark.parametrize("legacy", qasm2.LEGACY_CUSTOM_INSTRUCTIONS, ids=lambda gate: gate.name)
def test_every_gate_of_qiskits_qelib(legacy):
    angles = ", ".join(["2", "0.4", "-1.1", "0.7"][: legacy.num_params])
    qubits = ", ".join(f"q[{qubit}]" for qubit in range(legacy.num_qubits))
    declaration = "opaque delay(t) q;" * (legacy.name == "delay")
    text = HEADER.replace("[4]", "[5]") + f"{declaration}{legacy.name}({angles}) {qubits};"
    assert same_as_qiskit(text, QuantumCircuit.from_qasm_str(text))


def test_composite_qiskit_operations():
    circuit = QuantumCircuit(4)
    circuit.mcx([0, 1, 2], 3, ctrl_state=1)
    circuit.cx(2, 0, ctrl_state=0)
    circuit.append(library.QFTGate(3), [2, 0, 1])
    circuit.append(library.SGate().control(2, annotated=True), [3, 1, 0])
    circuit.append(library.RYGate(0.3).control(3, annotated=False), [3, 1, 0, 2])
    circuit.unitary(random_unitary(4, seed=1), [1, 3])
    impostor = QuantumCircuit(2, name="swap")
    impostor.cx(0, 1)
    circuit.append(impostor.to_gate(), [0, 1])
    looped = circuit.copy()
    with looped.for_loop(range(3)) as index:
        looped.rx(index, 0)
    circuit.rx(3, 0)
    assert same_as_qiskit(looped, circuit)


@pytest.mark.parametrize("coupling", [None, CouplingMap.from_line(4)])
def test_layouts_are_undone(coupling):
    circuit = random_circuit(4, 6, max_operands=2, seed=5)
    circuit.swap(0, 2)
    circuit.swap(1, 2)
    result = transpile(circuit, basis_gates=["cx", "u"], coupling_map=coupling, seed_transpiler=2)
    assert result.layout.final_index_layout() != [0, 1, 2, 3]
    assert same_as_qiskit(result, circuit)


def test_tket_boxes_and_implicit_swaps():
    circuit = Circuit(4).H(0).CX(0, 1).SWAP(0, 1).SWAP(1, 2).T(2).ECR(2, 3).PhasedX(0.3, 0.2, 1)
    circuit.add_gate(CircBox(Circuit(2).ZZMax(0, 1).V(0)), [3, 0])
    circuit.add_gate(QControlBox(Op.create(OpType.X), 3, 4), [0, 1, 2, 3])
    expected = circuit.get_unitary()
    assert same_up_to_phase(unitary_of(read(circuit)), expected)
    circuit = Circuit(3).H(0).SWAP(0, 1).SWAP(1, 2).T(2).CX(2, 0)
    expected = circuit.get_unitary()
    FullPeepholeOptimise().apply(circuit)
    assert circuit.has_implicit_wireswaps
    assert same_up_to_phase(unitary_of(read(circuit)), expected)


def test_cirq_operations():
    a, b, c, d = qubits = cirq.LineQubit.range(4)
    circuit = cirq.testing.random_circuit(qubits, 8, 0.9, random_state=1)
    circuit += [
        cirq.X(d).controlled_by(a, b, c, control_values=[1, 0, 0]),
        cirq.rz(0.4)(a).controlled_by(b, c),
        cirq.qft(c, a, b),
        cirq.CircuitOperation(cirq.FrozenCircuit(cirq.FSimGate(0.3, 0.2)(a, d)), repetitions=3),
        cirq.MatrixGate(cirq.testing.random_unitary(4, random_state=2))(b, d),
        cirq.CCX(a, b, c) ** 0.3,
        cirq.CNOT(a, b) ** 0.7,
    ]
    assert same_up_to_phase(unitary_of(read(circuit)), cirq.unitary(circuit))


def test_an_idle_cirq_qubit_does_not_shift_the_others():
    assert unroll(read(cirq.Circuit(cirq.X(cirq.LineQubit(2)))).body)[0].qubits == (2,)


def test_a_files_own_definition_wins():
    text = HEADER + "gate rccx a, b, c { x c; }\nrccx q[0], q[1], q[2];"
    assert [(gate.name, gate.qubits) for gate in unroll(read(text).body)] == [("x", (2,))]


def test_qasm3_loops_modifiers_and_broadcasts():
    text = """OPENQASM 3; include "stdgates.inc"; /* a; b */ const int n = 3;
        qubit[n] q; qubit t; h q; gphase(0.1);
        for int i in [0:n - 2] { cp(π / 2 ** (i + 1)) q[i], q[i + 1]; }
        negctrl @ ctrl(2) @ x q[0], q[1], q[-1], t; inv @ ctrl @ rz(sin(1)) t, q[0];"""
    circuit = QuantumCircuit(4)
    circuit.h(range(3))
    circuit.cp(math.pi / 2, 0, 1)
    circuit.cp(math.pi / 4, 1, 2)
    circuit.mcx([0, 1, 2], 3, ctrl_state=0b110)
    circuit.crz(-np.sin(1), 3, 0)
    assert same_as_qiskit(text, circuit)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("hh q[0];", "unknown gate 'hh'"),
        ("h r[0];", "unknown register 'r'"),
        ("h q[4];", "outside a register"),
        ("cx q[0];", "takes 0 angles and 2 qubits"),
        ("cx q[0], q[0];", "twice on one qubit"),
        ("rz(theta) q[0];", "the symbol 'theta'"),
        ("rz(1 / 0) q[0];", "as a real number"),
        ("rz(9 ^ 9 ^ 9) q[0];", "as a real number"),
        ("rz(1e999) q[0];", "not a finite number"),
        ("rz(sin) q[0];", "as a real number"),
        ("h q[0]", "no closing ';'"),
        ("gate g a { h a;", "never closed"),
        ("qreg wide[99999999999];", "too many qubits"),
        ("if (c == 2) x q[0];", "cannot read"),
        ("if (c == 1) x q[0];", "one bit is 1"),
        ("while (true) { h q; }", "cannot read this statement"),
        ("for int i in [0:99999999999] { h q; }", "too many gates"),
    ],
)
def test_bad_qasm_is_explained_with_its_line(line, complaint):
    with pytest.raises(QbnnError, match=f"(?s):5: .*{complaint}"):
        read(HEADER + line)


def test_a_gate_that_calls_itself():
    with pytest.raises(QbnnError, match="nested too deeply"):
        read(HEADER + "gate g a { g a; } g q[0];")


@pytest.mark.parametrize(
    "content", [b"", b"QISKIT\x00\x01", b'{"cirq_type": 3}', b"{}", b"\xff\xfe\x00"]
)
def test_damaged_files(content, tmp_path):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(QbnnError, match="bad"):
        read(tmp_path / "bad")


def test_other_things_that_cannot_be_read(tmp_path):
    symbolic, opaque = QuantumCircuit(1), qasm2.loads(HEADER + "opaque magic a; magic q[0];")
    symbolic.rx(Parameter("a"), 0)
    noisy = cirq.Circuit(cirq.depolarize(0.1)(cirq.LineQubit(0)))
    for source in (symbolic, opaque, noisy, cirq.X, 3, tmp_path / "missing"):
        with pytest.raises(QbnnError):
            read(source)
