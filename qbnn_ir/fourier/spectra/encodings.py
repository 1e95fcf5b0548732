"""How each input enters a circuit, and what functions of it the circuit can therefore give."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

from qbnn_ir.analysis.domains import angles_of, restricted_calls
from qbnn_ir.analysis.light_cone import light_cone
from qbnn_ir.angles import ARCS, ZERO, Angle, AngleLike, Symbol, substitute, symbols
from qbnn_ir.fourier.algebra.constants import Rational, constant, fingerprint
from qbnn_ir.fourier.algebra.target import ARCSINE, LINEAR
from qbnn_ir.fourier.bounds.ranks import arcsine_dimension
from qbnn_ir.fourier.spectra.generators import Generator, levels, unsigned
from qbnn_ir.fourier.spectra.layers import generators
from qbnn_ir.fourier.spectra.spectrum import Spectrum, spectrum
from qbnn_ir.fourier.spectra.terms import Arcsine, Combination, Line, shape
from qbnn_ir.lower.circuit import lower_operation
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.paulis import Pauli
from qbnn_ir.support.diagnostics import error

Values: TypeAlias = Mapping[Symbol, AngleLike]
Weighted: TypeAlias = list[tuple[Generator, Rational]]

OTHER, MIXED, NONE = "other", "mixed", "none"
_ANY_INPUT = Symbol("<input>")


@dataclass(frozen=True)
class EncodingGate:
    """One angle that depends on an input."""

    angle: Angle
    form: Line | Arcsine | None  # None too where an input that is not held scales this one
    generator: Generator

    @property
    def kind(self) -> str:
        return OTHER if self.form is None else LINEAR if isinstance(self.form, Line) else ARCSINE


@dataclass(frozen=True)
class Encoding:
    """The rotations by one input."""

    rotations: tuple[EncodingGate, ...]

    @property
    def kinds(self) -> Counter[str]:
        return Counter(rotation.kind for rotation in self.rotations)

    @property
    def kind(self) -> str:
        return MIXED if len(self.kinds) > 1 else next(iter(self.kinds), NONE)

    @property
    def lines(self) -> list[tuple[EncodingGate, Line]]:
        return [(r, r.form) for r in self.rotations if isinstance(r.form, Line)]

    @property
    def arcsines(self) -> list[tuple[EncodingGate, Arcsine]]:
        return [(r, r.form) for r in self.rotations if isinstance(r.form, Arcsine)]

    @property
    def is_trainable(self) -> bool:
        """Whether a parameter is in the weight of a linear rotation."""
        return any(any(symbols(line.slope)) for _, line in self.lines)

    @property
    def unmerged(self) -> int:
        """How many rotations are left once those about one axis are added up."""
        axes = (
            (r.generator.layer, frozenset(unsigned(pauli) for pauli, _ in r.generator.terms))
            for r in self.rotations
            if r.generator.terms
        )
        return len(set(axes))

    def spectrum(self, values: Values) -> Spectrum:
        """The paper's K_a, of the linear rotations at these values of the parameters."""
        return spectrum_of((r.generator, value_of(line.slope, values)) for r, line in self.lines)

    def most_spread(self) -> int:
        """A bound on the spread that holds for all values of the parameters."""
        by_gate = [(r.generator, Combination.of(line.slope)) for r, line in self.lines]
        totals: dict[tuple[Hashable, Pauli], Combination] = defaultdict(Combination)
        for (layer, terms), slope in by_gate:
            for pauli, size in terms:
                totals[layer, unsigned(pauli)] += slope * (size * pauli.sign)
        by_product = [(Generator(n, ((p, 1),)), slope) for (n, p), slope in totals.items()]
        return min(map(_most_frequencies, (by_gate, by_product))) // 2

    def degree(self, values: Values) -> int | None:
        """Of the arcsine rotations' polynomials. None if fractions of an arcsine make them more."""
        highest = Fraction(0)
        for group in self._by_argument(values):
            for own in levels(group).sets:
                gaps = [fingerprint(level - min(own)) for level in own]
                if any(gap.denominator > 1 for gap in gaps):
                    return None
                highest += max(gaps)
        return int(highest)

    def dimension(self, values: Values) -> int:
        """A bound on that of the arcsine rotations' functions. Typical weights meet it."""
        spreads = [s for group in self._by_argument(values) if (s := spectrum_of(group).most)]
        waves, degree = math.prod(2 * spread + 1 for spread in spreads), self.degree(values)
        return waves if degree is None else min(waves, arcsine_dimension(degree, len(spreads)))

    def _by_argument(self, values: Values) -> Iterable[Weighted]:
        """Arcsine rotations with equal or opposite arguments are linear in one angle."""
        groups: dict[Hashable, Weighted] = defaultdict(list)
        for rotation, arcsine in self.arcsines:
            slope, offset = arcsine.argument.slope, arcsine.argument.offset
            if Combination.of(substitute(slope, values)).parts:
                argument = Combination.of(substitute(slope * _ANY_INPUT + offset, values))
                direction, size = argument.direction()
                turns = value_of(arcsine.turns, values) * (1 if size > 0 else -1)
                groups[direction, abs(size)].append((rotation.generator, turns))
        return groups.values()


