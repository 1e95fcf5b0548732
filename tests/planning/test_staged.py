from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qbnn_ir as qbnn
from qbnn_ir.classical.counting import Count
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string
from qbnn_ir.planning import filters, sample, staged
from qbnn_ir.planning.iterations import best_schedule
from tests.models import EXAMPLES, random_task
from tests.oracles import evolve_sparse

pytestmark = pytest.mark.filterwarnings("ignore:row .* contradicts")


def taught(seed, inputs=9, hidden=0, rows=40, flipped=0, outputs=1, weighted=False, **settings):
    """Rows that a random string labelled, some of them then flipped."""
    random, builder = np.random.default_rng(seed), qbnn.NetworkBuilder("n")
    signals = builder.input("x", inputs)
    if hidden:
        signals = builder.dense("h", signals, units=hidden)
    builder.output(builder.dense("y", signals, units=outputs))
    network = builder.build()
    bits = random.integers(0, 2, (rows, inputs), np.uint8)
    teacher = random.integers(0, 2, (1, network.weight_count), np.uint8)
    labels = reference.predict(network, teacher, bits)[0]
    labels[:flipped, 0] ^= 1
    points = random.integers(1, 5, rows) if weighted else np.ones(rows, int)
    dataset = qbnn.dataset(bits, labels, weights=points)
    return qbnn.task(network, dataset, min_correct=int(points[flipped:].sum()), **settings)


varied = st.builds(
    lambda seed, shape, **rest: taught(seed, *shape[:2], outputs=shape[2], **rest),
    st.integers(0, 10**6),
    st.sampled_from([(9, 0, 1), (12, 0, 1), (5, 0, 2), (3, 3, 1), (5, 2, 1)]),
    rows=st.integers(8, 60),
    flipped=st.integers(0, 4),
    weighted=st.booleans(),
    min_per_class=st.sampled_from([None, "50%"]),
)


def success_by_amplitudes(task, plan):
    """Each stage by its definition, on every string, with the reference evaluator as oracle."""
    strings = every_string(task.network.weight_count)
    state = np.full(len(strings), len(strings) ** -0.5)
    for criterion, iterations in plan.stages:
        start, signs = state, 1 - 2 * reference.marked(task.restricted(criterion), strings)
        for _ in range(iterations):
            state = signs * state
            state = state - 2 * start * (start @ state)
    return (state[reference.marked(task, strings)] ** 2).sum()


@settings(max_examples=14)
@given(varied, st.sampled_from(["cx", "t"]))
def test_a_plan_has_its_stated_success_and_beats_every_plain_search(task, objective):
    compiled = qbnn.compile(task, search="staged", objective=objective)
    plan = compiled.compilation.plan
    if not plan.marked:
        return
    assert plan.success == pytest.approx(success_by_amplitudes(task, plan))
    cost, once = compiled.cost(), qbnn.cost(task, iterations=1, objective=objective)
    angle = np.arcsin(np.sqrt(plan.marked / 2**task.network.weight_count))
    counts = np.arange(1, 60)
    plain = (counts * getattr(once, objective) / np.sin((2 * counts + 1) * angle) ** 2).min()
    assert getattr(cost, objective) / cost.success_probability <= plain * (1 + 1e-9)


@pytest.mark.parametrize("options", [{}, {"exact_amplification": True}, {"basis": "cx"}], ids=str)
def test_the_gates_give_the_planned_success(options):
    task = taught(3, inputs=9, rows=30, flipped=1)
    compilation = qbnn.compile(task, search="staged", **options).compilation
    assert len(compilation.plan.stages) > 1
    gates = [gate for gate in unroll(compilation.program.body) if gate.name != "measure"]
    states, amplitudes = evolve_sparse(gates, [0], [1])
    marked = reference.marked(task, every_string(9))
    assert (abs(amplitudes[marked[states]]) ** 2).sum() == pytest.approx(compilation.plan.success)
    assert compilation.plan.success == 1 or "exact_amplification" not in options


@settings(max_examples=12)
@given(varied)
def test_the_planner_knows_no_more_than_the_rule_allows(task):
    scored, rejected = [], []
    score, reject = reference.correct_rows, filters.FilterSource.reject
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            reference, "correct_rows", lambda n, s, d: scored.append(len(s)) or score(n, s, d)
        )
        patch.setattr(filters.FilterSource, "reject", lambda *a: rejected.append(1) or reject(*a))
        plan = qbnn.compile(task, search="staged").compilation.plan
    assert sum(scored) <= min(65_536, 4 * 2 ** (task.network.weight_count / 2))
    assert scored or len(plan.stages) == 1
    assert len(rejected) <= 8


