"""Importing a dependency that only some users install."""

import importlib
from typing import Any

from qbnn_ir.support.diagnostics import error


def import_extra(module: str, extra: str) -> Any:
    """The module, or an error that says which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as problem:
        missing = (problem.name or module).partition(".")[0]
        install = f'run `pip install ".[{extra}]"` in the qbnn checkout'
        raise error(f"this needs {missing}, which is not installed", help=install) from None
