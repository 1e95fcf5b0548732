import json
from dataclasses import replace

import pytest

import qbnn_ir as qbnn
from qbnn_ir.ir.nodes import Seq, gate
from qbnn_ir.ir.walk import unroll
from qbnn_ir.targets.symbols import bound
from qbnn_ir.workflows.compare.probe import check_values, choose_probe
from tests.models import EXAMPLES

NEURON, WAVE = EXAMPLES / "neuron2.qbnn", EXAMPLES / "wave.qbnn"
PLUG_INS = {
    "lossy": """
from dataclasses import replace
from qbnn_ir.ir.nodes import Seq
from qbnn_ir.ir.walk import unroll
def optimize(program, seed):
    gates = unroll(program.body)
    gates.remove(next(gate for gate in gates if len(gate.qubits) > 1))
    return replace(program, body=Seq(tuple(gates)))
""",
    "greedy": """
from dataclasses import replace
def optimize(program, seed):
    return replace(program, width=program.width + 1)
""",
    "slow": """
import time
from qbnn_ir.targets.optimizing import Attempt
from qbnn_ir.targets.symbols import bound
def optimize(program, seed): ...
def attempts(program, goal):
    yield Attempt("nothing yet", bound(program, goal.values))
    time.sleep(600)
""",
    "fatal": "import os\nos._exit(9)",
    "absent": "import an_sdk_that_is_not_installed",
    "writer": "def serialize(program): ...",
}


