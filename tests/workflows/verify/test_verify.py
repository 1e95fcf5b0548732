"""`verify` on what we compile, right and made wrong."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings

import qbnn_ir as qbnn
from qbnn_ir.angles import PI, pi_times
from qbnn_ir.ir.nodes import (
    Amplify,
    Oracle,
    Preparation,
    Readout,
    Reflection,
    Seq,
    Within,
    gate,
    seq,
)
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import rewrite, unroll
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string, from_text, to_text
from qbnn_ir.workflows.verify.command import verify_program
from tests import dense
from tests.gate_faults import SMALL, mutations, with_effects
from tests.models import EXAMPLES, tasks


def example(name):
    return qbnn.load(EXAMPLES / f"{name}.qbnn").task()


def compiled(task, **options):
    return qbnn.compile(task, **{"iterations": 1} | options).compilation.program


def flat(program, gates):
    return replace(program, body=Seq(tuple(gates)))


def with_part(program, kind, change):
    def rule(node):
        return replace(node, body=Seq(tuple(change(unroll(node))))) if type(node) is kind else node

    return replace(program, body=rewrite(program.body, rule))


def one_neuron(inputs, threshold):
    """Marks the strings with at least `threshold` ones."""
    return qbnn.loads(
        f"network n {{\n input x[{inputs}]\n output y = neuron(x, threshold={threshold})\n}}\n"
        f"dataset d {{\n {'0' * inputs} -> 1\n}}\ntrain n on d"
    ).task()


def all_ones_search(count):
    """A search for the string of ones, by hand: a ladder of Toffolis in both halves."""
    weights, ancillas = range(count), range(count, 2 * count - 1)
    ladder = map(gate, ["ccx"] * count, [0, *ancillas], weights[1:], ancillas)
    oracle = Within(seq(*ladder), gate("z", ancillas[-1]))
    hadamards, flips = (seq(*(gate(name, weight) for weight in weights)) for name in "hx")
    diffuser = Within(seq(hadamards, flips), oracle)
    marking = Oracle(oracle, criterion=one_neuron(count, 1).criterion)
    search = Amplify(Preparation(hadamards), marking, Reflection(diffuser), 1)
    return Program("n", ancillas.stop, seq(search), count)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"optimize": 0},
        {"basis": "cx"},
        {"basis": "clifford+t"},
        {"measured_uncompute": True},
        {"method": "qpe", "passes": ["phase-doubling"]},
        {"part": "oracle"},
    ],
    ids=str,
)
def test_the_papers_model_passes_exhaustively(options):
    verdict = qbnn.verify(example("edge2x2"), **options)
    assert (verdict.ok, verdict.exhaustive, verdict.checked, verdict.marked) == (
        True,
        True,
        1024,
        2,
    )


@pytest.mark.parametrize(
    "options",
    [{"optimize": 0, "method": "qpe"}, {"device": "line"}, {"exact_amplification": True}],
    ids=str,
)
def test_phase_estimation_routing_and_exact_amplification_pass(options):
    assert qbnn.verify(qbnn.loads(SMALL), **options).ok


@settings(max_examples=15)
@given(tasks())
def test_an_oracle_passes_for_just_the_thresholds_that_mark_the_same_strings(task):
    strings, program = every_string(task.network.weight_count), compiled(task)
    assert verify_program(task, program).ok
    other = replace(task, min_correct=(task.min_correct + 1) % (task.dataset.total + 1))
    differs = reference.marked(task, strings) != reference.marked(other, strings)
    assert verify_program(other, program).ok is bool(differs.all() or not differs.any())


def test_each_of_200_mutations_that_change_the_oracle_is_caught_and_no_other():
    task = qbnn.loads(SMALL).task()
    program = compiled(task, part="oracle", basis="cx", max_qubits=12)
    gates, weights = unroll(program.body), task.network.weight_count
    faults = list(with_effects(gates, list(mutations(gates, 240, 0)), weights, program.width))
    assert sum(matters for _, matters in faults) >= 200
    for fault, matters in faults:
        mutant = replace(program, body=Seq(tuple(fault.apply(gates))))
        verdict = verify_program(task, mutant)
        assert verdict.ok is (not matters), fault
        assert (verdict.counterexample is not None) is matters
        assert verdict.proved is (not matters)


def test_the_string_named_for_a_dirty_ancilla_leaves_it_dirty():
    task, program = one_neuron(3, 3), all_ones_search(3)
    gates = [*unroll(program.search.oracle), gate("x", 1), gate("mcx", 0, 1, 2, 4), gate("x", 1)]
    verdict = verify_program(task, flat(program, gates))
    assert (verdict.counterexample, verdict.reason) == ("101", "the oracle leaves qubit 4 dirty")
    assert dense.unitary(gates, 5)[0b10101, 0b10100] == pytest.approx(1)


def test_a_slight_leak_into_two_entangled_ancillas_is_caught():
    leak = gate("ry", 2, angle=pi_times(Fraction(1, 10_000))), gate("cx", 2, 3)
    assert (
        verify_program(one_neuron(2, 2), Program("n", 4, seq(gate("cz", 0, 1), *leak))).ok is False
    )


@pytest.mark.parametrize("string", ["0000", "0110"])
def test_the_string_named_for_a_phase_is_the_odd_one(string):
    flips = seq(*(gate("x", weight) for weight, bit in enumerate(string) if bit == "0"))
    stray = Within(flips, gate("mcp", 0, 1, 2, 3, angle=pi_times(Fraction(1, 10_000))))
    program = with_part(all_ones_search(4), Oracle, lambda gates: [*gates, stray])
    verdict = verify_program(one_neuron(4, 4), program)
    assert (verdict.ok, verdict.counterexample) == (False, string)
    assert "phase of 0.000314" in verdict.reason


@pytest.mark.parametrize(
    ("name", "change", "word"),
    [
        (Preparation, lambda gates: gates[1:], "preparation"),
        (Preparation, lambda gates: [*gates, gate("z", 2)], "preparation"),
        (Reflection, lambda gates: [], "diffuser"),
        (Reflection, lambda gates: [*gates, gate("t", 0)], "diffuser"),
        (Readout, lambda gates: gates[1:], "measuring"),
        (Readout, lambda gates: [gate("x", 0), *gates], "measuring"),
    ],
)
def test_a_fault_outside_the_oracle_is_caught(name, change, word):
    task = qbnn.loads(SMALL).task()
    verdict = verify_program(task, with_part(compiled(task), name, change))
    assert verdict.ok is False
    assert word in verdict.reason


def test_a_gate_between_the_sections_is_not_overlooked():
    task = qbnn.loads(SMALL).task()
    program = compiled(task)
    *search, measure = program.body.nodes
    assert not verify_program(task, flat(program, [*search, gate("cx", 0, 1), measure])).ok


def measured_and(*erase):
    """Marks 11 by way of an AND on qubit 2, which is then measured in the X basis."""
    gates = gate("ccx", 0, 1, 2), gate("z", 2), gate("h", 2), gate("measure", 2), *erase
    return Program("n", 3, seq(*gates), 2)


def test_both_outcomes_of_a_measurement_are_checked():
    task, repair, reset = one_neuron(2, 2), gate("if_cz", 2, 0, 1), gate("if_x", 2)
    assert verify_program(task, measured_and(repair, reset)).ok
    wrong_on_one, wrong_on_zero = [reset], [gate("cz", 0, 1), reset]
    for erase in (wrong_on_one, wrong_on_zero, [repair]):
        assert verify_program(task, measured_and(*erase)).ok is False


def test_a_measurement_that_learns_a_weight_is_caught():
    spy = seq(gate("cz", 0, 1), gate("cx", 0, 2), gate("measure", 2), gate("if_x", 2))
    verdict = verify_program(one_neuron(2, 2), Program("n", 3, spy, 2))
    assert (verdict.ok, verdict.counterexample[0]) == (False, "1")


def test_a_sample_holds_strings_on_both_sides_of_the_threshold():
    task = example("deep4431")
    program = compiled(task, part="oracle")
    verdict = verify_program(task, program, samples=512, time_limit=0)
    assert (verdict.ok, verdict.proved, verdict.method) == (True, False, "sample")
    assert str(verdict).startswith(
        f"no fault found in {verdict.checked} strings\nsampled, not proved"
    )
    assert verdict.borderline >= 128
    stricter = replace(task, min_correct=task.min_correct + 1)
    verdict = verify_program(stricter, program, samples=512, time_limit=0)
    assert reference.margins(stricter, from_text([verdict.counterexample])) == [-1]


def test_a_marked_string_that_is_not_found_leaves_it_undecided_until_it_is_named(monkeypatch):
    monkeypatch.setattr("qbnn_ir.workflows.verify.sampling._MOST_MOVES", 8)
    monkeypatch.setattr("qbnn_ir.workflows.verify.sampling._ANNEALED_STRINGS", 8)
    task, program = one_neuron(520, 520), all_ones_search(520).search.oracle.body
    program = Program("n", 1039, program, 520)
    assert verify_program(task, program, samples=64, time_limit=0).ok is None
    assert verify_program(task, program, samples=64, time_limit=0, include=["1" * 520]).ok
    assert (
        verify_program(task, flat(program, []), samples=64, time_limit=0, include=["1" * 520]).ok
        is False
    )


def test_a_diffuser_on_120_weights_is_checked_where_random_strings_show_nothing():
    task, program, ones = one_neuron(120, 1), all_ones_search(120), ["0" * 120]
    flips = seq(*(gate("x", weight) for weight in range(120)))
    program = with_part(program, Oracle, lambda gates: [Within(flips, seq(*gates))])
    assert verify_program(task, program, samples=64, time_limit=0, include=ones).ok

    def forget_weight(gates):
        return [gate("cx", *g.qubits[::2]) if g.qubits[1:2] == (77,) else g for g in gates]

    faulty = with_part(program, Reflection, forget_weight)
    verdict = verify_program(task, faulty, samples=64, time_limit=0, include=ones)
    assert [verdict.counterexample] == to_text(np.eye(120, dtype=np.uint8)[[77]])


def test_a_fault_that_entangles_too_many_qubits_to_follow_is_still_caught():
    spread = seq(*(gate("cx", qubit, qubit + 1) for qubit in range(2, 60)))
    right = unroll(Within(seq(gate("cx", 0, 2), spread), gate("cz", 1, 60)))
    task, program = one_neuron(2, 2), Program("n", 61, seq(), 2)
    assert verify_program(task, flat(program, right)).ok
    assert verify_program(task, flat(program, [gate("h", 2), *right])).ok is False


def test_a_right_circuit_that_entangles_too_many_is_undecided(monkeypatch):
    monkeypatch.setattr("qbnn_ir.workflows.verify.phase_check._ROOMS", (2**8,))
    spread = seq(gate("h", 2), *(gate("cx", qubit, qubit + 1) for qubit in range(2, 60)))
    program = Program("n", 61, seq(Within(spread, gate("rzz", 59, 60, angle=PI)), gate("cz", 0, 1)))
    verdict = verify_program(one_neuron(2, 2), program)
    assert (verdict.ok, verdict.exhaustive, verdict.counterexample) == (None, False, None)


def test_the_command_reports_and_sets_its_status(cli):
    passed = cli("verify", EXAMPLES / "neuron2.qbnn", "--json")
    assert passed.status == 0
    assert json.loads(passed.out).items() >= {"ok": True, "exhaustive": True, "checked": 4}.items()
    assert json.loads(passed.out).items() >= {"proved": True, "method": "proof"}.items()
    assert "proved for all 4 weight strings" in cli("verify", EXAMPLES / "neuron2.qbnn").out
    enumerated = cli("verify", EXAMPLES / "neuron2.qbnn", "--exhaustive")
    assert "exhaustive: 4 weight strings" in enumerated.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--samples", "0"], "from 1 up"),
        (["--samples", "99999999"], "too many"),
        (["--time-limit", "-1"], "from 0 up"),
        (["--time-limit", "nan"], "from 0 up"),
        (["--weights-at", "w"], "--circuit"),
        (["--include", "012"], "2 digits"),
        (["--circuit", "missing.qasm"], "missing.qasm"),
    ],
)
def test_bad_usage_is_an_error(cli, arguments, message):
    outcome = cli("verify", EXAMPLES / "neuron2.qbnn", *arguments)
    assert outcome.status == 2
    assert message in outcome.err
