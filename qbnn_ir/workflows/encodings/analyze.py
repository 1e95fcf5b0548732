"""`analyze`: the redundancy, spectrum and function space of each input of a circuit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import cycle

from numpy.typing import ArrayLike

from qbnn_ir.angles import AngleLike, Symbol, evaluate, show, symbols
from qbnn_ir.fourier.algebra.target import ARCSINE, LINEAR
from qbnn_ir.fourier.spectra.encodings import (
    MIXED,
    NONE,
    Encoding,
    Values,
    encodings,
    input_symbols,
    pruned,
    valid_intervals,
)
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.model import Model
from qbnn_ir.support.checks import placed
from qbnn_ir.support.diagnostics import QbnnError, counted, error, quoted
from qbnn_ir.workflows.circuits.domain_errors import check_domain
from qbnn_ir.workflows.circuits.inputs import input_rows
from qbnn_ir.workflows.circuits.parameters import ParamsLike, parameter_values
from qbnn_ir.workflows.encodings.result import Analysis, InputAnalysis

_LARGEST_COUNT = 10**1000  # JSON readers refuse much longer numbers


def analyze(
    model: Model | Circuit,
    *,
    name: str | None = None,
    params: ParamsLike | None = None,
    inputs: Mapping[str, ArrayLike] | None = None,
    coefficients: bool = True,
    seed: int = 0,
) -> Analysis:
    """Analyse a circuit at `params`, or at its starting values.

    While one input varies the others are held at `inputs`, or at the valid value nearest to 0.
    """
    circuit = model.circuit(name) if isinstance(model, Model) else model
    floats = parameter_values(circuit, params, seed)
    check_domain(circuit, floats)
    values = _as_declared(circuit, floats)
    intervals = valid_intervals(circuit, values)
    held = _held(circuit, inputs or {}, intervals)
    if inputs:
        check_domain(circuit, floats | held)
    study = _Study(circuit, values, held, coefficients)
    with placed(lambda _: circuit.span):  # a weight such as 1 / a may not exist
        return Analysis(circuit.name, {str(x): study.of_input(x, intervals.get(x)) for x in held})


def _as_declared(circuit: Circuit, floats: Mapping[Symbol, float]) -> Values:
    """A parameter that still has its starting value, such as pi or 1/3, has it exactly."""
    values: dict[Symbol, AngleLike] = {**floats}
    for variable in circuit.parameters:
        starts = zip(variable.symbols, cycle(variable.start or ()), strict=False)
        values |= {symbol: start for symbol, start in starts if evaluate(start) == floats[symbol]}
    return values


def _held(
    circuit: Circuit,
    given: Mapping[str, ArrayLike],
    intervals: Mapping[Symbol, tuple[Fraction, Fraction]],
) -> dict[Symbol, float]:
    every = input_symbols(circuit)
    nearest = {x: min(max(float(low), 0.0), float(high)) for x, (low, high) in intervals.items()}
    defaults = {str(x): nearest.get(x, 0.0) for x in every if x.name not in given}
    rows = input_rows(circuit, {**defaults, **given})
    if len(rows) != 1:
        raise error(f"each input can be held at one value, not {len(rows)}")
    return dict(zip(every, rows[0].tolist(), strict=True))


@dataclass(frozen=True)
class _Study:
    circuit: Circuit
    values: Values
    held: Values
    wants_coefficients: bool

    @cached_property
    def cone(self) -> Circuit:
        return pruned(self.circuit)

    @cached_property
    def written(self) -> dict[Symbol, Encoding]:
        return encodings(self.circuit)

    @cached_property
    def effective(self) -> dict[Symbol, Encoding]:
        return encodings(self.cone)

    def of_input(self, x: Symbol, interval: tuple[Fraction, Fraction] | None) -> InputAnalysis:
        encoding = self.effective[x]
        found = InputAnalysis(
            encoding.kind,
            len(encoding.rotations),
            dict(encoding.kinds),
            interval=interval and (float(interval[0]), float(interval[1])),
            notes=tuple(self.notes(x)),
        )
        if encoding.kind == ARCSINE:
            dimension = _count(encoding.dimension(self.values))
            return replace(found, degree=encoding.degree(self.values), dimension=dimension)
        if encoding.kind in (LINEAR, NONE):
            return self.with_coefficients(self.with_spectrum(found, encoding), x)
        return found

    def with_spectrum(self, found: InputAnalysis, encoding: Encoding) -> InputAnalysis:
        spectrum = encoding.spectrum(self.values)
        return replace(
            found,
            spread=_count(spectrum.most),
            least_spread=_count(spectrum.least) if encoding.has_every_level else 0,
            trained_spread=_count(encoding.most_spread()) if encoding.is_trainable else None,
            highest_frequency=spectrum.highest,
            frequencies=spectrum.frequencies,
        )

    def with_coefficients(self, found: InputAnalysis, x: Symbol) -> InputAnalysis:
        if not (self.wants_coefficients and found.frequencies and found.redundancy):
            return found
        from qbnn_ir.workflows.encodings.coefficients import (
            coefficients_along,  # loads the simulator
        )

        waves = coefficients_along(self.cone, x, {**self.values, **self.held}, found.frequencies)
        try:
            return replace(found, coefficients=tuple(waves))
        except QbnnError as problem:
            note = f"no coefficients: {problem.diagnostics[0].message}"
            return replace(found, notes=(*found.notes, note))

    def notes(self, x: Symbol) -> Iterator[str]:
        encoding = self.effective[x]
        if idle := len(self.written[x].rotations) - len(encoding.rotations):
            yield f"{counted(idle, 'more gate')} with {x} cannot affect an observable"
        read = {symbol for rotation in encoding.rotations for symbol in symbols(rotation.angle)}
        if partners := sorted(symbol for symbol in read - {x} if symbol in self.held):
            listing = quoted(", ".join(map(str, partners)))
            yield f"it shares gates with {listing}; all this holds while other inputs are fixed"
        if strange := [rotation.angle for rotation in encoding.rotations if rotation.form is None]:
            angle = quoted(show(strange[0]))
            yield f"{angle} is neither a * {x} + b nor its arcsine, so no spectrum is claimed"
        elif encoding.kind == MIXED:
            yield "waves multiplied by polynomials and square roots have no finite spectrum"
        elif encoding.degree(self.values) is None:
            yield "fractions of an arcsine give more than polynomials and square roots"
        if not encoding.has_every_level:
            yield "a generator has too many related terms to solve: some frequencies may not occur"


def _count(number: int) -> int | None:
    return number if number < _LARGEST_COUNT else None
