"""Qiskit and Aer."""

import importlib.metadata

from qbnn_backends.qiskit.aer import Aer
from qbnn_backends.qiskit.compiler import attempts, optimize
from qbnn_backends.qiskit.emitter import emit, observables, serialize
from qbnn_backends.qiskit.machines import sample_on, sample_rows
from qbnn_backends.qiskit.reader import deserialize, read
from qbnn_backends.qiskit.router import device, lattice, route

__all__ = [
    "attempts",
    "deserialize",
    "device",
    "emit",
    "expectation",
    "lattice",
    "observables",
    "optimize",
    "probabilities",
    "read",
    "route",
    "sample",
    "sample_on",
    "sample_rows",
    "serialize",
    "version",
]

_AER = Aer(emit)
sample, probabilities, expectation = _AER.sample, _AER.probabilities, _AER.expectation


def version() -> str:
    return importlib.metadata.version("qiskit")
