"""How each input enters a circuit, and what functions of it the circuit can therefore give."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

from qbnn_ir.analysis.domains import ARCS, angles_of, restricted_calls
from qbnn_ir.analysis.light_cone import light_cone
from qbnn_ir.angles import ZERO, Angle, AngleLike, Symbol, substitute, symbols
from qbnn_ir.fourier.algebra.constants import Rational, constant, fingerprint
from qbnn_ir.fourier.algebra.target import ARCSINE, LINEAR
from qbnn_ir.fourier.bounds.ranks import arcsine_dimension
from qbnn_ir.fourier.spectra.generators import Levels, gate_levels, sum_levels
from qbnn_ir.fourier.spectra.spectrum import Spectrum, spectrum
from qbnn_ir.fourier.spectra.terms import Arcsine, Line, shape
from qbnn_ir.lower.circuit import lower_operation
from qbnn_ir.model.circuit import Circuit, Evolution, Operation
from qbnn_ir.support.diagnostics import error

Values: TypeAlias = Mapping[Symbol, AngleLike]
OTHER, MIXED, NONE = "other", "mixed", "none"


@dataclass(frozen=True)
class Rotation:
    """One angle that depends on an input."""

    angle: Angle
    form: Line | Arcsine | None  # None too where another input scales this one
    levels: Levels
    has_every_level: bool  # or else the levels are a superset

    @property
    def kind(self) -> str:
        return OTHER if self.form is None else LINEAR if isinstance(self.form, Line) else ARCSINE

    def scaled_levels(self, factor: Rational) -> Iterator[frozenset[Rational]]:
        return (frozenset(level * factor for level in levels) for levels in self.levels)


@dataclass(frozen=True)
class Encoding:
    """The rotations by one input."""

    rotations: tuple[Rotation, ...]

    @property
    def kinds(self) -> Counter[str]:
        return Counter(rotation.kind for rotation in self.rotations)

    @property
    def kind(self) -> str:
        return MIXED if len(self.kinds) > 1 else next(iter(self.kinds), NONE)

    @property
    def lines(self) -> list[tuple[Rotation, Line]]:
        return [(r, r.form) for r in self.rotations if isinstance(r.form, Line)]

    @property
    def arcsines(self) -> list[tuple[Rotation, Arcsine]]:
        return [(r, r.form) for r in self.rotations if isinstance(r.form, Arcsine)]

    @property
    def is_trainable(self) -> bool:
        """Whether a parameter is in the weight of a linear rotation."""
        return any(any(symbols(line.slope)) for _, line in self.lines)

    @property
    def has_every_level(self) -> bool:
        return all(rotation.has_every_level for rotation in self.rotations)

    def spectrum(self, values: Values) -> Spectrum:
        """The paper's K_a, of the linear rotations at these values of the parameters."""
        return _spectrum((r, value_of(line.slope, values)) for r, line in self.lines)

    def most_spread(self) -> int:
        """A bound on the spread that holds for all values of the parameters."""
        groups: dict[Angle | None, list[tuple[Rotation, Rational]]] = defaultdict(list)
        for rotation, line in self.lines:
            if any(symbols(line.slope)):
                groups[line.slope].append((rotation, 1))
            else:
                groups[None].append((rotation, constant(line.slope)))
        return math.prod(2 * _spectrum(group).most + 1 for group in groups.values()) // 2

    def degree(self, values: Values) -> int | None:
        """Of the arcsine rotations' polynomials. None if fractions of an arcsine make them more."""
        highest = Fraction(0)
        for rotation, arcsine in self.arcsines:
            for levels in rotation.scaled_levels(value_of(arcsine.turns, values)):
                gaps = [fingerprint(level - min(levels)) for level in levels]
                if any(gap.denominator > 1 for gap in gaps):
                    return None
                highest += max(gaps)
        return int(highest)

    def dimension(self, values: Values) -> int:
        """A bound on that of the arcsine rotations' functions. Typical weights meet it."""
        groups: dict[tuple[Rational, Angle], list[tuple[Rotation, Rational]]] = defaultdict(list)
        for rotation, arcsine in self.arcsines:
            slope = value_of(arcsine.argument.slope, values)
            turns = value_of(arcsine.turns, values)
            offset = substitute(arcsine.argument.offset, values)
            if slope and turns:
                sign = 1 if slope > 0 else -1
                groups[sign * slope, sign * offset].append((rotation, turns))
        waves = math.prod(2 * _spectrum(group).most + 1 for group in groups.values())
        degree = self.degree(values)
        return waves if degree is None else min(waves, arcsine_dimension(degree, len(groups)))


def value_of(angle: Angle, values: Values) -> Fraction:
    return constant(substitute(angle, values))


def input_symbols(circuit: Circuit) -> list[Symbol]:
    return [symbol for variable in circuit.inputs for symbol in variable.symbols]


def pruned(circuit: Circuit) -> Circuit:
    """Only the operations in the light cone of the observables, if there are any."""
    if not circuit.observables:
        return circuit
    cone = light_cone(list(map(lower_operation, circuit.operations)), circuit.observables)
    return replace(circuit, operations=tuple(circuit.operations[position] for position in cone))


def encodings(circuit: Circuit) -> dict[Symbol, Encoding]:
    found: dict[Symbol, list[Rotation]] = {symbol: [] for symbol in input_symbols(circuit)}
    for operation in circuit.operations:
        for position, angle in enumerate(angles_of(operation)):
            for x in {symbol for symbol in symbols(angle) if symbol in found}:
                form = shape(angle, x)
                if any(symbol in found for scale in _scales(form) for symbol in symbols(scale)):
                    form = None
                if not (isinstance(form, Line) and form.slope == ZERO):
                    found[x].append(Rotation(angle, form, *levels_of(operation, position)))
    return {x: Encoding(tuple(rotations)) for x, rotations in found.items()}


def levels_of(operation: Operation | Evolution, position: int) -> tuple[Levels, bool]:
    if isinstance(operation, Evolution):
        return sum_levels(operation.generator)
    return gate_levels(operation.gate, position, len(operation.qubits)), True


def valid_intervals(circuit: Circuit, values: Values) -> dict[Symbol, tuple[Fraction, Fraction]]:
    """For each input, where all the arcsines of a line in it alone exist."""
    intervals: dict[Symbol, tuple[Fraction, Fraction]] = {}
    for call, span in restricted_calls(circuit):
        argument = substitute(call.arguments[0], values)
        if call.function not in ARCS or len(read := set(symbols(argument))) != 1:
            continue
        line = shape(argument, x := read.pop())
        if isinstance(line, Line) and (slope := constant(line.slope)):
            centre, radius = -constant(line.offset) / slope, 1 / abs(slope)
            low, high = intervals.get(x, (centre - radius, centre + radius))
            intervals[x] = low, high = max(low, centre - radius), min(high, centre + radius)
            if low > high:
                message = f"no value of {x} is in the domain of this arcsine and those before it"
                raise error(message, span, "use smaller weights or offsets inside the arcsines")
    return intervals


def _scales(form: Line | Arcsine | None) -> list[Angle]:
    if isinstance(form, Arcsine):
        return [form.turns, form.argument.slope]
    return [form.slope] if form else []


def _spectrum(weighted: Iterable[tuple[Rotation, Rational]]) -> Spectrum:
    return spectrum(
        levels for rotation, weight in weighted for levels in rotation.scaled_levels(weight)
    )
