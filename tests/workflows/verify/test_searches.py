"""Whole searches: their readout, iterations and stages, and oracles that differ on few strings."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import qbnn_ir as qbnn
from benchmarks.networks import dense_task
from qbnn_ir.angles import PI
from qbnn_ir.ir.nodes import Amplify, Oracle, Repeat, Seq, gate, seq
from qbnn_ir.ir.parts import with_iterations, with_pieces
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string, from_text
from qbnn_ir.model.task import Criterion
from qbnn_ir.workflows.verify.command import verify_compilation, verify_program
from qbnn_ir.workflows.verify.sampling import near_threshold
from tests import dense
from tests.gate_faults import SMALL
from tests.models import EXAMPLES

INPUTS = Path(__file__).parent / "inputs"
QASM = Path(__file__).parents[2] / "backends" / "qasm"
NEURON = EXAMPLES / "neuron2.qbnn"
RIGHT = (
    "dollar_comment xor_index ctrl_declared let_alias int_variable search_decl_measure search_reset"
)
WRONG = "braceless_for int_division search_crossed_bits search_one_bit"


@pytest.fixture(scope="module")
def staged():
    compilation = qbnn.compile(qbnn.load(EXAMPLES / "edge2x2.qbnn"), search="staged").compilation
    assert len(compilation.plan.stages) > 1
    return compilation


def flat(program):
    return replace(program, body=Seq(tuple(unroll(program.body))))


def without_row(task, row):
    rows = tuple(other for other in range(len(task.dataset)) if other != row)
    return task.restricted(Criterion(rows, (task.min_correct - 1,)))


@pytest.mark.parametrize("name", [*RIGHT.split(), *WRONG.split()])
def test_a_file_is_judged_by_what_the_specification_says_it_does(name):
    assert qbnn.verify(qbnn.load(NEURON), QASM / f"{name}.qasm").ok is (name in RIGHT.split())


def test_crossed_bits_are_named():
    verdict = qbnn.verify(qbnn.load(NEURON), QASM / "search_crossed_bits.qasm")
    assert verdict.reason == "the search measures weight 0 into bit 1, not bit 0"


@pytest.mark.parametrize("iterations", [0, 1, 4])
def test_a_search_reports_its_iterations_and_their_success(iterations):
    task = qbnn.loads(SMALL).task()
    compiled = qbnn.compile(task, iterations=iterations, max_qubits=11)
    program = compiled.compilation.program
    gates = [step for step in unroll(program.body) if step.name != "measure"]
    state = dense.evolve(gates, np.eye(2**program.width, 1), program.width)
    chances = (abs(state.reshape(32, -1)) ** 2).sum(axis=1)
    success = chances[reference.marked(task, every_string(5)[:, ::-1])].sum()
    for verdict in (
        verify_compilation(compiled.compilation),
        qbnn.verify(task, compiled.to("qasm2")),
    ):
        assert (verdict.proved, verdict.iterations, verdict.best_iterations) == (
            True,
            iterations,
            1,
        )
        assert verdict.success_probability == pytest.approx(success)
        assert f"search: {iterations} iteration" in str(verdict)


@pytest.mark.parametrize("sdk", ["tket", "cirq"])
def test_registers_that_sort_by_name_are_explained_and_can_be_placed(sdk):
    model = qbnn.load(NEURON)
    (string,) = every_string(2)[reference.marked(model.task(), every_string(2))]
    flips = "".join(f"x w[{weight}];" for weight in np.flatnonzero(string == 0))
    mark = "ccx w[0], w[1], anc[0];"
    text = (
        'OPENQASM 2.0; include "qelib1.inc"; qreg w[2]; qreg anc[1];'
        f"{flips}{mark}z anc[0];{mark}{flips}"
    )
    if sdk == "tket":
        from pytket.qasm import circuit_from_qasm_str as load
    else:
        from cirq.contrib.qasm_import import circuit_from_qasm as load
    verdict = qbnn.verify(model, load(text))
    assert verdict.ok is False
    assert "sort them by name" in verdict.reason and "--weights-at w" in verdict.reason
    assert qbnn.verify(model, load(text), weights_at="w").proved
    assert qbnn.verify(model, load(text), weights_at=[1, 2]).proved
    for places, message in (
        ("x", "register"),
        ("anc", "2 are needed"),
        ("1,1", "twice"),
        ("1,9", "9"),
    ):
        with pytest.raises(qbnn.QbnnError, match=message):
            qbnn.verify(model, load(text), weights_at=places)


def test_a_staged_search_is_proved_typed_flat_and_from_a_file(staged, cli, tmp_path):
    stages = [stage.iterations for stage in staged.plan.stages]
    for verdict in verify_compilation(staged), verify_compilation(staged, flat(staged.program)):
        assert (verdict.proved, list(verdict.stages)) == (True, stages)
        assert verdict.success_probability == pytest.approx(staged.plan.success)
    model, file = EXAMPLES / "edge2x2.qbnn", tmp_path / "staged.qasm"
    cli("compile", model, "--search", "staged", "--basis", "cx", "--to", "qasm2", "-o", file)
    verdict = json.loads(cli("verify", model, "--circuit", file, "--json").out)
    assert (verdict["proved"], verdict["stages"]) == (True, stages)


def test_each_stage_must_have_its_own_oracle(staged):
    program, (first, second, *_) = staged.program, staged.program.parts(Oracle)
    parts = [replace(p, body=first.body) if p is second else p for p, _ in program.runs()]
    verdict = verify_compilation(staged, faulty := with_pieces(program, parts))
    assert verdict.ok is False and "stage 2" in verdict.reason and verdict.counterexample
    assert verify_compilation(staged, flat(faulty)).ok is False


def test_stages_that_do_not_nest_as_planned_never_pass(staged, monkeypatch):
    program, counts = staged.program, [stage.iterations for stage in staged.plan.stages]
    for last in counts[-1] - 1, counts[-1] + 1:
        other = with_iterations(program, last)
        assert verify_compilation(staged, other).ok is False
        assert not verify_compilation(staged, flat(other)).ok

    def one_after_another(search):
        loops = (Repeat(s.iterations, seq(s.oracle, s.reflection)) for s in search.stages)
        return seq(search.preparation, *loops)

    monkeypatch.setattr(Amplify, "steps", property(one_after_another))
    assert "nests" in verify_compilation(staged).reason
    assert not verify_compilation(staged, flat(program)).ok


@pytest.mark.parametrize("effort", [{}, {"exhaustive": True}], ids=str)
@pytest.mark.parametrize("part", ["controlled-oracle", "bit-oracle"])
def test_an_oracle_to_build_on_must_have_exact_phases(part, effort):
    compilation = qbnn.compile(qbnn.loads(SMALL), part=part).compilation
    task, program = compilation.job, compilation.program
    assert verify_compilation(compilation, **effort).proved
    assert verify_compilation(compilation, flat(program), **effort).proved
    stray = replace(program, body=seq(*unroll(program.body), gate("t", 5)))
    assert verify_compilation(compilation, stray, **effort).ok is False
    shifted = replace(program, global_phase=program.global_phase + PI / 4)
    verdict = verify_program(task, shifted, exact_phase=True, **effort)
    assert (verdict.ok, "global phase of 0.785" in verdict.reason) == (False, True)


@pytest.mark.parametrize("time_limit", [60, 0])
def test_an_oracle_that_lost_a_row_is_caught_by_proof_and_by_sample(time_limit):
    task, lost = (
        qbnn.load(INPUTS / f"{name}.qbnn").task() for name in ("all_rows", "one_row_lost")
    )
    program = qbnn.compile(lost, part="oracle").compilation.program
    verdict = verify_program(task, program, time_limit=time_limit, samples=64)
    string = from_text([verdict.counterexample])
    assert reference.marked(lost, string) != reference.marked(task, string)


@pytest.mark.parametrize("shape", [(7, 2, 1), (9, 4, 1)], ids=["swept", "annealed"])
def test_a_small_sample_tells_the_oracle_from_each_that_lost_a_row(shape):
    task = dense_task(shape, rows=14, errors=1, seed=2)
    known = np.zeros((0, task.network.weight_count), np.uint8)
    strings = near_threshold(task, 4, known, np.random.default_rng(0)).strings
    for row in range(len(task.dataset)):
        marked = reference.marked(without_row(task, row), strings)
        assert (marked != reference.marked(task, strings)).any(), row


def test_without_a_sample_an_unfinished_proof_is_undecided():
    compilation = qbnn.compile(dense_task((9, 4, 1), rows=4), part="oracle").compilation
    verdict = verify_compilation(compilation, time_limit=0, sample=False)
    assert (verdict.ok, verdict.proved) == (None, False)
    assert "time limit" in verdict.reason
