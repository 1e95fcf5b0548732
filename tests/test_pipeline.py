import inspect
from dataclasses import fields, replace

import numpy as np
import pytest

import qbnn_ir as qbnn
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string
from qbnn_ir.options import CompileOptions, Options
from tests.models import EXAMPLES, random_task
from tests.oracles import evolve_sparse


@pytest.fixture(scope="module")
def edge():
    return qbnn.load(EXAMPLES / "edge3x3.qbnn").task()


def compilation(job, **options):
    return qbnn.compile(job, **options).compilation


@pytest.mark.parametrize("optimize", [0, 1])
def test_automatic_iterations_come_from_the_simulator(edge, optimize):
    found = compilation(edge, optimize=optimize)
    assert (found.iterations, found.marked) == (9, 30)
    assert "simulator" in found.plan.source


@pytest.mark.parametrize("options", [{"iterations": 2}, {"solutions": 30}, {"part": "oracle"}])
def test_nothing_is_swept_unless_it_is_needed(edge, options, monkeypatch):
    monkeypatch.delattr("qbnn_ir.classical.counting.count_strings")
    assert "cx" in qbnn.compile(edge, **options).to("qasm3")


def test_options_override_the_file(edge):
    written = replace(edge, iterations=3, solutions=1)
    assert compilation(written).iterations == 3
    assert compilation(written, iterations="auto").iterations == 50
    lower = compilation(written, iterations="auto", min_correct="90%")
    assert lower.job.min_correct == 15
    assert lower.marked == reference.marked(lower.job, every_string(12)).sum()


@pytest.mark.parametrize(
    "options",
    [{"optimize": 0}, {"passes": ["dataset-folding"]}, {}, {"exact_amplification": True}],
    ids=str,
)
def test_too_few_qubits_name_the_least_that_will_do(edge, options):
    with pytest.raises(qbnn.QbnnError, match=r"--max-qubits \d+") as raised:
        qbnn.compile(edge, max_qubits=3, **options).cost()
    least = int(str(raised.value).split("--max-qubits ")[-1].split()[0])
    assert qbnn.compile(edge, max_qubits=least, **options).cost().qubits == least
    with pytest.raises(qbnn.QbnnError):
        qbnn.compile(edge, max_qubits=least - 1, **options).cost()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"passes": ["phase-dubling"]}, "did you mean 'phase-doubling'"),
        ({"solutions": 5000}, "12 weights cannot have 5,000 solutions"),
        ({"iterations": 2, "exact_amplification": True}, "leave out --iterations"),
        ({"optimize": 0, "method": "qpe", "basis": "clifford+t"}, "not a multiple of pi/4"),
    ],
)
def test_bad_options(edge, options, message):
    with pytest.raises(qbnn.QbnnError, match=message):
        qbnn.compile(edge, **options).cost()


@pytest.mark.parametrize("options", [{"optimize": 0}, {"passes": ["dataset-folding"]}, {}], ids=str)
def test_exact_amplification_leaves_only_marked_strings(options):
    for seed in range(12):
        task = random_task(seed, max_weights=5, max_rows=3)
        marked = np.flatnonzero(reference.marked(task, every_string(task.network.weight_count)))
        if len(marked):
            gates = unroll(compilation(task, exact_amplification=True, **options).program.body)
            states, sizes = evolve_sparse([g for g in gates if g.name != "measure"], [0], [1])
            assert np.array_equal(states[abs(sizes) > 1e-6], marked)


def test_the_keywords_of_compile_are_the_options():
    names = [field.name for field in fields(Options)]
    assert list(CompileOptions.__annotations__) == names
    assert list(inspect.signature(qbnn.compile).parameters)[1:-1] == names
    with pytest.raises(qbnn.QbnnError, match="did you mean 'max_qubits'"):
        qbnn.compile(None, max_qbits=3)


@pytest.mark.parametrize("options", [{}, {"device": "heavy-hex"}, {"objective": "depth"}], ids=str)
def test_the_blocks_that_are_run_and_drawn_are_those_that_are_emitted(edge, options):
    found = compilation(edge, iterations=1, **options)
    assert found.to_gates(found.logic) == found.history[0][1]
