"""The circuit that `analyze` is asked about, whatever form it comes in."""

import os
from collections.abc import Sequence
from typing import Any

from qbnn_ir.frontend.load import load
from qbnn_ir.model.circuit import Circuit, Fit
from qbnn_ir.model.model import Model
from qbnn_ir.support.diagnostics import error


def circuit_to_analyze(
    model: Any, name: str | None, inputs: Sequence[str], observables: Sequence[str] | None
) -> Circuit:
    if isinstance(model, str | os.PathLike):
        model = load(model)
    if isinstance(model, Fit):
        model = model.circuit
    if not isinstance(model, Model | Circuit):
        raise error(f"cannot analyse a {type(model).__name__}")
    return model.circuit(name) if isinstance(model, Model) else model


def is_model_file(path: Any) -> bool:
    return True
