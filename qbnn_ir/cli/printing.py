"""Results go to standard output, and messages to standard error."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import qbnn_ir as qbnn
from qbnn_ir.support.progress import working
from qbnn_ir.support.result import Result

if TYPE_CHECKING:
    from qbnn_ir.ir.program import Program
    from qbnn_ir.model.model import Model


def say(message: object) -> None:
    print(message, file=sys.stderr)


def print_result(result: Result, as_json: bool) -> None:
    print(json.dumps(result.as_dict(), indent=2, allow_nan=False) if as_json else result)


def load_with_warnings(file: Path) -> "Model":
    with working("reading"):
        model = qbnn.load(file)
    for warning in model.warnings:
        say(warning)
    return model


def load_source(file: Path) -> "tuple[Model | Program, tuple[Path, ...]]":
    """A model or a circuit file, and every file that was read for it."""
    from qbnn_ir.ir.program import Program
    from qbnn_ir.workflows.compiling.sources import read_source

    with working("reading"):
        source = read_source(file)
    if isinstance(source, Program):
        return source, (file,)
    for warning in source.warnings:
        say(warning)
    return source, (file, *source.sources)
