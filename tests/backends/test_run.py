import _thread
import signal
import sys
import threading
import time

import cirq
import numpy as np
import psutil
import pytest
from pytket.extensions.qiskit import AerBackend
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit_aer import AerSimulator

import qbnn_ir as qbnn
from qbnn_ir.angles import ONE
from qbnn_ir.ir.nodes import Repeat, gate, seq
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string
from qbnn_ir.workflows.execution.backends import probabilities, sample
from tests.backends.programs import SDKS, every_gate, feed_forward, measured, program_of
from tests.dense import evolve
from tests.models import random_task


def lopsided(width=5):
    """Always reads 1101, which is no palindrome."""
    return measured(program_of([gate("x", q) for q in (0, 1, 3, width - 1)], width), 4)


@pytest.mark.parametrize("sdk", SDKS)
@pytest.mark.parametrize("width", [5, 12])
def test_weight_i_is_character_i_and_bit_i(sdk, width):
    assert sample(lopsided(width), sdk, 10, seed=1) == {"1101": 10}
    assert probabilities(lopsided(width), sdk)[0b1011] == pytest.approx(1)


@pytest.mark.parametrize("sdk", SDKS)
def test_probabilities_are_exact_to_double_precision(sdk):
    program = every_gate(seed=4)
    state = evolve(program.body.nodes, np.eye(32)[:, :1], 5).reshape(2, 2, 2, 4)
    expected = (abs(state) ** 2).sum(axis=3).T.ravel()
    assert probabilities(measured(program, 3), sdk) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("sdk", SDKS)
@pytest.mark.parametrize("options", [{}, {"basis": "cx"}, {"optimize": 0}], ids=str)
def test_a_search_gives_grovers_distribution(sdk, options):
    task = next(task for task in small_tasks() if is_lopsided(task))
    marked = reference.marked(task, every_string(3))
    angle = 3 * np.arcsin(np.sqrt(marked.mean()))
    expected = np.where(
        marked, np.sin(angle) ** 2 / marked.sum(), np.cos(angle) ** 2 / (~marked).sum()
    )
    program = qbnn.compile(task, iterations=1, **options).compilation.program
    assert probabilities(program, sdk) == pytest.approx(expected, abs=1e-9)


def small_tasks():
    tasks = (random_task(seed, max_weights=3, max_rows=3) for seed in range(500))
    return (t for t in tasks if t.network.weight_count == 3 and len(t.network.neurons) == 1)


def is_lopsided(task):
    strings = every_string(3)
    marked = reference.marked(task, strings)
    return marked.sum() < 4 and (marked != reference.marked(task, strings[:, ::-1])).any()


@pytest.mark.parametrize("sdk", SDKS)
def test_feed_forward_leaves_the_result_bits_alone(sdk):
    assert sample(feed_forward(), sdk, 40, seed=2) == {"101": 40}
    assert probabilities(feed_forward(), sdk)[0b101] == pytest.approx(1)


@pytest.mark.parametrize("sdk", SDKS)
def test_the_seed_decides_the_shots(sdk):
    program = measured(program_of([gate("h", qubit) for qubit in range(3)], 3), 3)
    assert sample(program, sdk, 200, seed=0) == sample(program, sdk, 200, seed=0)
    assert sample(program, sdk, 200, seed=0) != sample(program, sdk, 200, seed=1)


@pytest.mark.parametrize("sdk", ["qiskit", "tket"])
def test_a_wide_search_runs_as_a_matrix_product_state(sdk):
    gates = [gate("x", 0), gate("x", 69), gate("rccx", 0, 69, 40), gate("mcx", 0, 40, 69, 2)]
    program = measured(program_of(gates, 70), 4)
    assert sample(program, sdk, 5, seed=0) == {"1010": 5}
    assert probabilities(program, sdk)[0b0101] == pytest.approx(1)


@pytest.mark.parametrize("sdk", SDKS)
def test_what_will_not_fit_is_refused(sdk):
    with pytest.raises(qbnn.QbnnError, match=r"(?s)of memory for these 100 qubits.*native"):
        sample(measured(program_of([gate("cx", q, 99 - q) for q in range(45)], 100), 45), sdk, 1)


def test_tket_names_what_it_needs_beyond_its_own_simulator(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytket.extensions.qiskit", None)
    assert sample(lopsided(11), "tket", 3) == {"1101": 3}
    with pytest.raises(qbnn.QbnnError, match="pip install pytket-qiskit"):
        sample(lopsided(12), "tket", 3)


@pytest.mark.parametrize(
    "machine",
    [AerSimulator(), GenericBackendV2(6, noise_info=False, seed=1), cirq.Simulator(), AerBackend()],
    ids=lambda machine: type(machine).__name__,
)
def test_an_sdks_own_backend_object(machine):
    assert sample(lopsided(), machine, 20, seed=1) == {"1101": 20}


@pytest.mark.parametrize(
    ("backend", "shots", "complaint"),
    [
        ("qiskt", 1, "did you mean 'qiskit'"),
        ("qasm2", 1, "does not offer"),
        ("qiskit:fez", 1, "expected a Qiskit BackendV2"),
        (object(), 1, "expected an object of"),
        (GenericBackendV2(2), 1, "has 5 qubits"),
        ("cirq", 0, "from 1 up"),
        ("cirq", 10**12, "too many shots"),
    ],
)
def test_bad_requests(backend, shots, complaint):
    with pytest.raises(qbnn.QbnnError, match=complaint):
        sample(lopsided(), backend, shots)


CHAIN = """circuit c {
    qubits q[40]
    input x
    ry(x) q[0]
    for i in 0:39 { cx q[i], q[i + 1] }
    observe Z(q[39])
}"""


def test_a_wide_circuit_with_little_entanglement_runs_on_aer():
    chain = qbnn.compile(qbnn.loads(CHAIN))
    for backend in "native", "qiskit", "tket":
        assert chain.expectation([[0.4]], backend=backend) == pytest.approx([0.92106], abs=1e-5)
    assert chain.expectation([[0.4]], backend="qiskit", shots=2000) == pytest.approx(
        [0.92], abs=0.04
    )
    with pytest.raises(qbnn.QbnnError, match="use `--backend qiskit`"):
        chain.expectation([[0.4]], backend="cirq")


def test_ctrl_c_ends_a_long_simulation_on_aer():
    """Aer would need many minutes for this."""
    layer = seq(
        *(gate("u3", q)._replace(angles=(ONE,) * 3) for q in range(22)),
        *(gate("cx", q, (q + 7) % 22) for q in range(22)),
    )
    program, before, children = (
        measured(program_of([Repeat(1000, layer)], 22), 22),
        set(psutil.Process().children()),
        set(),
    )

    def interrupt():
        while not children:
            time.sleep(0.05)
            children.update(set(psutil.Process().children()) - before)
        time.sleep(0.5)
        _thread.interrupt_main()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            probabilities(program, "qiskit")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not any(child.is_running() for child in children)


def test_a_long_simulation_gives_its_answer_from_its_own_process(monkeypatch):
    monkeypatch.setattr("qbnn_ir.targets.sdk._WORTH_A_PROCESS", 0)
    assert sample(lopsided(), AerSimulator(), 5, seed=1) == {"1101": 5}
