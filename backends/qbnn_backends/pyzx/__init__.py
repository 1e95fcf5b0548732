"""PyZX, as a compiler to compare with."""

import importlib.metadata

from qbnn_backends.pyzx.circuits import emit
from qbnn_backends.pyzx.compiler import attempts, optimize

__all__ = ["attempts", "emit", "optimize", "version"]


def version() -> str:
    return importlib.metadata.version("pyzx")
