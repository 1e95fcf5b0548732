"""Every classical method, against the reference evaluator and against each other."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import qbnn_ir as qbnn
from benchmarks.networks import dense_task, write_task
from qbnn_ir.classical import blocks, counting, estimation, prefixes, scoring, walks
from qbnn_ir.classical import patterns as classical_patterns
from qbnn_ir.classical.annealing import anneal
from qbnn_ir.classical.best import best_score
from qbnn_ir.classical.counting import count_strings
from qbnn_ir.classical.exhaustive import sweep_model
from qbnn_ir.classical.folding import fold
from qbnn_ir.classical.patterns import count_patterns
from qbnn_ir.classical.votes import count_by_votes
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string, from_text, to_text
from qbnn_ir.planning.blind.filters import allowing
from tests.models import EXAMPLES, tasks

SEEDS = st.integers(0, 2**32)
ANY_TASK = tasks(max_weights=14, max_rows=80, argmax=True)


def taught(network, random, rows, weighted=False):
    """Rows labelled by a random string, with a slack and sometimes a class minimum."""
    inputs = random.integers(0, 2, (rows, network.input_count), np.uint8)
    teacher = random.integers(0, 2, (1, network.weight_count), np.uint8)
    labels = reference.predict(network, teacher, inputs)[0]
    task = dense_task((2, 1), 2)
    points = random.integers(1, 6 if weighted else 2, rows)
    dataset = replace(task.dataset, inputs=inputs, labels=labels, points=points)
    minimum = dataset.total - int(random.integers(0, dataset.total // 4 + 1))
    first = tuple(labels[0].tolist())
    by_class = {first: int(points[(labels == first).all(axis=1)].sum())} if weighted else {}
    return replace(
        task, network=network, dataset=dataset, min_correct=minimum, class_minimums=by_class
    )


def network_of(body):
    return next(iter(qbnn.loads(f"network n {{\n{body}\n}}").networks.values()))


@settings(max_examples=60)
@given(ANY_TASK)
def test_numpy_the_sweep_and_the_walk_score_as_the_reference_does(task):
    width, model = task.network.weight_count, fold(task)
    strings = every_string(max(width, blocks.LANE_BITS))[:, :width].copy()
    marked, scores = reference.marked(task, strings), reference.scores(task, strings)
    assert (scoring.passes(model, strings) == marked).all()
    assert (scoring.scores(model, strings) == np.where(marked, scores, -1)).all()
    marks = blocks.block_marks(blocks.tabulate(model), np.arange(len(strings) >> blocks.LANE_BITS))
    assert (scoring.to_bits(marks.ravel(), len(strings)) == marked).all()
    assert count_strings(task).marked == marked[: 1 << width].sum()

    walkers, random = strings[:40].copy(), np.random.default_rng(0)
    walked = walks.walk(walks.landscape(model), walkers, model.slacks, np.ones(1), 30, random)
    correct = reference.correct_rows(task.network, walkers, task.dataset)
    short = sum(np.maximum(goal.minimum - correct @ goal.points, 0) for goal in task.goals)
    assert (walked.energies == short).all()


@given(ANY_TASK)
def test_the_best_score_and_annealing(task):
    strings, unbounded = every_string(task.network.weight_count), replace(task, min_correct=0)
    expected = max(
        reference.scores(task, strings[reference.marked(unbounded, strings)]), default=None
    )
    assert best_score(task).exact
    for found in best_score(task), anneal(task, target=expected, evaluations=200_000):
        assert found.correct == expected
        if found.weights:
            assert reference.marked(replace(task, min_correct=expected), from_text([found.weights]))


@pytest.mark.parametrize(
    "body",
    [
        "input x[4]\nh = dense(x, units=4)\noutput y = neuron(h)",
        "input x[5]\nh = dense(x, units=3, product=xnor)\n"
        "output y = neuron(h, threshold=trainable)",
        "input x[3]\nh = dense(x, units=3, threshold=trainable)\n"
        "output y = neuron(h, weights=[0, 1, 0])",
        "input x[4]\ninput z[3]\nh = dense(x, units=2)\ng = neuron(z)\noutput y = neuron(h, g, z)",
        "input x[10]\nh = dense(x, units=2)\noutput y = neuron(h, threshold=1)",
    ],
)
@settings(max_examples=8)
@given(SEEDS)
def test_counting_by_votes_agrees_with_the_sweep(body, seed):
    random = np.random.default_rng(seed)
    task = taught(network_of(body), random, int(random.integers(4, 90)), weighted=seed % 2)
    tally = count_by_votes(fold(task), 60)
    assert tally.count == sweep_model(task, [task.criterion]).counts[1]
    assert reference.marked(task, tally.draw(50, random)).all()


@pytest.mark.parametrize(
    "body",
    [
        "input x[5]\noutput y = argmax(x, units=4)",
        "input x[4]\noutput y = argmax(x, units=3, bias=trainable)",
        "input x[7]\noutput y = dense(x, units=3)",
    ],
)
@settings(max_examples=6)
@given(SEEDS)
def test_counting_by_prefixes_agrees_with_the_sweep(body, seed):
    random = np.random.default_rng(seed)
    task = taught(network_of(body), random, int(random.integers(4, 40)), weighted=seed % 2)
    assume(task.dataset.labels.any())  # rows of the first class all need the first weights
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prefixes, "_SWEPT_WEIGHTS", 0)
        live = prefixes.count_by_prefixes(fold(task), 60)
    assert live.count == sweep_model(task, [task.criterion]).counts[1]
    assert reference.marked(task, live.draw(50, random)).all()


def test_draws_by_votes_are_uniform():
    task = dense_task((3, 3, 1), 6, 0, seed=1)
    tally = count_by_votes(fold(task), 60)
    times = Counter(to_text(tally.draw(400 * tally.count, np.random.default_rng(0))))
    assert len(times) == tally.count > 20
    assert 300 < min(times.values()) <= max(times.values()) < 500


def test_patterns_are_exact_when_swept_and_close_when_sampled(monkeypatch):
    task = dense_task((6, 3, 1), 50, 4)
    criteria = [allowing(task, range(3), 0), allowing(task, range(2, 14), 1), task.criterion]
    swept, random = count_patterns(task, criteria), np.random.default_rng(0)
    monkeypatch.setattr(classical_patterns, "QUICKLY_SWEPT_WEIGHTS", 0)
    sampled = count_patterns(task, criteria)
    assert (swept.exact, sampled.exact) == (True, False)
    assert sampled.counts == pytest.approx(swept.counts, rel=0.15, abs=10)
    for table in swept, sampled:
        for pattern in np.flatnonzero(table.counts):
            strings = table.draw(pattern, 5, random)
            for bit, criterion in enumerate(criteria):
                passes = reference.marked(task.restricted(criterion), strings)
                assert (passes == bool(pattern >> bit & 1)).all()


def test_an_estimate_is_near_the_exact_count_and_labelled(cli, tmp_path, monkeypatch):
    task = dense_task((8, 5, 1), 40, 0)
    exact = qbnn.count(task)
    assert (exact.exact, exact.standard_error, exact.method) == (True, 0, "branch and bound")

    monkeypatch.setattr(estimation, "_MOST_SECONDS", 0)
    monkeypatch.setattr(counting, "_by_structure", lambda *_: None)
    file = write_task(tmp_path, task)
    result = json.loads(cli("count", file, "--json").out)
    assert not result["exact"]
    assert abs(result["marked"] - exact.marked) < 4 * result["standard_error"] < exact.marked / 2
    assert "ESTIMATE" in str(replace(exact, exact=False, standard_error=1.0))


def test_an_estimate_that_meets_no_solution_is_refused(monkeypatch):
    monkeypatch.setattr(estimation, "_MOST_SECONDS", 0)
    monkeypatch.setattr(counting, "_ANNEALING_SECONDS", 0.01)
    task = dense_task((41, 1), 160)
    labels = np.random.default_rng(0).integers(0, 2, (160, 1), np.uint8)
    with pytest.raises(qbnn.QbnnError, match=r"(?s)met no marked string.*annealing reaches"):
        qbnn.count(replace(task, dataset=replace(task.dataset, labels=labels)))


def test_the_command(cli):
    file = EXAMPLES / "majority5.qbnn"
    result = json.loads(cli("count", file, "--json").out)
    assert (result["marked"], result["exact"], result["standard_error"]) == (2912, True, 0)
    assert "marked  144 " in cli("count", file, "--min-correct", "100%").out
