import itertools
import json
from fractions import Fraction

import numpy as np
import pytest

import qbnn_ir as qbnn
from qbnn_ir.fourier.spectra import spectrum as spectra
from qbnn_ir.fourier.spectra.generators import sum_levels
from qbnn_ir.paulis import Pauli, PauliSum, commute
from tests.fourier.reference import (
    circuit,
    found,
    from_coefficients,
    pauli_matrix,
    rotations,
    source,
    values,
)

GATES = [
    "rx(@) q[A]", "ry(@) q[A]", "rz(@) q[A]", "p(@) q[A]", "u3(0.4, @, 1) q[A]", "u3(@, 2, @) q[A]",
    "crx(@) q[A], q[B]", "cry(@) q[A], q[B]", "crz(@) q[A], q[B]", "cp(@) q[A], q[B]",
    "rxx(@) q[A], q[B]", "rzz(@) q[A], q[B]", "evolve(@) X(q[A]) + 2 * Y(q[B])",
    "evolve(@) X(q[A]) * X(q[B]) + Y(q[A]) * Y(q[B]) + 2 * Z(q[A]) * Z(q[B])",
]  # fmt: skip


def random_circuit(seed, weights):
    random = np.random.default_rng(seed)
    lines = ["ry(1) q[0]", "rx(2) q[1]"]
    for _ in range(4):
        a, b, _ = map(str, random.permutation(3))
        angle = f"{random.choice(weights)} * x + {random.random():.2f}"
        lines.append(random.choice(GATES).replace("@", angle).replace("A", a).replace("B", b))
        lines.append(random.choice([f"h q[{a}]", f"cx q[{a}], q[{b}]", f"ry(0.9) q[{b}]"]))
    return circuit(*lines, qubits=3, observe="Z(q[0]) + 0.5 * X(q[1]) * Y(q[0])")


@pytest.mark.parametrize("seed", range(20))
def test_no_frequency_found_numerically_is_outside_the_reported_set(seed):
    model = random_circuit(seed, ["1", "-1", "2", "0.5"])
    reported = qbnn.analyze(model, coefficients=False).inputs["x"].frequencies
    sizes = abs(np.fft.rfft(values(model, np.arange(200) * 8 * np.pi / 200), norm="forward"))
    assert set(np.flatnonzero(sizes > 1e-10) / 4) <= set(reported)


@pytest.mark.parametrize("seed", range(20))
def test_coefficients_rebuild_the_circuit_for_any_real_weights(seed):
    model = random_circuit(seed, ["1", "sqrt(2)", "pi", "1.000001", "-0.37", "sqrt(18)"])
    result = qbnn.analyze(model).inputs["x"]
    points = np.linspace(-300, 1000, 9)
    if result.redundancy:
        assert np.allclose(from_coefficients(result.coefficients, points), values(model, points))


def test_coefficients_say_which_frequencies_are_present():
    lines = "rx(x) q[0]", "rx(3 * x) q[1]"
    result = found(*lines, qubits=2, observe="2 * Z(q[0]) * Z(q[1])", coefficients=True)
    assert result.frequencies == (0, 1, 2, 3, 4)
    waves = [(c.frequency, round(c.cos, 12), c.sin) for c in result.coefficients]
    assert waves == [(2, 1, 0), (4, 1, 0)]


def test_each_observable_has_its_coefficients():
    result = found("ry(2 * x) q[0]", "observe 3 * X(q[0])", coefficients=True)
    rows = [(c.observable, c.frequency, round(c.cos), round(c.sin)) for c in result.coefficients]
    assert rows == [(0, 2, 0, 3), (1, 2, 1, 0)]


@pytest.mark.parametrize("seed", range(20))
def test_levels_are_the_eigenvalues_of_commuting_sums(seed):
    random, products = np.random.default_rng(seed), []
    for letters in random.choice(list("IXYZ"), (60, 3)).tolist():
        product = tuple((q, letter) for q, letter in enumerate(letters) if letter != "I")
        if product and all(commute(product, other) for other in products):
            products.append(product)
    total = PauliSum.of((product, int(random.integers(1, 9))) for product in products)
    sets, complete = sum_levels(tuple((Pauli.of(p), int(size.rational)) for p, size in total.terms))
    eigenvalues = np.linalg.eigvalsh(pauli_matrix(total, 3)).round(9) / 2
    assert complete
    assert {sum(choice) for choice in itertools.product(*sets)} == set(eigenvalues)


def test_a_generator_too_tangled_to_solve_is_bounded_and_says_so():
    ring = " + ".join(f"X(q[{j}]) * X(q[{(j + 1) % 20}])" for j in range(20))
    result = found(f"evolve(x) {ring}", qubits=20)
    assert result.least_spread <= 10 <= result.spread  # the gaps are 2, 4, ... 20
    assert set(range(0, 21, 2)) <= set(result.frequencies)
    assert "may not occur" in result.notes[0]