@pytest.fixture
def plug_ins(tmp_path, monkeypatch):
    """Installs them as a distribution, so that they are found by entry point."""
    info = tmp_path / "plug_ins-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plug-ins\nVersion: 1\n")
    points = "".join(f"{name} = plug_in_{name}\n" for name in PLUG_INS)
    (info / "entry_points.txt").write_text(f"[qbnn.backends]\n{points}")
    for name, source in PLUG_INS.items():
        (tmp_path / f"plug_in_{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)


def test_each_way_to_fail_is_a_row_and_a_wrong_one_fails_the_command(cli, plug_ins):
    names = "lossy,greedy,fatal,absent"
    outcome = cli("compare", NEURON, "--compilers", names, "--json")
    rows = json.loads(outcome.out)["rows"]
    assert outcome.status == 1
    assert len(rows) == 12
    assert {(row["compiler"], row["status"], row["verified"]) for row in rows} == {
        ("lossy", "wrong", False),
        ("greedy", "failed", None),
        ("fatal", "crashed", None),
        ("absent", "missing", None),
    }
    assert all(len(row["counterexample"]) == 2 for row in rows if row["status"] == "wrong")


def test_our_rows_are_counted_verified_and_written_out(cli, tmp_path):
    paths = {kind: tmp_path / f"out.{kind}" for kind in ("html", "csv", "markdown")}
    outputs = [part for kind, path in paths.items() for part in (f"--{kind}", path)]
    outputs += ["--plot", tmp_path / "out.svg", "--json", "--timeout", 300]
    outcome = cli("compare", NEURON, "--compilers", "qbnn", *outputs)
    result = json.loads(outcome.out)
    rows = {(row["compiler"], row["source"]): row for row in result["rows"]}
    assert (outcome.status, result["iterations"], len(rows)) == (0, 1, 3)
    assert all(row["verified"] and row["proved"] and row["version"] for row in rows.values())
    for source, level in ("paper", 0), ("qbnn", 1):
        cost = qbnn.compile(qbnn.load(NEURON), optimize=level, iterations=1, basis="cx").cost()
        assert (rows["qbnn", source]["cx"], rows["qbnn", source]["depth"]) == (cost.cx, cost.depth)
    for path in (*paths.values(), tmp_path / "out.svg"):
        assert str(rows["qbnn", "paper"]["cx"]) in path.read_text().replace(",", "")


def test_a_routed_circuit_is_judged_by_its_values(plug_ins):
    model = qbnn.load(WAVE)
    result = qbnn.compare(model, compilers=["qbnn", "lossy"], device="line", timeout=300)
    assert [row.verified for row in result.rows] == [True, True, False, False]
    assert result.rows[-1].counterexample.startswith("x=")


def test_a_time_limit_is_a_row():
    result = qbnn.compare(qbnn.load(NEURON), compilers=["qbnn"], timeout=0.001)
    assert result.ok
    assert [(row.status, row.cx) for row in result.rows] == [("timeout", None)] * 3


def test_a_compiler_that_meets_the_time_limit_gives_its_best_so_far(plug_ins, monkeypatch):
    monkeypatch.setattr("qbnn_ir.workflows.compare.runner.TIMEOUT", 0.1)
    result = qbnn.compare(qbnn.load(WAVE), compilers=["slow"])
    assert {(r.verified, r.best_so_far, r.setting) for r in result.rows} == {
        (True, True, "nothing yet")
    }
    assert "qbnn + slow *" in str(result)


def test_a_circuit_that_observes_nothing_is_still_checked(plug_ins):
    model = qbnn.loads("circuit c {\nqubits q[2]\ninput x\nry(x) q[0]\ncx q[0], q[1]\n}")
    result = qbnn.compare(model, compilers=["qbnn", "lossy"])
    assert [(row.verified, row.cx) for row in result.rows] == [(True, 1)] * 2 + [(False, 0)] * 2


def test_staged_and_plain_searches_are_ranked_by_cx_per_solution():
    model = qbnn.load(EXAMPLES / "edge2x2.qbnn")
    result = qbnn.compare(model, compilers=["qbnn"], search="staged")
    paper, _, ours = result.rows
    for row, options in (ours, {"search": "staged"}), (paper, {"optimize": 0}):
        cost = qbnn.compile(model, basis="cx", **options).cost()
        assert row.proved and row.cx_per_solution == round(cost.cx_per_solution)
    assert f"Cheapest: qbnn, with {ours.cx_per_solution:,} CX per solution" in str(result)


def test_a_bare_oracle_of_ones_own_meets_bare_oracles(cli, tmp_path):
    oracle = qbnn.compile(qbnn.load(NEURON), part="oracle", optimize=0, basis="cx")
    (mine := tmp_path / "mine.qasm").write_text(text := oracle.to("qasm2"))
    result = json.loads(
        cli("compare", NEURON, "--circuit", mine, "--compilers", "qbnn", "--json").out
    )
    cx = {(row["compiler"], row["source"]): row["cx"] for row in result["rows"] if row["proved"]}
    assert result["part"] == "oracle"
    assert cx["qbnn", "mine"] < cx["none", "mine"] == cx["qbnn", "paper"] == oracle.cost().cx

    outcome = cli("compare", NEURON, "--circuit", mine, "--csv", mine)
    assert outcome.status == 2 and "is an input" in outcome.err and mine.read_text() == text


def test_a_whole_search_of_ones_own_sets_the_terms_and_a_wrong_circuit_is_not_ranked():
    model = qbnn.load(NEURON)
    search, oracle = qbnn.compile(model, iterations=2), qbnn.compile(model, part="oracle")
    circuits = {"search": search.to("qasm3"), "oracle": oracle.to("qasm3")}
    circuits["empty"] = 'OPENQASM 2.0; include "qelib1.inc"; qreg q[2];'
    result = qbnn.compare(model, circuit=circuits, compilers=["qbnn"])
    rows = {row.label: row for row in result.rows}
    assert rows["search"].success_probability == pytest.approx(0.25)
    assert rows["oracle"].cx_per_solution > oracle.cost().cx
    assert rows["empty"].status == "wrong" and "empty" not in result.standings["neuron2"].answer


@pytest.mark.parametrize("keywords", [{"compilers": [object()]}, {"compilers": 3}, {"circuit": 3}])
def test_objects_in_the_wrong_place_are_refused(keywords):
    with pytest.raises(qbnn.QbnnError):
        qbnn.compare(qbnn.load(NEURON), **keywords)


def test_a_probe_is_inside_the_domain_and_off_the_starting_values():
    text = """circuit c {
        qubits q[2]
        input x
        param a = 0
        ry(log(x - 5) + a) q[0]
        h q[1]
        observe Z(q[0])
        observe X(q[1])
    }"""
    probe = choose_probe(qbnn.loads(text).circuit(), seed=0)
    assert probe.inputs[0, 0] > 5 and probe.params["a"] != 0
    program = bound(*probe.linearised(qbnn.compile(probe.circuit).compilation.program))
    assert check_values(probe, program).ok
    spoiled = replace(program, body=Seq((*unroll(program.body), gate("s", 1))))
    assert check_values(probe, spoiled).reason.startswith("observable 1 is")


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--compilers", "qiskt"], "did you mean 'qiskit'"),
        (["--compilers", "writer"], "has no optimiser"),
        (["--timeout", "nan"], "timeout must be above 0"),
        (["--workers", "0"], "workers must be"),
        (["--passes", "nope"], "unknown pass"),
        (["--device", "ring"], "unknown device"),
        (["--plot", "out.gif"], "unknown picture format"),
        (["--max-qubits", "1", "--compilers", "qbnn", "--timeout", "300"], "too few"),
    ],
)
def test_bad_usage(cli, plug_ins, arguments, message):
    outcome = cli("compare", NEURON, *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