def spectrum_of(weighted: Iterable[tuple[Generator, Rational]]) -> Spectrum:
    """Of gates whose angles are these multiples of one number."""
    found = levels(weighted)
    result = spectrum(found.sets)
    return result if found.all_occur else replace(result, least=0)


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


def encodings(circuit: Circuit, held: Values | None = None) -> dict[Symbol, Encoding]:
    """An angle such as `x * y` is a line in x only if `held` says where y is."""
    found: dict[Symbol, list[EncodingGate]] = {symbol: [] for symbol in input_symbols(circuit)}
    by_place = generators(circuit.operations, found)
    for index, operation in enumerate(circuit.operations):
        for position, angle in enumerate(angles_of(operation)):
            generator = by_place.get((index, position), Generator(None, ()))
            for x in {symbol for symbol in symbols(angle) if symbol in found}:
                form = shape(angle, x)
                if any(symbol in found for scale in _scales(form) for symbol in symbols(scale)):
                    form = shape(along(angle, x, held), x) if held else None
                if not (isinstance(form, Line) and form.slope == ZERO):
                    found[x].append(EncodingGate(angle, form, generator))
    return {x: Encoding(tuple(rotations)) for x, rotations in found.items()}


def along(angle: Angle, x: Symbol, held: Values) -> Angle:
    """With every input but x at its held value."""
    return substitute(angle, {s: held[s] for s in symbols(angle) if s != x and s in held})


def valid_intervals(
    circuit: Circuit, values: Values, held: Values | None = None
) -> dict[Symbol, tuple[Fraction, Fraction]]:
    """For each input, where all the arcsines of a line in it exist.

    An arcsine of several inputs counts only if `held` says where the others are.
    """
    intervals: dict[Symbol, tuple[Fraction, Fraction]] = {}
    for call, span in restricted_calls(circuit):
        argument = substitute(call.arguments[0], values)
        read = dict.fromkeys(symbols(argument))
        for x in read if call.function in ARCS and (held or len(read) == 1) else ():
            line = shape(along(argument, x, held or {}), x)
            if not (isinstance(line, Line) and (slope := constant(line.slope))):
                continue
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


def _most_frequencies(gates: Iterable[tuple[Generator, Combination]]) -> int:
    """Negative ones included. Weights that are not in a fixed ratio may never overlap."""
    groups: dict[Hashable, Weighted] = defaultdict(list)
    for generator, slope in gates:
        direction, size = slope.direction()
        groups[direction].append((generator, size))
    return math.prod(2 * spectrum_of(group).most + 1 for group in groups.values())
