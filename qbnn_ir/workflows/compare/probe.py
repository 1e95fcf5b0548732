"""Checking a compiled parameterised circuit: its expectations at one seeded point."""

from dataclasses import dataclass, replace

import numpy as np

from qbnn_ir.angles import Angle, Apply, Number, Symbol, as_angle, evaluate, symbols
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.circuit import Circuit, Operation
from qbnn_ir.options import Options
from qbnn_ir.paulis import PauliProduct, PauliSum
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.diagnostics import QbnnError, error
from qbnn_ir.targets.symbols import with_angles
from qbnn_ir.workflows.circuits.domain_errors import check_domain
from qbnn_ir.workflows.circuits.inputs import Floats, by_symbol
from qbnn_ir.workflows.circuits.parameters import Params, parameter_values, starting_values
from qbnn_ir.workflows.verify.result import Verdict

_TOLERANCE = 1e-6  # relative to the sum of an observable's coefficients
_UNPRUNED_QUBITS = 20
_TRIES = 200


@dataclass(frozen=True, eq=False)
class Probe:
    circuit: Circuit
    params: Params
    inputs: Floats  # one row

    @property
    def values(self) -> dict[Symbol, float]:
        values = by_symbol(self.circuit.inputs, self.inputs[0])
        values |= parameter_values(self.circuit, self.params)
        return {symbol: float(value) for symbol, value in values.items()}

    def __str__(self) -> str:
        return ", ".join(f"{symbol}={value:.9g}" for symbol, value in self.values.items())

    def linearised(self, program: Program) -> tuple[Program, list[float]]:
        """The program with angles that any SDK can hold, and the values of its new parameters.

        Each symbol, and each expression that is not linear, becomes a plain parameter.
        """
        plain: dict[Angle, Symbol] = {}

        def linear(angle: Angle) -> Angle:
            if not any(symbols(angle)):
                return angle
            match angle:
                case (
                    Apply("+" | "-" | "neg")
                    | Apply("*" | "/", (_, Number()))
                    | Apply("*", (Number(), _))
                ):
                    return Apply(angle.function, tuple(map(linear, angle.arguments)))
            return plain.setdefault(angle, Symbol(f"a{len(plain)}"))

        body, values = with_angles(replace(program, global_phase=Number()), linear), self.values
        parameters = tuple(plain.values())
        numbers = [float(evaluate(angle, values)) for angle in plain]
        return replace(body, inputs=(), parameters=parameters), numbers


def with_witnesses(circuit: Circuit, seed: int) -> Circuit:
    """A circuit that observes nothing, given random observables by which to judge its state."""
    random, qubits = np.random.default_rng(seed), range(circuit.qubit_count)
    products: list[PauliProduct] = [((qubit, letter),) for qubit in qubits for letter in "XYZ"]
    products += [((q - 1, a), (q, b)) for q in qubits[1:] for a in "XYZ" for b in "XYZ"]
    products += [tuple((q, "X" if q else first) for q in qubits) for first in "XY"]
    weights = map(as_angle, random.uniform(0.5, 1.5, len(products)).round(6).tolist())
    witness = PauliSum.of(zip(products, (w / len(products) ** 0.5 for w in weights), strict=True))
    return replace(circuit, observables=(witness,))


def choose_probe(circuit: Circuit, seed: int) -> Probe:
    """Near the starting values but not on them: a compiler would drop a rotation by 0."""
    random = np.random.default_rng(seed)
    start = starting_values(circuit, seed)
    columns = sum(variable.size for variable in circuit.inputs)
    for attempt in range(_TRIES):
        # Until every angle exists, keep closer to the start and try inputs of other sizes.
        reach, size = 0.3 * 0.9**attempt, 10 ** random.uniform(-3, 3) if attempt else 1
        params = {name: v + random.uniform(-reach, reach, v.shape) for name, v in start.items()}
        inputs = size * random.uniform(-(attempt % 2), 1, (1, columns))
        values = parameter_values(circuit, params) | by_symbol(circuit.inputs, inputs[0])
        try:
            check_domain(circuit, values)
        except QbnnError:
            continue
        return Probe(circuit, params, inputs)
    message = f"found no input at which every angle of '{circuit.name}' exists"
    raise error(message, circuit.span, "give its parameters starting values that are valid")


def check_values(probe: Probe, program: Program) -> Verdict:
    """Compare a program, bound at the probe, with the circuit as written."""
    gates = unroll(program.body)
    while gates and gates[-1].name == "measure":
        gates.pop()
    if any(GATES[gate.name].base is None for gate in gates):
        return Verdict(None, reason="it measures a qubit before its end")
    operations = tuple(Operation(*gate) for gate in gates)
    compiled = Circuit(program.name, program.width, (), (), operations, program.observables)
    wanted = _values(probe.circuit, probe.inputs, probe.params)
    found = _values(compiled, None, None)
    for position, observable in enumerate(probe.circuit.observables):
        scale = sum(abs(evaluate(coefficient)) for _, coefficient in observable.terms)
        if abs(found[position] - wanted[position]) > _TOLERANCE * scale:
            reason = f"observable {position} is {found[position]:.9g}, not {wanted[position]:.9g}"
            return Verdict(
                False, checked=1, counterexample=str(probe) or "no symbols", reason=reason
            )
    return Verdict(True, checked=1, reason="every observable is right at one random point")


def _values(circuit: Circuit, inputs: Floats | None, params: Params | None) -> Floats:
    from qbnn_ir.workflows.circuits.evaluator import expectation

    passes = ["light-cone"] if circuit.qubit_count > _UNPRUNED_QUBITS else []
    return expectation(compile_job(circuit, Options(passes=passes)), inputs, params).ravel()
