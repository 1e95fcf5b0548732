import json
from dataclasses import replace

import pytest

import qbnn_ir as qbnn
from qbnn_ir.ir.nodes import Seq, gate
from qbnn_ir.ir.walk import unroll
from qbnn_ir.options import Options
from qbnn_ir.workflows.compare.contestants import compile_with_qbnn
from qbnn_ir.workflows.verify.probe import check_values, choose_probe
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
    outcome = cli("compare", NEURON, "--compilers", names, "--timeout", 300, "--json")
    rows = json.loads(outcome.out)["rows"]
    assert outcome.status == 1
    assert len(rows) == 8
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
    assert (outcome.status, result["iterations"], len(rows)) == (0, 1, 2)
    assert all(row["verified"] and row["exhaustive"] and row["version"] for row in rows.values())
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
    assert [(row.status, row.cx) for row in result.rows] == [("timeout", None)] * 2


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
    program = compile_with_qbnn(probe.circuit, Options(), probe).program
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
