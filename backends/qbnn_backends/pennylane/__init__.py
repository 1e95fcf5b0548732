"""PennyLane."""

import importlib.metadata

from qbnn_backends.pennylane.emitter import emit, observables, serialize
from qbnn_backends.pennylane.reader import read, read_function
from qbnn_backends.pennylane.simulator import expectation, probabilities, sample

__all__ = [
    "emit",
    "expectation",
    "observables",
    "probabilities",
    "read",
    "read_function",
    "sample",
    "serialize",
    "version",
]


def version() -> str:
    return importlib.metadata.version("pennylane")
