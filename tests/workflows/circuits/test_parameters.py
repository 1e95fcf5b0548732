import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import qbnn_ir as qbnn
from qbnn_ir.ir.walk import unroll
from qbnn_ir.workflows.circuits.inputs import input_rows, parse_inputs
from qbnn_ir.workflows.circuits.parameters import bind
from tests import dense
from tests.models import EXAMPLES
from tests.workflows.circuits.judge import (
    expectations,
    operator,
    random_circuit,
    random_values,
    small,
)

WAVE = EXAMPLES / "wave.qbnn"
STORED = Path(__file__).parent / "stored" / "version-1.json"
LATER = STORED.with_name("version-2.json")
VECTOR = qbnn.loads("circuit c {\nqubits q[1]\ninput v[2], t\nry(t) q[0]\nobserve Z(q[0])\n}")


def test_a_version_1_file_still_runs(cli):
    result = cli("run", WAVE, "--input", "x=0.1,0.7", "--params", STORED, "--json")
    assert_allclose(json.loads(result.out)["expectation"], np.sin([0.3, 2.1]), atol=1e-12)


def test_saving_loses_nothing(tmp_path):
    params = {"θ": np.random.default_rng(0).normal(size=(2, 3)), "b": np.float64(1 / 3)}
    qbnn.save_params(params, tmp_path / "p.json")
    loaded = qbnn.load_params(tmp_path / "p.json")
    assert loaded.keys() == params.keys()
    for name, values in params.items():
        assert_array_equal(loaded[name], values, strict=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a parameter file"),
        (b"\xff\x00\x01", "not a parameter file"),
        (b"[" * 100_000, "not a parameter file"),
        (b'{"a": [1, 2]}', "not a parameter file"),
        (STORED.read_bytes().replace(b'"version": 1', b'"version": 3'), "has version 3"),
        (STORED.read_bytes().replace(b'"version": 1', b'"version": 2'), "so it needs inputs"),
        (LATER.read_bytes().replace(b'"bias"', b'"shift"'), "must hold a list `scale`"),
        (LATER.read_bytes().replace(b'"has_header"', b'"header"'), "'schema' of this"),
        (STORED.read_bytes().replace(b"0.25", b"NaN"), "'b' must be finite"),
        (STORED.read_bytes().replace(b"0.25", b'"0.25"'), "'b' must be real numbers"),
        (STORED.read_bytes().replace(b"[0.0, 0.0]", b"[0.0]"), "rows of equal length"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_named(cli, tmp_path, content, message):
    (path := tmp_path / "p.json").write_bytes(content)
    result = cli("run", WAVE, "--input", "x=0", "--params", path)
    assert result.status == 2
    assert result.err.startswith(f"{path}: error: ")
    assert message in result.err


def test_starting_values_are_declared_or_seeded():
    circuit = qbnn.load(WAVE).circuit()
    first, again, other = (qbnn.starting_values(circuit, seed) for seed in (0, 0, 1))
    assert (first["a"].tolist(), first["b"].tolist()) == ([1, 3], 0.1)
    assert_array_equal(first["theta"], again["theta"])
    assert not np.any(first["theta"] == other["theta"])


@pytest.mark.parametrize("seed", range(5))
def test_a_random_start_suits_an_arcsine(seed):
    model = small("param a, b; ry(arcsin(a * x + b)) q[0]; observe X(q[0])")
    start = qbnn.starting_values(model.circuit(), seed)
    found = qbnn.compile(model, seed=seed).expectation([-1, 1])
    assert_allclose(found, start["a"] * np.array([-1, 1]) + start["b"])


@pytest.mark.parametrize(
    "arguments",
    [
        ["v=1,2,3,4", "t=0.5"],
        ["v=1,2", "t=1/2,0.5", "v=3,4"],
        ["t=5e-1", "v[1]=2,4", "v[0] = 1, 3"],
    ],
)
def test_ways_to_write_inputs(arguments):
    rows = input_rows(VECTOR.circuit(), parse_inputs(arguments))
    assert rows.tolist() == [[1, 2, 0.5], [3, 4, 0.5]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["0.5"], "write it as x=0.1,0.2"),
        (["t=one"], "'one' in --input t is not a number"),
        (["v=1,2"], "no value for input t"),
        (["v[0]=1", "t=1"], r"no value for input v\[1\]"),
        (["v=1,2,3", "t=1"], "takes 2 values for each row"),
        (["v=1,2,3,4", "t=1,2,3"], "different numbers of rows"),
        (["v=1,2", "v[0]=1", "t=1"], "both whole and by element"),
        (["T=1"], "did you mean 't'"),
    ],
)
def test_bad_inputs(arguments, message):
    with pytest.raises(qbnn.QbnnError, match=message):
        input_rows(VECTOR.circuit(), parse_inputs(arguments))


@pytest.mark.parametrize("seed", range(6))
def test_a_bound_program_is_the_circuit_at_those_values(seed):
    circuit = random_circuit(seed)
    X, _, params = random_values(circuit, seed, rows=1)
    compilation, width = qbnn.compile(circuit).compilation, circuit.qubit_count
    assert bind(compilation, params).inputs == compilation.program.inputs
    program = bind(compilation, params, {"x": X[0]})
    assert program.inputs == program.parameters == ()
    state = dense.evolve(unroll(program.body), np.eye(2**width, 1), width)
    found = [np.vdot(state, operator(o, width) @ state).real for o in circuit.observables]
    assert_allclose(found, expectations(circuit, X, params)[0], atol=1e-12)


def test_binding_checks_its_values():
    compilation = qbnn.compile(qbnn.load(WAVE)).compilation
    with pytest.raises(qbnn.QbnnError, match=r"valid interval of x is \[-2.5, 1.5\]"):
        bind(compilation, STORED, {"x": 2})
    with pytest.raises(qbnn.QbnnError, match="one value of each input, not 2"):
        bind(compilation, STORED, {"x": [0, 1]})
