"""Observables that are given as Pauli strings."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from qbnn_ir.frontend.expressions import constants
from qbnn_ir.ir.program import Program
from qbnn_ir.paulis import PauliSum
from qbnn_ir.support.diagnostics import QbnnError, counted, error, quoted

_TERM = r"([+-])\s*(?:((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*\*?\s*)?([IXYZ]+)\s*"


def pauli_sums(observables: Any, program: Program) -> tuple[tuple[PauliSum, ...], int]:
    """The observables, or else the program's own, and the number of qubits that they need."""
    is_list = isinstance(observables, Iterable) and not isinstance(observables, str | Mapping)
    sums = [_terms(observable) for observable in (observables if is_list else [observables])]
    strings = [string for terms in sums for string, _ in terms]
    # Cirq and PennyLane declare no qubits, so they do not know of idle ones at the end.
    width = program.width if program.registers else max([program.width, *map(len, strings)])
    for string in strings:
        if len(string) != width:
            raise error(
                f"the Pauli string {quoted(string)} has {counted(len(string), 'letter')}, "
                f"and the circuit has {counted(width, 'qubit')}",
                help="character i acts on qubit i; write I for a qubit that is left alone",
            )
    given = tuple(
        PauliSum.of(
            (
                tuple(pair for pair in enumerate(string) if pair[1] != "I"),
                constants.constant(factor),
            )
            for string, factor in terms
        )
        for terms in sums
    )
    return given or program.observables, width


def _terms(observable: Any) -> list[tuple[str, Any]]:
    if isinstance(observable, Mapping):
        if not all(isinstance(key, str) and re.fullmatch("[IXYZ]+", key) for key in observable):
            raise _not_paulis(observable)
        return list(observable.items())
    text = observable.strip() if isinstance(observable, str) else ""
    text = text if text.startswith(("+", "-")) else f"+{text}"
    if not re.fullmatch(f"(?:{_TERM})+", text):
        raise _not_paulis(observable)
    return [(string, float(sign + (size or "1"))) for sign, size, string in re.findall(_TERM, text)]


def _not_paulis(observable: Any) -> QbnnError:
    return error(
        f"{quoted(observable)} is not a Pauli string or a sum of them",
        help="write one like ZZI or ZZI + 0.5*XII, where character i acts on qubit i",
    )
