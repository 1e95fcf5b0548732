"""`analyze`: the redundancy, spectrum and function space of each input of a circuit."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import cycle, islice
from typing import Any

from qbnn_ir.analysis.domains import angles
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
from qbnn_ir.fourier.spectra.holding import typical_point
from qbnn_ir.fourier.spectra.joint import joint_spectrum
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.support.checks import placed
from qbnn_ir.support.diagnostics import QbnnError, counted, error, quoted
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.workflows.circuits.domain_errors import check_domain
from qbnn_ir.workflows.circuits.inputs import input_rows
from qbnn_ir.workflows.circuits.parameters import ParamsLike, as_trained, parameter_values
from qbnn_ir.workflows.encodings.result import Analysis, Coefficient, InputAnalysis
from qbnn_ir.workflows.encodings.subjects import (
    NamedInputs,
    Shapes,
    circuit_to_analyze,
    named_inputs,
)

_LARGEST_COUNT = 10**1000  # JSON readers refuse much longer numbers
_MOST_NAMED = 4


def analyze(
    model: str | os.PathLike[str] | Any,
    *,
    name: str | None = None,
    params: ParamsLike | None = None,
    inputs: NamedInputs | Sequence[str] | None = None,
    observables: Sequence[str] | None = None,
    shapes: Shapes | None = None,
    joint: bool = False,
    coefficients: bool = True,
    seed: int = 0,
) -> Analysis:
    """Find which functions of its inputs a circuit can give, and which it gives now.

    Args:
        model: A model, a circuit or a `.qbnn` file, or whatever `import_circuit` takes: a Qiskit,
            Cirq, tket or PennyLane circuit, or OpenQASM 3.
        name: Which circuit, if the model has several.
        params: Values of the parameters, or a file of them. The default is their starting values.
        inputs: Where to hold each input while another varies, as `{"x[1]": 0.4}`. The rest are
            held at unround values, which the result gives. For a circuit to import this also says
            which symbols are inputs, and may be a list of names. The default is `x`, or every
            symbol if there is no `x`.
        observables: Pauli strings such as `"ZZI"`, for a circuit to import.
        shapes: The shapes of a PennyLane function's array arguments, as for `import_circuit`.
        joint: Also give the frequency vectors of all the inputs that `inputs` does not hold.
        coefficients: Simulate the circuit to find the size of each frequency.
        seed: For parameters with random starting values.

    Returns:
        The findings for each input under `inputs`. With `joint`, also `frequencies` and
        `coefficients`.

    Examples:
        >>> model = qbnn.load("examples/encoding_weights.qbnn")
        >>> qbnn.analyze(model, name="fixed").inputs["x"].frequencies
        (0, 1, 2)
    """
    named = named_inputs(inputs)
    circuit = as_trained(circuit_to_analyze(model, name, named, observables, shapes), params)
    floats = parameter_values(circuit, params, seed)
    given = _given(circuit, named)
    check_domain(circuit, floats | given)
    with placed(lambda _: circuit.span):  # a weight such as 1 / a may not exist
        values = _as_declared(circuit, floats)
        held = typical_point(circuit, floats | given) or {}
        study = _Study(circuit, values, held, coefficients)
        found, every = {}, input_symbols(circuit)
        with progress_bar("analysing inputs", len(every)) as bar:
            for x in every:
                found[str(x)] = study.of_input(x)
                bar.update()
        result = Analysis(circuit.name, found, {str(x): v for x, v in held.items()})
        if params is None and circuit.parameters and found:
            result = replace(result, notes=(_starting_note(circuit, seed),))
        varied = [x for x in every if x not in given] or every
        return study.jointly(varied, result) if joint else result


def _given(circuit: Circuit, named: NamedInputs) -> dict[Symbol, float]:
    """The values that the caller gave, whether for whole arrays or for single elements."""
    given = {name: value for name, value in named.items() if value is not None}
    spelt = {"".join(name.split()) for name in given}
    every = input_symbols(circuit)
    missing = {x for x in every if spelt.isdisjoint((x.name, str(x).replace(" ", "")))}
    rows = input_rows(circuit, {**dict.fromkeys(map(str, missing), 0.0), **given})
    if len(rows) != 1:
        raise error(f"each input can be held at one value, not {len(rows)}")
    return {x: value for x, value in zip(every, rows[0].tolist(), strict=True) if x not in missing}


def _as_declared(circuit: Circuit, floats: Mapping[Symbol, float]) -> Values:
    """A parameter that still has its starting value, such as pi or 1/3, has it exactly."""
    values: dict[Symbol, AngleLike] = {**floats}
    for variable in circuit.parameters:
        starts = zip(variable.symbols, cycle(variable.start or ()), strict=False)
        values |= {symbol: start for symbol, start in starts if evaluate(start) == floats[symbol]}
    return values


def _starting_note(circuit: Circuit, seed: int) -> str:
    random = [variable.name for variable in circuit.parameters if variable.start is None]
    which = f", which are random for {_some(random, len(random))} (seed {seed})" if random else ""
    return f"parameters are at their starting values{which}; --params gives trained ones"


@dataclass(frozen=True)
class _Study:
    circuit: Circuit
    values: Values
    held: Mapping[Symbol, float]  # empty if no point was found at which every angle exists
    wants_coefficients: bool

    @cached_property
    def cone(self) -> Circuit:
        return pruned(self.circuit)

    @cached_property
    def effective(self) -> dict[Symbol, Encoding]:
        return encodings(self.cone, self.held)

    @cached_property
    def written(self) -> dict[Symbol, Encoding]:
        is_whole = len(self.cone.operations) == len(self.circuit.operations)
        return self.effective if is_whole else encodings(self.circuit, self.held)

    @cached_property
    def intervals(self) -> dict[Symbol, tuple[Fraction, Fraction]]:
        return valid_intervals(self.circuit, self.values, self.held)

    @cached_property
    def read(self) -> dict[Symbol, None]:
        """The inputs that can affect an observable."""
        read = {symbol for angle, _ in angles(self.cone) for symbol in symbols(angle)}
        return dict.fromkeys(x for x in self.effective if x in read)

    def of_input(self, x: Symbol) -> InputAnalysis:
        encoding, interval = self.effective[x], self.intervals.get(x)
        found = InputAnalysis(
            encoding.kind,
            len(encoding.rotations),
            dict(encoding.kinds),
            interval=interval and (float(interval[0]), float(interval[1])),
        )
        if encoding.kind == ARCSINE:
            dimension = _count(encoding.dimension({**self.values, **self.held}))
            found = replace(found, degree=encoding.degree(self.values), dimension=dimension)
        elif encoding.kind in (LINEAR, NONE):
            found = self._with_spectrum(found, encoding, x)
        return replace(found, notes=(*self._notes(x, found), *found.notes))

    def jointly(self, xs: list[Symbol], result: Analysis) -> Analysis:
        result = replace(result, varied=tuple(map(str, xs)))
        fixed = self._all_but(xs)
        try:
            spectrum = joint_spectrum(self.cone, xs, fixed)
        except QbnnError as problem:
            note = (
                f"no joint spectrum: {problem.diagnostics[0].message}, so the circuit is no finite "
                "sum of waves in them all; hold some of them with --input"
            )
            return replace(result, notes=(*result.notes, note))
        waves, notes = self._coefficients(xs, spectrum.frequencies)
        return replace(
            result,
            spread=_count(spectrum.most),
            least_spread=_count(spectrum.least),
            frequencies=spectrum.frequencies,
            coefficients=waves,
            notes=(*result.notes, *notes, *self._holding(xs)),
        )

    def _with_spectrum(self, found: InputAnalysis, encoding: Encoding, x: Symbol) -> InputAnalysis:
        spectrum = encoding.spectrum(self.values)
        vectors = [(f,) for f in spectrum.frequencies or ()] if encoding.rotations else None
        waves, notes = self._coefficients([x], vectors)
        if spectrum.most and not spectrum.least:
            notes = (
                *notes,
                "too many products are related to solve: some frequencies may not occur",
            )
        return replace(
            found,
            spread=_count(spectrum.most),
            least_spread=_count(spectrum.least),
            trained_spread=_count(encoding.most_spread()) if encoding.is_trainable else None,
            highest_frequency=spectrum.highest,
            frequencies=spectrum.frequencies,
            coefficients=waves and tuple(replace(w, frequency=w.frequency[0]) for w in waves),
            notes=notes,
        )

    def _coefficients(
        self, xs: list[Symbol], frequencies: Sequence[tuple[float, ...]] | None
    ) -> tuple[tuple[Coefficient[Any], ...] | None, tuple[str, ...]]:
        """Or else a note that says why there are none."""
        if not (self.wants_coefficients and frequencies):
            return None, ()
        if not self.circuit.observables:
            return None, (
                "no coefficients: the circuit observes nothing; see `observe` and --observable",
            )
        if not self.held and len(xs) < len(self.effective):
            return None, ("no coefficients: say with --input where to hold the other inputs",)
        from qbnn_ir.workflows.encodings.coefficients import coefficients_of  # loads the simulator

        try:
            return tuple(coefficients_of(self.cone, xs, self._all_but(xs), frequencies)), ()
        except QbnnError as problem:
            return None, (f"no coefficients: {problem.diagnostics[0].message}",)

    def _all_but(self, xs: list[Symbol]) -> Values:
        return {**self.values, **self.held, **{x: x for x in xs}}

    def _notes(self, x: Symbol, found: InputAnalysis) -> Iterator[str]:
        encoding = self.effective[x]
        if idle := len(self.written[x].rotations) - found.redundancy:
            yield f"{counted(idle, 'more gate')} with {x} cannot affect an observable"
        if encoding.unmerged < found.redundancy:
            effect = f"act as {encoding.unmerged:,}" if encoding.unmerged else "cancel"
            yield f"rotations about one axis add up, so its gates {effect}"
        read = {symbol for rotation in encoding.rotations for symbol in symbols(rotation.angle)}
        if partners := sorted(symbol for symbol in read - {x} if symbol in self.effective):
            yield f"it shares gates with {_some(partners, len(partners))}"
        if found.coefficients is not None or partners or (x in self.read and not found.redundancy):
            yield from self._holding([x])
        if strange := [rotation.angle for rotation in encoding.rotations if rotation.form is None]:
            angle = quoted(show(strange[0]))
            yield f"{angle} is neither a * {x} + b nor its arcsine, so no spectrum is claimed"
        elif encoding.kind == MIXED:
            yield "waves multiplied by polynomials and square roots have no finite spectrum"
        elif encoding.kind == ARCSINE and found.degree is None:
            yield "fractions of an arcsine give more than polynomials and square roots"

    def _holding(self, xs: list[Symbol]) -> Iterator[str]:
        others = (f"{y} = {self.held[y]:.10g}" for y in self.read if y not in xs)
        if self.read and not self.held:
            yield "found no point where every angle exists; say with --input where to hold inputs"
        elif count := len(self.read) - sum(x in self.read for x in xs):
            yield f"the other inputs are held at {_some(others, count)}; --input moves them"


def _some(items: Iterable[object], count: int) -> str:
    more = f" and {count - _MOST_NAMED:,} more" if count > _MOST_NAMED else ""
    return ", ".join(map(str, islice(items, _MOST_NAMED))) + more


def _count(number: int) -> int | None:
    return number if number < _LARGEST_COUNT else None
