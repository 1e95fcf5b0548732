import sys

import cirq
import numpy as np
import pytest
from pytket.extensions.qiskit import AerBackend
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit_aer import AerSimulator

import qbnn_ir as qbnn
from qbnn_ir.ir.nodes import gate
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
