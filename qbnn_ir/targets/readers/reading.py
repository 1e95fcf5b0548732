"""Circuits from elsewhere: QASM text, files, and the SDKs' objects."""

import inspect
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from qbnn_ir import targets
from qbnn_ir.frontend.reading import decode_saved, read_bytes
from qbnn_ir.ir.program import Program
from qbnn_ir.support.checks import placed
from qbnn_ir.support.diagnostics import QbnnError, Span, error
from qbnn_ir.support.limits import Limit

Shapes: TypeAlias = Mapping[str, int | Sequence[int]]

CIRCUIT_BYTES = Limit("bytes in a circuit file", 2**30, "check the bare oracle, not the search")
_EXTENSIONS = (".qasm", ".qasm2", ".qasm3", ".qpy", ".json", ".ir")
_QPY = b"QISKIT"


def read(source: Any, weight_count: int = 0, shapes: Shapes | None = None) -> Program:
    """One flat Seq of table gates that, with the global phase, equals the source.

    Layouts and implicit swaps are undone, so that qubit `i` begins and ends as qubit `i`, and
    final measurements come last. Symbols become the program's parameters. The text of `--to ir`
    keeps its own structure. `shapes` are for the arguments of a PennyLane function.
    """
    if is_circuit_text(source):
        program = _read_text(source, "<qasm>")
    elif isinstance(source, str | os.PathLike):
        with placed(lambda _: Span(os.fspath(source))):
            program = _read_file(Path(source))
    elif inspect.isroutine(source) or isinstance(source, partial):
        program = targets.backend("pennylane").read_function(source, shapes or {})
    else:
        backend, circuit = targets.owner(source, "read")
        is_function = callable(circuit) and hasattr(backend, "read_function")
        program = (
            backend.read_function(circuit, shapes or {}) if is_function else backend.read(circuit)
        )
    return replace(program, weight_count=weight_count or program.weight_count)


def is_circuit_text(source: Any) -> bool:
    """Whether it is a string that holds a circuit, and not a file's name."""
    is_text = isinstance(source, str) and (";" in source or "\n" in source)
    return is_text and not os.path.isfile(source)  # noqa: PTH113


def is_circuit_file(path: str | os.PathLike[str]) -> bool:
    """Whether a file holds a circuit and not a model, by its extension or else its first bytes."""
    file = Path(path)
    if file.suffix.lower() in (*_EXTENSIONS, ".qbnn") or not os.path.isfile(file):  # noqa: PTH113
        return file.suffix.lower() in _EXTENSIONS
    try:
        with file.open("rb") as stream:
            start = stream.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
    except OSError:
        return False  # whoever reads it says why
    return start.startswith((_QPY, b"{", b"OPENQASM", b"include", b"//", b"/*", b"qbnn-ir"))


def _read_file(file: Path) -> Program:
    content = read_bytes(file, CIRCUIT_BYTES)
    if content.startswith(_QPY):
        return _read_with("qiskit", content)
    text = decode_saved(content, file)
    if text.lstrip().startswith("{"):
        return _read_with("cirq" if '"cirq_type"' in text else "tket", text.encode())
    return _read_text(text, str(file))


def _read_text(text: str, file: str) -> Program:
    if text.lstrip("\ufeff \t\r\n").startswith("qbnn-ir"):
        from qbnn_ir.ir.parse import from_text

        return from_text(text, file)
    from qbnn_ir.targets.readers.qasm import parse

    return parse(text, file)


def _read_with(name: str, content: bytes) -> Program:
    backend = targets.backend(name)
    try:
        circuit = backend.deserialize(content)
    except QbnnError:
        raise
    except Exception as problem:  # a damaged file can fail anywhere inside an SDK
        raise error(f"{name} cannot load this file: {problem}") from None
    return backend.read(circuit)
