"""`run` on a parameterised circuit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qbnn_ir.model.circuit import Circuit
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table
from qbnn_ir.workflows.circuits.evaluator import Evaluator, squeezed
from qbnn_ir.workflows.circuits.inputs import Inputs, by_symbol, input_rows
from qbnn_ir.workflows.circuits.parameters import ParamsLike, loaded
from qbnn_ir.workflows.circuits.trained import surroundings_of


@dataclass(frozen=True, eq=False)
class CircuitRun(Result):
    """`expectation` has a number for each row, or a list if there are several observables."""

    name: str
    inputs: dict[str, list[float]]
    expectation: list[Any]
    errors: list[Any] | None  # standard errors, or None if the values are exact
    note: str | None  # why these are not a trained model's predictions, if they are not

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
        text = text_table(header, zip(*(column for _, column in columns), strict=True))
        return f"note: {self.note}\n{text}" if self.note else text


def run_circuit(
    evaluator: Evaluator, inputs: Inputs | None, params: ParamsLike | None
) -> CircuitRun:
    """Exact on a simulator, and an estimate given shots or a device."""
    circuit = evaluator.circuit
    rows = input_rows(circuit, inputs)
    values, errors = evaluator.estimate(rows, params)
    return CircuitRun(
        circuit.name,
        {str(name): column.tolist() for name, column in by_symbol(circuit.inputs, rows).items()},
        squeezed(values).tolist(),
        None if errors is None else squeezed(errors).tolist(),
        _note(circuit, params),
    )


def _note(circuit: Circuit, params: ParamsLike | None) -> str | None:
    if surroundings_of(loaded(params)).outputs:
        return "these are bare observables; `qbnn predict` applies the trained scale and bias"
    if params is not None or not circuit.parameters:
        return None
    drawn = ", ".join(variable.name for variable in circuit.parameters if variable.start is None)
    values = f"random values for {drawn}" if drawn else "their declared starting values"
    return f"without --params the parameters are untrained, with {values}"
