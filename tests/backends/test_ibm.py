import io
import json
import socket

import numpy as np
import pytest
from qiskit_ibm_runtime.accounts import AccountNotFoundError

import qbnn_ir as qbnn
from qbnn_backends import ibm
from qbnn_backends.qiskit import emit
from qbnn_ir.ir.nodes import gate
from qbnn_ir.workflows.execution.backends import sample
from tests.backends.mock_ibm import MockService
from tests.backends.programs import example, measured, program_of
from tests.models import EXAMPLES

RUN = "run", EXAMPLES / "neuron2.qbnn", "--backend", "ibm:ibm_mock", "--json"
COSINE = "circuit c {\n qubits q[2]\n input x\n rx(x) q[1]\n observe 2 * Z(q[1]) + Y(q[1])\n}"


@pytest.fixture(autouse=True)
def service(monkeypatch):
    mock = MockService()
    monkeypatch.setattr(ibm, "QiskitRuntimeService", lambda: mock)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
    return mock


def test_neuron2_survives_the_noise_of_fez():
    counts = example("neuron2").run(backend="ibm:fake_fez", shots=1000, seed=1).counts
    assert 800 <= counts["01"] < 1000


def test_a_fake_device_is_seeded_and_does_not_ask(capsys):
    program = measured(program_of([gate("h", 0), gate("cx", 0, 1)], 2), 2)
    first, again, other = (sample(program, "ibm:fake_manila", 500, seed) for seed in (0, 0, 1))
    assert first == again != other
    assert "Submit" not in capsys.readouterr().err


@pytest.mark.parametrize("answer", ["", "\n", "no\n"])
def test_nothing_is_submitted_without_a_yes(cli, service, monkeypatch, answer):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    outcome = cli(*RUN)
    assert (outcome.status, service.submitted) == (2, {})
    assert (
        outcome.err.index("two-qubit gates") < outcome.err.index("chance") < outcome.err.index("?")
    )
    assert "--yes" in outcome.err


@pytest.mark.parametrize("flags", [[], ["--yes"]])
def test_a_submission_and_its_later_fetch_agree(cli, monkeypatch, flags):
    monkeypatch.setattr("sys.stdin", io.StringIO("" if flags else "y\n"))
    outcome = cli(*RUN, "--shots", 30, *flags)
    assert "qbnn fetch job0" in outcome.err
    fetched = json.loads(cli("fetch", "job0", "--json").out)
    assert json.loads(outcome.out)["counts"] == fetched["counts"] == {"01": 30}


def test_a_broken_connection_loses_nothing(cli, service):
    service.connected = False
    outcome = cli(*RUN, "--shots", 30, "--yes")
    assert outcome.status == 2
    assert outcome.err.index("Submitted job job0") < outcome.err.index("the connection broke")
    service.connected, service.status = True, "Queued"
    waiting = cli("fetch", "job0")
    assert (waiting.status, waiting.out) == (1, "job job0 on ibm_mock: queued\n")
    service.status = "Completed"
    assert cli("fetch", "job0", "--wait").out == "job job0 on ibm_mock: done\n01  30\n"


def test_a_circuits_rows_are_one_job_and_can_be_fetched(service):
    x = np.array([0.3, 1.9])
    values = qbnn.compile(qbnn.loads(COSINE)).expectation(
        x[:, None], backend=service.device, yes=True
    )
    fetched = qbnn.fetch(*service.submitted)
    assert fetched.expectation == pytest.approx(values)
    assert (abs(values - 2 * np.cos(x) + np.sin(x)) < 4 * np.array(fetched.standard_error)).all()
    assert str(fetched).count("+-") == 2


def test_failed_and_unknown_jobs(cli, service):
    cli(*RUN, "--yes")
    service.status = "Cancelled"
    for job, complaint in [("job0", "cancelled"), ("job9", "not found")]:
        outcome = cli("fetch", job)
        assert (outcome.status, complaint in outcome.err) == (2, True)


def test_a_circuit_outside_the_instruction_set_is_stopped(service, monkeypatch):
    monkeypatch.setattr(ibm, "for_machine", lambda programs, *_: [emit(programs[0])])
    uncoupled = measured(program_of([gate("cx", 0, 4)], 5), 1)
    for backend in ("ibm:fake_manila", "ibm:ibm_mock"):
        with pytest.raises(qbnn.QbnnError, match="not supported by the target"):
            sample(uncoupled, backend, 10, yes=True)
    assert not service.submitted


def test_a_fake_device_enforces_its_limit_on_shots():
    with pytest.raises(qbnn.QbnnError, match="too many shots for fake_manila"):
        sample(measured(program_of([], 1), 1), "ibm:fake_manila", 9_000_000)


def test_a_missing_account_is_explained(cli, monkeypatch):
    def no_account():
        raise AccountNotFoundError

    monkeypatch.setattr(ibm, "QiskitRuntimeService", no_account)
    outcome = cli(*RUN)
    assert (outcome.status, "save_account" in outcome.err) == (2, True)
