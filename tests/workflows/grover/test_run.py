import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given

import qbnn_ir as qbnn
from benchmarks.networks import dense_task
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string, from_text, to_text
from qbnn_ir.workflows.grover import native
from tests.models import EXAMPLES, random_task, tasks

EDGE = EXAMPLES / "edge3x3.qbnn"
LOPSIDED = """
network net {
    input x[3]
    output y = neuron(x, threshold=3)
}
dataset rows {
    001 -> 1
    011 -> 0
    101 -> 0
}
train net on rows
"""


def run(model, options=None, **settings):
    return qbnn.compile(model, **options or {}).run(**settings)


@pytest.mark.parametrize(
    ("case", "marked", "iterations", "success", "best", "best_strings"),
    [
        ("neuron2", 1, 1, 1, 4, 1),
        ("edge2x2", 2, 17, 0.999448, 16, 2),
        ("edge3x3", 30, 9, 0.996726, 16, 30),
        ("majority5", 2912, 7, 0.999829, 24, 144),
        ("perceptron16", 3, 116, 0.999968, 32, 1),
    ],
)
def test_the_known_answers(case, marked, iterations, success, best, best_strings):
    result = run(qbnn.load(EXAMPLES / f"{case}.qbnn"), top=3000)
    assert (result.marked, result.iterations, result.correct) == (marked, iterations, best)
    assert result.success_probability == pytest.approx(success, abs=5e-7)
    assert sum(s.probability for s in result.solutions) == pytest.approx(success, abs=5e-7)
    assert [s.correct for s in result.solutions].count(best) == best_strings


@pytest.mark.parametrize("design", [{}, {"optimize": 0}, {"optimize": 0, "method": "qpe"}])
def test_the_published_strings(design):
    def found(case):
        return [s.weights for s in run(qbnn.load(EXAMPLES / f"{case}.qbnn"), design).solutions]

    assert found("neuron2") == ["01"]
    assert found("edge2x2") == ["0101101000", "1010010100"]
    assert {"000000000000", "111000111000"} < set(found("edge3x3"))


@given(tasks(argmax=True))
def test_any_task_lists_its_marked_strings_or_its_best_score(task):
    strings = every_string(task.network.weight_count)
    result = run(task, shots=1, top=256)
    expected = sorted(to_text(strings[reference.marked(task, strings)]))
    assert sorted(s.weights for s in result.solutions) == expected
    allowed = strings[reference.marked(replace(task, min_correct=0), strings)]
    assert result.correct == max(reference.scores(task, allowed), default=None)


def test_the_best_reachable_score_when_nothing_is_marked():
    seen = 0
    for seed in range(60):
        task = random_task(seed, max_weights=10, max_rows=14)
        task = replace(task, min_correct=task.dataset.total, class_minimums={})
        best = reference.scores(task, every_string(task.network.weight_count)).max()
        if best < task.min_correct and seen < 8:
            result, seen = run(task, shots=1), seen + 1
            assert (result.marked, result.success_probability, result.solutions) == (0, 0, [])
            assert result.correct == best == reference.scores(task, from_text([result.weights]))
            assert f"--min-correct {best}" in str(result)
    assert seen == 8


def test_shots_follow_the_distribution_and_the_seed():
    model, shots = qbnn.loads(LOPSIDED), 200_000
    result = run(model, {"iterations": 1}, shots=shots, seed=5)
    expected = {text: 25 / 32 if text == "110" else 1 / 32 for text in to_text(every_string(3))}
    assert {t: n / shots for t, n in result.counts.items()} == pytest.approx(expected, abs=0.004)
    assert result == run(model, {"iterations": 1, "seed": 5}, shots=shots)
    assert result != run(model, {"iterations": 1}, shots=shots, seed=6)


@pytest.mark.parametrize("backend", ["qiskit", "cirq", "tket"])
def test_an_sdk_gives_the_native_result(backend):
    ours, other = (run(qbnn.loads(LOPSIDED), backend=name) for name in ("native", backend))
    assert other.success_probability == pytest.approx(ours.success_probability)
    assert [s.weights for s in other.solutions] == ["110"]
    assert next(iter(other.counts)) == "110"


def test_a_noisy_device_gives_frequencies():
    model = qbnn.load(EXAMPLES / "neuron2.qbnn")
    result = run(model, {"objective": "qubits"}, backend="ibm:fake_nairobi", shots=400)
    assert not result.exact
    assert result.success_probability == result.counts["01"] / 400 > 0.4
    assert "measured in 400 shots, against 0.25 by guessing" in str(result).splitlines()[0]
    assert "NO BETTER" not in str(result)
    lucky = replace(result, success_probability=0.27)
    assert str(lucky).splitlines()[0].endswith("NO BETTER THAN GUESSING")


@pytest.mark.parametrize("design", [{}, {"optimize": 0}, {"optimize": 0, "method": "qpe"}])
def test_exact_amplification(design):
    result = run(qbnn.load(EDGE), {"exact_amplification": True, **design})
    assert result.success_probability == pytest.approx(1, abs=1e-12)
    assert len(result.counts) == result.marked == 30


def test_a_wrong_number_of_solutions_shows_in_the_result():
    result = run(qbnn.load(EDGE), {"solutions": 7})
    assert (result.marked, result.iterations) == (30, 18)
    assert result.success_probability == pytest.approx(np.sin(37 * np.arcsin(30**0.5 / 64)) ** 2)


