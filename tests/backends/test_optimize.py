from dataclasses import replace
from importlib import import_module

import pytest

from qbnn_ir import targets
from qbnn_ir.analysis.cost import count
from qbnn_ir.angles import Symbol
from qbnn_ir.ir.nodes import Call, Definition, gate, seq
from qbnn_ir.ir.walk import unroll
from qbnn_ir.targets.optimizing import Goal, improvements
from qbnn_ir.targets.symbols import bound
from tests.backends.programs import (
    action_on_weights,
    every_gate,
    feed_forward,
    measured,
    program_of,
    unitary_of,
)
from tests.dense import same_up_to_phase

COMPILERS = ["qiskit", "cirq", "tket", "pyzx"]


def optimized(sdk, program):
    result = targets.backend(sdk).optimize(program, 1)
    assert result.width == program.width
    return result


def cx_count(program):
    return sum(step.name == "cx" for step in unroll(program.body))


@pytest.mark.parametrize("sdk", COMPILERS)
def test_the_result_is_the_same_unitary_in_cx_and_one_qubit_gates(sdk):
    program = program_of(every_gate(seed=5, width=3).body.nodes[:16], 3)
    result = optimized(sdk, program)
    assert all(step.name == "cx" or len(step.qubits) == 1 for step in unroll(result.body))
    assert same_up_to_phase(unitary_of(result), unitary_of(program))


@pytest.mark.parametrize("sdk", COMPILERS)
def test_gates_cancel_but_swaps_are_paid_for(sdk):
    program = program_of([gate("cx", 1, 2), gate("cx", 1, 2), gate("swap", 0, 1)], 3)
    result = optimized(sdk, program)
    assert cx_count(result) == 3
    assert same_up_to_phase(unitary_of(result), unitary_of(program))


@pytest.mark.parametrize("sdk", COMPILERS)
def test_an_idle_weight_is_not_taken_for_a_zeroed_ancilla(sdk):
    oracle = program_of([gate("mcz", 0, 1, 2, 3)], 5, weight_count=5)
    assert same_up_to_phase(action_on_weights(optimized(sdk, oracle)), action_on_weights(oracle))


def test_qiskit_may_still_use_the_zeroed_ancillas():
    oracle = program_of([gate("mcx", 0, 1, 2, 3, 4, 5)], 9, weight_count=6)
    result = optimized("qiskit", oracle)
    assert cx_count(result) < cx_count(optimized("qiskit", replace(oracle, weight_count=9)))
    assert same_up_to_phase(action_on_weights(result), action_on_weights(oracle))


@pytest.mark.parametrize("sdk", COMPILERS)
def test_phases_before_a_measurement_are_kept(sdk):
    program = measured(program_of([gate("cz", 0, 1), gate("t", 0)], 2), 2)
    result = optimized(sdk, program)
    assert unroll(result.body)[-2:] == [gate("measure", 0), gate("measure", 1)]
    assert same_up_to_phase(unitary_of(result), unitary_of(program))


@pytest.mark.parametrize("sdk", COMPILERS)
def test_feed_forward_is_kept(sdk):
    assert targets.backend("qiskit").sample(optimized(sdk, feed_forward()), 30, 1) == {"101": 30}


def attempts_of(sdk, program, goal):
    attempts = import_module(f"qbnn_backends.{sdk}.compiler").attempts
    return list(improvements(attempts, program, goal))


@pytest.mark.parametrize("sdk", COMPILERS)
def test_symbols_stay_until_the_optimiser_has_run(sdk):
    """At a = 0 a compiler that is given the value first, as PyZX is, drops the two CX."""
    a, b = Symbol("a"), Symbol("b")
    gates = [gate("h", 0), gate("rzz", 0, 1, angle=a), gate("ry", 1, angle=1 - 2 * b + a / 3)]
    program = replace(program_of(gates, 2), parameters=(a, b))
    for values in (0, 0.4), (0.7, -1.1):
        best = attempts_of(sdk, program, Goal(values=values))[-1].program
        assert cx_count(best) == 2 or (sdk, values[0]) == ("pyzx", 0)
        assert same_up_to_phase(unitary_of(best), unitary_of(bound(program, values)))


@pytest.mark.parametrize("sdk", COMPILERS)
def test_clifford_and_t_gates_can_be_asked_for(sdk):
    program = program_of([gate("ccx", 0, 1, 2), gate("t", 0), gate("cz", 1, 2)], 3)
    best = attempts_of(sdk, program, Goal(basis="clifford+t"))[-1].program
    assert 0 < count(best).t <= 8
    assert same_up_to_phase(unitary_of(best), unitary_of(program))


def test_a_shared_block_is_optimised_once_and_results_only_improve():
    block = Definition("block", 3, seq(gate("ccx", 0, 1, 2), gate("cx", 0, 1), gate("cx", 0, 1)))
    calls = [Call(block, (0, 1, 2)), Call(block, (0, 1, 2), inverted=True), Call(block, (3, 1, 0))]
    program = program_of(calls, 4)
    first, last = attempts_of("qiskit", program, Goal())
    assert first.setting.endswith("block by block") and "optimization_level=3" in last.setting
    assert cx_count(last.program) < cx_count(first.program) == 18
    for attempt in first, last:
        assert same_up_to_phase(unitary_of(attempt.program), unitary_of(program))
