"""Results go to standard output, and messages to standard error."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import qbnn_ir as qbnn
from qbnn_ir.support.result import Result

if TYPE_CHECKING:
    from qbnn_ir.model.model import Model


def say(message: object) -> None:
    print(message, file=sys.stderr)


def print_result(result: Result, as_json: bool) -> None:
    print(json.dumps(result.as_dict(), indent=2, allow_nan=False) if as_json else result)


def load_with_warnings(file: Path) -> "Model":
    model = qbnn.load(file)
    for warning in model.warnings:
        say(warning)
    return model
