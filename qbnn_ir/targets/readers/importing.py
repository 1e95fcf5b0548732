"""Building a Program from the operations of a circuit from elsewhere."""

import cmath
import math
import re
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from qbnn_ir.angles import Angle, as_angle, pi_times
from qbnn_ir.ir.gates import Matrix
from qbnn_ir.ir.nodes import Gate, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import on_qubits
from qbnn_ir.support.diagnostics import QbnnError, error
from qbnn_ir.support.limits import Limit

READ_GATES = Limit("gates to read", 20_000_000, "check the bare oracle, not the whole search")


def unreadable(what: str, help: str | None = None) -> QbnnError:
    return error(f"cannot read {what}", help=help)


def table_gate(name: str, qubits: Iterable[int], radians: Iterable[Any] = ()) -> Gate:
    try:
        values = [float(value) for value in radians]
    except (TypeError, RuntimeError):  # what the SDKs raise for a free symbol
        raise unreadable("a circuit with unbound symbols", "give each a value first") from None
    if not all(map(math.isfinite, values)):
        raise unreadable(f"an angle of {name} that is not a finite number")
    return Gate(name, tuple(qubits), tuple(map(_exact, values)))


def one_qubit_gate(matrix: Matrix, qubit: int) -> Gate:
    """The `u3` that equals a matrix up to global phase."""
    diagonal, lower = matrix[:, 0] / cmath.sqrt(np.linalg.det(matrix))
    total, difference = -cmath.phase(diagonal), cmath.phase(lower)
    theta = 2 * math.atan2(abs(lower), abs(diagonal))
    return table_gate("u3", [qubit], [theta, total + difference, total - difference])


def with_open_controls(gates: list[Gate], controls: Iterable[int]) -> list[Gate]:
    """Controlled gates that act where these controls are 0 instead of 1."""
    flips = [Gate("x", (control,)) for control in controls]
    return flips + gates + flips


def read_layout(remarks: Iterable[str]) -> list[int]:
    """The layout among a circuit's comments or tags, as `listing.layout_remark` wrote it."""
    found = (re.fullmatch(r"qbnn layout:((?: \d{1,9})+)\s*", remark) for remark in remarks)
    return [int(qubit) for match in found if match for qubit in match[1].split()]


@lru_cache(maxsize=4096)
def _exact(radians: float) -> Angle:
    """Multiples of pi/4 are recognised, so that T gates can be counted."""
    quarters = round(4 * radians / math.pi)
    if abs(radians - quarters * math.pi / 4) < 1e-14:
        return pi_times(Fraction(quarters, 4))
    return as_angle(radians)


class Importer:
    """Collects gates, and turns classical bits into the IR's one bit for each qubit."""

    def __init__(self) -> None:
        self.gates: list[Gate] = []
        self._writers: dict[Hashable, int] = {}  # the qubit last measured into each bit
        self._bits: dict[int, Hashable] = {}  # and the reverse

    def add(self, gates: Sequence[Gate]) -> None:
        READ_GATES.check(len(self.gates) + len(gates))
        self.gates += gates

    def measure(self, qubit: int, bit: Hashable) -> None:
        self.gates.append(Gate("measure", (qubit,)))
        self._writers[bit], self._bits[qubit] = qubit, bit

    def reset(self, qubit: int) -> None:
        self.measure(qubit, None)
        self.gates.append(Gate("if_x", (qubit,)))

    def conditional(self, bits: Sequence[Hashable], value: int, gates: Iterable[Gate]) -> None:
        if len(bits) != 1 or value != 1:
            raise unreadable("a condition other than that one bit is 1")
        source = self._writers.get(bits[0])
        if source is None or self._bits[source] != bits[0]:
            raise unreadable("a condition on a bit that is not its qubit's latest measurement")
        for gate in gates:
            if gate == Gate("x", (source,)):
                self.gates.append(Gate("if_x", gate.qubits))
            elif gate.name == "cz" and source not in gate.qubits:
                self.gates.append(Gate("if_cz", (source, *gate.qubits)))
            else:
                readable = "only x on the measured qubit, and cz on two others, may be conditional"
                raise unreadable(f"a conditional {gate.name}", readable)

    def program(
        self, name: str, width: int, start: Sequence[int] = (), end: Sequence[int] = ()
    ) -> Program:
        """Qubit `i` of the result is the one that begins at `start[i]` and finishes at `end[i]`.

        Swaps bring each back to where it began. Qubits that `start` leaves out follow in order.
        """
        if len(set(start)) < len(start):
            raise unreadable("a layout that names a qubit twice")
        width = max(width, max(start, default=-1) + 1)
        order = [*start, *sorted(set(range(width)) - set(start))]
        label = sorted(range(width), key=order.__getitem__)
        gates, measured = _split_final_measurements(self.gates)
        if start:
            gates = [on_qubits(gate, label) for gate in gates]
        holder = list(range(width))  # which qubit's final value each qubit holds by now
        for home, qubit in enumerate(end):
            if (place := holder.index(label[qubit], home)) != home:
                gates.append(Gate("swap", (home, place)))
                holder[home], holder[place] = holder[place], holder[home]
        results = sorted(holder.index(label[qubit]) for qubit in measured)
        gates += [Gate("measure", (qubit,)) for qubit in results]
        weight_count = len(results) if results == list(range(len(results))) else 0
        return Program(name, width, Seq(tuple(gates)), weight_count)


def _split_final_measurements(gates: list[Gate]) -> tuple[list[Gate], set[int]]:
    kept, measured, used_later = list[Gate](), set[int](), set[int]()
    for gate in reversed(gates):
        if gate.name == "measure" and gate.qubits[0] not in used_later:
            measured.add(gate.qubits[0])
        else:
            used_later.update(gate.qubits)
            kept.append(gate)
    return kept[::-1], measured
