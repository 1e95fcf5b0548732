"""The inputs and targets of a circuit, from the command line or from arrays."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.angles import Symbol, evaluate
from qbnn_ir.model.circuit import Circuit, Variable
from qbnn_ir.model.task import Task
from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.diagnostics import QbnnError, Span, error, unknown

Floats: TypeAlias = NDArray[np.float64]
Inputs: TypeAlias = Mapping[str, ArrayLike] | ArrayLike  # by name, or (rows, inputs)

FLOAT = np.dtype(np.float64)


def circuit_of(compilation: Compilation) -> Circuit:
    if not isinstance(job := compilation.job, Circuit):
        if isinstance(job, Task):
            message = f"'{job.name}' is a train job; only a circuit has inputs and parameters"
            raise error(message, job.span)
        help = "`qbnn import` or `qbnn.import_circuit` makes a model of it"
        raise error(f"'{job.name}' does not say which of its symbols are inputs", help=help)
    return job


def parse_inputs(arguments: Iterable[str] | None) -> dict[str, list[float]] | None:
    """Read `x=0.1,0.2` or `x[1]=pi/2`. A repeated name adds rows."""
    inputs: dict[str, list[float]] = {}
    for argument in arguments or ():
        name, _, numbers = argument.partition("=")
        if not (name.strip() and numbers.strip()):
            raise error(f"cannot read --input {argument}", help="write it as x=0.1,0.2")
        inputs.setdefault(name.strip(), []).extend(_number(n, name) for n in numbers.split(","))
    return inputs or None


def _number(text: str, name: str) -> float:
    from qbnn_ir.frontend.expressions.scope import parse_expression

    try:
        return float(evaluate(parse_expression(text, ())))
    except QbnnError:
        raise error(f"'{text}' in --input {name} is not a number") from None


def real(values: Any, what: str, span: Span | None = None) -> Floats:
    try:
        return np.asarray(values).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise error(f"{what} must be real numbers, in rows of equal length", span) from None


def finite(values: Any, what: str, span: Span | None = None) -> Floats:
    array = real(values, what, span)
    if not np.isfinite(array).all():
        place = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        where = f" at {list(place)}" if place else ""
        raise error(f"{what} must be finite, but holds {array[place]}{where}", span)
    return array


def as_rows(values: Any, columns: int, what: str) -> Floats:
    """A table of that many columns. A flat array is the only column, or else the only row."""
    is_ready = type(values) is np.ndarray and values.dtype is FLOAT
    array: Floats = values if is_ready else real(values, what)
    if array.ndim == 2 and array.shape[1] == columns:
        return array
    if array.ndim == 1 and columns == 1:
        return array[:, None]
    if array.ndim < 2 and array.size == columns:
        return array.reshape(1, columns)
    raise error(f"{what} must have shape (rows, {columns}), not {array.shape}")


def input_rows(circuit: Circuit, inputs: Inputs | None) -> Floats:
    """Checked inputs, with shape (rows, inputs). An input given once serves every row."""
    if inputs is not None and not isinstance(inputs, Mapping):
        return finite(as_rows(inputs, sum(v.size for v in circuit.inputs), "X"), "X")
    given = {"".join(str(name).split()): values for name, values in (inputs or {}).items()}
    known = [name for v in circuit.inputs for name in dict.fromkeys([v.name, *_elements(v)])]
    for name in given:
        if name not in known:
            raise unknown("input", name, known, circuit.span)
    columns = [column for variable in circuit.inputs for column in _columns(variable, given)]
    lengths = sorted({len(column) for column in columns} - {1})
    if len(lengths) > 1:
        raise error(f"the inputs have different numbers of rows: {lengths[0]} and {lengths[1]}")
    return np.column_stack(np.broadcast_arrays(*columns)) if columns else np.empty((1, 0))


def _elements(variable: Variable) -> list[str]:
    return [str(symbol).replace(" ", "") for symbol in variable.symbols]


def _columns(variable: Variable, given: Mapping[str, ArrayLike]) -> list[Floats]:
    name, size = variable.name, variable.size
    if name not in given:
        for element in _elements(variable):
            if element not in given:
                example = f"--input {name}={','.join(['0.5'] * min(size, 8))}"
                raise error(f"no value for input {element}", variable.span, f"give {example}")
        return [finite(given[part], f"input {part}").ravel() for part in _elements(variable)]
    if variable.shape and not given.keys().isdisjoint(_elements(variable)):
        raise error(f"input {name} is given both whole and by element")
    values = finite(given[name], f"input {name}")
    if values.size % size or (
        values.ndim > 1 and values.shape[-1:] != (variable.shape or (1,))[-1:]
    ):
        raise error(f"input {name} takes {size} values for each row", variable.span)
    return list(values.reshape(-1, size).T)


def by_symbol(variables: Iterable[Variable], values: Floats) -> dict[Symbol, Any]:
    """Each symbol's number, or its column of a table."""
    return dict(zip((s for variable in variables for s in variable.symbols), values.T, strict=True))
