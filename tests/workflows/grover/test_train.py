import json
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given

import qbnn_ir as qbnn
from benchmarks.networks import dense_task, noisy_task
from qbnn_ir.model import reference
from qbnn_ir.model.plan import SearchPlan, Stage
from qbnn_ir.model.strings import every_string, from_text
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.planning.blind.filters import allowing
from qbnn_ir.planning.blind.tries import PlainTries
from qbnn_ir.workflows.grover.ascent import Ascent
from qbnn_ir.workflows.grover.machine import Machine
from tests.models import EXAMPLES, tasks

EDGE = EXAMPLES / "edge3x3.qbnn"


def one_neuron(inputs, flipped=0):
    """Only one weight string is right on every row, and `flipped` rows contradict others."""
    rows = np.vstack([np.zeros(inputs, int), np.zeros((flipped, inputs), int)])
    listing = "\n".join(f"{''.join(map(str, row))} -> {int(i != 1)}" for i, row in enumerate(rows))
    return qbnn.loads(
        f"network net {{\ninput x[{inputs}]\noutput y = neuron(x, threshold={inputs})\n}}\n"
        f"dataset rows {{\n{listing}\n}}\ntrain net on rows"
    ).task()


def ascents(task, runs):
    """Seeded runs that share their compiled oracles, and can do nothing but measure them."""
    machine = Machine(task, Options(), "native", False, np.random.default_rng(0))
    for seed in range(runs):
        ascent, random = Ascent(task), np.random.default_rng(seed)
        ascent.climb(PlainTries(task.network.weight_count, 0.001, random), machine.shoot)
        yield ascent


def test_noisy_labels_give_a_best_string_99_times_in_100():
    task = qbnn.load(EXAMPLES / "edge2x2.qbnn").task()
    labels = task.dataset.labels.copy()
    labels[[2, 7, 11]] ^= 1
    task = replace(task, dataset=replace(task.dataset, labels=labels))
    scores = reference.scores(task, every_string(10))
    assert scores.max() < 16
    runs = list(ascents(task, 100))
    found = reference.scores(task, from_text(run.history[-1].weights for run in runs))
    assert np.sum(found == scores.max()) >= 99
    assert all(0 < run.chance_of_better <= 0.001 for run in runs)


def test_oracle_calls_grow_as_the_square_root():
    sizes = [8, 12, 16]
    calls = [np.mean([run.oracle_calls for run in ascents(one_neuron(n), 40)]) for n in sizes]
    assert np.polyfit(sizes, np.log2(calls), 1)[0] == pytest.approx(0.5, abs=0.07)


@given(tasks(max_weights=6, argmax=True))
def test_any_task_gives_the_best_string_that_meets_its_class_minimums(task):
    strings = every_string(task.network.weight_count)
    unbounded = replace(task, min_correct=0)
    scores = reference.scores(task, strings[reference.marked(unbounded, strings)])
    result = qbnn.train(task)
    assert result.correct == max(scores, default=None)
    if result.weights:
        assert reference.marked(replace(task, min_correct=max(scores)), from_text([result.weights]))
        assert result.as_good == np.sum(scores == max(scores))


@pytest.mark.parametrize("backend", ["qiskit", "cirq", "tket"])
def test_training_on_an_sdk(backend):
    result = qbnn.train(one_neuron(4), backend=backend, seed=2)
    assert result.weights == "1111"
    assert result.oracle_calls > result.measurements


def test_an_imperfect_best_is_reported_with_its_doubt():
    result = qbnn.train(one_neuron(12, flipped=2))
    assert (result.weights, result.correct, result.as_good) == ("1" * 12, 2, 1)
    assert result.calls_to_find < result.oracle_calls < result.classical_calls / 4
    assert result.classical_calls_to_find == 2048
    assert "chance of at most" in str(result)
    hasty = qbnn.train(one_neuron(12, flipped=2), confidence=0.9)
    assert hasty.oracle_calls < result.oracle_calls


def test_a_known_number_of_solutions_takes_one_measurement():
    result = qbnn.train(qbnn.load(EDGE), exact_amplification=True, solutions=30)
    assert (result.correct, result.measurements, result.oracle_calls) == (16, 1, 10)


def test_staged_training_is_the_default_and_costs_fewer_gates():
    task = noisy_task((13, 1), 48, 0.02)
    staged, plain = qbnn.train(task), qbnn.train(task, search="plain")
    assert staged.correct == plain.correct == reference.scores(task, every_string(14)).max()
    assert (staged.search, plain.search) == ("staged", "plain")
    assert 0 < staged.chance_of_better <= 0.001
    assert 0 < staged.history[-1].cx < staged.cx < plain.cx / 1.5
    assert staged.classical.correct == staged.correct
    assert reference.scores(task, from_text([staged.classical.weights])) == staged.correct


def test_a_try_costs_the_gates_of_its_compiled_search():
    task = dense_task((6, 2, 1), 30, 3)
    filters = Stage(allowing(task, [0, 1], 0), 2), Stage(allowing(task, range(2, 10), 1), 1)
    stages = (*filters, Stage(task.criterion, 3))
    shot = Machine(task, Options(), "native", False, np.random.default_rng(0)).shoot(task, stages)
    assert shot.cx == pytest.approx(
        compile_job(task, Options(), SearchPlan(stages)).cost.cx, rel=0.02
    )
    assert shot.oracle_calls == 7 * (3 * 2 + 1) + 3


