"""No command loses a file, and a failed write is an error."""

import os
import resource
import shutil
import subprocess
import sys

import pytest

from tests.models import EXAMPLES

NEURON, EDGE = EXAMPLES / "neuron2.qbnn", EXAMPLES / "edge3x3.qbnn"


def run(*arguments, **keywords):
    command = [sys.executable, "-m", "qbnn_ir", *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **keywords)


@pytest.mark.parametrize("command", [["compile"], ["draw"], ["cost", "--frontier"]], ids=str)
@pytest.mark.parametrize("victim", ["digits.qbnn", "digits.csv"])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_no_input_is_written_over_by_any_name(cli, tmp_path, command, victim, link):
    for name in ("digits.qbnn", "digits.csv"):
        shutil.copy(EXAMPLES / name, tmp_path)
    link(tmp_path / victim, tmp_path / "out.svg")
    outcome = cli(*command, tmp_path / "digits.qbnn", "-o", tmp_path / "out.svg")
    assert outcome.status == 2
    assert "is an input of this command" in outcome.err
    assert (tmp_path / victim).read_bytes() == (EXAMPLES / victim).read_bytes()


def test_a_dash_is_standard_output(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("compile", NEURON, "-o", "-").out.startswith("OPENQASM 3")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_writing_to_standard_output_by_name_keeps_a_log(tmp_path, name):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as stream:
        assert run("compile", NEURON, "-o", name, stdout=stream).returncode == 0
    assert log.read_text().startswith("earlier\nOPENQASM 3")


@pytest.mark.parametrize(("name", "start"), [("a.QPY", b"QISKIT"), ("a.ir", b"qbnn-ir")])
def test_the_extension_chooses_the_format(cli, tmp_path, name, start):
    assert cli("compile", NEURON, "-o", tmp_path / name).status == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_json_could_be_either_sdks(cli, tmp_path):
    assert "--to cirq or --to tket" in cli("compile", NEURON, "-o", tmp_path / "a.json").err


def test_output_that_is_cut_short_is_an_error(tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    environment = os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with (tmp_path / "out").open("w") as stream:
        done = run(
            "compile", EDGE, "--to", "qasm2", stdout=stream, env=environment, preexec_fn=small_files
        )
    assert done.returncode == 2
    assert "cannot write" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_disk_is_a_message():
    with open("/dev/full", "w") as stream:  # noqa: PTH123
        done = run("run", NEURON, stdout=stream)
    assert done.returncode == 2
    assert done.stderr.splitlines() == [
        "standard output: error: cannot write: No space left on device"
    ]
