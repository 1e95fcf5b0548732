import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

import qbnn_ir as qbnn
from qbnn_ir.analysis.counts import Counts
from qbnn_ir.workflows.estimate import surface_code
from qbnn_ir.workflows.estimate.result import duration
from qbnn_ir.workflows.estimate.rivals import ClassicalTime, annealing_time, exhaustive_time
from qbnn_ir.workflows.estimate.surface_code import Hardware, machines
from tests.models import EXAMPLES

EDGES = EXAMPLES / "edge2x2.qbnn"


@pytest.fixture(scope="module")
def edges():
    return qbnn.estimate(EDGES)


def own_estimate(text, parameters=None):
    """QDK reads the circuit, counts its gates and estimates it, with no help from qbnn."""
    surface_code.estimator()  # turns its telemetry off
    from qdk import openqasm

    with pytest.deprecated_call():
        return openqasm.estimate(text, parameters)


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("edge2x2", {}),
        ("edge3x3", {"search": "plain", "iterations": 1, "max_qubits": 24}),
        ("neuron2", {"optimize": 0}),
    ],
)
def test_it_agrees_with_the_estimator_on_the_emitted_circuit(file, options):
    model = qbnn.load(EXAMPLES / f"{file}.qbnn")
    ours = qbnn.estimate(model, **options)
    theirs = own_estimate(qbnn.compile(model, **ours.options).to("qasm3"))
    counts, physical = theirs["logicalCounts"], theirs["physicalCounts"]
    assert (ours.logical_qubits, ours.t) == (counts["numQubits"], counts["tCount"])
    assert ours.measurements == counts["measurementCount"]
    assert ours.physical_qubits == physical["physicalQubits"]
    assert ours.seconds == pytest.approx(physical["runtime"] / 1e9)


def test_the_hardware_reaches_the_estimator(edges):
    settings = {"error_rate": 1e-4, "error_budget": 0.1, "gate_ns": 1e5, "measurement_ns": 1e5}
    ours = qbnn.estimate(EDGES, **settings)
    text = qbnn.compile(qbnn.load(EDGES), **ours.options).to("qasm3")
    preset = {"name": "qubit_gate_us_e4", "tGateErrorRate": 1e-4}
    theirs = own_estimate(text, {"qubitParams": preset, "errorBudget": 0.1})["physicalCounts"]
    assert (ours.physical_qubits, ours.seconds) == (
        theirs["physicalQubits"],
        theirs["runtime"] / 1e9,
    )
    assert ours.physical_qubits < edges.physical_qubits


def test_the_defaults_are_fault_tolerant(edges):
    ordinary = qbnn.compile(qbnn.load(EDGES), basis="clifford+t").cost()
    assert edges.search == "staged"
    assert edges.t / edges.success_probability < ordinary.t / 3
    assert (edges.rotations, edges.notes) == (0, ())
    assert 0 < edges.t_depth < edges.t


def test_the_model_files_own_search_is_kept():
    task = qbnn.load(EDGES).task()
    assert qbnn.estimate(replace(task, search="plain")).search == "plain"
    assert [s.iterations for s in qbnn.estimate(replace(task, iterations=2)).stages] == [2]


def test_fewer_qubits_take_longer(edges):
    qubits = [machine.physical_qubits for machine in edges.tradeoff]
    seconds = [machine.seconds for machine in edges.tradeoff]
    assert (qubits, seconds) == (sorted(set(qubits), reverse=True), sorted(seconds))
    assert (qubits[0], seconds[0]) == (edges.physical_qubits, edges.seconds)
    assert edges.tradeoff[-1].logical_qubits < edges.logical_qubits


def test_a_budget_that_binds_is_named():
    narrow = qbnn.estimate(EDGES, search="plain", max_qubits=24)
    assert narrow.logical_qubits <= 24
    assert "binds" in narrow.notes[0]
    assert qbnn.estimate(EDGES, max_qubits=10_000).notes == ()


def test_rotations_are_paid_for():
    exact = qbnn.estimate(EDGES, search="plain", exact_amplification=True)
    assert exact.rotations > 0
    assert exact.success_probability == pytest.approx(1)
    assert exact.seconds > qbnn.estimate(EDGES, search="plain").seconds


