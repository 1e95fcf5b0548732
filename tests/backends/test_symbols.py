import warnings

import cirq
import numpy as np
import pytest
import sympy
from qiskit import qasm3
from qiskit.quantum_info import Statevector

import qbnn_ir as qbnn
from qbnn_ir import targets
from qbnn_ir.angles import FUNCTIONS, Symbol, apply, as_angle, evaluate
from qbnn_ir.ir.nodes import gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.paulis import PauliSum
from qbnn_ir.targets.symbols import symbol_names
from qbnn_ir.workflows.execution.backends import expectation
from tests.backends.programs import SDKS
from tests.dense import evolve

HOSTILE = ["e", "E", "I", "t", "gamma", "lambda", "S", "q", "c", "θ", "角", "theta_1", "oo", "π"]
SYMBOLS = [*map(Symbol, HOSTILE), *(Symbol("theta", (index,)) for index in range(12))]
VALUES = dict(zip(SYMBOLS, np.random.default_rng(0).uniform(0.1, 0.9, len(SYMBOLS)), strict=True))
TERMS = [(((0, "Z"),), 1), (((0, "X"), (1, "Y")), 0.5), (((1, "X"), (2, "Z")), -2), ((), 0.25)]
OBSERVABLE = PauliSum.of((product, as_angle(factor)) for product, factor in TERMS)
WAVE = """circuit wave {
    qubits q[2]
    input x
    param a = 0.5
    ry(arcsin(a * x)) q[0]
    observe X(q[0])
}"""


def circuit_of(angles):
    names = ["ry", "rx", "crx", "p", "rzz", "cry", "cp"]
    gates = [gate("h", 1)]
    for index, angle in enumerate(angles):
        name = names[index % len(names)]
        qubits = (index % 2, 1 - index % 2)[: 1 + (len(name) > 2 or name == "cp")]
        gates.append(gate(name, *qubits, angle=angle))
    observables = OBSERVABLE, PauliSum.of([(((1, "Z"),), as_angle(1))])
    return Program("named", 3, seq(*gates), 0, (), tuple(SYMBOLS), observables)


LINEAR = circuit_of([symbol * 2 - 0.3 for symbol in SYMBOLS])
CURVED = circuit_of(
    [apply(f, s) for f, s in zip(FUNCTIONS, SYMBOLS, strict=False)]
    + [-(SYMBOLS[0] ** 3) / SYMBOLS[1]]
)


def exact(program, values):
    gates = [
        step._replace(angles=tuple(as_angle(float(evaluate(a, values))) for a in step.angles))
        for step in program.body.nodes
    ]
    state = evolve(gates, np.eye(8)[:, :1], 3)

    def mean(product):
        return np.vdot(state, evolve([gate(p.lower(), q) for q, p in product], state, 3)).real

    return [sum(float(f) * mean(p) for p, f in sum_.terms) for sum_ in program.observables]


def by_name(program, present):
    """As a user would: a name that the target reserves has gained an underscore."""
    names = symbol_names(program, reserved=set(symbol_names(program).values()) - set(present))
    return {names[symbol]: value for symbol, value in VALUES.items() if names[symbol] in present}


def in_qiskit(circuit, observable, program):
    values = by_name(program, [parameter.name for parameter in circuit.parameters])
    return Statevector(circuit.assign_parameters(values)).expectation_value(observable).real


def in_cirq(circuit, observable, program):
    values = by_name(program, cirq.parameter_names(circuit))
    simulator = cirq.Simulator(dtype=np.complex128)
    return simulator.simulate_expectation_values(circuit, observable, values)[0].real


def in_tket(circuit, observable, program):
    values = by_name(program, [symbol.name for symbol in circuit.free_symbols()])
    circuit.symbol_substitution({sympy.Symbol(name): value for name, value in values.items()})
    return observable.state_expectation(circuit.get_statevector(), circuit.qubits).real


MEASURE = {"qiskit": in_qiskit, "cirq": in_cirq, "tket": in_tket}


@pytest.mark.parametrize("sdk", SDKS)
@pytest.mark.parametrize("program", [LINEAR, CURVED], ids=["linear", "curved"])
def test_symbols_bind_by_name_in_the_sdk(sdk, program):
    backend = targets.backend(sdk)
    value = MEASURE[sdk](backend.emit(program), backend.observables(program)[0], program)
    assert value == pytest.approx(exact(program, VALUES)[0], abs=1e-9)


@pytest.mark.parametrize(
    ("sdk", "program"), [("qiskit", CURVED), ("cirq", LINEAR), ("tket", LINEAR), ("tket", CURVED)]
)
def test_symbols_survive_the_sdks_file(sdk, program):
    backend = targets.backend(sdk)
    content = backend.serialize(program)
    circuit = backend.deserialize(content.encode() if isinstance(content, str) else content)
    value = MEASURE[sdk](circuit, backend.observables(program)[0], program)
    assert value == pytest.approx(exact(program, VALUES)[0], abs=1e-9)


def test_symbols_are_inputs_of_qasm3():
    circuit = qasm3.loads(targets.backend("qasm3").emit(LINEAR))
    observable = targets.backend("qiskit").observables(LINEAR)[0]
    assert in_qiskit(circuit, observable, LINEAR) == pytest.approx(exact(LINEAR, VALUES)[0])


