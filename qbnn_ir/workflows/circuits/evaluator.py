"""What a parameterised circuit observes, and its gradients, on any backend."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import QbnnError, error
from qbnn_ir.workflows.circuits.domain_errors import check_domain, vertical_slope
from qbnn_ir.workflows.circuits.engines import make_engine
from qbnn_ir.workflows.circuits.inputs import (
    Floats,
    Inputs,
    as_rows,
    by_symbol,
    circuit_of,
    finite,
    input_rows,
)
from qbnn_ir.workflows.circuits.parameter_shift import ParameterShift
from qbnn_ir.workflows.circuits.parameters import (
    Layout,
    Params,
    ParamsLike,
    input_scaling_of,
    resolve_params,
)
from qbnn_ir.workflows.execution.shots import Estimate


class Evaluator:
    """A circuit made ready for one backend. Making it costs far more than a call, so keep it.

    `seed` starts the sequence of shot noise. Random starting values come from the compilation's own
    seed.
    """

    def __init__(
        self,
        compilation: Compilation,
        backend: Any = "native",
        shots: int | None = None,
        seed: int | np.random.Generator | None = None,
        yes: bool = False,
    ) -> None:
        self.circuit = circuit = circuit_of(compilation)
        if not circuit.observables:
            help = "add a line like `observe Z(q[0])`; `state` and `kernel` in Python need none"
            raise error(f"'{circuit.name}' observes nothing", circuit.span, help)
        shots = None if shots is None else whole("shots", shots, 1, 2**62)
        if not isinstance(seed, np.random.Generator):
            seed = compilation.options.seed if seed is None else whole("seed", seed, 0)
        self.layout = Layout(circuit, compilation.options.seed)
        self.input_count, self.output_count = circuit.input_count, len(circuit.observables)
        self.engine = make_engine(compilation, backend, shots, np.random.default_rng(seed), yes)

    @property
    def is_native(self) -> bool:
        """Whether values are exact and gradients cheap, as they are without parameter shifts."""
        return not isinstance(self.engine, ParameterShift)

    def estimate(self, rows: Floats, params: ParamsLike | None) -> Estimate:
        """With shape (rows, observables), and standard errors unless it is exact."""
        parameters, rows = self.layout.prepare(params, rows)
        try:
            if isinstance(self.engine, ParameterShift):
                return self.engine.estimate(parameters, rows)
            return Estimate(self.engine.expectations(parameters, rows), None)
        except Undefined:
            raise explain(self.circuit, self.layout, parameters, rows) from None

    def expectation(self, X: Inputs | None, params: ParamsLike | None = None) -> Floats:
        return squeezed(self.estimate(input_rows(self.circuit, X), params).values)

    def vjp(
        self, X: Inputs | None, params: ParamsLike | None, cotangent: ArrayLike, by_inputs: bool
    ) -> tuple[Params, Floats | None]:
        rows, weights = self.samples(X, cotangent, "cotangent")
        parameters, scaled = self.layout.prepare(params, rows)
        of_parameters, of_inputs = self.flat_vjp(parameters, scaled, weights, by_inputs)
        if not by_inputs:
            return self.layout.by_name(of_parameters), None
        if scaled is not rows and (scaling := input_scaling_of(self.circuit, params)):
            of_inputs *= scaling.scale
        shape = rows.shape if X is None or isinstance(X, Mapping) else np.shape(X)
        return self.layout.by_name(of_parameters), of_inputs.reshape(shape)

    def loss_and_gradient(
        self, X: Inputs, y: ArrayLike, params: ParamsLike | None = None
    ) -> tuple[float, Params]:
        rows, targets = self.samples(X, y)
        parameters, rows = self.layout.prepare(params, rows)
        try:
            loss, gradient = self.engine.loss_and_gradient(parameters, rows, targets)
        except Undefined:
            finite(targets, "y")
            raise explain(self.circuit, self.layout, parameters, rows) from None
        return loss, self.layout.by_name(gradient)

    def flat_expectations(self, parameters: Floats, rows: Floats) -> Floats:
        """The engine's own, with an error that names its cause."""
        try:
            return self.engine.expectations(parameters, rows)
        except Undefined:
            raise explain(self.circuit, self.layout, parameters, rows) from None

    def flat_vjp(
        self, parameters: Floats, rows: Floats, cotangent: Floats, by_inputs: bool
    ) -> tuple[Floats, Floats]:
        """The engine's own, with an error that names its cause."""
        try:
            return self.engine.vjp(parameters, rows, cotangent, by_inputs, False)
        except Undefined:
            finite(cotangent, "the cotangent")
            raise explain(self.circuit, self.layout, parameters, rows, by_inputs) from None

    def samples(self, X: Inputs | None, y: ArrayLike, name: str = "y") -> tuple[Floats, Floats]:
        """X and y as tables with equal numbers of rows."""
        is_array = isinstance(X, np.ndarray)
        rows = as_rows(X, self.input_count, "X") if is_array else input_rows(self.circuit, X)
        targets = as_rows(y, self.output_count, name)
        if not 0 < len(rows) == len(targets):
            raise error(
                f"X has {len(rows):,} rows and {name} has {len(targets):,}",
                help=f"give {name} a row for each row of X, and at least one",
            )
        return rows, targets


def explain(
    circuit: Circuit, layout: Layout, parameters: Floats, rows: Floats, by_inputs: bool = False
) -> QbnnError:
    """Why an engine raised `Undefined`."""
    values = by_symbol(circuit.parameters, parameters) | by_symbol(circuit.inputs, rows)
    try:
        resolve_params(circuit, layout.by_name(parameters))
        finite(rows, "X")
        check_domain(circuit, values)
    except QbnnError as problem:
        return problem
    return vertical_slope(circuit, values, by_inputs)


def expectation(
    compilation: Compilation, X: Inputs | None, params: ParamsLike | None = None
) -> Floats:
    """Exact values, for a caller that needs them only once."""
    return Evaluator(compilation).expectation(X, params)


def squeezed(table: Floats) -> Floats:
    """Without the axis of the observables, if there is only one."""
    return table[:, 0] if table.shape[1] == 1 else table
