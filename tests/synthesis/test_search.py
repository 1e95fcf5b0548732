import json
import re
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import qbnn_ir as qbnn
from benchmarks.networks import dense_task, reference_case
from qbnn_ir.ir.walk import unroll
from qbnn_ir.workflows.verify.command import verify_program
from tests.models import EXAMPLES, tasks

OBJECTIVES = ("cx", "t", "depth", "qubits")


def once(task, **options):
    return qbnn.compile(task, iterations=1, **options)


def least_qubits(task, **options):
    with pytest.raises(qbnn.QbnnError, match="too few") as refusal:
        once(task, max_qubits=1, **options).cost()
    return int(re.search(r"--max-qubits (\d+)", str(refusal.value))[1])


@pytest.mark.parametrize("objective", OBJECTIVES)
@settings(max_examples=12, phases=[Phase.generate])
@given(
    tasks(argmax=True).filter(lambda task: task.network.weight_count > 1),
    st.sampled_from(["native", "cx", "clifford+t"]),
    st.booleans(),
)
def test_any_budget_is_honoured_and_more_is_never_worse(objective, task, basis, measured):
    options = {"objective": objective, "basis": basis, "measured_uncompute": measured}
    least, costs = least_qubits(task, **options), []
    with pytest.raises(qbnn.QbnnError, match=f"--max-qubits {least} "):
        once(task, max_qubits=least - 1, **options).cost()
    for budget in (least, least + 2, least + 7, 200):
        program = once(task, max_qubits=budget, **options)
        assert program.compilation.cost.qubits <= budget
        assert verify_program(task, program.compilation.program).ok
        costs.append(getattr(program.compilation.cost, objective))
    assert costs == sorted(costs, reverse=True)


@pytest.mark.parametrize(
    ("case", "budget", "half_of_baseline"),
    [("edge2x2", 26, 798), ("edge3x3", 27, 865), ("majority5", 33, 2502), ("majority5", 617, 2173),
     ("perceptron16", 42, 4702), ("perceptron16", 1039, 3583)],
)  # fmt: skip
def test_half_the_cx_of_the_tuned_circuit(case, budget, half_of_baseline):
    assert once(reference_case(case), max_qubits=budget).cost().cx <= half_of_baseline


@pytest.mark.parametrize(
    ("case", "budget", "tuned"), [("edge2x2", 169, 305), ("edge3x3", 111, 183)]
)
def test_a_fifth_shallower_than_the_tuned_wide_circuit(case, budget, tuned):
    options = {"objective": "depth", "basis": "cx", "max_qubits": budget}
    assert once(reference_case(case), **options).cost().depth <= tuned / 1.25


@pytest.mark.parametrize("objective", ["cx", "t"])
def test_each_further_qubit_helps_or_does_no_harm(objective):
    task = reference_case("edge2x2")
    budgets = range(least_qubits(task, objective=objective), 32)
    costs = [once(task, max_qubits=budget, objective=objective).cost() for budget in budgets]
    values = [getattr(cost, objective) for cost in costs]
    assert values == sorted(values, reverse=True) and values[0] > values[-1]


def test_a_narrow_oracle_that_cancels_well_is_not_passed_over():
    model = qbnn.load(Path(__file__).with_name("more_qubits_worse.qbnn"))
    options = {"objective": "t", "basis": "clifford+t", "measured_uncompute": True}
    budgets = range(least_qubits(model, **options), 20)
    counts = [once(model, max_qubits=b, **options).compilation.cost.t for b in budgets]
    assert counts == sorted(counts, reverse=True) and counts[0] <= 148


def test_too_many_distinct_rows_are_refused_before_the_work():
    network = "network n {\n input x[18]\n output y = neuron(x, threshold=18)\n}\n"
    model = qbnn.loads(network + "dataset d {\n" + "1" * 18 + " -> 1\n else -> 0\n}\ntrain n on d")
    with pytest.raises(qbnn.QbnnError, match="too many distinct rows in an oracle: 262,144"):
        once(model).cost()


def test_an_oracle_with_no_scratch_leaves_the_diffuser_a_qubit_to_be_exact():
    task = dense_task((5, 1), rows=2, errors=2)  # every string is marked
    assert least_qubits(task, basis="clifford+t") == 6
    assert once(task, basis="clifford+t", objective="qubits").cost().t == 4 * 4 + 7
    assert once(task, basis="clifford+t", part="oracle", max_qubits=5).cost().t == 0


def test_a_network_too_large_to_write_out_is_costed_with_a_bound_on_its_depth():
    task = dense_task((200, 40, 1), rows=200, errors=20)
    cost = once(task).cost()
    assert cost.gates > 20_000_000 and not cost.depth_is_exact
    assert cost.gates / cost.qubits < cost.two_qubit_depth <= cost.depth < cost.gates / 10


def test_clifford_t_needs_no_rotation_even_for_phase_estimation():
    program = once(reference_case("edge3x3"), basis="clifford+t", method="qpe")
    names = {gate.name for gate in unroll(program.compilation.program.body)}
    assert names <= {"h", "s", "sdg", "t", "tdg", "x", "y", "z", "cx", "measure"}


def test_measurement_halves_the_t_count():
    options = {"objective": "t", "max_qubits": 200}
    plain = once(reference_case("edge3x3"), **options).compilation.cost
    measured = once(reference_case("edge3x3"), measured_uncompute=True, **options).compilation.cost
    assert measured.t <= 0.51 * plain.t


def test_the_same_model_gives_the_same_circuit():
    assert once(reference_case("majority5")).to("ir") == once(reference_case("majority5")).to("ir")


def test_a_model_of_over_100_weights_is_right_at_the_threshold():
    task = dense_task((36, 3, 1), rows=8, errors=1, seed=1)
    verdict = verify_program(task, once(task).compilation.program, samples=128)
    assert verdict.proved


def test_the_frontier_falls_and_each_point_can_be_had(cli, tmp_path):
    file, plot = EXAMPLES / "edge2x2.qbnn", tmp_path / "frontier.svg"
    outcome = cli("cost", file, "--frontier", "--iterations", 1, "--json", "-o", plot)
    points = [(p["qubits"], p["cx"]) for p in json.loads(outcome.out)["frontier"]]
    assert len(points) > 3 and points[0][0] == least_qubits(reference_case("edge2x2"))
    assert points == sorted(points) == sorted(points, key=lambda point: -point[1])
    assert all(once(reference_case("edge2x2"), max_qubits=q).cost().cx == cx for q, cx in points)
    assert "qubit budget" in plot.read_text()