def test_training_on_traced_oracles_takes_the_same_course(monkeypatch):
    task = dense_task((7, 2, 1), 30)
    direct = qbnn.train(task)
    monkeypatch.setattr("qbnn_ir.sim.sweep.marked.DIRECT_WEIGHTS", 0)
    assert qbnn.train(task).history == direct.history


def test_past_the_sweep_training_is_simulated_from_the_model(monkeypatch):
    monkeypatch.setattr("qbnn_ir.workflows.grover.machine.QUICKLY_SWEPT_WEIGHTS", 0)
    monkeypatch.setattr("qbnn_ir.workflows.grover.machine.sweep_seconds", lambda *_: 100)
    monkeypatch.setattr("qbnn_ir.workflows.grover.machine.DIRECT_WEIGHTS", 0)
    task = dense_task((7, 2, 1), 40)
    result = qbnn.train(task)
    assert (result.correct, result.found_by, result.exact) == (40, "Grover search", False)
    assert reference.scores(task, from_text([result.weights])) == 40
    assert all("with the circuit proved" in method for method in result.methods)


def test_where_no_search_can_be_simulated_annealing_gives_weights_and_says_so():
    task = dense_task((40, 3, 1), 30)
    result = qbnn.train(task)
    assert (result.correct, result.found_by, result.cx) == (30, "classical annealing", 0)
    assert reference.scores(task, from_text([result.weights])) == 30
    assert "CLASSICAL" in str(result)


def test_a_time_limit_ends_with_the_best_so_far_and_no_assurance(monkeypatch):
    clock = count(0, 0.01)
    monkeypatch.setattr("qbnn_ir.support.deadline.time", SimpleNamespace(monotonic=clock.__next__))
    task = noisy_task((14, 1), 60, 0.1)
    result = qbnn.train(task, time_limit=0.1)
    assert result.stopped == "the time limit was reached"
    assert 0 < result.measurements < 10
    assert reference.scores(task, from_text([result.weights])) == result.correct
    assert "A better string may exist" in str(result)


def test_a_noisy_backend_makes_no_claim_about_a_miss():
    task = one_neuron(2, flipped=2)
    result = qbnn.train(task, backend="ibm:fake_nairobi", confidence=0.5, objective="qubits")
    assert result.chance_of_better is None
    assert "at most" not in str(result)


def test_ctrl_c_saves_the_best_beside_an_older_file(cli, tmp_path, monkeypatch):
    shoot = Machine.shoot

    def interrupted(machine, task, stages):
        if task.min_correct:
            raise KeyboardInterrupt
        return shoot(machine, task, stages)

    monkeypatch.setattr(Machine, "shoot", interrupted)
    (older := tmp_path / "w.npz").write_bytes(b"older")
    outcome = cli("train", EDGE, "--json", "-o", older)
    result, model = json.loads(outcome.out), qbnn.load(EDGE)
    assert (outcome.status, result["interrupted"], older.read_bytes()) == (130, True, b"older")
    assert qbnn.evaluate(model, tmp_path / "w.interrupted.npz").correct == result["correct"]


def test_the_weights_are_saved_even_if_printing_fails(cli, tmp_path, monkeypatch):
    def broken(*_):
        raise qbnn.QbnnError

    monkeypatch.setattr("qbnn_ir.cli.commands.train.print_result", broken)
    assert cli("train", EDGE, "-o", tmp_path / "w.npz").status == 2
    assert qbnn.evaluate(qbnn.load(EDGE), tmp_path / "w.npz").correct == 16


def test_an_input_is_not_overwritten(cli, tmp_path):
    (model := tmp_path / "m.qbnn").write_text(EDGE.read_text())
    outcome = cli("train", model, "-o", model)
    assert (outcome.status, outcome.out, model.read_text()) == (2, "", EDGE.read_text())


def test_the_command_tests_and_exports(cli, tmp_path):
    outcome = cli("train", EDGE, "--json", "--test", "every_patch", "-o", tmp_path / "w.npz")
    result = json.loads(outcome.out)
    assert (result["correct"], result["chance_of_better"]) == (16, 0)
    assert result["classical_calls"] == round(4097 / 31)
    expected = qbnn.evaluate(qbnn.load(EDGE), result["weights"], on="every_patch")
    assert result["test"] == expected.as_dict()
    assert "".join(map(str, np.load(tmp_path / "w.npz")["edge"][0])) == result["weights"][9:]
    assert result["weights"] in cli("train", EDGE).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--on", "every_pach"], "did you mean 'every_patch'"),
        (["--confidence", 1], "confidence"),
        (["--confidence", "nan"], "confidence"),
        (["--time-limit", 0], "time_limit"),
        (["--iterations", 3], "chooses their iterations"),
        (["--exact-amplification"], "--solutions N"),
        (["--min-correct", 12], "--solutions N"),
        (["--backend", "nowhere"], "unknown backend"),
    ],
)
def test_bad_usage(cli, arguments, cause):
    outcome = cli("train", EDGE, *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