def test_counts_stop_choosing_rows_after_8_rejections(monkeypatch):
    asked = []
    monkeypatch.setattr(staged, "_loses_the_solutions", lambda *a: asked.append(1) or True)
    plan = qbnn.compile(taught(0, 12, flipped=2), search="staged").compilation.plan
    assert len(asked) == 8
    assert len(plan.stages) == 1


def test_the_sample_limit():
    assert [sample.sample_limit(n) for n in (2, 5, 16, 28, 500)] == [8, 22, 1024, 65_536, 65_536]


def test_the_schedule_is_as_good_as_any_that_a_full_search_finds():
    from itertools import product

    from qbnn_ir.sim.grover import after_stage

    shares = np.array([0.8, 0.09, 0.09, 0.0195, 0.0005])
    passes = np.array([[0, 1, 0, 1, 1], [0, 0, 1, 1, 1], [0, 0, 0, 0, 1]], bool)
    prices, best = (100, 130, 2000), np.inf
    for counts in list(product(range(5), range(5), range(40)))[1:]:
        chances, cost = shares, 0
        for marks, price, count in zip(passes, prices, counts, strict=True):
            chances, cost = (
                after_stage(chances, marks, count),
                (2 * count + 1) * cost + count * price,
            )
        best = min(best, cost / chances[-1])
    assert best_schedule(shares, passes, prices).cost_per_solution == pytest.approx(best, rel=0.02)


def test_plans_are_seeded():
    task = taught(1, 14, rows=80, flipped=4)
    plans = [qbnn.compile(task, search="staged", seed=seed).compilation.plan for seed in (5, 5, 6)]
    assert plans[0] == plans[1] != plans[2]


@pytest.mark.parametrize("seed", range(12))
def test_odd_networks_are_planned(seed):
    task = random_task(seed, 10, 20)
    plan = qbnn.compile(task, search="staged").compilation.plan
    assert plan.success == pytest.approx(success_by_amplitudes(task, plan))


def test_the_file_chooses_and_the_options_override():
    task = replace(qbnn.load(EXAMPLES / "edge2x2.qbnn").task(), search="staged")
    assert len(qbnn.cost(task).stages) > 1
    assert (
        len(qbnn.cost(task, search="plain").stages)
        == len(qbnn.cost(task, iterations=2).stages)
        == 1
    )
    with pytest.raises(qbnn.QbnnError, match="leave out --iterations"):
        qbnn.compile(task, search="staged", iterations=2)


def test_a_budget_binds_every_stage():
    task = qbnn.load(EXAMPLES / "edge2x2.qbnn").task()
    least = qbnn.cost(task, objective="qubits").qubits
    cost = qbnn.cost(task, search="staged", max_qubits=least)
    assert cost.qubits <= least
    assert len(cost.stages) > 1


def test_rolled_counts_and_depths_are_those_of_the_gates_written_out():
    options = {"search": "staged", "basis": "clifford+t", "measured_uncompute": True}
    compiled = qbnn.compile(taught(2, 12, rows=60), **options)
    cost, gates = compiled.cost(), unroll(compiled.compilation.program.body)
    assert len(cost.stages) > 2
    assert cost.gates == len(gates)
    assert cost.measurements == sum(gate.name == "measure" for gate in gates)
    for name, takes_time in {
        "depth": lambda gate: 1,
        "two_qubit_depth": lambda gate: len(gate.qubits) > 1,
        "t_depth": lambda gate: gate.name in ("t", "tdg"),
    }.items():
        levels = [0] * cost.qubits
        for gate in gates:
            level = max(levels[qubit] for qubit in gate.qubits) + takes_time(gate)
            for qubit in gate.qubits:
                levels[qubit] = level
        assert getattr(cost, name) == max(levels), name


def test_an_estimate_cannot_promise_certainty():
    task = taught(0, 9, hidden=5, rows=12)
    with pytest.MonkeyPatch.context() as patch:
        estimate = Count(10**9, False, 10**8, "population annealing", None)
        patch.setattr("qbnn_ir.classical.counting.count_strings", lambda *_: estimate)
        assert "about 1e+09 (estimated)" in str(qbnn.cost(task))
        with pytest.raises(qbnn.QbnnError, match="needs an exact count"):
            qbnn.cost(task, exact_amplification=True)
