"""Building a Program from the operations of a circuit from elsewhere."""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from qbnn_ir.angles import ZERO, Angle, Apply, Number, Symbol, as_angle, pi_times
from qbnn_ir.ir.euler import euler_angles
from qbnn_ir.ir.gates import Matrix
from qbnn_ir.ir.nodes import Gate, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import on_qubits
from qbnn_ir.support.diagnostics import QbnnError, error
from qbnn_ir.support.limits import Limit

READ_GATES = Limit("gates to read", 20_000_000, "check the bare oracle, not the whole search")

# An element of an array is `x[0]` or `x[0, 1]`, and `_x_0_` once Qiskit has written it as QASM 3.
_ELEMENT = re.compile(r"(.+?)((?:\[\d{1,6}(?:, ?\d{1,6})*\])+)|_(.+)_(\d{1,6})_")


def unreadable(what: str, help: str | None = None) -> QbnnError:
    return error(f"cannot read {what}", help=help)


def as_radians(value: Any) -> Angle:
    """An SDK's number as an Angle."""
    if isinstance(value, Number | Symbol | Apply):
        return value
    if not math.isfinite(number := float(value)):
        raise unreadable("an angle that is not a finite number")
    return _exact(number)


def table_gate(name: str, qubits: Iterable[int], radians: Iterable[Any] = ()) -> Gate:
    return Gate(name, tuple(qubits), tuple(map(as_radians, radians)))


def phase_gate(radians: Any) -> Gate:
    """A global phase, as a phase gate on no qubits, so that it is inverted and controlled too."""
    return table_gate("mcp", (), [radians])


def one_qubit_gates(matrix: Matrix, qubit: int) -> list[Gate]:
    """The `u3` and the global phase that equal a matrix."""
    *angles, phase = euler_angles(matrix)
    return [table_gate("u3", [qubit], angles), phase_gate(phase)]


def with_open_controls(gates: list[Gate], controls: Iterable[int]) -> list[Gate]:
    """Controlled gates that act where these controls are 0 instead of 1."""
    flips = [Gate("x", (control,)) for control in controls]
    return flips + gates + flips


def read_layout(remarks: Iterable[str]) -> list[int]:
    """The layout among a circuit's comments or tags, as `listing.layout_remark` wrote it."""
    found = (re.fullmatch(r"qbnn layout:((?: \d{1,6})+)\s*", remark) for remark in remarks)
    return [int(qubit) for match in found if match for qubit in match[1].split()]


def read_phase(remarks: Iterable[str]) -> list[Gate]:
    """The global phase among the comments of OpenQASM 2, which has no statement for one."""
    found = (re.fullmatch(r"qbnn global phase: (-?\d+\.\d+(e-\d+)?)\s*", r) for r in remarks)
    return [phase_gate(match[1]) for match in found if match]


def _in_order(readout: dict[str, tuple[int | None, ...]]) -> list[str]:
    """Classical registers of an SDK that keeps no order for them.

    Names that differ only in a number, such as `c`, `c1` and `c10`, are ordered by it. Other names
    say nothing of an order, so those registers follow the qubits that they measure.
    """
    if len({re.sub(r"[0-9]+", "", name) for name in readout}) > 1:
        return sorted(readout, key=lambda name: min(q for q in readout[name] if q is not None))
    return sorted(readout, key=lambda name: list(map(int, re.findall(r"[0-9]{1,9}", name))))


@lru_cache(maxsize=4096)
def _exact(radians: float) -> Angle:
    """Multiples of pi/4 are recognised, so that T gates can be counted."""
    quarters = round(4 * radians / math.pi) if abs(radians) < 1e3 else 0
    if abs(radians - quarters * math.pi / 4) < 1e-14:
        return pi_times(Fraction(quarters, 4))
    return as_angle(radians)