def test_a_wrong_number_of_solutions_is_named_and_not_blamed_on_the_amplification(cli):
    text = cli("run", EDGE, "--solutions", 1, "--exact-amplification").out
    assert "30 strings are marked, not 1 as given" in text
    assert "--exact-amplification" not in text


@pytest.mark.parametrize("direct_weights", [18, 0])
def test_a_staged_search_gives_each_string_its_chance(direct_weights, monkeypatch):
    """The judge applies the plan's oracles and reflections to a vector of amplitudes."""
    monkeypatch.setattr("qbnn_ir.sim.sweep.marked.DIRECT_WEIGHTS", direct_weights)
    task, shots = dense_task((6, 2, 1), 40, 2), 100_000
    program, strings = qbnn.compile(task, search="staged"), every_string(14)
    state = np.full(len(strings), 2.0**-7)
    for criterion, iterations in program.compilation.plan.stages:
        start, signs = state, 1 - 2 * reference.marked(task.restricted(criterion), strings)
        for _ in range(iterations):
            state = signs * state - 2 * start * (start @ (signs * state))
    chances, marked = (
        dict(zip(to_text(strings), state**2, strict=True)),
        reference.marked(task, strings),
    )

    result = program.run(shots=shots, top=1000)
    assert len(result.stage_iterations) > 1
    assert result.success_probability == pytest.approx((state[marked] ** 2).sum())
    assert len(result.solutions) == result.marked == marked.sum()
    assert all(s.probability == pytest.approx(chances[s.weights]) for s in result.solutions)
    for text, times in list(result.counts.items())[:50]:
        assert abs(times - shots * chances[text]) < 5 * times**0.5


@pytest.mark.parametrize("search", ["plain", "staged"])
def test_past_the_sweep_the_model_stands_in_for_a_proved_circuit(search):
    task = dense_task((10, 4, 1), 80)
    result = run(task, {"search": search}, shots=200)
    hits = sum(n for t, n in result.counts.items() if reference.marked(task, from_text([t])))
    assert result.method.startswith("branch and bound")
    assert result.exact == (search == "plain")
    assert ("an estimate" in str(result)) == (search == "staged")
    assert hits / 200 == pytest.approx(result.success_probability, abs=0.12)
    assert result.correct == 80


def test_past_the_sweep_an_unproved_circuit_is_refused(monkeypatch):
    monkeypatch.setattr(native, "proof", lambda _: SimpleNamespace(proved=False, reason="no time"))
    with pytest.raises(qbnn.QbnnError, match=r"needs a proof.*no time"):
        run(dense_task((10, 4, 1), 100))


def test_the_command(cli):
    text = cli("run", EDGE).out
    assert "16 of 16 correct" in text
    assert "0.996726" in text
    assert "####" in text
    result = json.loads(cli("run", EDGE, "--json", "--top", 3, "--shots", 50).out)
    assert (result["marked"], result["iterations"], sum(result["counts"].values())) == (30, 9, 50)
    assert [list(s) for s in result["solutions"]] == [["weights", "correct", "probability"]] * 3


def test_the_command_runs_a_circuit(cli, tmp_path):
    file = tmp_path / "wave.qbnn"
    file.write_text("circuit c {\n qubits q[1]\n input x\n rx(3 * x) q[0]\n observe Z(q[0])\n}")
    result = json.loads(cli("run", file, "--input", "x=0.1,0.2", "--json").out)
    assert result["expectation"] == pytest.approx(np.cos([0.3, 0.6]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--shots", 0], "shots must be"),
        (["--shots", 10**12], "shots must be"),
        (["--top", -1], "top must be"),
        (["--part", "oracle"], "bare oracle"),
        (["--backend", "qiskt"], "did you mean 'qiskit'"),
        (["--backend", "qasm2"], "does not offer"),
        (["--input", "x=1"], "takes no --input"),
        (["--iterations", 10**30], "too many iterations"),
    ],
)
def test_bad_usage(cli, arguments, cause):
    outcome = cli("run", EDGE, *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("inputs", "rows", "flags", "cause"),
    [(17, "else -> 0", [], "rows times connections"), (26, "", ["-O0"], "gates in an oracle")],
)
def test_a_search_too_large_to_simulate_is_refused_first(cli, tmp_path, inputs, rows, flags, cause):
    network = f"network n {{\ninput x[{inputs}]\noutput y = neuron(x)\n}}"
    dataset = f"dataset d {{\n{'1' * inputs} -> 1\n{'01' * 13 if not rows else ''}"
    dataset += f"{rows or ' -> 0'}\n}}"
    (file := tmp_path / "m.qbnn").write_text(f"{network}\n{dataset}\ntrain n on d")
    outcome = cli("run", file, *flags)
    assert outcome.status == 2
    assert cause in outcome.err


def test_a_small_search_loads_no_heavy_library():
    code = (
        f"import sys, qbnn_ir as qbnn; qbnn.compile(qbnn.load({str(EDGE)!r})).run();"
        "sys.exit(str({'numba', 'scipy', 'sympy', 'qiskit'} & {*sys.modules} or '') or 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_sdks_simulator_gets_the_narrowest_circuit_unless_a_budget_is_given(cli, monkeypatch):
    widths = []

    def uniform(program, backend):
        widths.append(program.width)
        return np.full(2**10, 2**-10)

    monkeypatch.setattr("qbnn_ir.workflows.execution.backends.probabilities", uniform)
    for budget in [], ["--max-qubits", 26]:
        assert cli("run", EXAMPLES / "edge2x2.qbnn", "--backend", "cirq", *budget).status == 0
    assert widths == [16, 26]
