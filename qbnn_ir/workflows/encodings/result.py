"""What `analyze` finds, as data and as text."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from qbnn_ir.fourier.algebra.target import Interval, show_interval
from qbnn_ir.support.result import Result
from qbnn_ir.support.tables import text_table

_SHOWN = 16


@dataclass(frozen=True)
class Coefficient:
    """The observable's expectation holds `cos * cos(frequency x) + sin * sin(frequency x)`."""

    observable: int
    frequency: float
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
    coefficients: tuple[Coefficient, ...] | None = None  # those that are not zero
    interval: Interval | None = None
    degree: int | None = None
    dimension: int | None = None  # an upper bound
    notes: tuple[str, ...] = ()

    def lines(self) -> Iterator[str]:
        if len(self.gates) > 1:
            yield "gates: " + ", ".join(f"{count} {kind}" for kind, count in self.gates.items())
        if self.spread is not None and self.least_spread is not None:
            bounds = dict.fromkeys((self.least_spread, self.spread))
            yield "spread: " + " to ".join(map(_count, bounds))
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
    circuit: str
    inputs: Mapping[str, InputAnalysis]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [f"circuit {self.circuit}" + ("" if self.inputs else " has no inputs")]
        for name, found in self.inputs.items():
            lines.append(
                f"input {name}: encoding {found.encoding}, redundancy {found.redundancy:,}"
            )
            lines += (f"  {line}" for line in found.lines())
        return "\n".join(lines)


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**15 else f"{Decimal(number):.3e}"


def _listing(values: tuple[float, ...]) -> str:
    cut = len(values) > _SHOWN
    shown = [f"{value:.10g}" for value in (values[: _SHOWN - 1] + values[-1:] if cut else values)]
    return ", ".join([*shown[:-1], "...", shown[-1]] if cut else shown)


def _coefficient_lines(coefficients: tuple[Coefficient, ...]) -> Iterable[str]:
    if not coefficients:
        return ["coefficients: all zero"]
    largest = sorted(coefficients, key=lambda c: -abs(complex(c.cos, c.sin)))[:_SHOWN]
    rows = sorted((c.observable, c.frequency, c.cos, c.sin) for c in largest)
    start = 0 if any(c.observable for c in coefficients) else 1
    table = text_table(("observable", "frequency", "cos", "sin")[start:], (r[start:] for r in rows))
    which = f", the largest {_SHOWN} shown" if len(coefficients) > _SHOWN else ""
    title = f"coefficients: {len(coefficients):,} not zero{which}"
    return [title, *(f"  {line}" for line in table.splitlines())]
