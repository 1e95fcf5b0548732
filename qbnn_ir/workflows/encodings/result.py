"""What `analyze` finds, as data and as text."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any, Generic, TypeVar

from qbnn_ir.fourier.algebra.target import Interval, show_interval
from qbnn_ir.fourier.spectra.joint import Vector
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table

Frequency = TypeVar("Frequency", float, Vector)

_SHOWN = 16


@dataclass(frozen=True)
class Coefficient(Generic[Frequency]):
    """The observable's expectation holds `cos * cos(frequency x) + sin * sin(frequency x)`."""

    observable: int
    frequency: Frequency
    cos: float
    sin: float


@dataclass(frozen=True)
class InputAnalysis:
    """None marks what does not apply to the encoding, is not known, or is too large to give."""

    encoding: str  # linear, arcsine, other, mixed or none
    redundancy: int
    gates: Mapping[str, int]  # the redundancy by kind of encoding
    spread: int | None = None  # an upper bound where it exceeds `least_spread`
    least_spread: int | None = None
    trained_spread: int | None = None  # a bound for all values of trainable weights
    highest_frequency: float | None = None
    frequencies: tuple[float, ...] | None = None  # from 0 up
    coefficients: tuple[Coefficient[float], ...] | None = None  # those that are not zero
    interval: Interval | None = None
    degree: int | None = None
    dimension: int | None = None  # an upper bound
    notes: tuple[str, ...] = ()

    def lines(self) -> Iterator[str]:
        if len(self.gates) > 1:
            yield "gates: " + ", ".join(f"{count} {kind}" for kind, count in self.gates.items())
        yield from _spread_lines(self.least_spread, self.spread)
        if self.trained_spread is not None:
            yield f"spread after any training: at most {_count(self.trained_spread)}"
        if self.frequencies is not None:
            yield f"frequencies: {_listing(self.frequencies)}"
        elif self.highest_frequency is not None:
            yield f"frequencies: too many to list, up to {self.highest_frequency:.10g}"
        if self.interval:
            yield f"valid interval: {show_interval(self.interval)}"
        if self.degree is not None:
            yield f"polynomial degree: at most {self.degree:,}"
        if self.dimension is not None:
            yield f"dimension of the function space: at most {_count(self.dimension)}"
        if self.coefficients is not None:
            yield from _coefficient_lines(self.coefficients)
        yield from (f"note: {note}" for note in self.notes)


@dataclass(frozen=True)
class Analysis(Result):
    """The fields from `varied` to `coefficients` are the joint spectrum, if it was asked for."""

    circuit: str
    inputs: Mapping[str, InputAnalysis]
    held: Mapping[str, float] | None = None  # where each input is while another varies
    varied: tuple[str, ...] | None = None  # the inputs that a frequency has an entry for
    spread: int | None = None
    least_spread: int | None = None
    frequencies: tuple[Vector, ...] | None = None  # zero, and one of each opposite pair
    coefficients: tuple[Coefficient[Vector], ...] | None = None
    notes: tuple[str, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [f"circuit {self.circuit}" + ("" if self.inputs else " has no inputs")]
        for name, found in self.inputs.items():
            lines.append(
                f"input {name}: encoding {found.encoding}, redundancy {found.redundancy:,}"
            )
            lines += (f"  {line}" for line in found.lines())
        if self.spread is not None:
            lines.append(f"jointly in ({', '.join(self.varied or ())}):")
            lines += (f"  {line}" for line in self._joint_lines())
        return "\n".join([*lines, *(f"note: {note}" for note in self.notes)])

    def _joint_lines(self) -> Iterator[str]:
        yield from _spread_lines(self.least_spread, self.spread)
        listing = "too many to list" if self.frequencies is None else _listing(self.frequencies)
        yield f"frequencies: {listing}"
        if self.coefficients is not None:
            yield from _coefficient_lines(self.coefficients)


def _spread_lines(least: int | None, most: int | None) -> Iterator[str]:
    if least is not None and most is not None:
        yield "spread: " + " to ".join(map(_count, dict.fromkeys((least, most))))


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**15 else f"{Decimal(number):.3e}"


def _show(frequency: float | Vector) -> str:
    if isinstance(frequency, tuple):
        return f"({', '.join(map(_show, frequency))})"
    return f"{frequency:.10g}"


def _listing(values: tuple[float | Vector, ...]) -> str:
    cut = len(values) > _SHOWN
    shown = [_show(value) for value in (values[: _SHOWN - 1] + values[-1:] if cut else values)]
    return ", ".join([*shown[:-1], "...", shown[-1]] if cut else shown)


def _coefficient_lines(coefficients: tuple[Coefficient[Any], ...]) -> Iterable[str]:
    if not coefficients:
        return ["coefficients: all zero"]
    largest = sorted(coefficients, key=lambda c: -abs(complex(c.cos, c.sin)))[:_SHOWN]
    rows = [
        (
            c.observable,
            _show(c.frequency) if type(c.frequency) is tuple else c.frequency,
            c.cos,
            c.sin,
        )
        for c in sorted(largest, key=lambda c: (c.observable, c.frequency))
    ]
    start = 0 if any(c.observable for c in coefficients) else 1
    table = text_table(("observable", "frequency", "cos", "sin")[start:], (r[start:] for r in rows))
    which = f", the largest {_SHOWN} shown" if len(coefficients) > _SHOWN else ""
    title = f"coefficients: {len(coefficients):,} not zero{which}"
    return [title, *(f"  {line}" for line in table.splitlines())]
