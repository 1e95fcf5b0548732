import json
from dataclasses import replace

import numpy as np
import pytest
from qiskit import qasm2
from qiskit.transpiler import CouplingMap
from qiskit_aer import AerSimulator

import qbnn_ir as qbnn
from qbnn_ir import targets
from qbnn_ir.analysis.cost import cost
from qbnn_ir.angles import ONE
from qbnn_ir.ir.nodes import gate
from qbnn_ir.ir.walk import unroll
from qbnn_ir.paulis import PauliSum
from qbnn_ir.targets.protocol import Device
from qbnn_ir.targets.readers.reading import read
from qbnn_ir.targets.routing.devices import estimated_success, find_device
from qbnn_ir.targets.routing.router import route
from qbnn_ir.workflows.execution.backends import expectation, sample
from tests.backends.programs import (
    action_on_weights,
    every_gate,
    example,
    feed_forward,
    measured,
    program_of,
)
from tests.dense import same_up_to_phase
from tests.models import EXAMPLES, random_task

LATTICES = ["line", "grid", "heavy-hex"]


def fits(program, device):
    edges = find_device(device, program.width).edges
    pairs = (step.qubits[-2:] for step in unroll(program.body) if len(step.qubits) > 1)
    return all(tuple(sorted(program.layout[q] for q in pair)) in edges for pair in pairs)


@pytest.mark.parametrize("device", ["line:7", "grid:2x4", "heavy-hex:3"])
def test_routing_keeps_the_action_and_brings_the_weights_home(device):
    program = replace(every_gate(seed=6), weight_count=5)
    routed = route(program, device, seed=1)
    assert fits(routed, device)
    assert same_up_to_phase(action_on_weights(routed), action_on_weights(program))


@pytest.mark.parametrize("seed", range(9))
def test_a_routed_search_verifies(seed):
    options = {"device": LATTICES[seed % 3], "iterations": 2, "measured_uncompute": seed > 5}
    assert qbnn.verify(random_task(seed, max_weights=6, max_rows=4), **options).ok


def test_iterations_stay_rolled():
    one, two, many = (
        example("neuron2", device="line", iterations=n).cost().cx for n in (1, 2, 10**9)
    )
    assert (two, many) == (2 * one, 10**9 * one)


def test_the_seed_decides_the_routing():
    first, again, other = (route(every_gate(seed=7), "grid:3x3", seed) for seed in (1, 1, 2))
    assert (first.body, first.layout) == (again.body, again.layout)
    assert (first.body, first.layout) != (other.body, other.layout)


@pytest.mark.parametrize("seed", range(4))
def test_feed_forward_follows_a_qubit_that_moves(seed):
    star = Device("star", ((0, 1), (0, 2), (0, 3), (3, 4)))
    for device in ("line:4", star):
        routed = route(feed_forward(), device, seed)
        assert fits(routed, device)
        assert sample(routed, "qiskit", 30, seed) == {"101": 30}


def test_observables_follow_their_qubits():
    observable = PauliSum.of([(((0, "Z"), (3, "X")), ONE), (((4, "Y"),), ONE)])
    program = replace(every_gate(seed=8), observables=(observable,))
    routed = route(program, "line:6")
    expected = expectation(program, {}, "cirq").values
    assert expectation(routed, {}, "cirq").values == pytest.approx(expected)
    qiskit = targets.backend("qiskit")
    assert qiskit.expectation(routed, np.empty((1, 0))) == pytest.approx(expected)


def test_emitted_circuits_sit_on_the_devices_qubits_with_weight_i_in_bit_i():
    program = example("neuron2", device="heavy-hex:3")
    coupling = CouplingMap.from_heavy_hex(3)
    for circuit in (program.to("qiskit"), qasm2.loads(program.to("qasm2"))):
        steps = [[circuit.find_bit(q).index for q in step.qubits] for step in circuit.data]
        assert all(coupling.distance(*pair) == 1 for pair in steps if len(pair) == 2)
        assert AerSimulator().run(circuit, shots=9).result().get_counts() == {"10": 9}
    homes = list(program.compilation.program.layout[:2])
    assert program.to("qiskit").layout.final_index_layout()[:2] == homes


@pytest.mark.parametrize("target", ["qiskit", "cirq", "tket", "qasm2", "qasm3"])
def test_the_layout_travels_with_the_circuit(target):
    routed = route(replace(every_gate(seed=9, width=3), weight_count=3), "line:6", seed=3)
    assert routed.layout[:3] != (0, 1, 2)
    back = read(targets.backend(target).emit(routed), weight_count=3)
    assert same_up_to_phase(action_on_weights(back), action_on_weights(routed))


def test_a_swap_costs_one_cx_after_a_cx_on_the_same_pair():
    triangle = program_of([gate("cx", 0, 1), gate("cx", 1, 2), gate("cx", 0, 2)], 3)
    assert cost(route(triangle, "line")).cx == 4


def test_calibration_steers_the_layout_and_gives_the_chance_of_success():
    edges = ((0, 1), (1, 2))
    device = Device("uneven", edges, {(0, 1): 0.2, (1, 2): 0.01}, {0: 0.1, 1: 0.1, 2: 0.05})
    routed = route(measured(program_of([gate("cx", 0, 1)] * 3, 2), 2), device)
    assert estimated_success(routed, device) == pytest.approx(0.99**3 * 0.9 * 0.95)
    assert estimated_success(route(routed, "line"), "line") is None


@pytest.mark.parametrize(
    ("name", "width", "qubits"),
    [("line", 1, 2), ("grid", 10, 12), ("heavy-hex", 20, 57), ("ibm:fake_manila", 3, 5)],
)
def test_sizes(name, width, qubits):
    assert len(find_device(name, width).qubits) == qubits


@pytest.mark.parametrize(
    ("device", "complaint"),
    [
        ("heavyhex", "did you mean 'heavy-hex'"),
        ("grid:4", "grid:4x5"),
        ("heavy-hex:4", "odd"),
        ("line:0", "no coupled qubits"),
        ("line:3", "line:3 has 3 that are coupled"),
        ("grid:9999x9999", "too many qubits"),
        ("ibm:fake_fezz", "did you mean 'fake_fez'"),
        ("ibm:fake_armonk", "no coupling map"),
    ],
)
def test_bad_devices(cli, device, complaint):
    outcome = cli("cost", EXAMPLES / "edge2x2.qbnn", "--iterations", 1, "--device", device)
    assert (outcome.status, complaint in outcome.err) == (2, True)


def test_cost_reports_the_estimated_success_only_with_calibration_data(cli):
    def success(*flags):
        outcome = cli("cost", EXAMPLES / "neuron2.qbnn", "--max-qubits", 7, "--json", *flags)
        return json.loads(outcome.out)["estimated_success"]

    assert success() is success("--device", "line") is None
    once, twice = (success("--device", "ibm:fake_jakarta", "--iterations", n) for n in (1, 2))
    assert 0.3 < twice < once < 0.95


def test_a_small_device_gets_an_oracle_that_fits_and_any_number_of_iterations_is_costed():
    model = qbnn.load(EXAMPLES / "edge2x2.qbnn")
    assert qbnn.compile(model, iterations=1).cost().qubits > 16
    cost = qbnn.compile(model, device="ibm:fake_guadalupe", iterations=10**9).cost()
    assert (cost.qubits, cost.estimated_success) == (16, 0)
