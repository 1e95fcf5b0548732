"""Each recipe of the architecture page, applied word for word to a copy of the source."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import numpy as np
import pytest

from tests.models import EXAMPLES

ROOT = EXAMPLES.parent
SNIPPET = re.compile(r"```text\n# ([\w/.]+)(?:, (?:in|among) (.*))?\n((?s:.*?))```")
CIRCUIT = "circuit c {\nqubits q[2]\nrzx(0.3) q[0], q[1]\ncry(4 * pi) q[0], q[1]\n}"
NETWORK = """
network n {
    input x[2]
    a = neuron(x, threshold=1)
    b = neuron(x, threshold=2)
    output y = all_of(a, b)
}
dataset d {
    10 -> 1
    00 -> 0
}
train n on d
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Runs the command line of the extended copy."""
    folder = tmp_path_factory.mktemp("extended")
    shutil.copytree(ROOT / "qbnn_ir", folder / "qbnn_ir", ignore=shutil.ignore_patterns("*.nb?"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    for file, place, code in SNIPPET.findall((ROOT / "docs/architecture.md").read_text("utf-8")):
        if place:
            start = "from " if place == "the imports" else f"(class )?{re.escape(place)}"
            text = (folder / file).read_text("utf-8")
            end = re.search(f"^{start}.*\n", text, re.MULTILINE).end()
            code = text[:end] + code + text[end:]
        (folder / file).write_text(code, "utf-8")
    # What installing it would record.
    points = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"]
    (installed := folder / "mine-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: mine\n")
    (installed / "entry_points.txt").write_text(
        f"[qbnn.backends]\nmine = {points['qbnn.backends']['mine']}"
    )
    (folder / "c.qbnn").write_text(CIRCUIT)
    (folder / "n.qbnn").write_text(NETWORK)

    def run(*arguments):
        path = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
        command = [sys.executable, "-m", "qbnn_ir", *arguments]
        environment = os.environ | {"PYTHONPATH": path}
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    return run


def test_a_new_pass_runs_on_circuits_and_searches(extended):
    row = re.search(
        r"^drop-full-turns +2 +(\d+) +(\d+) ", extended("cost", "c.qbnn", "--explain"), re.M
    )
    assert row.groups() == ("1", "2")
    assert "drop-full-turns" in extended("cost", "n.qbnn", "--explain").split("For comparison")[0]


def test_a_new_gate_is_in_the_language_and_is_emitted(extended):
    from qiskit import qasm2
    from qiskit.circuit.library import RZXGate
    from qiskit.quantum_info import Operator

    circuit = qasm2.loads(extended("compile", "c.qbnn", "--to", "qasm2"))
    assert Operator(circuit).equiv(RZXGate(0.3))
    assert not np.allclose(Operator(circuit).data, np.eye(4))


def test_a_new_layer_is_in_the_language_and_is_searched(extended):
    # b fires on 10 only with the weights 01, and a does with any but 10.
    assert re.search(r"^marked +3$", extended("cost", "n.qbnn"), re.MULTILINE)


def test_a_new_backend_is_a_target(extended):
    assert extended("compile", "n.qbnn", "--to", "mine").endswith("measure measure\n")


def test_a_new_command_runs_and_is_listed(extended):
    assert extended("weights", "n.qbnn") == "4\n"
    assert "Count a network's weights." in extended("--help")
