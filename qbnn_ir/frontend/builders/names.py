"""Names, and the arrays that they declare."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.model.circuit import Variable
from qbnn_ir.support import limits
from qbnn_ir.support.checks import identifier, whole
from qbnn_ir.support.diagnostics import error


def new_name(name: object, taken: Container[str]) -> str:
    if (text := identifier(name)) in taken:
        raise error(f"'{text}' is already declared", help="give this one another name")
    return text


def checked_shape(sizes: Sequence[object]) -> tuple[int, ...]:
    limits.AXES.check(len(sizes))
    return tuple(whole("a size", size, 1) for size in sizes)


def numbered(start: int, stop: int, shape: tuple[int, ...]) -> Any:
    """Signals or qubits as an array, or as a plain number if there are no axes."""
    return np.arange(start, stop).reshape(shape)[()]


def symbol_array(variable: Variable) -> Any:
    return np.array(variable.symbols, object).reshape(variable.shape)[()]


def declared_wires(wires: object, count: int, noun: str) -> NDArray[np.intp]:
    """Signals or qubits that a caller hands back to the builder that has `count` of them."""
    try:
        numbers = np.asarray(wires)
    except ValueError:  # lists of different lengths
        numbers = np.empty(0)
    is_whole = numbers.dtype.kind in "iu" and numbers.size
    if not (is_whole and numbers.min() >= 0 and numbers.max() < count):
        raise error(f"expected {noun}s that this builder declared")
    return numbers
