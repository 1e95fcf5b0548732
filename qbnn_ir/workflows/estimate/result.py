"""What `estimate` finds, as data and as text."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import format_cell, text_table
from qbnn_ir.workflows.compiling.cost import StageSummary
from qbnn_ir.workflows.estimate.rivals import ClassicalTime
from qbnn_ir.workflows.estimate.surface_code import Hardware, Machine

UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "days": 86_400,
         "years": 31_557_600}  # fmt: skip
_MOST_ROWS = 8


@dataclass(frozen=True)
class ResourceEstimate(Result):
    """The counts are of one run of the whole search, and the machine is the quickest for it."""

    model: str
    weights: int
    marked: int | None  # None if the iterations were given and counting would be slow
    marked_is_exact: bool
    search: str  # "plain" or "staged"
    stages: tuple[StageSummary, ...]
    success_probability: float | None
    logical_qubits: int
    toffoli: int | None
    t: int
    t_depth: int | None
    depth_is_exact: bool  # otherwise `t_depth` is an upper bound
    rotations: int  # that are not multiples of pi/4; the estimator turns them into more T gates
    measurements: int
    hardware: Hardware
    physical_qubits: int
    seconds: float
    tradeoff: tuple[Machine, ...]  # from the quickest to the smallest, over several widths
    classical: tuple[ClassicalTime, ...]
    options: Mapping[str, Any]  # with which `compile` gives the circuit
    notes: tuple[str, ...] = ()

    @property
    def seconds_per_solution(self) -> float | None:
        """With the runs that fail paid for."""
        return self.seconds / self.success_probability if self.success_probability else None

    @property
    def classical_seconds(self) -> float:
        """Of the quickest classical method whose time is known."""
        return self._best_rival.seconds

    @property
    def _best_rival(self) -> ClassicalTime:
        known = (time for time in self.classical if time.basis != "lower bound")
        return min(known, key=lambda time: time.seconds)

    def as_dict(self) -> dict[str, Any]:
        derived = ("seconds_per_solution", "classical_seconds")
        return asdict(self) | {name: getattr(self, name) for name in derived}

    def __str__(self) -> str:
        machines = (
            (m.physical_qubits, duration(m.seconds), m.logical_qubits, _cell(m.t),
             m.code_distance, m.factories)
            for m in _spread_out(self.tradeoff)
        )  # fmt: skip
        header = "physical qubits", "one run", "logical qubits", "t", "distance", "factories"
        rivals = ((t.method, _bounded(t), f"{t.basis}: {t.detail}") for t in self.classical)
        sections = {
            "The circuit, counted:": "\n".join(f"{a:<16}{b}" for a, b in self._counts()),
            f"On a surface code, estimated ({self.hardware}):": text_table(header, machines),
            "On one core of this computer:": text_table(("method", "a solution", "basis"), rivals),
        }
        body = (f"{title}\n  " + text.replace("\n", "\n  ") for title, text in sections.items())
        notes = "\n".join(f"note: {note}" for note in self.notes)
        return "\n\n".join(filter(None, [self.verdict(), *body, notes]))

    def verdict(self) -> str:
        each, rival = self.seconds_per_solution, self._best_rival
        machine = f"on {self.physical_qubits:,} physical qubits"
        if each is None:
            return f"{self.model}: one run takes an estimated {duration(self.seconds)} {machine}."
        start = f"{self.model}: a solution takes an estimated {duration(each)} {machine}.\n"
        start += f"{rival.method.capitalize()} takes {duration(rival.seconds)} ({rival.basis}): "
        if rival.seconds < each:
            return f"{start}the quantum search is {_times(each / rival.seconds)} times slower."
        stopped = [time for time in self.classical if time.basis == "lower bound"]
        doubts = (f" But {t.method} was stopped at {duration(t.seconds)}, and may be quicker."
                  for t in stopped if t.seconds < each)  # fmt: skip
        gain = _times(rival.seconds / each)
        return f"{start}the quantum search is {gain} times quicker.{''.join(doubts)}"

    def _counts(self) -> Iterator[tuple[str, str]]:
        about = "" if self.marked_is_exact else " (estimated)"
        iterations = " x ".join(_count(stage.iterations) for stage in self.stages)
        yield "iterations", f"{iterations} ({self.search} search)"
        if self.marked is not None and self.success_probability is not None:
            yield "marked", f"{_count(self.marked)} of 2^{self.weights}{about}"
            yield "success", f"{self.success_probability:.3g}{about}"
        yield "logical qubits", _count(self.logical_qubits)
        yield "toffoli", _count(self.toffoli)
        yield "t", _count(self.t)
        yield "t depth", _count(self.t_depth) + ("" if self.depth_is_exact else " (an upper bound)")
        if self.rotations:
            yield "other rotations", _count(self.rotations)
        yield "measurements", _count(self.measurements)


@dataclass(frozen=True)
class ResourceEstimates(Result):
    """Of several models, on the same hardware."""

    estimates: tuple[ResourceEstimate, ...]

    def as_dict(self) -> dict[str, Any]:
        return {"estimates": [estimate.as_dict() for estimate in self.estimates]}

    def __str__(self) -> str:
        first = self.estimates[0]
        header = (
            "model", "logical qubits", "toffoli", "t", "physical qubits", "a solution",
            *(time.method for time in first.classical),
        )  # fmt: skip
        rows = (
            (e.model, e.logical_qubits, _cell(e.toffoli), _cell(e.t), e.physical_qubits,
             e.seconds_per_solution and f"{duration(e.seconds_per_solution)} (estimated)",
             *(f"{_bounded(time)} ({time.basis})" for time in e.classical))
            for e in self.estimates
        )  # fmt: skip
        notes = (f"note: {e.model}: {note}" for e in self.estimates for note in e.notes)
        return "\n".join(
            [f"On a surface code ({first.hardware}):", text_table(header, rows), *notes]
        )


def duration(seconds: float) -> str:
    """In the largest unit that it fills, to three digits."""
    unit = next((unit for unit in reversed(UNITS) if seconds >= 0.9995 * UNITS[unit]), "ns")
    number = _times(seconds / UNITS[unit])
    return f"{number} {unit.removesuffix('s') if number == '1' and unit[3:] else unit}"


def _times(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def _bounded(time: ClassicalTime) -> str:
    return ("over " if time.basis == "lower bound" else "") + duration(time.seconds)


def _cell(number: int | None) -> int | str | None:
    return number if number is None or number < 10**12 else f"{Decimal(number):.3e}"


def _count(number: int | None) -> str:
    return format_cell(_cell(number))


def _spread_out(machines: tuple[Machine, ...]) -> list[Machine]:
    """Both ends, and evenly among the rest."""
    last = len(machines) - 1
    rows = {round(step * last / (_MOST_ROWS - 1)) for step in range(_MOST_ROWS)}
    return [machines[row] for row in sorted(rows)]
