"""The circuit that `analyze` is asked about, whatever form it comes in."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from qbnn_ir.frontend.load import load
from qbnn_ir.model.circuit import Circuit, Fit
from qbnn_ir.model.model import Model
from qbnn_ir.model.network import Network
from qbnn_ir.model.task import Task
from qbnn_ir.support.diagnostics import error, quoted, unknown

# Each input's name, with where to hold it, or None to leave that open.
NamedInputs: TypeAlias = Mapping[str, ArrayLike | None]
Shapes: TypeAlias = Mapping[str, int | Sequence[int]]

_USUAL_INPUT = re.compile(r"x[_\d]*")


def named_inputs(inputs: NamedInputs | Iterable[Any] | None) -> NamedInputs:
    """An SDK's own symbols and vectors serve as their names."""
    if isinstance(inputs, Mapping):
        return {_name(key): value for key, value in inputs.items()}
    if isinstance(inputs, Iterable) and not isinstance(inputs, str):
        return dict.fromkeys(map(_name, inputs))
    return {} if inputs is None else {_name(inputs): None}


def circuit_to_analyze(
    subject: Any,
    name: str | None,
    inputs: NamedInputs,
    observables: Sequence[str] | None,
    shapes: Shapes | None,
) -> Circuit:
    subject = load(subject) if is_model_file(subject) else subject
    if isinstance(subject, Task | Network):
        raise error(f"'{subject.name}' is a binary network, and only a circuit has a spectrum")
    if not isinstance(subject, Model | Circuit | Fit):
        return _imported(subject, inputs, observables or (), shapes)
    if observables:
        raise error("observables are given only for a circuit to import", help="write `observe`")
    if isinstance(subject, Model):
        subject = subject.circuit(name)
    circuit: Circuit = subject.circuit if isinstance(subject, Fit) else subject
    declared = [variable.name for variable in circuit.inputs]
    for given in {name.partition("[")[0].strip() for name in inputs}.difference(declared):
        raise unknown("input", given, declared, circuit.span)
    return circuit


def is_model_file(subject: Any) -> bool:
    if not isinstance(subject, str | os.PathLike):
        return False
    if os.fspath(subject).endswith(".qbnn"):
        return True
    from qbnn_ir.targets.readers.reading import is_circuit_file, is_circuit_text

    return not (is_circuit_text(subject) or is_circuit_file(subject))


def _imported(
    subject: Any, inputs: NamedInputs, observables: Sequence[str], shapes: Shapes | None
) -> Circuit:
    from qbnn_ir.workflows.importing.command import import_circuit

    names = [name.partition("[")[0].strip() for name in inputs]
    if all(value is not None for value in inputs.values()):  # none is named as one to vary
        bare = import_circuit(subject, shapes=shapes).circuit()
        symbols = [variable.name for variable in bare.parameters]
        names = (list(filter(_USUAL_INPUT.fullmatch, symbols)) or symbols) + names
    return import_circuit(subject, list(dict.fromkeys(names)), observables, shapes=shapes).circuit()


def _name(symbol: Any) -> str:
    if not isinstance(name := getattr(symbol, "name", symbol), str):
        help = 'write `inputs` like {"x[1]": 0.4} or ["x"]'
        raise error(f"{quoted(symbol)} is not the name of an input", help=help)
    return name