class Importer:
    """Collects gates, and turns classical bits into the IR's one bit for each qubit.

    A reader names each classical bit by any hashable value of its own.
    """

    def __init__(self, orders_registers: bool = True) -> None:
        self._orders_registers = orders_registers
        self.gates: list[Gate] = []
        self.registers: dict[str, Sequence[int]] = {}
        self.bit_registers: dict[str, Sequence[Hashable]] = {}
        self._written: dict[Hashable, int] = {}  # where in `gates` each bit was last measured
        self._latest: dict[int, int] = {}  # and the same for each qubit
        self._resets: list[int] = []
        self._symbols: dict[str, Symbol] = {}
        self._identifiers: dict[tuple[str, int, bool], str] = {}
        self._taken: set[str] = set()

    @property
    def has_measured(self) -> bool:
        return bool(self._latest)

    def symbol(self, name: str) -> Symbol:
        """The symbol for an SDK's name, which need not be an identifier."""
        if name not in self._symbols:
            found = _ELEMENT.fullmatch(name)
            base = (found[1] or found[3]) if found else name
            index = tuple(map(int, re.findall(r"\d+", found[2] or found[4]))) if found else ()
            key = base, len(index), name.endswith("]")
            if key not in self._identifiers:
                self._identifiers[key] = self._new_identifier(base)
            self._symbols[name] = Symbol(self._identifiers[key], index)
        return self._symbols[name]

    def add(self, gates: Sequence[Gate]) -> None:
        if len(self.gates) + len(gates) > READ_GATES.most:
            READ_GATES.check(len(self.gates) + len(gates))
        self.gates += gates

    def measure(self, qubit: int, bit: Hashable) -> None:
        self._written[bit] = self._latest[qubit] = len(self.gates)
        self.gates.append(Gate("measure", (qubit,)))

    def overwrite(self, bit: Hashable) -> None:
        """The bit no longer holds a measurement."""
        self._written.pop(bit, None)

    def reset(self, qubit: int) -> None:
        self._resets.append(len(self.gates))
        self.measure(qubit, None)
        self.gates.append(Gate("if_x", (qubit,)))

    def conditional(self, bits: Sequence[Hashable], value: int, gates: Iterable[Gate]) -> None:
        if len(bits) != 1 or value not in (0, 1):
            raise unreadable("a condition other than that one bit is 1, or is 0")
        place = self._written.get(bits[0])
        if place is None or self._latest[source := self.gates[place].qubits[0]] != place:
            raise unreadable("a condition on a bit that is not its qubit's latest measurement")
        for gate in gates:
            if gate == Gate("x", (source,)):
                guarded = Gate("if_x", gate.qubits)
            elif gate.name == "cz" and source not in gate.qubits:
                guarded = Gate("if_cz", (source, *gate.qubits))
            elif not gate.qubits:
                continue  # the global phase of one outcome cannot be observed
            else:
                readable = "only x on the measured qubit, and cz on two others, may be conditional"
                raise unreadable(f"a conditional {gate.name}", readable)
            self.gates += [guarded] if value else [gate, guarded]  # each undoes itself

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
        final = self._final_measurements()
        # A circuit that ends by measuring is a whole one, so its qubits start at 0.
        dropped = {*final, *self._opening_resets()} if final else set()
        kept = [g for i, g in enumerate(self.gates) if i not in dropped] if final else self.gates
        gates = [gate for gate in kept if gate.qubits]
        phases = [gate.angles[0] for gate in kept if not gate.qubits]
        if order != sorted(order):
            gates = [on_qubits(gate, label) for gate in gates]
        holder = list(range(width))  # which qubit's final value each qubit holds by now
        for home, qubit in enumerate(end):
            if (place := holder.index(label[qubit], home)) != home:
                gates.append(Gate("swap", (home, place)))
                holder[home], holder[place] = holder[place], holder[home]
        home_of = {held: home for home, held in enumerate(holder)}
        measured = {place: home_of[label[qubit]] for place, qubit in final.items()}
        results = sorted(set(measured.values()))
        gates += [Gate("measure", (qubit,)) for qubit in results]
        return Program(
            name,
            width,
            Seq(tuple(gates)),
            weight_count=len(results) if results == list(range(len(results))) else 0,
            parameters=tuple(self._symbols.values()),
            global_phase=_total(phases),
            registers=tuple((key, tuple(qubits)) for key, qubits in self.registers.items())
            if order == sorted(order)
            else (),
            readout=self._readout(measured),
        )

    def _new_identifier(self, name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        if not name.isidentifier():
            name = "".join(c if f"_{c}".isidentifier() else "_" for c in name).strip("_")
        name = name if name.isidentifier() else f"p{name}"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _final_measurements(self) -> dict[int, int]:
        """The qubit of each measurement that no gate on it follows, by its place in `gates`."""
        final, undecided = {}, set(self._latest)
        for place in reversed(range(len(self.gates))):
            if not undecided:
                break
            name, qubits, _ = self.gates[place]
            if name != "measure":
                undecided.difference_update(qubits)
            elif qubits[0] in undecided:
                final[place] = qubits[0]
        return final

    def _opening_resets(self) -> list[int]:
        """The places of the gates that reset a qubit which nothing else has touched yet."""
        places = {place + offset for place in self._resets for offset in (0, 1)}
        opening, touched = [], set[int]()
        for place in range(max(places, default=-1) + 1):
            if place not in places:
                touched.update(self.gates[place].qubits)
            elif self.gates[place].qubits[0] not in touched:
                opening.append(place)
        return opening

    def _readout(self, measured: dict[int, int]) -> tuple[tuple[str, tuple[int | None, ...]], ...]:
        readout = {
            name: held
            for name, bits in self.bit_registers.items()
            if set(held := tuple(measured.get(self._written.get(bit, -1)) for bit in bits)) - {None}
        }
        if measured and not readout:  # which would say that each qubit is read into its own bit
            return (("c", (None,)),)
        names = readout if self._orders_registers else _in_order(readout)
        return tuple((name, readout[name]) for name in names)


def _total(phases: list[Angle]) -> Angle:
    """The sum, in pairs, so that many symbolic phases do not make a deep expression."""
    constant = math.fsum(float(phase) for phase in phases if isinstance(phase, Number))
    constant = math.remainder(constant, math.tau)
    nearest = round(4 * constant / math.pi)  # the rounding of many terms adds up
    is_exact = abs(constant - nearest * math.pi / 4) < 1e-12
    terms: list[Angle] = [pi_times(Fraction(nearest, 4)) if is_exact else as_angle(constant)]
    terms += [phase for phase in phases if not isinstance(phase, Number)]
    while len(terms) > 1:
        terms = [sum(terms[i : i + 2], ZERO) for i in range(0, len(terms), 2)]
    return terms[0]