@pytest.mark.parametrize("power", [9, 12, 16, 19, 24])
def test_a_search_of_centuries_does_not_overflow_the_estimators_clock(power):
    gates = 10**power
    quickest = machines(40, Counts(t_gates=gates, measurements=gates), Hardware())[0]
    cycle = 400e-9 * quickest.code_distance  # four gates and two measurements, for each round
    assert quickest.seconds == pytest.approx(2 * gates * cycle, rel=1e-6)
    # The least distance at which 99 patches stay within the half of the budget that is theirs.
    failures = [99 * 2 * gates * 0.03 * 0.1 ** ((quickest.code_distance + s) / 2) for s in (1, -1)]
    assert failures[0] <= 0.0005 < failures[1]


def test_classical_times_say_how_they_were_found(edges):
    exhaustive, annealing = edges.classical
    assert (exhaustive.basis, annealing.basis) == ("extrapolated", "measured")
    assert edges.classical_seconds == min(exhaustive.seconds, annealing.seconds)
    assert "times slower" in edges.verdict()


def test_exhaustive_search_stops_at_the_first_marked_string(monkeypatch):
    monkeypatch.setattr("qbnn_ir.workflows.estimate.rivals.strings_per_second", lambda *_: 10)
    assert exhaustive_time(qbnn.load(EDGES).task(), 16, 1).seconds == 1025 / 17 / 10


def test_annealing_that_finds_nothing_gives_no_time_and_no_win(edges):
    task = qbnn.loads("network n {\ninput x[3]\noutput y = neuron(x)\n}\n"
                      "dataset d {\n000 -> 1\n111 -> 1\n}\ntrain n on d").task()  # fmt: skip
    stopped = annealing_time(task, 0.01, 0)
    assert stopped.basis == "lower bound"
    slow = ClassicalTime("exhaustive search", 1e9, "extrapolated", "")
    result = replace(edges, seconds=100, classical=(slow, stopped))
    assert result.classical_seconds == 1e9
    assert "may be quicker" in result.verdict()


def test_durations():
    texts = [duration(seconds) for seconds in (3e-7, 0.01234, 119, 7200, 1e9, 1e20)]
    assert texts == ["300 ns", "12.3 ms", "1.98 min", "2 h", "31.7 years", "3.17e+12 years"]


def test_the_command_prints_json_tables_and_a_plot(cli, tmp_path, edges):
    found = json.loads(cli("estimate", EDGES, "--json").out)
    for key in ("logical_qubits", "toffoli", "physical_qubits", "seconds"):
        assert found[key] == getattr(edges, key) > 0
    assert found["classical_seconds"] > 0
    outcome = cli("estimate", EDGES, EXAMPLES / "neuron2.qbnn", "--plot", tmp_path / "e.svg")
    assert [line.split()[0] for line in outcome.out.splitlines()[2:]] == ["edge2x2", "neuron2"]
    assert "extrapolated" in (tmp_path / "e.svg").read_text()


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("wave", {}, "no train job"),
        ("neuron2", {"error_rate": 0.01}, "below 0.01"),
        ("neuron2", {"error_budget": "small"}, "must be a number"),
        ("neuron2", {"error_rate": 0.0099}, "no surface code"),
        ("neuron2", {"time_limit": 0}, "positive"),
        ("neuron2", {"part": "oracle"}, "whole search"),
        ("neuron2", {"budget": 3}, "unknown option"),
        ("deep4431", {"max_qubits": 3, "solutions": 8}, "too few"),
    ],
)
def test_bad_requests_are_errors(file, options, message):
    with pytest.raises(qbnn.QbnnError, match=message):
        qbnn.estimate(EXAMPLES / f"{file}.qbnn", **options)


def test_a_missing_estimator_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "qdk.estimator", None)
    with pytest.raises(qbnn.QbnnError, match=r"\[estimate\]"):
        qbnn.estimate(EDGES)


def test_telemetry_is_off_even_if_the_environment_says_nothing(tmp_path):
    """A stand-in for QDK reports what it finds on import, so nothing could be sent anyway."""
    (package := tmp_path / "qdk").mkdir()
    (package / "__init__.py").write_text("import os; print(os.environ['QDK_PYTHON_TELEMETRY'])")
    (package / "estimator.py").touch()
    code = f"import {surface_code.__name__} as module; module.estimator()"
    clean = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=clean, capture_output=True)
    assert run.stdout.strip() == b"none"
