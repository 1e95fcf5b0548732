import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import qbnn_ir as qbnn
from qbnn_ir.support import limits
from tests.absurd import ABSURD
from tests.models import EXAMPLES
from tests.mutations import mutate, seeds


@pytest.mark.parametrize("case", ABSURD)
def test_an_absurd_file_is_refused_with_its_name_and_the_cause(case, cli, tmp_path):
    content, cause = ABSURD[case]
    (tmp_path / "m.qbnn").write_bytes(content)
    outcome = cli("check", tmp_path / "m.qbnn")
    assert outcome.status == 2
    assert outcome.err.startswith(str(tmp_path / "m.qbnn")) and cause in outcome.err
    assert len(outcome.err) < 1_000


def test_damaged_files_load_or_give_placed_errors(tmp_path):
    loaded = refused = 0
    for seed in range(2_000):
        text = mutate(seeds()[seed % len(seeds())], seed)
        model, _, table = text.partition("--- d.csv\n")
        (tmp_path / "d.csv").write_text(table, "utf-8")
        try:
            qbnn.loads(model, folder=tmp_path)
            loaded += 1
        except qbnn.QbnnError as problem:
            assert str(problem) and all(found.span for found in problem.diagnostics), text
            refused += 1
    assert loaded > 5 and refused > 1_000


@pytest.mark.parametrize(
    ("limit", "text"),
    [
        ("MODEL_BYTES", "dataset d { 0 -> 1 }"),
        ("TOKENS", "train n on d"),
        ("ROWS", "dataset d {\n00 -> 1\n01 -> 1\n10 -> 1\n}"),
        ("ROWS", 'dataset d = csv("d.csv")'),
        ("CELLS", 'dataset d = csv("d.csv")'),
        ("CELLS", 'dataset d = npy("d.npy")'),
        ("DATA_BYTES", 'dataset d = csv("d.csv")'),
        (
            "SPLITS",
            "dataset d {\n000 -> 1\nelse -> 0\n}\n"
            + "dataset a, b = split(d)\ndataset c, e = split(a)\ndataset f, g = split(c)",
        ),
        ("OPERATIONS", "circuit c {\nqubits q[3]\nh q\n}"),
        ("PAULI_TERMS", "circuit c {\nqubits q[2]\nobserve (1 + Z(q[0])) * (1 + Z(q[1]))\n}"),
    ],
)
def test_limits_too_large_to_reach_in_a_test(limit, text, monkeypatch, tmp_path):
    (tmp_path / "d.csv").write_text("a,y\n0,1\n1,0\n1,0\n")
    np.save(tmp_path / "d.npy", np.eye(2))
    small = replace(getattr(limits, limit), most=2)
    monkeypatch.setattr(limits, limit, small)
    with pytest.raises(qbnn.QbnnError, match=f"too many {small.what}"):
        qbnn.loads(text, folder=tmp_path)


def test_a_flood_of_errors_is_cut_short():
    with pytest.raises(qbnn.QbnnError) as caught:
        qbnn.loads("dataset d {\n" + "2 -> 1\n" * 1_000 + "}")
    assert len(caught.value.diagnostics) == 100


def test_a_compressed_file_is_measured_unpacked(monkeypatch, tmp_path):
    np.savez_compressed(tmp_path / "d.npz", x=np.zeros((1000, 100)), y=np.zeros(1000))
    monkeypatch.setattr(limits, "DATA_BYTES", replace(limits.DATA_BYTES, most=100_000))
    with pytest.raises(qbnn.QbnnError, match="too many bytes in a data file: 808,"):
        qbnn.loads('dataset d = npz("d.npz")', folder=tmp_path)


def test_pickled_arrays_are_not_read(tmp_path):
    np.save(tmp_path / "d.npy", np.array([[0, 1]], object))
    with pytest.raises(qbnn.QbnnError, match="pickled objects are not read"):
        qbnn.loads('dataset d = npy("d.npy")', folder=tmp_path)


@pytest.mark.parametrize("name", ["absent.qbnn", "."])
def test_a_file_that_cannot_be_read(name, cli, tmp_path):
    outcome = cli("check", tmp_path / name)
    assert outcome.status == 2 and "cannot read" in outcome.err


def test_check_lists_errors_as_json(cli, tmp_path):
    (tmp_path / "m.qbnn").write_text("train n on d")
    outcome = cli("check", tmp_path / "m.qbnn", "--json")
    report = json.loads(outcome.out)
    assert (outcome.status, report["ok"]) == (2, False)
    assert [(found["line"], found["column"]) for found in report["errors"]] == [(1, 7), (1, 12)]


def test_check_warns_about_circuits_and_fits(cli, tmp_path):
    (tmp_path / "m.qbnn").write_text("""circuit c {
        qubits q[1]
        input x
        param unused
        rx(x) q[0]
        observe Z(q[0])
    }
    fit c to sin(5 * x) on [-3, 3]""")
    outcome = cli("check", tmp_path / "m.qbnn", "--json")
    assert outcome.status == 0
    assert {found["line"] for found in json.loads(outcome.out)["warnings"]} >= {4, 8}


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.qbnn")), ids=lambda path: path.stem)
def test_the_examples_have_no_errors(path):
    assert qbnn.check(path).ok


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    (tmp_path / "m.qbnn").write_text("dataset données { 0 -> 1 }", "utf-8")
    command = [sys.executable, "-m", "qbnn_ir", "check", tmp_path / "m.qbnn"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert rb"dataset donn\xe9es" in subprocess.check_output(command, env=environment)
