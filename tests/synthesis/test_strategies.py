"""The conformance test: each strategy gives the reference's signs, no other phase, clean qubits."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qbnn_ir as qbnn
from benchmarks.networks import dense_task
from qbnn_ir.ir.nodes import Oracle
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.arithmetic import lower_arithmetic
from qbnn_ir.model import reference
from qbnn_ir.model.dataset import Dataset
from qbnn_ir.model.strings import every_string
from qbnn_ir.model.task import Task
from qbnn_ir.sim.sweep.marked import marks
from qbnn_ir.synthesis.builder import Builder, Strategy
from qbnn_ir.synthesis.prices import Prices
from qbnn_ir.synthesis.reduction import reduce_task
from qbnn_ir.workflows.verify.command import verify_program
from tests.models import tasks

SPREAD = {"single_sign": False, "counting": False}
STRATEGIES = {
    "narrow tables": lambda rows: Strategy("tables", 0, True, narrow=True),
    "narrow popcounts": lambda rows: Strategy("cheapest", 0, True, narrow=True),
    "narrow untracked": lambda rows: Strategy("none", 0, True, narrow=True),
    "narrow counts": lambda rows: Strategy("none", 0, True, narrow=True, table_inputs=2),
    "narrow adders": lambda rows: Strategy("none", 0, False, narrow=True),
    "streamed": lambda rows: Strategy("cheapest", min(rows, 1), True),
    "streamed adders": lambda rows: Strategy("none", min(rows, 1), False),
    "streamed shared": lambda rows: Strategy("none", min(rows, 2), False, shared=True, **SPREAD),
    "half kept": lambda rows: Strategy("cheapest", -(-rows // 2), True, shared=True, **SPREAD),
    "kept": lambda rows: Strategy("cheapest", rows, True),
    "kept adders": lambda rows: Strategy("none", rows, False, in_place=False),
    "kept shared": lambda rows: Strategy("none", rows, False, shared=True, **SPREAD),
    "lanes": lambda rows: Strategy("cheapest", rows, True, lanes=max(min(rows, 3), 1)),
    "private": lambda rows: Strategy("none", rows, True, lanes=max(min(rows, 2), 1), private=True),
}
each_strategy = pytest.mark.parametrize("strategy", STRATEGIES.values(), ids=STRATEGIES)


def assert_conforms(task, strategy):
    builder = Builder(reduce_task(task), Prices(in_t_gates=False, measured=False))
    oracle = builder.build(strategy(len(builder.problem.rows)))
    weights = task.network.weight_count
    strings = every_string(weights)
    blocks = Program("logic", oracle.width, Oracle(oracle.body, criterion=task.criterion), weights)
    assert np.array_equal(marks(blocks, strings), reference.marked(task, strings))
    for measured in {False, not oracle.strategy.fourier}:
        gates = Program("gates", oracle.width, lower_arithmetic(oracle.body, measured), weights)
        verdict = verify_program(task, gates)
        assert verdict.ok, verdict


@each_strategy
@settings(max_examples=20)
@given(tasks(max_weights=9, max_rows=8, argmax=True))
def test_on_models_with_every_feature(strategy, task):
    assert_conforms(task, strategy)


@each_strategy
@pytest.mark.parametrize("shape", [(9, 1), (10, 1), (2, 2, 2, 1)], ids=str)
def test_on_wide_and_deep_models(strategy, shape):
    assert_conforms(dense_task(shape, rows=6, errors=1, seed=3), strategy)


@pytest.mark.parametrize("rows", [5, 9, 14, 23])
def test_many_streamed_rows_that_must_all_be_right(rows):
    assert_conforms(dense_task((8, 1), rows, seed=rows), STRATEGIES["streamed shared"])


@settings(max_examples=40)
@given(st.integers(2, 10), st.integers(0, 2**32))
def test_two_rows_of_one_neuron_as_a_pair(size, seed):
    random = np.random.default_rng(seed)
    net = qbnn.NetworkBuilder()
    threshold = int(random.integers(1, size + 1)) if seed % 4 else "trainable"
    net.output(net.neuron("y", net.input("x", size), threshold=threshold))
    inputs, labels = (random.integers(0, 2, (2, width), np.uint8) for width in (size, 1))
    task = Task("pair", net.build(), Dataset("rows", inputs, labels, np.ones(2, np.int64)), 2)
    problem = reduce_task(task)
    paired = len(problem.rows) == 2 and problem.goals[0].allows_none
    strategy = Strategy("none", 0, False, paired=paired, single_sign=seed % 2)
    assert_conforms(task, lambda rows: replace(strategy, kept=rows))
