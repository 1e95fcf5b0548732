"""The instructions that turn inputs and parameters into gates, run forwards and backwards.

An instruction is `(opcode, out, a, b, c)`, where all but the first are rows of a table of values.
A second table, of adjoints, has the slope of the loss by each value.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.domains import LARGEST_ANGLE
from qbnn_ir.angles import ROUNDING
from qbnn_ir.sim.batched.lanes import WIDTH, compiled, load, splat, store, total
from qbnn_ir.sim.batched.quaternions import (
    Table,
    accumulate,
    add_turn_slopes,
    half_turn,
    load_quaternion,
    product,
    take,
    turn_slopes_before,
)
from qbnn_ir.support.jit import kernel

Integers: TypeAlias = NDArray[np.int64]

MULTIPLY_ADD = -1  # a * b + c
TURN = -2  # gate b, then rz(a), then gate c; the cosine and sine of a follow the result
# Every other opcode is a position here: a function of a and b, whose two slopes follow it.
ELEMENTARY = (
    "/", "%", "^", "sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh",
    "exp", "log", "sqrt", "abs",
)  # fmt: skip
(
    _DIVIDE, _MODULO, _POWER, _SIN, _COS, _TAN, _ARCSIN, _ARCCOS, _ARCTAN, _SINH, _COSH, _TANH,
    _EXP, _LOG, _SQRT, _ABS,
) = range(len(ELEMENTARY))  # fmt: skip

VERTICAL = 1e150  # stands for an infinite slope, so that 0 times it is still 0


@compiled
def _capped(slope: float) -> float:
    return slope if abs(slope) < VERTICAL else VERTICAL


@kernel(error_model="numpy", no_cfunc_wrapper=True)
def elementary(opcode: int, a: float, b: float) -> tuple[float, float, float]:
    """The value, which is not finite outside the domain, and the slopes by `a` and by `b`."""
    by_b = 0.0
    if opcode == _DIVIDE:
        value, by_a, by_b = a / b, 1 / b, -a / b / b
    elif opcode == _MODULO:
        value, by_a, by_b = a % b, 1.0, -(a // b)
    elif opcode == _POWER:
        value = a**b
        by_a, by_b = b * a ** (b - 1) if b else 0.0, value * math.log(a) if value else 0.0
    elif opcode == _SIN:
        value, by_a = math.sin(a), math.cos(a)
    elif opcode == _COS:
        value, by_a = math.cos(a), -math.sin(a)
    elif opcode == _TAN:
        value = math.tan(a)
        by_a = 1 + value * value
    elif _ARCSIN <= opcode <= _ARCCOS:
        a = math.copysign(1.0, a) if 1 < abs(a) <= 1 + ROUNDING else a
        slope = 1 / math.sqrt((1 - a) * (1 + a))
        value, by_a = (math.asin(a), slope) if opcode == _ARCSIN else (math.acos(a), -slope)
    elif opcode == _ARCTAN:
        value, by_a = math.atan(a), 1 / (1 + a * a)
    elif opcode == _SINH:
        value, by_a = math.sinh(a), math.cosh(a)
    elif opcode == _COSH:
        value, by_a = math.cosh(a), math.sinh(a)
    elif opcode == _TANH:
        value = math.tanh(a)
        by_a = 1 - value * value
    elif opcode == _EXP:
        value = by_a = math.exp(a)
    elif opcode == _LOG:
        value, by_a = math.log(a), 1 / a
    elif opcode == _SQRT:
        value = math.sqrt(a)
        by_a = 0.5 / value
    else:
        value, by_a = abs(a), math.copysign(1.0, a) if a else 0.0
    return value, _capped(by_a), _capped(by_b)


@compiled
def row_of(table: Integers, row: int) -> tuple[int, int, int, int, int]:
    return table[row, 0], table[row, 1], table[row, 2], table[row, 3], table[row, 4]


@compiled
def run_forwards(code: Integers, first: int, end: int, values: Table) -> bool:
    """Whether every function stayed in its domain, and every angle in range."""
    squares, is_finite = splat(0.0), True
    for line in range(first, end):
        opcode, out, a, b, c = row_of(code, line)
        if opcode == MULTIPLY_ADD:
            store(values, out, load(values, a) * load(values, b) + load(values, c))
        elif opcode == TURN:
            angle = load(values, a)
            squares = squares + angle * angle
            cos, sin = half_turn(angle)
            w, x, y, z = load_quaternion(values, b)
            turned = cos * w - sin * z, cos * x - sin * y, cos * y + sin * x, cos * z + sin * w
            w, x, y, z = product(load_quaternion(values, c), turned)
            store(values, out, w)
            store(values, out + 1, x)
            store(values, out + 2, y)
            store(values, out + 3, z)
            store(values, out + 4, cos * cos - sin * sin)
            store(values, out + 5, cos * (sin + sin))
        else:
            for lane in range(WIDTH):
                value, by_a, by_b = elementary(opcode, values[a, lane], values[b, lane])
                values[out, lane], values[out + 1, lane], values[out + 2, lane] = value, by_a, by_b
                is_finite &= math.isfinite(value)
    return is_finite and total(squares) < LARGEST_ANGLE**2


@compiled
def run_backwards(code: Integers, first: int, end: int, values: Table, adjoints: Table) -> None:
    """Move each result's adjoint onto its operands."""
    for line in range(end - 1, first - 1, -1):
        opcode, out, a, b, c = row_of(code, line)
        adjoint = take(adjoints, out)
        if opcode == MULTIPLY_ADD:
            accumulate(adjoints, a, adjoint * load(values, b))
            accumulate(adjoints, b, adjoint * load(values, a))
            accumulate(adjoints, c, adjoint)
        elif opcode == TURN:
            x, y, z = adjoint, take(adjoints, out + 1), take(adjoints, out + 2)
            add_turn_slopes(adjoints, c, (x, y, z))
            x, y, z = turn_slopes_before(load_quaternion(values, c), (x, y, z))
            accumulate(adjoints, a, z)
            cos, sin = load(values, out + 4), load(values, out + 5)
            add_turn_slopes(adjoints, b, (cos * x + sin * y, cos * y - sin * x, z))
        else:
            accumulate(adjoints, a, adjoint * load(values, out + 1))
            accumulate(adjoints, b, adjoint * load(values, out + 2))
