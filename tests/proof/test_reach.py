"""What the proof reaches, with neither enumeration nor sampling to fall back on."""

import math
from dataclasses import replace

import pytest
from hypothesis import given, settings

import qbnn_ir as qbnn
from benchmarks.networks import dense_task
from benchmarks.proof import random_model
from qbnn_ir import targets
from qbnn_ir.ir.nodes import Seq
from qbnn_ir.ir.walk import unroll
from qbnn_ir.lower.diffuser import diffuser
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string, from_text
from qbnn_ir.proof.budget import Deadline
from qbnn_ir.proof.prover import Claim, prove
from qbnn_ir.workflows.verify import pieces
from qbnn_ir.workflows.verify.command import verify_compilation
from tests.models import tasks

DEEP = dense_task((6, 4, 3, 1), rows=6, errors=1)  # 39 weights


def oracle(task, **options):
    return qbnn.compile(task, part="oracle", **options).compilation.program


def attempt(task, program):
    claim = Claim(task.network.weight_count, math.pi, task)
    return prove(program.body, program.width, claim, Deadline.after(60), bool(program.layout))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"basis": "cx"},
        {"objective": "t", "basis": "clifford+t"},
        {"objective": "t", "measured_uncompute": True},
        {"objective": "depth"},
        {"objective": "qubits"},
        {"method": "qpe"},
        {"optimize": 0},
        {"part": "controlled-oracle"},
        {"part": "bit-oracle"},
        {"solutions": 5, "exact_amplification": True},
    ],
    ids=str,
)
def test_every_form_of_a_deep_network_is_proved(options):
    verdict = verify_compilation(qbnn.compile(DEEP, **options).compilation, sample=False)
    assert (verdict.proved, verdict.method, verdict.checked) == (True, "proof", 2**39), verdict


def test_a_routed_oracle_is_proved():
    task = dense_task((5, 2, 1), rows=3)
    assert attempt(task, oracle(task, device="heavy-hex")).proved


def test_a_wide_neuron_is_proved_on_two_rows_that_share_its_adders():
    task = dense_task((48, 1), rows=2)
    assert attempt(task, oracle(task)).proved


def test_a_tree_of_ands_in_place_of_the_count_is_proved():
    task = random_model(1013)  # 7-7-1 on 34 rows, none of which may be wrong
    assert attempt(task, oracle(task)).proved


def test_an_oracle_is_proved_after_qiskit_has_optimised_it():
    flat = targets.backend("qiskit").optimize(oracle(DEEP), 0)
    assert attempt(DEEP, replace(flat, body=Seq(tuple(unroll(flat.body))))).proved


@pytest.mark.parametrize(
    "layers",
    [
        "h = dense(x, units=5)\n output y = argmax(h, units=3)",
        "output y = argmax(x, units=3, bias=trainable)",
        "h = conv2d(x, filters=2, kernel=2, padding=1)\n p = pool2d(h, kernel=2)\n"
        " output y = argmax(p, units=3)",
    ],
)
def test_argmax_convolution_and_pooling_are_proved(layers):
    rows = ["110100101 -> a", "001011100 -> b", "111000011 -> c", "010101110 -> a"]
    text = f"network n {{\n input x[3, 3]\n {layers}\n}}\ndataset d {{\n" + "\n".join(rows)
    task = qbnn.loads(text + "\n}\ntrain n on d { min_correct = 3 }").task()
    assert attempt(task, oracle(task)).proved


@settings(max_examples=25)
@given(tasks(argmax=True))
def test_an_oracle_is_proved_for_just_the_tasks_that_mark_the_same_strings(task):
    program = oracle(task)
    assert attempt(task, program).proved
    other = replace(task, min_correct=(task.min_correct + 1) % (task.dataset.total + 1))
    strings = every_string(task.network.weight_count)
    differs = reference.marked(task, strings) != reference.marked(other, strings)
    found = attempt(other, program)
    assert found.proved == (differs.all() or not differs.any())
    if not found.proved:  # the string of zeros sets the global phase
        suspect = from_text([found.suspect])
        assert (reference.marked(task, suspect) != reference.marked(other, suspect)) != differs[0]


@pytest.mark.parametrize(("clean", "measured"), [(1, False), (20, True)])
def test_a_wide_diffuser_is_proved_until_it_forgets_a_weight(clean, measured):
    gates = unroll(diffuser(90, clean, measured=measured))

    def check(gates):
        piece = pieces.diffuser(Seq(tuple(gates)), 90, math.pi)
        return prove(piece.body, 90 + clean, piece.claim, Deadline.after(60))

    assert check(gates).proved
    assert not check(g for g in gates if g.qubits != (77,) or g.name != "x").proved
