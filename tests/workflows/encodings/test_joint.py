import itertools
import json

import numpy as np
import pytest

import qbnn_ir as qbnn
from tests.fourier.reference import circuit, rotations, source, values

PRODUCT = {"qubits": 2, "inputs": "x[2]", "observe": "X(q[0]) * X(q[1])"}


def test_a_product_of_sines_is_two_waves():
    result = qbnn.analyze(circuit("ry(x[0]) q[0]", "ry(x[1]) q[1]", **PRODUCT), joint=True)
    assert result.varied == ("x[0]", "x[1]")
    assert result.frequencies == ((0, 0), (0, 1), (1, -1), (1, 0), (1, 1))
    waves = {c.frequency: (round(c.cos, 12), c.sin) for c in result.coefficients}
    assert waves == {(1, -1): (0.5, 0), (1, 1): (-0.5, 0)}


@pytest.mark.parametrize("seed", range(12))
def test_joint_coefficients_rebuild_the_circuit(seed):
    random, lines = np.random.default_rng(seed), ["ry(1) q[0]", "rx(2) q[1]"]
    weights = ["0", "0", "1", "-1", "2", "0.37", "sqrt(2)", "-pi"]
    for gate in random.choice(["rx(@) q[0]", "ry(@) q[1]", "crz(@) q[1], q[0]"], 4):
        angle = " + ".join(f"{random.choice(weights)} * {name}" for name in "xyz")
        lines += [gate.replace("@", f"{angle} + 0.3"), random.choice(["h q[0]", "cx q[0], q[1]"])]
    model = circuit(*lines, qubits=2, inputs="x y z", observe="Z(q[0]) + X(q[1]) * Y(q[0])")
    result = qbnn.analyze(model, joint=True)
    assert {c.frequency for c in result.coefficients} <= set(result.frequencies)
    for point in random.normal(0, 20, (4, 3)):
        angles = [point @ c.frequency for c in result.coefficients]
        sizes = np.array([(c.cos, c.sin) for c in result.coefficients])
        rebuilt = np.sum(sizes * np.column_stack([np.cos(angles), np.sin(angles)]))
        assert rebuilt == pytest.approx(values(model, point[:1], y=point[1], z=point[2])[0])


def test_the_vectors_are_the_signed_sums_of_the_gates_weights():
    weights = np.random.default_rng(0).integers(-3, 4, (5, 3))
    angles = (f"{a} * x + {b} * y + {c} * z" for a, b, c in weights)
    result = qbnn.analyze(circuit(*rotations(angles), inputs="x y z"), joint=True)
    sums = {tuple(signs @ weights) for signs in itertools.product((-1, 0, 1), repeat=5)}
    assert result.frequencies == tuple(sorted(s for s in sums if s >= (0, 0, 0)))
    assert result.spread == len(sums) // 2


def test_weights_that_are_equal_however_written_give_one_vector():
    model = circuit(*rotations(["log(9) * x + y", "2 * log(3) * x - y"]), inputs="x y")
    assert qbnn.analyze(model, joint=True).frequencies[:2] == ((0, 0), (0, 2))


def test_held_inputs_are_left_out():
    model = circuit(*rotations(["x * z", "y"]), inputs="x y z")
    everything = qbnn.analyze(model, joint=True)
    assert everything.frequencies is None
    assert "'x * z' is not linear" in everything.notes[0]
    result = qbnn.analyze(model, joint=True, inputs={"z": 3})
    assert (result.varied, result.frequencies[-1]) == (("x", "y"), (3, 1))


def test_a_joint_spectrum_too_large_to_list_is_counted():
    model = circuit(*rotations(f"x[{j}]" for j in range(30)), inputs="x[30]")
    result = qbnn.analyze(model, joint=True, coefficients=False)
    assert (result.least_spread, result.spread, result.frequencies) == (*[3**30 // 2] * 2, None)


def test_the_command_gives_vectors_and_a_plane(cli, tmp_path):
    (file := tmp_path / "c.qbnn").write_text(source("ry(x[0]) q[0]", "ry(x[1]) q[1]", **PRODUCT))
    outcome = cli("analyze", file, "--joint", "--json", "--plot", tmp_path / "s.svg")
    assert [1, -1] in json.loads(outcome.out)["frequencies"]
    assert "angular frequency in x[1]" in (tmp_path / "s.svg").read_text()
    assert "(1, -1)" in cli("analyze", file, "--joint").out
