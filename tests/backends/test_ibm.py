import io
import json
import re
import socket

import numpy as np
import pytest
from qiskit import transpile
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime.accounts import AccountNotFoundError

import qbnn_ir as qbnn
from qbnn_backends import ibm
from qbnn_backends.ibm import fakes
from qbnn_backends.qiskit import emit, machines
from qbnn_ir.ir.nodes import gate
from qbnn_ir.targets.protocol import Request
from qbnn_ir.workflows.circuits.evaluator import Evaluator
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
    monkeypatch.setattr(ibm, "for_machine", lambda request, _: [emit(request.programs[0])])
    uncoupled = measured(program_of([gate("cx", 0, 4)], 5), 1)
    for backend in ("ibm:fake_manila", "ibm:ibm_mock"):
        with pytest.raises(qbnn.QbnnError, match="not supported by the target"):
            sample(uncoupled, backend, 10, yes=True)
    assert not service.submitted


@pytest.mark.parametrize("has_field", [True, False])
def test_a_devices_max_shots_is_no_limit(service, has_field):
    service.device.configuration().max_shots = 100_000
    if not has_field:
        del service.device.configuration().max_shots
    program = measured(program_of([gate("x", 0)], 1), 1)
    assert sample(program, service.device, 200_000, yes=True) == {"1": 200_000}


def test_ten_million_shots_a_job_are_the_limit(service):
    with pytest.raises(qbnn.QbnnError, match="too many shots in one job"):
        qbnn.compile(qbnn.loads(COSINE)).expectation(
            [[0], [1]], backend=service.device, shots=3_000_000, yes=True
        )
    assert not service.submitted


def test_a_lost_reply_finds_the_job_and_does_not_send_it_twice(cli, service):
    service.loses_reply = True
    outcome = cli(*RUN, "--shots", 30, "--yes")
    assert json.loads(outcome.out)["counts"] == {"01": 30}
    assert list(service.submitted) == ["job0"]


def test_a_lost_reply_and_a_broken_connection_leave_a_tag_to_fetch(cli, service):
    service.loses_reply, service.connected = True, False
    outcome = cli(*RUN, "--shots", 30, "--yes")
    assert (outcome.status, "may exist" in outcome.err) == (2, True)
    service.connected = True
    tag = re.search(r"qbnn fetch (\S+)`", outcome.err)[1]
    assert json.loads(cli("fetch", tag, "--json").out)["counts"] == {"01": 30}
    assert list(service.submitted) == ["job0"]
    assert "no job with the tag" in cli("fetch", "qbnn-0123").err


@pytest.mark.parametrize(
    ("field", "value", "complaint"),
    [
        ("status", "Failed", "failed, so it has no result: a reason"),
        ("status", "Cancelled", "cancelled"),
        ("job_results", lambda job_id: "", "result is empty"),
        ("job_results", lambda job_id: "{}", "result"),
    ],
)
def test_a_job_without_a_result_is_not_to_be_fetched_again(cli, service, field, value, complaint):
    setattr(service, field, value)
    for outcome in cli(*RUN, "--yes"), cli("fetch", "job0"):
        assert (outcome.status, complaint in outcome.err) == (2, True)
        assert "again" not in outcome.err


def test_a_hopeless_noisy_simulation_is_refused_before_transpiling(cli, monkeypatch):
    monkeypatch.setattr(ibm, "for_machine", lambda *_: pytest.fail("transpiled"))
    outcome = cli("run", EXAMPLES / "edge2x2.qbnn", "--backend", "ibm:fake_fez")
    assert (outcome.status, "would give only noise" in outcome.err) == (2, True)


def test_rows_and_steps_share_one_transpilation(monkeypatch):
    calls = []
    monkeypatch.setattr(
        machines, "transpile", lambda *a, **k: calls.append(a) or transpile(*a, **k)
    )
    evaluator = Evaluator(qbnn.compile(qbnn.loads(COSINE)).compilation, "ibm:fake_manila", 2000)
    for x in np.linspace(0, 3, 12).reshape(2, 6):
        expected = 2 * np.cos(x) - np.sin(x)
        assert evaluator.expectation(x[:, None]) == pytest.approx(expected, abs=0.35)
    assert len(calls) == 2  # one for each basis


def test_a_missing_account_is_explained(cli, monkeypatch):
    def no_account():
        raise AccountNotFoundError

    monkeypatch.setattr(ibm, "QiskitRuntimeService", no_account)
    outcome = cli(*RUN)
    assert (outcome.status, "save_account" in outcome.err) == (2, True)


@pytest.mark.parametrize("shots", [7, 20_000], ids=["shot by shot", "density matrix"])
def test_a_fake_devices_shots_are_those_of_aer_with_its_noise(shots):
    gates = [
        gate("x", 0),
        gate("h", 1),
        *[gate("cx", 0, 1), gate("t", 1), gate("cx", 2, 1), gate("h", 2)] * 4,
    ]
    program, machine = measured(program_of(gates, 3), 3), fakes.named("fake_manila")
    ours = sample(program, machine, shots, seed=1)
    (circuit,) = machines.for_machine(Request([program], shots, 1, None, ""), machine)
    theirs = (
        AerSimulator.from_backend(machine)
        .run(circuit, shots=20_000, seed_simulator=2)
        .result()
        .get_counts()
    )
    assert sum(ours.values()) == shots
    for string, count in theirs.items():
        chance = count / 20_000
        assert abs(ours.get(string[::-1], 0) - shots * chance) <= 1 + 5 * np.sqrt(shots * chance)
