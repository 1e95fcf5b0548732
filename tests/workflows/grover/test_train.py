import json
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given

import qbnn_ir as qbnn
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string, from_text
from qbnn_ir.options import Options
from qbnn_ir.workflows.grover.sampler import Search
from qbnn_ir.workflows.grover.train import ascend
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

    @cache
    def search(score):
        return SimpleNamespace(measure=Search.for_score(task, score, Options()).measure)

    return [ascend(task, search, np.random.default_rng(seed), 0.999) for seed in range(runs)]


def test_noisy_labels_give_a_best_string_99_times_in_100():
    task = qbnn.load(EXAMPLES / "edge2x2.qbnn").task()
    labels = task.dataset.labels.copy()
    labels[[2, 7, 11]] ^= 1
    task = replace(task, dataset=replace(task.dataset, labels=labels))
    scores = reference.scores(task, every_string(10))
    assert scores.max() < 16
    runs = ascents(task, 100)
    found = reference.scores(task, from_text(run.history[-1].weights for run in runs))
    assert np.sum(found == scores.max()) >= 99
    assert all(0 < run.chance_of_better <= 0.001 for run in runs)


def test_oracle_calls_grow_as_the_square_root():
    sizes = [8, 12, 16]
    calls = [np.mean([run.oracle_calls for run in ascents(one_neuron(n), 40)]) for n in sizes]
    assert np.polyfit(sizes, np.log2(calls), 1)[0] == pytest.approx(0.5, abs=0.07)


@given(tasks(max_weights=6))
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
