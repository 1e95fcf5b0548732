from dataclasses import replace

import cirq
import numpy as np
import pytest
from cirq.contrib.qasm_import import circuit_from_qasm
from pytket import Circuit, OpType
from pytket.circuit import CircBox, Op, QControlBox
from pytket.passes import FullPeepholeOptimise
from pytket.qasm import circuit_from_qasm_str
from qiskit import QuantumCircuit, qasm2, qasm3, transpile
from qiskit.circuit import library
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Operator, random_unitary
from qiskit.transpiler import CouplingMap

from qbnn_ir import QbnnError, targets
from qbnn_ir.angles import as_angle
from qbnn_ir.ir.walk import unroll
from qbnn_ir.support.files import write_atomically
from qbnn_ir.targets.readers.reading import is_circuit_file, read
from tests.backends.programs import SDKS, every_gate, feed_forward, unitary_of
from tests.dense import same_up_to_phase

HEADER = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[4];\ncreg c[2];\n'


def same_as_qiskit(source, circuit):
    same = same_up_to_phase if isinstance(source, str) else np.allclose  # its QASM has no phase
    return same(unitary_of(read(source)), Operator(circuit).reverse_qargs().data)


@pytest.mark.parametrize("target", [*SDKS, "qasm2", "qasm3"])
def test_objects_and_files_come_back_as_they_went(target, tmp_path):
    backend, program = (
        targets.backend(target),
        replace(every_gate(seed=3), global_phase=as_angle(0.7)),
    )
    write_atomically(tmp_path / "circuit", backend.serialize(program))
    for source in (backend.emit(program), tmp_path / "circuit"):
        assert np.allclose(unitary_of(read(source)), unitary_of(program))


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
    assert np.allclose(unitary_of(read(circuit)), expected)
    circuit = Circuit(3).H(0).SWAP(0, 1).SWAP(1, 2).T(2).CX(2, 0)
    expected = circuit.get_unitary()
    FullPeepholeOptimise().apply(circuit)
    assert circuit.has_implicit_wireswaps
    assert np.allclose(unitary_of(read(circuit)), expected)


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
    assert np.allclose(unitary_of(read(circuit)), cirq.unitary(circuit))


def test_an_idle_cirq_qubit_does_not_shift_the_others():
    assert unroll(read(cirq.Circuit(cirq.X(cirq.LineQubit(2)))).body)[0].qubits == (2,)


@pytest.mark.parametrize(
    "content", [b"", b"QISKIT\x00\x01", b'{"cirq_type": 3}', b"{}", b"\xff\xfe\x00"]
)
def test_damaged_files(content, tmp_path):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(QbnnError, match="bad"):
        read(tmp_path / "bad")


def test_other_things_that_cannot_be_read(tmp_path):
    opaque = qasm2.loads(HEADER + "opaque magic a; magic q[0];")
    noisy = cirq.Circuit(cirq.depolarize(0.1)(cirq.LineQubit(0)))
    for source in (opaque, noisy, cirq.X, 3, tmp_path / "missing"):
        with pytest.raises(QbnnError):
            read(source)


def crossed(sdk):
    """Weight 0 is measured into bit 1, and weight 1 into bit 0. The ancilla's name sorts first."""
    text = 'OPENQASM 2.0; include "qelib1.inc"; qreg w[2]; qreg anc[1]; creg out[2]; x w[0];'
    text += "x anc; measure w[0] -> out[1]; measure w[1] -> out[0];"
    loaders = {"qasm": str, "qiskit": qasm2.loads, "tket": circuit_from_qasm_str}
    return loaders.get(sdk, circuit_from_qasm)(text)


@pytest.mark.parametrize("sdk", ["qasm", *SDKS])
def test_registers_and_the_bit_of_each_qubit_are_kept(sdk):
    program = read(crossed(sdk))
    registers, bits = dict(program.registers), [q for _, held in program.readout for q in held]
    sorts_by_name = sdk in ("cirq", "tket")
    assert list(registers) == (["anc", "w"] if sorts_by_name else ["w", "anc"])
    assert bits == list(registers["w"][::-1])


@pytest.mark.parametrize("target", [*SDKS, "qasm2", "qasm3"])
def test_a_circuit_that_was_read_is_written_with_its_own_bits(target):
    back = read(targets.backend(target).emit(read(crossed("qasm"))))
    assert back.readout == (("out", (1, 0)),)
    assert [gate.qubits for gate in unroll(back.body) if gate.name == "x"] == [(0,), (2,)]
    if target not in ("cirq", "tket"):
        assert back.registers == (("w", (0, 1)), ("anc", (2,)))


def test_registers_without_an_order_follow_their_numbers_or_else_their_qubits():
    a, b = cirq.LineQubit.range(2)
    for keys, bits in (("m2", "m10"), [0, 1]), (("m10", "m2"), [1, 0]), (("top", "low"), [0, 1]):
        circuit = cirq.Circuit(cirq.measure(a, key=keys[0]), cirq.measure(b, key=keys[1]))
        assert [held[0] for _, held in read(circuit).readout] == bits


def test_a_circuit_file_is_told_from_a_model(tmp_path):
    contents = {"a": HEADER, "b.txt": " {}", "c.qbnn": "{", "d": "# OPENQASM\nnetwork n {}"}
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
    found = [is_circuit_file(tmp_path / name) for name in [*contents, "missing.QPY", "missing"]]
    assert found == [True, True, False, False, True, False]
