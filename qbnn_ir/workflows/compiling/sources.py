"""What `compile` and `cost` can be given besides a loaded model."""

import os
from typing import Any

from qbnn_ir.frontend.load import load
from qbnn_ir.ir.program import Program
from qbnn_ir.model.model import Model


def read_source(source: Any) -> Model | Program:
    """A model file, or a circuit from elsewhere: a file, text, or an SDK's object."""
    is_path = isinstance(source, os.PathLike) or (isinstance(source, str) and "\n" not in source)
    if is_path and os.fspath(source).lower().endswith(".qbnn"):
        return load(source)
    from qbnn_ir.targets.readers.reading import is_circuit_file, read

    if is_path and ";" not in os.fspath(source) and not is_circuit_file(source):
        return load(source)
    return read(source)
