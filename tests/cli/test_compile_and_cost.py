import json

import pytest

import qbnn_ir as qbnn
from tests.models import EXAMPLES

EDGE = EXAMPLES / "edge3x3.qbnn"
WAVE = """
circuit wave {
    qubits q[2]
    input x
    param a = 0.5
    rx(a * x) q[0]
    h q[1]
    observe Z(q[0])
}
"""


def test_cost_prints_json_and_says_where_the_iterations_came_from(cli):
    outcome = cli("cost", EDGE, "-O0", "--method", "qpe", "--json")
    found = json.loads(outcome.out)
    assert found.keys() >= {"qubits", "gates", "depth", "cx", "t"}
    assert (found["qubits"], found["t"]) == (32, None)
    assert "iterations: 9 (the best for 30 marked strings" in outcome.err


def test_explain_adds_up(cli):
    found = json.loads(cli("cost", EDGE, "--basis", "cx", "--explain", "--json").out)
    for table in ("blocks", "lines"):
        for column in ("gates", "cx"):
            assert sum(row[column] for row in found[table]) == found[column]
    first, *passes = found["passes"]
    assert first["name"] == "oracle-synthesis"
    assert first["cx"] - sum(row["cx_saved"] for row in passes) == found["cx"]
    assert "dataset-folding" not in [row["name"] for row in passes]
    assert "dataset-folding" in [row["name"] for row in found["ladder"]]
    assert found["ladder"][0]["cx"] == json.loads(cli("cost", EDGE, "-O0", "--json").out)["cx"]


def test_explain_shows_the_paper_passes_where_they_ran(cli):
    options = EDGE, "--method", "qpe", "--json"
    found = json.loads(cli("cost", *options, "--explain", "--passes", "phase-doubling").out)
    paper, doubled = found["passes"]
    assert paper["cx"] == json.loads(cli("cost", *options, "-O0").out)["cx"]
    assert (doubled["name"], doubled["cx"], found["ladder"]) == ("phase-doubling", found["cx"], [])


def test_cost_describes_the_search(cli):
    found = json.loads(cli("cost", EDGE, "--json").out)
    assert (found["iterations"], found["marked"]) == (9, 30)
    assert found["success_probability"] == pytest.approx(0.996726, abs=1e-6)
    assert found["cx_per_solution"] == pytest.approx(found["cx"] / found["success_probability"])
    assert found["stages"] == [{"rows": 16, "allowed_wrong": 0, "iterations": 9}]
    once = json.loads(cli("cost", EDGE, "--json", "--iterations", 1).out)
    assert once["success_probability"] == pytest.approx(0.0646, abs=1e-4)


def test_toffolis_are_counted_before_they_are_broken_down():
    for measured in (False, True):
        options = {"objective": "t", "measured_uncompute": measured, "max_qubits": 99}
        cost = qbnn.cost(qbnn.load(EDGE), passes=["oracle-synthesis"], iterations=1, **options)
        # Each takes 4 T gates, but for a CCZ, which takes 7.
        assert 0 <= cost.t - 4 * cost.toffoli <= 6


@pytest.mark.parametrize("command", ["cost", "compile"])
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("00 -> 0\n01 -> 1\n10 -> 1\n11 -> 0", []),
        ("00 -> 0\n01 -> 1\n10 -> 1\n11 -> 0", ["--search", "staged"]),
        ("00 -> 0\n00 -> 1\n10 -> 1\n01 -> 0", ["--iterations", 1]),
        ("00 -> 0\n00 -> 1\n10 -> 1\n01 -> 0", ["--part", "oracle"]),
    ],
)
def test_a_search_for_nothing_is_an_error_with_the_best_score(
    cli, tmp_path, command, rows, options
):
    network = "network n {\ninput x[2]\noutput y = neuron(x)\n}"
    (path := tmp_path / "m.qbnn").write_text(f"{network}\ndataset d {{\n{rows}\n}}\ntrain n on d")
    outcome = cli(command, path, *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert "write `min_correct = 3`" in outcome.err


def test_explain_points_at_each_neurons_line(cli):
    source = EDGE.read_text().splitlines()
    found = json.loads(cli("cost", EDGE, "-O0", "--explain", "--json").out)
    lines = {row["name"]: row["line"] for row in found["lines"]}
    for name in ("left", "middle", "right", "edge"):
        assert f"{name} = neuron" in source[lines[name] - 1]


def test_explain_leaves_out_stages_that_are_outside_the_basis(cli):
    outcome = cli("cost", EDGE, "--method", "qpe", "--basis", "clifford+t", "--explain")
    row = next(line for line in outcome.out.splitlines() if line.startswith("phase-doubling"))
    assert row.split()[1:] == ["-"] * 5


def test_frontier_prints_a_table_and_writes_a_plot(cli, tmp_path):
    plot = tmp_path / "frontier.svg"
    outcome = cli("cost", EXAMPLES / "neuron2.qbnn", "--frontier", "-o", plot)
    assert "qubits" in outcome.out
    assert "<svg" in plot.read_text()


def test_compile_writes_a_circuit_that_qiskit_loads(cli, tmp_path):
    from qiskit import qpy

    path = tmp_path / "edge.qpy"
    outcome = cli("compile", EDGE, "--to", "qiskit", "--basis", "cx", "--iterations", 1, "-o", path)
    assert (outcome.status, outcome.out, outcome.err) == (0, "", "iterations: 1 (as given)\n")
    with path.open("rb") as file:
        assert 0 < qpy.load(file)[0].count_ops()["cx"] < 1730


def test_compile_binds_a_circuits_inputs_and_prunes_it(cli, tmp_path):
    (path := tmp_path / "wave.qbnn").write_text(WAVE)
    qbnn.save_params({"a": 0.5}, tmp_path / "p.json")
    arguments = (
        "compile",
        path,
        "--to",
        "qasm2",
        "--input",
        "x=0.5",
        "--params",
        tmp_path / "p.json",
    )
    outcome = cli(*arguments)
    assert "(0.25" in outcome.out
    assert "\nh " not in outcome.out
    assert "\nh " in cli(*arguments, "-O0").out
    assert "dropped 1 gate that no observable can see" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compile", "--to", "qiskit"], "-o"),
        (["compile", "--to", "qasm4"], "did you mean"),
        (["cost", "-o", "plot.svg"], "add --frontier"),
        (["cost", "--explain", "--frontier"], "cannot be combined"),
        (["cost", "-O0", "--max-qubits", "31"], "--max-qubits 32"),
    ],
)
def test_bad_usage(cli, arguments, message):
    outcome = cli(*arguments, EDGE)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