@pytest.mark.parametrize("held", [10, 2_000_000])
@pytest.mark.parametrize("bits", [0, 2**28])
@pytest.mark.parametrize("seed", range(10))
def test_every_way_of_counting_agrees_with_listing(monkeypatch, seed, bits, held):
    monkeypatch.setattr(spectra, "_MOST_BITS", bits)
    monkeypatch.setattr(spectra, "_MOST_HELD", held)
    weights = np.random.default_rng(seed).integers(1, 3 ** (seed + 1), 6).tolist()
    every = {abs(np.dot(signs, weights)) for signs in itertools.product((-1, 0, 1), repeat=6)}
    result = spectra.spectrum(frozenset((0, Fraction(a))) for a in weights)
    assert result.least <= len(every) - 1 <= result.most
    assert result.frequencies == tuple(sorted(every)) or (bits, held) == (0, 10)


@pytest.mark.parametrize(("base", "spread"), [(3, (3**40 - 1) // 2), (2, 2**40 - 1)])
def test_sets_too_large_to_list_are_counted(base, spread):
    result = found(*rotations(f"{base**j} * x" for j in range(40)), coefficients=True)
    assert (result.least_spread, result.spread, result.frequencies) == (spread, spread, None)


def test_sets_too_large_to_count_are_bounded():
    result = found(*rotations(f"{a} * x" for a in np.random.default_rng(0).random(30)))
    assert 10**5 < result.least_spread < result.spread == (3**30 - 1) // 2


def test_equal_irrational_weights_are_equal_however_written():
    assert found(*rotations(["log(9) * x", "2 * log(3) * x", "x / (1 / log(9))"])).spread == 3
    assert found(*rotations(["pi * x", "2 * pi * x", "x * 3 * pi"])).spread == 6
    assert found("param a[3] = [1/3, 2/3, 1]", *rotations(f"a[{j}] * x" for j in "012")).spread == 6


def test_only_the_light_cone_counts():
    result = found("rx(x) q[0]", "rx(5 * x) q[1]", "rz(7 * x) q[0]", qubits=2)
    assert (result.redundancy, result.frequencies) == (1, (0, 1))
    assert "2 more gates" in result.notes[0]


@pytest.mark.parametrize(
    ("angles", "encoding"),
    [
        (["tanh(x)"], "other"),
        (["x^2"], "other"),
        (["x + arcsin(x)"], "other"),
        (["arcsin(x^2)"], "other"),
        (["x", "arcsin(x)"], "mixed"),
        (["x", "abs(x)"], "mixed"),
    ],
)
def test_nothing_is_claimed_for_other_activations(angles, encoding):
    result = found(*rotations(angles), inputs="x y", coefficients=True)
    assert (result.encoding, result.redundancy) == (encoding, len(angles))
    assert result.spread is result.frequencies is result.coefficients is result.degree is None
    assert result.notes


def test_a_line_is_found_however_it_is_written():
    result = found(*rotations(["-(1 - x) / 2 + x", "x - x", "sin(1) + x^1 * cos(0)"]))
    assert (result.encoding, result.redundancy) == ("linear", 2)
    assert result.frequencies == (0, 0.5, 1, 1.5, 2.5)


def test_other_inputs_in_a_gate_are_held():
    model = circuit(*rotations(["x + 2 * y", "3 * x + y^2"]), inputs="x y")
    result = qbnn.analyze(model, inputs={"y": 0.4}).inputs
    assert (result["x"].encoding, result["y"].encoding) == ("linear", "mixed")
    points = np.linspace(-3, 3, 5)
    rebuilt = from_coefficients(result["x"].coefficients, points)
    assert np.allclose(rebuilt, values(model, points, y=0.4))


ZZ_MAP = (
    "h q", "p(2 * x[0]) q[0]", "p(2 * x[1]) q[1]", "cx q[0], q[1]",
    "p(2 * (pi - x[0]) * (pi - x[1])) q[1]", "cx q[0], q[1]", "ry(0.4) q[0]", "ry(1.3) q[1]",
)  # fmt: skip


def test_a_product_of_inputs_is_linear_in_each():
    model = circuit(*ZZ_MAP, qubits=2, inputs="x[2]", observe="Z(q[0]) * Z(q[1])")
    result = qbnn.analyze(model, inputs={"x[1]": 0.4}).inputs["x[0]"]
    assert result.frequencies == pytest.approx([0, 2, 3.483, 5.483, 7.483], abs=1e-3)
    points = np.linspace(-5, 5, 7)
    simulated = qbnn.compile(model).expectation(np.column_stack([points, np.full(7, 0.4)]))
    assert np.allclose(from_coefficients(result.coefficients, points), simulated)


def test_an_arcsine_of_a_product_has_the_interval_that_the_held_input_leaves():
    result = qbnn.analyze(circuit("ry(arcsin(x * y)) q[0]", inputs="x y"), inputs={"y": 0.25})
    assert (result.inputs["x"].degree, result.inputs["x"].interval) == (1, (-4, 4))


@pytest.mark.parametrize(
    "angle", ["y", "pi * y", "y * z", "y - z", "arcsin(y + z)", "arcsin(30 * y)", "log(-y)",
              "sqrt(y - 4)", "arcsin(y - 3) + pi / 2"],
)  # fmt: skip
def test_the_other_inputs_are_held_where_the_function_shows(angle):
    lines = "ry(x) q[0]", f"ry({angle}) q[1]"
    model = circuit(*lines, qubits=2, inputs="x y z", observe="X(q[0]) * X(q[1])")
    result = qbnn.analyze(model)
    (wave,) = result.inputs["x"].coefficients
    held = {name: result.held[name] for name in "yz"}
    assert wave.sin == pytest.approx(values(model, [np.pi / 2], **held)[0])
    assert abs(wave.sin) > 1e-3
    assert f"held at y = {held['y']:.10g}" in str(result)


def test_a_function_that_vanishes_where_the_user_holds_it_says_where():
    lines = "ry(x) q[0]", "ry(y) q[1]"
    model = circuit(*lines, qubits=2, inputs="x y", observe="X(q[0]) * X(q[1])")
    result = qbnn.analyze(model, inputs={"y": 0}).inputs["x"]
    assert result.coefficients == ()
    assert "held at y = 0;" in result.notes[0]


def test_a_circuit_that_observes_nothing_has_a_spectrum():
    model = qbnn.loads("circuit c {\nqubits q[1]\ninput x\nh q\nrz(2 * x) q[0]\n}")
    result = qbnn.analyze(model, joint=True)
    assert (result.inputs["x"].frequencies, result.inputs["x"].coefficients) == ((0, 2), None)
    assert "observes nothing" in str(result)


@pytest.mark.parametrize("subject", [3, None, [1], np.eye(2)])
def test_what_is_no_circuit_is_refused(subject):
    with pytest.raises(qbnn.QbnnError):
        qbnn.analyze(subject)


def test_each_element_of_a_vector_is_an_input():
    result = qbnn.analyze(circuit("rx(2 * x[1]) q[0]", inputs="x[2]")).inputs
    summary = [(name, r.encoding, r.frequencies) for name, r in result.items()]
    assert summary == [("x[0]", "none", (0,)), ("x[1]", "linear", (0, 2))]


def test_multiples_of_an_arcsine():
    doubled = found("ry(2 * arccos(x)) q[0]")
    assert (doubled.encoding, doubled.degree, doubled.dimension) == ("arcsine", 2, 3)
    halved = found("ry(arcsin(x) / 2) q[0]")
    assert (halved.degree, halved.dimension) == (None, 3)


def test_inputs_outside_an_arcsine_are_errors():
    with pytest.raises(qbnn.QbnnError, match="no value of x"):
        found(*rotations(["arcsin(x - 2)", "arcsin(x + 2)"]))
    model = circuit(*rotations(["x", "arcsin(y - 3)"]), inputs="x y")
    assert qbnn.analyze(model).inputs["x"].coefficients
    with pytest.raises(qbnn.QbnnError, match=r"valid interval of y is \[2, 4\]"):
        qbnn.analyze(model, inputs={"y": 0})


def test_coefficients_that_would_take_too_long_are_left_out():
    lines = [f"rx(x) q[{j}]" for j in range(40)] + [f"cx q[{j + 1}], q[0]" for j in range(39)]
    result = found(*lines, qubits=40, coefficients=True)
    assert (result.spread, result.coefficients) == (40, None)
    assert "too many amplitudes" in result.notes[0]


def test_the_command_reads_parameters_and_plots(cli, tmp_path):
    file, params, plot = (tmp_path / name for name in ("c.qbnn", "p.json", "s.svg"))
    file.write_text(source("param a[2] = [1, 1]", *rotations(["a[0] * x", "a[1] * x"])))
    start = json.loads(cli("analyze", file, "--json").out)["inputs"]["x"]
    assert (start["frequencies"], start["spread"], start["trained_spread"]) == ([0, 1, 2], 2, 4)
    qbnn.save_params({"a": [0.1, 0.3]}, params)
    outcome = cli("analyze", file, "--params", params, "--plot", plot)
    assert "frequencies: 0, 0.1, 0.2, 0.3, 0.4" in outcome.out
    assert "x: redundancy 2, spread 4" in plot.read_text()


def test_a_plot_never_replaces_the_model(cli, tmp_path):
    (file := tmp_path / "c.svg").write_text(text := source("ry(x) q[0]"))
    assert cli("analyze", file, "--plot", file).status == 2
    assert file.read_text() == text


def test_a_plot_needs_a_spectrum(cli, tmp_path):
    (file := tmp_path / "c.qbnn").write_text(source("ry(arcsin(x)) q[0]"))
    outcome = cli("analyze", file, "--plot", tmp_path / "s.svg")
    assert outcome.status == 2
    assert "only linear encodings" in outcome.err
