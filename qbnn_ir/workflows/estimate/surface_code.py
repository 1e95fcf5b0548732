"""From logical counts to physical qubits and time on a surface code, by QDK's estimator."""

import os
from dataclasses import dataclass
from numbers import Real
from typing import Any

from qbnn_ir.analysis.counts import Counts
from qbnn_ir.support.diagnostics import error, quoted
from qbnn_ir.support.extras import import_extra

_THRESHOLD = 0.01  # of QDK's model of the surface code
_MOST_DISTANCE = 127
# QDK counts nanoseconds in 64 bits, which wrap without a word after 584 years.
_LONGEST_NANOSECONDS = 2**63
_ERROR_RATES = ("oneQubitMeasurement", "oneQubitGate", "twoQubitGate", "tGate", "idle")


@dataclass(frozen=True)
class Hardware:
    """The defaults are QDK's own, for superconducting qubits."""

    error_rate: float = 1e-3  # of each physical operation
    error_budget: float = 1e-3  # the chance of a logical error anywhere in one run
    gate_ns: float = 50
    measurement_ns: float = 100

    def __post_init__(self) -> None:
        ranges = {"error_rate": (0, _THRESHOLD), "error_budget": (0, 1)}
        for name, value in vars(self).items():
            low, high = ranges.get(name, (0.5, 1e9))
            if not (isinstance(value, Real) and low < float(value) < high):
                limits = f"above {low:g} and below {high:g}"
                raise error(f"{name} must be a number {limits}, not {quoted(value)}")

    def __str__(self) -> str:
        return (
            f"error rate {self.error_rate:g}, error budget {self.error_budget:g}, "
            f"gates of {self.gate_ns:g} ns, measurements of {self.measurement_ns:g} ns"
        )


@dataclass(frozen=True)
class Machine:
    """One way to run one circuit. More T factories take more qubits and less time."""

    physical_qubits: int
    seconds: float  # for one run
    logical_qubits: int  # of the circuit, before the space that the layout adds for routing
    t: int
    code_distance: int
    factories: int


def estimator() -> Any:
    # QDK reads this once, on import, and otherwise reports its use over the network.
    os.environ["QDK_PYTHON_TELEMETRY"] = "none"
    return import_extra("qdk.estimator", "estimate")


def machines(qubits: int, counts: Counts, hardware: Hardware) -> list[Machine]:
    """From the quickest to the smallest.

    A search too long for QDK's clock is estimated as equal pieces, each with its share of the
    error budget. Every operation then needs the same precision as before, so the machine is the
    same, and the times add up.
    """
    slowest_step = 10**4 * _MOST_DISTANCE * int(hardware.gate_ns + hardware.measurement_ns)
    steps = counts.t_gates + counts.measurements + counts.rotations
    pieces = 1 + steps * slowest_step // _LONGEST_NANOSECONDS
    rotations = -(-counts.rotations // pieces)
    logical = {
        "numQubits": qubits,
        "tCount": -(-counts.t_gates // pieces),
        "measurementCount": -(-counts.measurements // pieces),
        "rotationCount": rotations,
        "rotationDepth": rotations,  # as if none were side by side
    }
    qdk = estimator()
    try:
        result = qdk.LogicalCounts(logical).estimate(_parameters(hardware, pieces))
    except qdk.EstimatorError as problem:
        reason = " ".join(str(problem).split())
        raise error(
            f"QDK finds no surface code for this search at {hardware}: {reason}",
            help="lower --error-rate, or raise --error-budget",
        ) from None
    found = (
        Machine(
            entry["physicalCounts"]["physicalQubits"],
            entry["physicalCounts"]["runtime"] * pieces / 10**9,
            qubits,
            counts.t_gates,
            entry["logicalQubit"]["codeDistance"],
            entry["physicalCounts"]["breakdown"]["numTfactories"],
        )
        for entry in result["frontierEntries"]
    )
    return undominated(list(found))


def undominated(found: list[Machine]) -> list[Machine]:
    """Those for which no other is both as quick and as small, the quickest first."""
    kept: list[Machine] = []
    for machine in sorted(found, key=lambda machine: (machine.seconds, machine.physical_qubits)):
        if not kept or machine.physical_qubits < kept[-1].physical_qubits:
            kept.append(machine)
    return kept


def _parameters(hardware: Hardware, pieces: int) -> dict[str, Any]:
    gate, measurement = f"{hardware.gate_ns:f} ns", f"{hardware.measurement_ns:f} ns"
    return {
        "estimateType": "frontier",
        "errorBudget": float(hardware.error_budget) / pieces,
        "qecScheme": {"name": "surface_code", "maxCodeDistance": _MOST_DISTANCE},
        "qubitParams": {
            "name": "qubit_gate_ns_e3",
            "oneQubitMeasurementTime": measurement,
            **{f"{kind}GateTime": gate for kind in ("oneQubit", "twoQubit", "t")},
            **{f"{kind}ErrorRate": float(hardware.error_rate) for kind in _ERROR_RATES},
        },
    }
