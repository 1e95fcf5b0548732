"""What `--device` names, and how likely a routed program is to run there without an error."""

import math
import re
from collections import Counter
from itertools import count
from typing import Any

from qbnn_ir import targets
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import error, unknown
from qbnn_ir.support.limits import Limit
from qbnn_ir.targets.listing import rolled_runs
from qbnn_ir.targets.protocol import Device, Pair

ROUTER = "qiskit"
DEVICE_QUBITS = Limit("qubits in a device", 10_000, "leave out `--device`, or use a smaller one")
_SIZES = {
    "line": (r"(\d{1,9})", "line:20"),
    "grid": (r"(\d{1,9})x(\d{1,9})", "grid:4x5"),
    "heavy-hex": (r"(\d{0,8}[13579])", "heavy-hex:5, with an odd code distance"),
}


def is_unsized(device: Any) -> bool:
    return isinstance(device, str) and ":" not in device


def find_device(name: Any, width: int) -> Device:
    """A lattice without a size is the smallest that holds `width` qubits."""
    if isinstance(name, Device):
        device = name
    elif isinstance(name, str) and name.partition(":")[0] not in targets.names():
        device = _lattice(name, max(width, 2))
    else:
        backend, machine = targets.owner(name, "device")
        device = backend.device(machine)
    if (size := len(device.qubits)) < width:
        raise error(
            f"the circuit has {width:,} qubits, and {device.name} has {size:,} that are coupled",
            help="use a larger device, or a smaller model",
        )
    return device


def estimated_success(program: Program, device: Any) -> float | None:
    """For a program routed to the device. None if the device has no calibration data."""
    found = find_device(device, program.width)
    if not found.gate_errors:
        return None
    pairs: Counter[Pair] = Counter()
    readouts: Counter[int] = Counter()
    for gates, repeats in rolled_runs(program.body):
        for gate in gates:
            sites = [program.layout[qubit] for qubit in gate.qubits]
            if len(sites) > 1:
                pairs[sites[-2], sites[-1]] += repeats
            elif gate.name == "measure":
                readouts[sites[0]] += repeats
    return found.success(pairs, readouts)


def _lattice(name: str, width: int) -> Device:
    shape, colon, given = name.partition(":")
    if shape not in _SIZES:
        raise unknown("device", name, [*_SIZES, "ibm:NAME"])
    pattern, example = _SIZES[shape]
    if colon and not re.fullmatch(pattern, given):
        raise error(f"cannot read the size in '{name}'", help=f"write it as in {example}")
    size = list(map(int, given.split("x"))) if colon else _smallest(shape, width)
    qubits = _heavy_hex_qubits(*size) if shape == "heavy-hex" else math.prod(size)
    if qubits < 2:
        raise error(f"{name} has no coupled qubits", help=f"write it as in {example}")
    DEVICE_QUBITS.check(qubits)
    return targets.backend(ROUTER).lattice(shape, size)


def _smallest(shape: str, width: int) -> list[int]:
    if shape == "heavy-hex":
        return [next(d for d in count(3, 2) if _heavy_hex_qubits(d) >= width)]
    rows = math.isqrt(width)
    return [rows, math.ceil(width / rows)] if shape == "grid" else [width]


def _heavy_hex_qubits(distance: int) -> int:
    return (5 * distance**2 - 2 * distance - 1) // 2
