"""Warnings about circuits that are valid but are unlikely to be what was meant."""

from qbnn_ir.analysis.domains import angles
from qbnn_ir.angles import Symbol, symbols
from qbnn_ir.fourier.spectra.encodings import pruned
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.support.diagnostics import Diagnostic

_MOST_NAMED = 6
_OUTSIDE = "its gates leave |0> as it is, or commute with all that is observed after them"


def circuit_warnings(circuit: Circuit) -> list[Diagnostic]:
    """One warning for each input or parameter with elements that can have no effect."""
    used, effective = _read(circuit), _read(pruned(circuit))
    warnings = []
    for kind, variables in (("input", circuit.inputs), ("parameter", circuit.parameters)):
        for variable in variables:
            idle = [symbol for symbol in variable.symbols if symbol not in effective]
            if not idle:
                continue
            names = variable.name if len(idle) == variable.size else _listed(idle)
            cause = "no gate reads it" if used.isdisjoint(idle) else _OUTSIDE
            message = f"{kind} {names} can have no effect"
            warnings.append(Diagnostic(message, variable.span, cause, "warning"))
    return warnings


def _read(circuit: Circuit) -> set[Symbol]:
    return {symbol for angle, _ in angles(circuit) for symbol in symbols(angle)}


def _listed(idle: list[Symbol]) -> str:
    more = f" and {len(idle) - _MOST_NAMED:,} more" if len(idle) > _MOST_NAMED else ""
    return ", ".join(map(str, idle[:_MOST_NAMED])) + more
