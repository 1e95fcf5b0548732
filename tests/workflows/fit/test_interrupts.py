import json
import signal
import threading
from itertools import count

import numpy as np
import pytest

import qbnn_ir as qbnn
from qbnn_ir.sim.batched import simulator
from qbnn_ir.workflows.fit.objective import Objective
from tests.models import EXAMPLES
from tests.workflows.circuits.judge import small


def interrupt(monkeypatch, method, after):
    calls, original = count(), getattr(Objective, method)

    def counting(*arguments):
        if next(calls) == after:
            raise KeyboardInterrupt
        return original(*arguments)

    monkeypatch.setattr(Objective, method, counting)


@pytest.mark.parametrize(
    ("example", "method", "after"),
    [("wave", "jacobian", 9), ("iris_circuit", "loss_and_gradient", 200)],
)
def test_ctrl_c_saves_the_best_so_far(cli, tmp_path, monkeypatch, example, method, after):
    file, saved = EXAMPLES / f"{example}.qbnn", tmp_path / "p.json"
    interrupt(monkeypatch, method, after)
    outcome = cli("fit", file, "-o", saved, "--json")
    result = json.loads(outcome.out)
    assert (outcome.status, result["interrupted"], result["steps"]) == (130, True, after)
    assert result["loss"] < result["starting_loss"]
    assert qbnn.fit(qbnn.load(file), params=saved, steps=0).loss == pytest.approx(result["loss"])


def test_ctrl_c_leaves_an_older_file_alone(cli, tmp_path, monkeypatch):
    (saved := tmp_path / "p.json").write_text("older")
    interrupt(monkeypatch, "jacobian", 3)
    assert "interrupted" in cli("fit", EXAMPLES / "wave.qbnn", "-o", saved).out
    assert saved.read_text() == "older"
    assert qbnn.load_params(tmp_path / "p.interrupted.json").keys() == {"a", "b", "theta"}


def test_ctrl_c_stops_the_kernel_inside_a_row(monkeypatch):
    """One row of this circuit takes seconds, and the kernel says NaN if it is stopped."""
    body = "for l in 0:150 {; ry(x) q; for i in 0:17 {; cx q[i], q[i + 1]; }; }; observe Z(q[17])"
    program = qbnn.compile(small(body, qubits=18), optimize=0)
    simulate, results = simulator.simulate, []

    def interrupted(*arguments):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        results.append(simulate(*arguments))
        return results[-1]

    monkeypatch.setattr(simulator, "simulate", interrupted)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            program.expectation([0.3])
    finally:
        signal.signal(signal.SIGINT, previous)
    for thread in threading.enumerate():
        if thread.name.startswith("simulator"):
            thread.join()
    assert np.isnan(results).tolist() == [True]
