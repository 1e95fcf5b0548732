"""The values of a circuit's parameters: starting them, storing them and binding them."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from qbnn_ir.analysis.domains import restricted_symbols
from qbnn_ir.angles import Angle, Symbol, as_angle, evaluate, substitute, symbols
from qbnn_ir.ir.program import Program
from qbnn_ir.model.circuit import LOSSES, Circuit, Variable
from qbnn_ir.model.schema import Schema
from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.diagnostics import Span, error, unknown
from qbnn_ir.support.files import write_atomically
from qbnn_ir.targets.symbols import with_angles
from qbnn_ir.workflows.circuits.domain_errors import check_domain
from qbnn_ir.workflows.circuits.inputs import (
    FLOAT,
    Floats,
    Inputs,
    by_symbol,
    circuit_of,
    finite,
    input_rows,
    real,
)
from qbnn_ir.workflows.circuits.trained import (
    BARE,
    Scaling,
    Surroundings,
    scaled_inputs,
    surroundings_of,
    with_scaled_inputs,
    with_surroundings,
)

Params: TypeAlias = dict[str, Floats]
ParamsLike: TypeAlias = Mapping[str, ArrayLike] | str | os.PathLike[str]  # or a saved file

FORMAT = "qbnn-parameters"
# Version 2 adds the surroundings. It is written only when there are some, so that an older release
# refuses just those files that it would misread.
VERSIONS = 1, 2


def starting_values(circuit: Circuit, seed: int | np.random.Generator = 0) -> Params:
    """A circuit's parameters as declared, or else drawn at random.

    A random value lies in [-pi, pi], or in [0.1, 0.5] inside a function such as arcsin.

    Args:
        circuit: The circuit, as `Model.circuit()` gives it.
        seed: Of the random values.

    Returns:
        An array for each parameter, by name.

    Examples:
        >>> qbnn.starting_values(qbnn.load("examples/wave.qbnn").circuit())["a"]
        array([1., 3.])
    """
    if not isinstance(circuit, Circuit):
        raise error("starting_values takes a circuit", help="pass `model.circuit()`")
    random, restricted = np.random.default_rng(seed), restricted_symbols(circuit)

    def start(variable: Variable) -> Floats:
        if variable.start is not None:
            return np.resize(np.array(list(map(evaluate, variable.start))), variable.size)
        draws = random.random(variable.size)
        is_restricted = [symbol in restricted for symbol in variable.symbols]
        return np.where(is_restricted, 0.1 + 0.4 * draws, np.pi * (2 * draws - 1))

    return {v.name: start(v).reshape(v.shape) for v in circuit.parameters}


def save_params(params: Mapping[str, ArrayLike], path: str | os.PathLike[str]) -> None:
    """Write parameters as JSON that `load_params` reads back exactly.

    Args:
        params: Values by name. Those from `fit` bring their class names and scalings along.
        path: The file to write.

    Examples:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     qbnn.save_params({"a": [1, 3]}, f"{folder}/p.json")
        ...     qbnn.load_params(f"{folder}/p.json")
        {'a': array([1., 3.])}
    """
    lists = {
        name: finite(values, f"parameter '{name}'").tolist() for name, values in params.items()
    }
    document = {"format": FORMAT, "version": 1, "parameters": lists}
    if (surroundings := surroundings_of(params)) != BARE:
        schema = surroundings.schema and json.loads(surroundings.schema.to_json())
        document |= {"version": 2, **asdict(replace(surroundings, schema=None)), "schema": schema}
    write_atomically(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def load_params(path: str | os.PathLike[str]) -> Params:
    """Read a file that `save_params` or `qbnn fit -o` wrote, in this release or an earlier one.

    Args:
        path: The file.

    Returns:
        An array for each parameter, by name.

    Examples:
        >>> qbnn.load_params("examples/wave.json")["theta"].shape
        (2, 2)
    """
    span = Span(os.fspath(path))
    advice = "`qbnn fit -o FILE` writes one"
    try:
        document = json.loads(Path(path).read_bytes())
    except OSError as problem:
        raise error(f"cannot read: {problem.strerror}", span) from None
    except (ValueError, RecursionError) as problem:
        raise error(f"not a parameter file: {problem}", span, advice) from None
    match document:
        case {"format": "qbnn-parameters", "version": int(version)} if version not in VERSIONS:
            message = f"this parameter file has version {version}; versions 1 and 2 can be read"
            raise error(message, span, "upgrade qbnn")
        case {"format": "qbnn-parameters", "version": int(version), "parameters": dict(lists)}:
            values = {name: finite(v, f"parameter '{name}'", span) for name, v in lists.items()}
            return with_surroundings(values, _surroundings(document, span) if version > 1 else BARE)
    shape = json.dumps({"format": FORMAT, "version": 1, "parameters": {"a": [1, 2]}})
    raise error("not a parameter file", span, f"{advice}, in the form {shape}")


def _surroundings(document: dict[str, Any], span: Span) -> Surroundings:
    def scaling(key: str) -> Scaling | None:
        match document[key]:
            case None:
                return None
            case {"scale": list(scale), "bias": list(bias)}:
                if (pair := finite([scale, bias], f"the scaling of the {key}", span)).ndim == 2:
                    return Scaling.of(*pair)
        raise error(f"'{key}' must hold a list `scale` and a list `bias`", span)

    match document:
        case {"inputs": _, "outputs": _, "classes": list(classes), "loss": loss} if loss in LOSSES:
            names = tuple(map(str, classes))
            try:
                schema = document.get("schema") and Schema.from_json(json.dumps(document["schema"]))
            except (ValueError, LookupError, TypeError):
                raise error("the 'schema' of this parameter file is damaged", span) from None
            return Surroundings(scaling("inputs"), scaling("outputs"), names, loss, schema or None)
    message = "this parameter file has version 2, so it needs inputs, outputs, classes and loss"
    raise error(message, span)


def loaded(params: Any) -> Any:
    """The parameters themselves, if a file of them was named."""
    return load_params(params) if isinstance(params, str | os.PathLike) else params


def input_scaling_of(circuit: Circuit, params: ParamsLike | None) -> Scaling | None:
    around = surroundings_of(loaded(params))
    return around.inputs and Surroundings(around.inputs).checked(circuit).inputs


def as_trained(circuit: Circuit, params: ParamsLike | None) -> Circuit:
    """The circuit with the scaling of the inputs, if the parameters have one, in its angles."""
    scaling = input_scaling_of(circuit, params)
    return with_scaled_inputs(circuit, scaling) if scaling else circuit


def resolve_params(circuit: Circuit, params: ParamsLike | None, seed: int = 0) -> Params:
    """Checked values of every parameter. One with declared starting values may be left out."""
    if params is None:
        return starting_values(circuit, seed)
    span = None
    if isinstance(params, str | os.PathLike):
        span, params = Span(os.fspath(params)), load_params(params)
    if not isinstance(params, Mapping):
        raise error("params must map each parameter's name to its values")
    resolved = starting_values(circuit, seed)
    for name in params:
        if name not in resolved:
            raise unknown("parameter", str(name), resolved, span)
    for variable in circuit.parameters:
        what = f"parameter '{variable.name}'"
        if variable.name in params:
            given = finite(params[variable.name], what, span)
            if given.squeeze().shape != resolved[variable.name].squeeze().shape:
                raise error(f"{what} has shape {variable.shape}, not {given.shape}", span)
            resolved[variable.name] = given.reshape(variable.shape)
        elif variable.start is None:
            raise error(f"no value for {what}", span or variable.span)
    return resolved


class Layout:
    """Converts between parameters by name and one flat array, in the order of their symbols.

    A training loop does both at every step, and a NumPy record is the quickest way.
    """

    def __init__(self, circuit: Circuit, seed: int) -> None:
        self._circuit, self._seed = circuit, seed
        self._shapes = [(variable.name, variable.shape) for variable in circuit.parameters]
        self._record = np.dtype([(name, np.float64, shape) for name, shape in self._shapes])

    def flatten(self, params: Any) -> Floats:
        """Leaves it to the simulator to notice values that are not finite."""
        if isinstance(params, dict) and len(params) == len(self._shapes):
            parts = []
            for name, shape in self._shapes:
                part = params.get(name)
                if type(part) is not np.ndarray:
                    part = real(params.get(name, ()), f"parameter '{name}'")
                if part.shape != shape or part.dtype is not FLOAT:
                    break
                parts.append(part.tobytes())
            else:
                return np.frombuffer(b"".join(parts))
        resolved = resolve_params(self._circuit, params, self._seed)
        return np.frombuffer(b"".join(part.tobytes() for part in resolved.values()))

    def prepare(self, params: Any, rows: Floats) -> tuple[Floats, Floats]:
        """The flat parameters, and the rows scaled as they were when those were trained."""
        flat = self.flatten(params)
        scaling = None if type(params) is dict else input_scaling_of(self._circuit, params)
        return flat, scaling(rows) if scaling else rows

    def by_name(self, flat: Floats) -> Params:
        record = np.ndarray((), self._record, flat)
        return {name: record[name] for name, _ in self._shapes}


def parameter_values(
    circuit: Circuit, params: ParamsLike | None, seed: int = 0
) -> dict[Symbol, float]:
    resolved = resolve_params(circuit, params, seed)
    return {s: float(resolved[s.name][s.index]) for v in circuit.parameters for s in v.symbols}


def bind(
    compilation: Compilation, params: ParamsLike | None = None, inputs: Inputs | None = None
) -> Program:
    """The final program with numbers for the parameters, the inputs or both."""
    program = compilation.program
    if params is None and inputs is None:
        return program
    circuit = circuit_of(compilation)
    if scaling := input_scaling_of(circuit, params):
        scaled = scaled_inputs(circuit, scaling)
        program = with_angles(program, lambda angle: substitute(angle, scaled))
        circuit = with_scaled_inputs(circuit, scaling)
    values: dict[Symbol, Any] = {}
    if params is not None:
        values |= parameter_values(circuit, params)
    if inputs is not None:
        rows = input_rows(circuit, inputs)
        if len(rows) != 1:
            raise error(f"a circuit holds one value of each input, not {len(rows)}")
        values |= by_symbol(circuit.inputs, rows[0])
    check_domain(circuit, values)

    def bound(angle: Angle) -> Angle:
        used = set(symbols(angle))
        if used and used <= values.keys():
            return as_angle(float(evaluate(angle, values)))
        return substitute(angle, values)

    return replace(
        with_angles(program, bound),
        inputs=tuple(symbol for symbol in program.inputs if symbol not in values),
        parameters=tuple(symbol for symbol in program.parameters if symbol not in values),
    )
