import numpy as np
import pytest
from hypothesis import given, settings

import qbnn_ir as qbnn
from qbnn_ir.angles import evaluate
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string
from tests.models import EXAMPLES, tasks
from tests.oracles import evolve_sparse

OPTIONS = [
    {},
    {"optimize": 0},
    {"passes": ["dataset-folding", "cancel-gates"]},
    {"objective": "depth"},
    {"basis": "cx"},
    {"basis": "clifford+t"},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("part", ["oracle", "controlled-oracle", "bit-oracle"])
@settings(max_examples=6)
@given(task=tasks(max_weights=5, max_rows=3))
def test_each_form_is_exact_with_its_global_phase(task, part, options):
    program = qbnn.compile(task, part=part, **options).compilation.program
    size = 2**task.network.weight_count
    marked = reference.marked(task, every_string(task.network.weight_count))
    given = 1 + np.arange(size if part == "oracle" else 2 * size) / size
    if part == "bit-oracle":
        wanted = np.where(np.tile(marked, 2), np.roll(given, size), given)
    else:
        wanted = np.where(np.append(np.zeros(len(given) - size, bool), marked), -given, given)
    states, amplitudes = evolve_sparse(unroll(program.body), range(len(given)), given)
    assert states.tolist() == list(range(len(given)))
    assert np.allclose(amplitudes * np.exp(1j * evaluate(program.global_phase)), wanted)


@pytest.mark.parametrize("name", ["edge2x2", "edge3x3", "majority5", "perceptron16"])
def test_a_control_costs_at_most_12_cx_and_one_qubit(name):
    model = qbnn.load(EXAMPLES / f"{name}.qbnn")
    bare = qbnn.cost(model, part="oracle", max_qubits=40)
    for part in ("controlled-oracle", "bit-oracle"):
        cost = qbnn.cost(model, part=part, max_qubits=41)
        assert bare.cx < cost.cx <= bare.cx + 12
        assert cost.qubits <= 41
