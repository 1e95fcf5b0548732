"""Warnings for a `fit` that asks for more than its circuit can represent, however it is trained."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from qbnn_ir.angles import Symbol, evaluate, substitute, symbols
from qbnn_ir.fourier.algebra.expansion import expand
from qbnn_ir.fourier.algebra.series import Series
from qbnn_ir.fourier.algebra.target import ARCSINE, LINEAR, Reals, Target, X
from qbnn_ir.fourier.bounds.floors import hankel_floor
from qbnn_ir.fourier.bounds.observables import eigenvalue_range
from qbnn_ir.fourier.bounds.ranks import exact_need, frequencies
from qbnn_ir.fourier.spectra.encodings import NONE, Encoding, encodings, input_symbols, pruned
from qbnn_ir.model.circuit import Fit, Function
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, counted

_Finding = tuple[str, str]  # what is wrong, and what to do

_MOST_INPUTS = 16  # of a target that are examined
_MOST_HANKEL_SPREAD = 40  # keeps `check` quick
_SLACK = 1e-9
_SCALED = (
    "`fit` trains a scale and a bias for the output; `predict` and `evaluate` apply them, "
    "and `run` does not"
)


def fit_warnings(fit: Fit) -> list[Diagnostic]:
    """What `check` and `fit` both print. Each is proved, and holds for all parameter values."""
    found = [] if fit.classes else list(_beyond_range(fit))
    if isinstance(fit.target, Function):
        # The circuit must also match the target along each line through its domain.
        inputs = input_symbols(fit.circuit)
        point = dict(zip(inputs, _scattered(fit.target, len(inputs))[:, 1].tolist(), strict=True))
        by_input = encodings(pruned(fit.circuit), point)
        for x in list(dict.fromkeys(symbols(fit.target.expression)))[:_MOST_INPUTS]:
            along = substitute(fit.target.expression, {**point, x: X})
            with suppress(QbnnError):  # the fit itself reports where its target is undefined
                found += _beyond_encoding(Target(along, fit.target.interval), x, by_input[x])
    return [Diagnostic(message, fit.span, help, "warning") for message, help in found]


def _scattered(function: Function, count: int) -> Reals:
    """Points of the domain in columns: its lowest corner, unround ones, and its highest corner."""
    fractions = np.outer(np.sqrt(np.arange(count) + math.pi), np.arange(512)) % 1
    fractions[:, -1] = 1
    low, high = function.interval
    return low + (high - low) * fractions


def _beyond_range(fit: Fit) -> Iterator[_Finding]:
    if isinstance(fit.target, Function):
        inputs = input_symbols(fit.circuit)
        point = dict(zip(inputs, _scattered(fit.target, len(inputs)), strict=True))
        columns = np.atleast_2d(evaluate(fit.target.expression, point))
    else:
        columns = fit.target.targets.T
    for observable, values in zip(fit.circuit.observables, columns, strict=False):
        low, high = eigenvalue_range({p: evaluate(size) for p, size in observable.terms})
        centre, radius = (high + low) / 2, (high - low) / 2
        farthest = max(values[np.isfinite(values)], key=lambda v: abs(v - centre), default=centre)
        if abs(farthest - centre) > radius * (1 + _SLACK) + _SLACK:
            limits = f"[{low:.6g}, {high:.6g}]"
            message = f"the target reaches {farthest:.6g}, but the observable stays in {limits}"
            yield message, _SCALED if fit.scaled else "scale the observable up, or the target down"


def _beyond_encoding(target: Target, x: Symbol, encoding: Encoding) -> Iterator[_Finding]:
    if encoding.kind == NONE or not encoding.unmerged:
        if np.ptp(target(target.grid(64))) > _SLACK:
            yield (
                f"the target depends on {x}, but no gate brings {x} to the observable",
                f"add an encoding gate such as ry({x})",
            )
    elif encoding.kind == LINEAR:
        yield from _beyond_waves(target, x, encoding)
    elif encoding.kind == ARCSINE:
        yield from _beyond_polynomials(target, x, encoding)


def _beyond_waves(target: Target, x: Symbol, encoding: Encoding) -> Iterator[_Finding]:
    expansion, spread = expand(target), encoding.most_spread()
    need = exact_need(expansion, LINEAR)
    advice = "add encoding gates; `qbnn bound --tolerance` says how many a given error needs"
    if need.status == "impossible":
        message = f"linear encoding of {x} can only approximate the target: {need.reason}"
    elif need.rank is not None and need.rank > spread:
        message = (
            f"the target has Fourier rank {need.rank} in {x}, but the spread of the circuit's "
            f"{counted(len(encoding.rotations), 'encoding gate')} is at most {spread}"
        )
        advice = f"use at least {need.min_redundancy} encoding gates with different weights"
    elif isinstance(expansion, Series) and (missing := _missing(expansion, encoding)):
        listing = ", ".join(f"{frequency:.10g}" for frequency in missing[:5])
        message = f"the circuit's spectrum in {x} lacks the target's frequency {listing}"
        advice = "make the encoding weights parameters, or take them from `qbnn synthesize`"
    else:
        return
    if encoding.unmerged < len(encoding.rotations):
        advice = f"rotations about one axis add up: put other gates between them, or {advice}"
    if spread <= _MOST_HANKEL_SPREAD and (floor := hankel_floor(target, 2 * spread + 1, 10)) > 1e-6:
        message += f"; some error will be {floor:.2g} or more"
    yield message, advice


def _missing(series: Series, encoding: Encoding) -> list[float]:
    if encoding.is_trainable:
        return []
    spectrum, wanted = encoding.spectrum({}), np.array(frequencies(series), float)
    if spectrum.frequencies is None:
        return list(wanted[wanted > spectrum.highest * (1 + _SLACK)])
    offered = np.array(spectrum.frequencies, float)
    return [f for f in wanted if not np.isclose(offered, f, rtol=_SLACK, atol=0).any()]


def _beyond_polynomials(target: Target, x: Symbol, encoding: Encoding) -> Iterator[_Finding]:
    if any(any(symbols(arcsine.turns)) for _, arcsine in encoding.arcsines):
        return
    if (degree := encoding.degree({})) is None:
        return
    need = exact_need(expand(target), ARCSINE)
    if need.status == "impossible":
        yield (
            f"arcsine encoding of {x} can only approximate the target: {need.reason}",
            "`qbnn bound --encoding arcsine --tolerance` shows the errors that we can reach",
        )
    elif need.min_redundancy is not None and need.min_redundancy > degree:
        yield (
            f"the circuit's arcsine gates reach degree {degree} in {x}, which is too low for the "
            f"target: {need.reason}",
            f"use at least {need.min_redundancy} encoding gates",
        )
