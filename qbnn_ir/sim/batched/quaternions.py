"""One-qubit gates, and pairs of amplitudes, as quaternions of vectors.

`(w, x, y, z)` is the gate `w - i (x X + y Y + z Z)`, and also that gate's first column, the pair
`(w - i z, y - i x)`. One product therefore both fuses two gates and applies a gate to a pair.

The gradient of a loss by a gate is three turn slopes: the loss's slopes under a further small
rotation about each axis.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.sim.batched.lanes import Lanes, compiled, fma, load, rint, splat, store

Table: TypeAlias = NDArray[np.float64]  # a vector in each row
Quaternion: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]
TurnSlopes: TypeAlias = tuple[Lanes, Lanes, Lanes]

_TAU_REMAINDER = -math.sin(math.tau)  # what the float lacks
# Taylor's series of cos(t / 2) and sin(t / 2) / t, four powers of t at a time from the highest
# down. For |t| up to pi they are exact to rounding.
_TAYLOR = [(-1) ** (n // 2) / math.factorial(n) / 2**n for n in range(22)]
_HIGHEST, _SERIES = tuple(_TAYLOR[20:]), tuple(tuple(_TAYLOR[n : n + 4]) for n in (16, 12, 8, 4, 0))


@compiled
def half_turn(angle: Lanes) -> tuple[Lanes, Lanes]:
    """The cosine and sine of half the angle."""
    turns = rint(angle * splat(-1 / math.tau))
    t = fma(turns, splat(_TAU_REMAINDER), fma(turns, splat(math.tau), angle))
    square = t * t
    fourth = square * square
    cosine, sine = splat(_HIGHEST[0]), splat(_HIGHEST[1])
    for a, b, c, d in _SERIES:
        cosine = fma(cosine, fourth, fma(splat(c), square, splat(a)))
        sine = fma(sine, fourth, fma(splat(d), square, splat(b)))
    odd = fma(rint(turns * splat(0.5)), splat(-2.0), turns)
    sign = fma(odd * odd, splat(-2.0), splat(1.0))  # each whole turn negates both
    return cosine * sign, sine * (t * sign)


@compiled
def product(left: Quaternion, right: Quaternion) -> Quaternion:
    (a, b, c, d), (w, x, y, z) = left, right
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


@compiled
def turn_slopes_before(gate: Quaternion, slopes: TurnSlopes) -> TurnSlopes:
    """The slopes by turns before the gate, given those by turns after it."""
    (w, x, y, z), (p, q, r) = gate, slopes
    a, b, c = q * z - r * y, r * x - p * z, p * y - q * x
    a, b, c = a + a, b + b, c + c
    return p + w * a + b * z - c * y, q + w * b + c * x - a * z, r + w * c + a * y - b * x


@compiled
def load_quaternion(table: Table, row: int) -> Quaternion:
    return load(table, row), load(table, row + 1), load(table, row + 2), load(table, row + 3)


@compiled
def accumulate(table: Table, row: int, value: Lanes) -> None:
    store(table, row, load(table, row) + value)


@compiled
def take(table: Table, row: int) -> Lanes:
    """Read a row and leave it zero."""
    value = load(table, row)
    store(table, row, splat(0.0))
    return value


@compiled
def add_turn_slopes(adjoints: Table, row: int, slopes: TurnSlopes) -> None:
    accumulate(adjoints, row, slopes[0])
    accumulate(adjoints, row + 1, slopes[1])
    accumulate(adjoints, row + 2, slopes[2])
