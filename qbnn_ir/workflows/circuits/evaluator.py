"""What a parameterised circuit observes, and the gradient of its loss, on any backend."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qbnn_ir.analysis.domains import Undefined, Values, restricted_calls
from qbnn_ir.angles import Angle
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.blocks import lower_blocks
from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import QbnnError, error
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table
from qbnn_ir.workflows.circuits.domain_errors import check_domain, vertical_slope
from qbnn_ir.workflows.circuits.inputs import (
    Floats,
    Inputs,
    as_rows,
    by_symbol,
    circuit_of,
    finite,
    input_rows,
)
from qbnn_ir.workflows.circuits.parameter_shift import ParameterShift, sample_natively
from qbnn_ir.workflows.circuits.parameters import Layout, Params, ParamsLike, resolve_params
from qbnn_ir.workflows.execution import backends
from qbnn_ir.workflows.execution.shots import Estimate


class Evaluator:
    """A circuit made ready for one backend. Making it costs far more than a call, so keep it.

    `seed` is for the shots. Random starting values come from the compilation's own seed.
    """

    def __init__(
        self,
        compilation: Compilation,
        backend: Any = "native",
        shots: int | None = None,
        seed: int | None = None,
        yes: bool = False,
    ) -> None:
        self.circuit = circuit = circuit_of(compilation)
        if not circuit.observables:
            raise error(f"'{circuit.name}' observes nothing", circuit.span, "add `observe Z(q[0])`")
        shots = None if shots is None else whole("shots", shots, 1, 2**62)
        seed = compilation.options.seed if seed is None else whole("seed", seed, 0)
        self.layout = Layout(circuit, compilation.options.seed)
        self._columns = sum(variable.size for variable in circuit.inputs)
        self._outputs = len(circuit.observables)
        # A pass may drop a gate, but not the error that its angle does not exist.
        restricted: list[Angle] = [call for call, _ in restricted_calls(circuit)]
        native = lower_blocks(compilation.logic, compilation.options)
        seeds = np.random.default_rng(seed)

        def measure(program: Program, values: Values) -> Estimate:
            fresh = int(seeds.integers(2**31))
            if backend == "native" and shots:
                return sample_natively(program, values, shots, fresh)
            return backends.expectation(program, values, backend, shots, fresh, yes=yes)

        if backend == "native" and shots is None:
            from qbnn_ir.sim.batched.plan import make_plan
            from qbnn_ir.sim.batched.simulator import Simulator

            self.engine: Simulator | ParameterShift = Simulator(make_plan(native, restricted))
        else:
            program = native if backend == "native" else compilation.program
            self.engine = ParameterShift(program, restricted, measure)

    def estimate(self, rows: Floats, params: ParamsLike | None) -> Estimate:
        """With shape (rows, observables), and standard errors unless it is exact."""
        parameters = self.layout.flatten(params)
        try:
            if isinstance(self.engine, ParameterShift):
                return self.engine.estimate(parameters, rows)
            return Estimate(self.engine.expectations(parameters, rows), None)
        except Undefined:
            raise self.explain(parameters, rows) from None

    def expectation(self, X: Inputs | None, params: ParamsLike | None = None) -> Floats:
        return _by_row(self.estimate(input_rows(self.circuit, X), params).values)

    def loss_and_gradient(
        self, X: Inputs, y: ArrayLike, params: ParamsLike | None = None
    ) -> tuple[float, Params]:
        rows, targets = self.samples(X, y)
        parameters = self.layout.flatten(params)
        try:
            loss, gradient = self.engine.loss_and_gradient(parameters, rows, targets)
        except Undefined:
            finite(targets, "y")
            raise self.explain(parameters, rows) from None
        return loss, self.layout.by_name(gradient)

    def samples(self, X: Inputs, y: ArrayLike) -> tuple[Floats, Floats]:
        """X and y as tables with equal numbers of rows."""
        is_array = isinstance(X, np.ndarray)
        rows = as_rows(X, self._columns, "X") if is_array else input_rows(self.circuit, X)
        targets = as_rows(y, self._outputs, "y")
        if not 0 < len(rows) == len(targets):
            raise error(
                f"X has {len(rows):,} rows and y has {len(targets):,}",
                help="give y a row for each row of X, and at least one",
            )
        return rows, targets

    def explain(self, parameters: Floats, rows: Floats) -> QbnnError:
        """Why the engine raised `Undefined`."""
        circuit = self.circuit
        values = by_symbol(circuit.parameters, parameters) | by_symbol(circuit.inputs, rows)
        try:
            resolve_params(circuit, self.layout.by_name(parameters))
            finite(rows, "X")
            check_domain(circuit, values)
        except QbnnError as problem:
            return problem
        return vertical_slope(circuit, values)


@dataclass(frozen=True, eq=False)
class CircuitRun(Result):
    """`expectation` has a number for each row, or a list if there are several observables."""

    name: str
    inputs: dict[str, list[float]]
    expectation: list[Any]
    errors: list[Any] | None  # standard errors, or None if the values are exact

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def __str__(self) -> str:
        columns = list(self.inputs.items())
        for title, rows in (("expectation", self.expectation), ("standard error", self.errors)):
            if rows:
                table = np.reshape(rows, (len(rows), -1)).round(12).T + 0.0  # no -0
                labels = [title] if len(table) == 1 else [f"{title} {k}" for k in range(len(table))]
                columns += zip(labels, table.tolist(), strict=True)
        header = [label for label, _ in columns]
        return text_table(header, zip(*(column for _, column in columns), strict=True))


def run_circuit(
    compilation: Compilation,
    inputs: Inputs | None = None,
    params: ParamsLike | None = None,
    **settings: Any,
) -> CircuitRun:
    """Exact on a simulator, and an estimate given `shots` or a device. See `Evaluator`."""
    circuit = circuit_of(compilation)
    rows = input_rows(circuit, inputs)
    values, errors = Evaluator(compilation, **settings).estimate(rows, params)
    return CircuitRun(
        circuit.name,
        {str(name): column.tolist() for name, column in by_symbol(circuit.inputs, rows).items()},
        _by_row(values).tolist(),
        None if errors is None else _by_row(errors).tolist(),
    )


def expectation(
    compilation: Compilation, X: Inputs | None, params: ParamsLike | None = None, **settings: Any
) -> Floats:
    return Evaluator(compilation, **settings).expectation(X, params)


def _by_row(table: Floats) -> Floats:
    return table[:, 0] if table.shape[1] == 1 else table
