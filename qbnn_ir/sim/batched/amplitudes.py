"""Gates and observables on a state, where amplitude `i` is `row 2i - i * row (2i + 1)`.

A step, `(gate, size, flip, sign, select)`, applies a one-qubit gate in the frame that `plan`
describes. It pairs amplitude `i` with `i ^ flip`, and the one with even parity under `select` is
the qubit's 0. Only the first `size` amplitudes have been reached so far.

A group, `(observable, flip, imaginary, first, end)`, is a range of Pauli products that flip the
same bits, and so share one pass over the state. Each product has its own sign mask and weight.
"""

from qbnn_ir.sim.batched.instructions import Integers, row_of
from qbnn_ir.sim.batched.lanes import Lanes, compiled, load, parity, signed, splat, store
from qbnn_ir.sim.batched.quaternions import (
    Quaternion,
    Table,
    accumulate,
    add_turn_slopes,
    load_quaternion,
    product,
)

NEGATED = 1 << 62  # in a step's `sign`, counts as a bit that every index has


@compiled
def apply_step(steps: Integers, step: int, values: Table, state: Table) -> None:
    row, size, flip, sign, select = row_of(steps, step)
    gate = load_quaternion(values, row)
    for number in range(size >> 1):
        zero, one, signs = _pair(number, flip, sign, select)
        _write(state, zero, one, signs, product(gate, _read(state, zero, one, signs)))


@compiled
def undo_step(
    steps: Integers, step: int, values: Table, adjoints: Table, state: Table, costate: Table
) -> None:
    """Take the state and the costate back through a gate, noting the gate's turn slopes."""
    row, size, flip, sign, select = row_of(steps, step)
    w, x, y, z = load_quaternion(values, row)
    inverse = w, -x, -y, -z
    p = q = r = splat(0.0)
    for number in range(size >> 1):
        zero, one, signs = _pair(number, flip, sign, select)
        a, b, c, d = copair = _read(costate, zero, one, signs)
        w, x, y, z = pair = _read(state, zero, one, signs)
        p = p + (b * w - a * x - c * z + d * y)
        q = q + (c * w - a * y - d * x + b * z)
        r = r + (d * w - a * z - b * y + c * x)
        _write(state, zero, one, signs, product(inverse, pair))
        _write(costate, zero, one, signs, product(inverse, copair))
    add_turn_slopes(adjoints, row, (p, q, r))


@compiled
def observe(
    observable: int,
    groups: Integers,
    signs: Integers,
    weights: Table,
    state: Table,
    costate: Table,
    scale: Lanes,
    stop: Integers,
) -> Lanes:
    """The expectation. Also adds `scale * observable * state` to `costate`, if there is one."""
    expectation = splat(0.0)
    for group in range(len(groups)):
        owner, flip, imaginary, first_term, end = row_of(groups, group)
        for index in range(len(state) >> 1 if owner == observable and not stop[0] else 0):
            weight = 0.0
            for term in range(first_term, end):
                weight += weights[term] * (1 - 2 * parity(index & signs[term]))
            first = load(state, 2 * index + imaginary) * splat(weight)
            second = signed(load(state, 2 * index + 1 - imaginary), imaginary) * splat(weight)
            row = 2 * (index ^ flip)
            expectation = expectation + (first * load(state, row) + second * load(state, row + 1))
            if len(costate):
                accumulate(costate, row, scale * first)
                accumulate(costate, row + 1, scale * second)
    return expectation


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
