"""Checking a compiled parameterised circuit: its expectations at one seeded point."""

from dataclasses import dataclass

import numpy as np

from qbnn_ir.angles import evaluate
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.circuit import Circuit, Operation
from qbnn_ir.options import Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.diagnostics import QbnnError, error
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

    def __str__(self) -> str:
        values = by_symbol(self.circuit.inputs, self.inputs[0])
        values |= parameter_values(self.circuit, self.params)
        return ", ".join(f"{symbol}={value:.9g}" for symbol, value in values.items())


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
    operations = tuple(Operation(*gate) for gate in unroll(program.body))
    compiled = Circuit(program.name, program.width, (), (), operations, program.observables)
    wanted = _values(probe.circuit, probe.inputs, probe.params)
    found = _values(compiled, None, None)
    for position, observable in enumerate(probe.circuit.observables):
        scale = sum(abs(evaluate(coefficient)) for _, coefficient in observable.terms)
        if abs(found[position] - wanted[position]) > _TOLERANCE * scale:
            reason = f"observable {position} is {found[position]:.9g}, not {wanted[position]:.9g}"
            return Verdict(False, False, 1, str(probe) or "no inputs or parameters", reason)
    return Verdict(True, not (probe.circuit.inputs or probe.circuit.parameters), 1)


def _values(circuit: Circuit, inputs: Floats | None, params: Params | None) -> Floats:
    from qbnn_ir.workflows.circuits.evaluator import expectation

    passes = ["light-cone"] if circuit.qubit_count > _UNPRUNED_QUBITS else []
    return expectation(compile_job(circuit, Options(passes=passes)), inputs, params).ravel()
