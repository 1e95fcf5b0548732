"""The 24 one-qubit Cliffords.

A Clifford `C` is named by the images `C†PC` of X, Y and Z, each of which is an axis: 1, 2 or 3 for
X, Y or Z, negated for minus that Pauli. As a matrix it is the product of its shortest word of
gates. Functions that return a phase give it in multiples of pi/4.
"""

import cmath
import math
from functools import cache
from typing import TypeAlias

import numpy as np

from qbnn_ir.angles import PI
from qbnn_ir.ir.gates import Matrix, base_matrix
from qbnn_ir.ir.nodes import Gate

Clifford: TypeAlias = tuple[int, ...]

X, Y, Z = range(3)  # positions in a Clifford
IDENTITY: Clifford = (1, 2, 3)

_QUARTER_TURNS = {"x": (X, 2), "z": (Z, 2), "y": (Y, 2), "s": (Z, 1), "sdg": (Z, 3)}
NAMES = ("h", *_QUARTER_TURNS)


@cache
def then_gate(clifford: Clifford, name: str) -> tuple[Clifford, int]:
    """The Clifford followed by a gate of NAMES, and the phase that this leaves over."""
    result = _after(clifford, name)
    return result, _phase(_product((name,)) @ _matrix(clifford), _matrix(result))


@cache
def with_rotation(clifford: Clifford, axis: int, quarters: int) -> tuple[Clifford, int]:
    """The same for a rotation by `quarters` times pi/2 that comes before the Clifford."""
    rotation = Gate(
        ("rx", "ry", "rz")[abs(axis) - 1], (0,), (PI * quarters * axis / abs(axis) / 2,)
    )
    forwards = axis in clifford
    letter = clifford.index(axis if forwards else -axis)
    result = _turned(clifford, letter, quarters if forwards else -quarters)
    return result, _phase(_matrix(clifford) @ base_matrix(rotation), _matrix(result))


@cache
def between(start: Clifford, end: Clifford) -> tuple[tuple[str, ...], int]:
    """The fewest gates for `end start†`, and the phase that they leave over."""
    word = _words(start)[end]
    return word, _phase(_matrix(end), _product(word) @ _matrix(start))


@cache
def unsigned(clifford: Clifford) -> Clifford:
    """The Clifford without its Pauli part, which can pass through any rotation or CX."""
    with_paulis = (clifford, *(_turned(clifford, letter, 2) for letter in (X, Y, Z)))
    return next(other for other in with_paulis if other[X] > 0 and other[Z] > 0)


@cache
def mapping(letter: int, axis: int) -> Clifford:
    """An unsigned Clifford under which the image of X or Z is that axis."""
    return next(c for c in _words(IDENTITY) if c[letter] == axis and c == unsigned(c))


def _turned(clifford: Clifford, letter: int, quarters: int) -> Clifford:
    images, first, second = list(clifford), (letter + 1) % 3, (letter + 2) % 3
    for _ in range(quarters % 4):
        images[first], images[second] = -images[second], images[first]
    return tuple(images)


@cache
def _after(clifford: Clifford, name: str) -> Clifford:
    if name == "h":
        return clifford[Z], -clifford[Y], clifford[X]
    return _turned(clifford, *_QUARTER_TURNS[name])


@cache
def _words(start: Clifford) -> dict[Clifford, tuple[str, ...]]:
    """The shortest word from `start` to each Clifford, by a breadth-first search."""
    words: dict[Clifford, tuple[str, ...]] = {start: ()}
    reached = [start]
    for clifford in reached:
        for name in NAMES:
            if (onward := _after(clifford, name)) not in words:
                words[onward] = (*words[clifford], name)
                reached.append(onward)
    return words


def _matrix(clifford: Clifford) -> Matrix:
    return _product(_words(IDENTITY)[clifford])


@cache
def _product(word: tuple[str, ...]) -> Matrix:
    if not word:
        return np.eye(2, dtype=np.complex128)
    return base_matrix(Gate(word[-1], (0,))) @ _product(word[:-1])


def _phase(wanted: Matrix, found: Matrix) -> int:
    return round(cmath.phase(np.vdot(found, wanted)) / (math.pi / 4))
