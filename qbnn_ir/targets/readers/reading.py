"""Circuits from elsewhere: QASM text, files, and the SDKs' objects."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from qbnn_ir import targets
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import QbnnError, Span, error
from qbnn_ir.targets.readers.qasm import parse


def read(source: Any, weight_count: int = 0) -> Program:
    """One flat Seq of table gates, equal to the source up to global phase.

    Layouts and implicit swaps are undone, so that qubit `i` begins and ends as qubit `i`, and
    final measurements come last. A string is QASM if it has a semicolon, and else a file's name.
    """
    if isinstance(source, str) and ";" in source:
        program = parse(source)
    elif isinstance(source, str | os.PathLike):
        program = _read_file(os.fspath(source))
    else:
        backend, circuit = targets.owner(source, "read")
        program = backend.read(circuit)
    return replace(program, weight_count=weight_count or program.weight_count)


def _read_file(file: str) -> Program:
    try:
        content = Path(file).read_bytes()
    except OSError as problem:
        raise error(f"cannot read: {problem.strerror}", Span(file)) from None
    if content.startswith(b"QISKIT"):
        name = "qiskit"
    elif content.lstrip().startswith(b"{"):
        name = "cirq" if b'"cirq_type"' in content else "tket"
    else:
        return parse(content.decode("utf-8-sig", "replace"), file)
    backend = targets.backend(name)
    try:
        circuit = backend.deserialize(content)
    except QbnnError:
        raise
    except Exception as problem:  # a damaged file can fail anywhere inside an SDK
        raise error(f"{name} cannot load this file: {problem}", Span(file)) from None
    return backend.read(circuit)
