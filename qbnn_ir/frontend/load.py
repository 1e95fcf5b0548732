"""From a model file to a checked `Model`."""

import os
from pathlib import Path

from qbnn_ir.frontend.expressions.syntax import Source, parse
from qbnn_ir.frontend.language.declarations import Declarations
from qbnn_ir.frontend.reading import read_text
from qbnn_ir.model.model import Model
from qbnn_ir.support import limits
from qbnn_ir.support.checks import placed
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, Span, error


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file. Raises `QbnnError` with every error that it has."""
    with placed(lambda _: Span(os.fspath(path))):
        text = read_text(Path(path), limits.MODEL_BYTES)
    return loads(text, os.fspath(path), Path(path).parent)


def loads(text: str, file: str = "<model>", folder: str | os.PathLike[str] = ".") -> Model:
    """Read a model from text. Messages call it `file`, and its data files are in `folder`."""
    limits.MODEL_BYTES.check(len(text), Span(file))
    source = Source.of(text, file, Path(folder))
    nodes = parse(source).children
    if not nodes:
        raise error("this file is empty", Span(file), "declare a `network` or a `circuit`")
    try:
        return Declarations(source, nodes).model()
    except QbnnError as problem:
        raise QbnnError(*sorted(problem.diagnostics, key=_reading_order)) from None


def _reading_order(diagnostic: Diagnostic) -> tuple[str, int, int]:
    span = diagnostic.span or Span("")
    return span.file, span.line, span.column
