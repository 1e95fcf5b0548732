"""`verify --circuit`: files and SDK objects, in the order and the gates that others leave."""

import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import qbnn_ir as qbnn
from qbnn_ir import targets
from qbnn_ir.angles import ONE, as_angle, evaluate
from qbnn_ir.ir.nodes import Seq, gate
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model import reference
from qbnn_ir.model.strings import from_text
from qbnn_ir.workflows.verify.command import verify_program
from tests.gate_faults import SMALL
from tests.models import EXAMPLES

EDGES = EXAMPLES / "edge2x2.qbnn"


@pytest.fixture(scope="module")
def task():
    return qbnn.load(EDGES).task()


@pytest.mark.parametrize("part", ["oracle", "all"])
@pytest.mark.parametrize("target", ["qasm2", "qasm3", "qiskit", "cirq", "tket"])
def test_a_file_that_we_wrote_passes(cli, tmp_path, target, part):
    file = tmp_path / "circuit"
    cli("compile", EDGES, "--to", target, "--part", part, "--iterations", 2, "-o", file)
    outcome = cli("verify", EDGES, "--circuit", file, "--json")
    assert (outcome.status, json.loads(outcome.out)["checked"]) == (0, 1024)


@pytest.mark.parametrize("part", ["oracle", "all"])
def test_a_file_for_another_threshold_fails_with_a_string(cli, tmp_path, task, part):
    file, options = tmp_path / "circuit.qasm", ("--iterations", 2, "--min-correct", 14)
    cli("compile", EDGES, "--to", "qasm2", "--part", part, *options, "-o", file)
    outcome = cli("verify", EDGES, "--circuit", file, "--json")
    verdict = json.loads(outcome.out)
    assert (outcome.status, verdict["ok"]) == (1, False)
    assert reference.scores(task, from_text([verdict["counterexample"]]))[0] in (14, 15)


def test_our_oracle_passes_after_qiskit_level_3(task):
    from qiskit import transpile

    circuit = qbnn.compile(task, part="oracle").to("qiskit")
    settings = {"basis_gates": ["cx", "u"], "qubits_initially_zero": False, "seed_transpiler": 1}
    assert qbnn.verify(task, transpile(circuit, optimization_level=3, **settings)).ok


def test_an_oracle_that_qiskit_routed_passes_with_its_layout():
    from qiskit import transpile
    from qiskit.transpiler import CouplingMap

    model = qbnn.loads(SMALL)
    circuit = qbnn.compile(model, part="oracle").to("qiskit")
    line = CouplingMap.from_line(circuit.num_qubits + 2)
    routed = transpile(circuit, coupling_map=line, qubits_initially_zero=False, seed_transpiler=1)
    assert routed.layout.initial_index_layout() != routed.layout.final_index_layout(False)
    assert qbnn.verify(model, routed).ok


def test_angles_rounded_to_ten_digits_pass(task):
    program = qbnn.compile(task, part="oracle", basis="cx").compilation.program
    rounded = (
        old._replace(angles=tuple(as_angle(round(evaluate(angle), 10)) for angle in old.angles))
        for old in unroll(program.body)
    )
    assert verify_program(task, replace(program, body=Seq(tuple(rounded)))).ok


@pytest.mark.parametrize("sdk", ["tket", "cirq"])
def test_our_oracle_passes_after_other_optimisers(sdk):
    task = qbnn.loads(SMALL).task()
    program = qbnn.compile(task, part="oracle").compilation.program
    verdict = verify_program(task, targets.backend(sdk).optimize(program, 0))
    assert verdict.proved
    assert 0 < verdict.marked < verdict.checked


def test_any_order_of_the_gates_passes(task):
    compiled = qbnn.compile(task, part="oracle", min_correct=13)
    gates, keys = unroll(compiled.compilation.program.body), np.random.default_rng(0).random
    order = nx.lexicographical_topological_sort(compiled.graph(), key=lambda _: keys())
    shuffled = replace(compiled.compilation.program, body=Seq(tuple(gates[i] for i in order)))
    assert list(shuffled.body.nodes) != gates
    assert verify_program(compiled.compilation.job, shuffled).ok


def test_a_fault_in_any_iteration_of_a_search_without_sections_never_passes():
    task = qbnn.loads(SMALL).task()
    program = qbnn.compile(task, iterations=3, basis="cx").compilation.program
    gates = unroll(program.body)
    assert verify_program(task, replace(program, body=Seq(tuple(gates)))).ok
    for position in np.linspace(0, len(gates) - task.network.weight_count, 12, dtype=int):
        faulty = [*gates[:position], gate("ry", 0, angle=ONE), *gates[position:]]
        assert not verify_program(task, replace(program, body=Seq(tuple(faulty)))).ok


def test_undecided_is_not_a_pass(cli, tmp_path):
    file = tmp_path / "other.qasm"
    file.write_text(
        'OPENQASM 2.0; include "qelib1.inc"; qreg q[2]; creg c[2];'
        "h q; ch q[0], q[1]; t q; cx q[1], q[0]; measure q -> c;"
    )
    outcome = cli("verify", EXAMPLES / "neuron2.qbnn", "--circuit", file, "--json")
    verdict = json.loads(outcome.out)
    assert (outcome.status, verdict["ok"]) == (1, None)
    assert "bare oracle" in verdict["reason"]


def test_a_circuit_narrower_than_the_weights_is_an_error(task):
    with pytest.raises(qbnn.QbnnError, match="2 qubits"):
        qbnn.verify(task, 'OPENQASM 2.0; include "qelib1.inc"; qreg q[2]; cz q[0], q[1];')
