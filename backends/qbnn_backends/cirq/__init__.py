"""Cirq."""

import importlib.metadata

from qbnn_backends.cirq.compiler import attempts, optimize
from qbnn_backends.cirq.emitter import emit, observables, serialize
from qbnn_backends.cirq.reader import deserialize, read
from qbnn_backends.cirq.simulator import expectation, probabilities, sample, sample_on

__all__ = [
    "attempts",
    "deserialize",
    "emit",
    "expectation",
    "observables",
    "optimize",
    "probabilities",
    "read",
    "sample",
    "sample_on",
    "serialize",
    "version",
]


def version() -> str:
    return importlib.metadata.version("cirq-core")