def test_names_are_kept_where_they_can_be():
    names = symbol_names(LINEAR, reserved={"t"})
    assert [names[Symbol(name)] for name in ("gamma", "t", "theta_1")] == ["gamma", "t_", "theta_1"]
    assert [names[Symbol("theta", (index,))] for index in (1, 10)] == ["theta_1_", "theta_10"]


@pytest.mark.parametrize("sdk", SDKS)
def test_exact_expectations_over_rows(sdk):
    program = circuit_of(
        [SYMBOLS[0], apply("%", SYMBOLS[0], 0.3), *SYMBOLS, apply("arcsin", SYMBOLS[2])]
    )
    column = np.linspace(-1, 1, 4)
    estimate = expectation(program, VALUES | {SYMBOLS[0]: column}, sdk)
    expected = [exact(program, VALUES | {SYMBOLS[0]: x}) for x in column]
    assert estimate.errors is None
    assert estimate.values == pytest.approx(np.array(expected), abs=1e-9)


@pytest.mark.parametrize("sdk", SDKS)
def test_a_circuit_without_symbols_still_has_a_row_for_each_value(sdk):
    program = circuit_of([as_angle(0.4)])
    values = expectation(program, {SYMBOLS[0]: [1, 2, 3]}, sdk).values
    assert values == pytest.approx(np.array([exact(program, {})] * 3))


@pytest.mark.parametrize("sdk", SDKS)
def test_estimates_lie_within_their_error_bars(sdk):
    values, errors = expectation(LINEAR, VALUES, sdk, shots=4000, seed=3)
    assert (abs(values - exact(LINEAR, VALUES)) < 4 * errors).all()
    assert errors[0, 1] == pytest.approx(np.sqrt((1 - values[0, 1] ** 2) / 3999))


def test_error_bars_match_the_scatter():
    values, errors = expectation(
        LINEAR, VALUES | {Symbol("row"): np.zeros(60)}, "tket", 100, seed=1
    )
    assert values.std(axis=0) == pytest.approx(errors.mean(axis=0), rel=0.25)


@pytest.mark.parametrize("sdk", SDKS)
def test_an_angle_outside_its_domain_is_an_error(sdk):
    with pytest.raises(qbnn.QbnnError, match=r"arcsin\(e\) is not a finite number"):
        expectation(circuit_of([apply("arcsin", SYMBOLS[0])]), {SYMBOLS[0]: 1.5}, sdk)


@pytest.mark.parametrize("target", ["qasm2", "cirq"])
def test_a_format_that_cannot_hold_a_symbol_says_how_to_bind_it(cli, tmp_path, target):
    (file := tmp_path / "wave.qbnn").write_text(WAVE)
    refused = cli("compile", file, "--to", target)
    assert (refused.status, "--params and --input" in refused.err) == (2, True)
    qbnn.save_params({"a": 0.5}, params := tmp_path / "params.json")
    assert cli("compile", file, "--to", target, "--params", params, "--input", "x=1").status == 0


def test_the_observable_comes_with_the_circuit():
    wave = qbnn.compile(qbnn.loads(WAVE))
    circuit, (observable,) = wave.to("qiskit", observables=True)
    state = Statevector(circuit.assign_parameters({"a": 0.5, "x": 0.6}))
    assert state.expectation_value(observable) == pytest.approx(0.3)
    with pytest.raises(qbnn.QbnnError, match="no type for observables"):
        wave.to("qasm3", observables=True)


@pytest.mark.parametrize("angle", ["x", "-1", "7", "2 * x ^ 3 + x ^ -2 * x ^ 2"])
@pytest.mark.parametrize("axis", "xyz")
def test_a_controlled_rotation_means_the_same_on_qdk(angle, axis, monkeypatch):
    monkeypatch.setenv("QDK_PYTHON_TELEMETRY", "none")
    from qdk import openqasm

    lines = f"qubits q[2]\n input x\n h q[0]\n cr{axis}({angle}) q[0], q[1]\n h q[0]"
    program = qbnn.compile(qbnn.loads(f"circuit c {{\n {lines}\n observe Z(q[0])\n}}"))
    text = program.to("qasm3").replace("input float[64] x_;", "float[64] x_ = -1.0;")
    assert "**" not in text
    shots = openqasm.run(text + "output bit b; b = measure q[0];", shots=400)
    mean = np.mean([1 if str(shot) == "Zero" else -1 for shot in shots])
    assert mean == pytest.approx(program.expectation([[-1]])[0], abs=0.2)  # 8 sigma


def test_qasm3_says_when_it_holds_a_function_of_an_input():
    wave = qbnn.compile(qbnn.loads(WAVE))
    with pytest.warns(UserWarning, match=r"(?s)arcsin\(a \* x\).*--to qiskit"):
        assert "arcsin" in wave.to("qasm3")
    with warnings.catch_warnings(action="error"):
        assert qasm3.loads(wave.to("qasm3", params={"a": 0.5}, inputs={"x": 1})).size() == 1
        cubed = qbnn.compile(qbnn.loads(WAVE.replace("arcsin(a * x)", "x ^ 3")))
        text = cubed.to("qasm3")
    assert qasm3.loads(text).assign_parameters({"x_": 2}).data[0].params == [8]
