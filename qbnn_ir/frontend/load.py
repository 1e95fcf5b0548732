"""From a model file to a checked `Model`."""

import os
from dataclasses import replace
from pathlib import Path

from qbnn_ir.frontend.expressions.syntax import Source, parse
from qbnn_ir.frontend.language.declarations import Declarations
from qbnn_ir.frontend.reading import read_text
from qbnn_ir.model.model import Model
from qbnn_ir.support import limits
from qbnn_ir.support.checks import described, placed
from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, Span, error
from qbnn_ir.support.progress import working


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file, with the data files that it names.

    Args:
        path: A `.qbnn` file.

    Returns:
        All that it declares, and its warnings.

    Raises:
        QbnnError: With every error that the file has.

    Examples:
        >>> qbnn.load("examples/edge2x2.qbnn").task().network.weight_count
        10
    """
    if not isinstance(path, str | os.PathLike):
        raise error(f"expected the path of a model file, not {described(path)}")
    with placed(lambda _: Span(os.fspath(path))):
        text = read_text(Path(path), limits.MODEL_BYTES)
    model = loads(text, os.fspath(path), Path(path).parent)
    return replace(model, sources=(Path(path).absolute(), *model.sources))


def loads(text: str, file: str = "<model>", folder: str | os.PathLike[str] = ".") -> Model:
    """Read a model from text.

    Args:
        text: What a model file would hold.
        file: What messages call it.
        folder: Where the data files that it names are.

    Returns:
        All that it declares, and its warnings.

    Examples:
        >>> len(qbnn.loads("dataset rows { 01 -> 1 }").datasets["rows"])
        1
    """
    if not isinstance(text, str):
        raise error(f"expected the text of a model, not {described(text)}")
    limits.MODEL_BYTES.check(len(text), Span(file))
    source = Source.of(text, file, Path(folder))
    nodes = parse(source).children
    if not nodes:
        raise error("this file is empty", Span(file), "declare a `network` or a `circuit`")
    try:
        with working("reading"):
            return Declarations(source, nodes).model()
    except QbnnError as problem:
        raise QbnnError(*sorted(problem.diagnostics, key=_reading_order)) from None


def _reading_order(diagnostic: Diagnostic) -> tuple[str, int, int]:
    span = diagnostic.span or Span("")
    return span.file, span.line, span.column
