"""Running on PennyLane's `default.qubit`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pennylane as qml

from qbnn_backends.pennylane.emitter import emit
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import error
from qbnn_ir.targets.listing import Listing
from qbnn_ir.targets.protocol import Counts, Floats
from qbnn_ir.targets.sdk import AMPLITUDE_BYTES, check_memory, draw, weight_probabilities
from qbnn_ir.targets.symbols import bound

_STATE_COPIES = 4


def sample(program: Program, shots: int, seed: int | None = None) -> Counts:
    return draw(probabilities(program), shots, seed)


def probabilities(program: Program) -> Floats:
    if Listing.of(program).flags:
        raise error(
            "PennyLane's simulator needs a qubit more for each measurement inside a circuit",
            help="leave out `--measured-uncompute`, or use `--backend qiskit`",
        )
    chances = _run(replace(program, observables=()))
    return weight_probabilities(np.sqrt(chances), program.weight_count)


def expectation(program: Program, values: Floats) -> Floats:
    return np.array([np.atleast_1d(_run(bound(program, row))) for row in values])


def _run(program: Program) -> Any:
    check_memory("PennyLane's simulator", program, _STATE_COPIES * AMPLITUDE_BYTES << program.width)
    return qml.QNode(
        emit(program), qml.device("default.qubit", wires=program.width), diff_method=None
    )()
