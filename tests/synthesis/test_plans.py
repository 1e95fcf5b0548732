"""The conformance test: every plan gives the reference's signs, no other phase and clean qubits."""

import numpy as np
import pytest
from hypothesis import given, settings

from benchmarks.networks import dense_task
from qbnn_ir.ir.nodes import Oracle
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.arithmetic import lower_arithmetic
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string
from qbnn_ir.model.task import Criterion
from qbnn_ir.sim.sweep.marked import marks
from qbnn_ir.synthesis.builder import Plan, build
from qbnn_ir.synthesis.first_layer import Front
from qbnn_ir.synthesis.prices import Prices
from qbnn_ir.synthesis.reduction import reduce_task
from qbnn_ir.workflows.verify.command import verify_program
from tests.models import tasks

PLANS = {
    "sealed tables": lambda rows: Plan("tables", 0, True, sealed=True),
    "sealed popcounts": lambda rows: Plan("cheapest", 0, True, sealed=True),
    "sealed untracked": lambda rows: Plan("none", 0, True, sealed=True),
    "sealed adders": lambda rows: Plan("none", 0, False, sealed=True),
    "streamed": lambda rows: Plan("cheapest", min(rows, 1), True),
    "streamed adders": lambda rows: Plan("none", min(rows, 1), False),
    "half kept": lambda rows: Plan("cheapest", -(-rows // 2), True),
    "kept": lambda rows: Plan("cheapest", rows, True),
    "kept adders": lambda rows: Plan("none", rows, False, in_place=False),
    "lanes": lambda rows: Plan("cheapest", rows, True, lanes=max(min(rows, 3), 1)),
    "private weights": lambda rows: Plan("none", rows, True, max(min(rows, 2), 1), private=True),
}
each_plan = pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)


def assert_conforms(task, plan):
    front = Front(reduce_task(task), Prices(in_t_gates=False, measured=False))
    oracle = build(front, plan(len(front.problem.rows)))
    weights = task.network.weight_count
    strings = every_string(weights)
    blocks = Program(
        "logic", oracle.width, Oracle(oracle.body, criterion=Criterion((), (0,))), weights
    )
    assert np.array_equal(marks(blocks, strings), reference.marked(task, strings))
    for measured in {False, not oracle.plan.fourier}:
        gates = Program("gates", oracle.width, lower_arithmetic(oracle.body, measured), weights)
        verdict = verify_program(task, gates)
        assert verdict.ok, verdict


@each_plan
@settings(max_examples=20)
@given(tasks(max_weights=9, max_rows=8, argmax=True))
def test_on_models_with_every_feature(plan, task):
    assert_conforms(task, plan)


@each_plan
@pytest.mark.parametrize("shape", [(9, 1), (10, 1), (2, 2, 2, 1)], ids=str)
def test_on_wide_and_deep_models(plan, shape):
    assert_conforms(dense_task(shape, rows=6, errors=1, seed=3), plan)
