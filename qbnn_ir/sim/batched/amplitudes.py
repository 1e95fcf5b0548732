"""Gates on a state, where amplitude `i` is `row 2i - i * row (2i + 1)`.

A step, `(gate, size, flip, sign, select)`, applies a one-qubit gate in the frame that `plan`
describes. It pairs amplitude `i` with `i ^ flip`, and the one with even parity under `select` is
the qubit's 0. Only the first `size` amplitudes have been reached so far.
"""

from qbnn_ir.sim.batched.instructions import Integers, row_of
from qbnn_ir.sim.batched.lanes import compiled, load, parity, signed, splat, store
from qbnn_ir.sim.batched.quaternions import (
    Quaternion,
    Table,
    TurnSlopes,
    add_turn_slopes,
    load_quaternion,
    product,
)

NEGATED = 1 << 62  # in a step's `sign`, counts as a bit that every index has


@compiled
def apply_step(steps: Integers, step: int, values: Table, state: Table) -> None:
    row, size, flip, sign, select = row_of(steps, step)
    gate = load_quaternion(values, row)
    if sign:
        _apply(gate, size, flip, sign, select, state)
    else:  # as in any circuit without cz; this copy of the loop is compiled without its signs
        _apply(gate, size, flip, 0, select, state)


@compiled
def undo_step(
    steps: Integers, step: int, values: Table, adjoints: Table, state: Table, costate: Table
) -> None:
    """Take the state and the costate back through a gate, noting the gate's turn slopes."""
    row, size, flip, sign, select = row_of(steps, step)
    w, x, y, z = load_quaternion(values, row)
    inverse = w, -x, -y, -z
    if sign:
        add_turn_slopes(adjoints, row, _undo(inverse, size, flip, sign, select, state, costate))
    else:
        add_turn_slopes(adjoints, row, _undo(inverse, size, flip, 0, select, state, costate))


@compiled
def _apply(gate: Quaternion, size: int, flip: int, sign: int, select: int, state: Table) -> None:
    for number in range(size >> 1):
        zero, one, signs = _pair(number, flip, sign, select)
        _write(state, zero, one, signs, product(gate, _read(state, zero, one, signs)))


@compiled
def _undo(
    inverse: Quaternion, size: int, flip: int, sign: int, select: int, state: Table, costate: Table
) -> TurnSlopes:
    p = q = r = splat(0.0)
    for number in range(size >> 1):
        zero, one, signs = _pair(number, flip, sign, select)
        a, b, c, d = copair = _read(costate, zero, one, signs)
        w, x, y, z = pair = _read(state, zero, one, signs)
        p = p + b * w - a * x - c * z + d * y
        q = q + c * w - a * y - d * x + b * z
        r = r + d * w - a * z - b * y + c * x
        _write(state, zero, one, signs, product(inverse, pair))
        _write(costate, zero, one, signs, product(inverse, copair))
    return p, q, r


@compiled
def _pair(number: int, flip: int, sign: int, select: int) -> tuple[int, int, int]:
    """The rows of a pair's two amplitudes, and bits whose parity is the sign between them."""
    index = number + (number & -(flip & -flip))  # a 0 goes in at the lowest bit of `flip`
    zero = index ^ (flip & -parity(index & select))
    return 2 * zero, 2 * (zero ^ flip), (zero | NEGATED) & sign


@compiled
def _read(state: Table, zero: int, one: int, signs: int) -> Quaternion:
    x, y = signed(load(state, one + 1), signs), signed(load(state, one), signs)
    return load(state, zero), x, y, load(state, zero + 1)


@compiled
def _write(state: Table, zero: int, one: int, signs: int, pair: Quaternion) -> None:
    store(state, zero, pair[0])
    store(state, zero + 1, pair[3])
    store(state, one, signed(pair[2], signs))
    store(state, one + 1, signed(pair[1], signs))
