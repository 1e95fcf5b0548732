"""Expectations of a state, and the costate, for all the observables at once.

A group, `(flip, imaginary, first, end, 0)`, is a range of terms whose Pauli products flip the same
bits, and so share one pass over the state. They differ only in their signs: term `k` is
`(sign mask, observable)` and has `weights[k]`.

The state is taken four amplitudes at a time. A Walsh-Hadamard transform of the four serves every
pattern of signs among them, so each term costs one addition for the four.
"""

from qbnn_ir.sim.batched.instructions import Integers, row_of
from qbnn_ir.sim.batched.lanes import Lanes, compiled, load, signed, splat, store, total
from qbnn_ir.sim.batched.quaternions import Quaternion, Table, accumulate, take

BLOCK = 4


@compiled
def observe(
    group: int,
    groups: Integers,
    terms: Integers,
    weights: Table,
    state: Table,
    block: Table,
    expectations: Table,
) -> None:
    """Add the group's share to each observable's row of `expectations`. `block` is scratch."""
    flip, imaginary, first, end, _ = row_of(groups, group)
    for start in range(0, len(state) >> 1, BLOCK):
        a, b, c, d = _hadamard(
            _overlap(state, start, flip, imaginary),
            _overlap(state, start + 1, flip, imaginary),
            _overlap(state, start + 2, flip, imaginary),
            _overlap(state, start + 3, flip, imaginary),
        )
        store(block, 0, a)
        store(block, 1, b)
        store(block, 2, c)
        store(block, 3, d)
        for term in range(first, end):
            signs = terms[term, 0]
            share = signed(load(block, signs & 3), start & signs) * splat(weights[term])
            accumulate(expectations, terms[term, 1], share)


@compiled
def add_to_costate(
    group: int,
    groups: Integers,
    terms: Integers,
    weights: Table,
    state: Table,
    block: Table,
    cotangent: Table,
    costate: Table,
) -> None:
    """Add each term, applied to the state and times its cotangent. `block` must be all 0."""
    flip, imaginary, first, end, _ = row_of(groups, group)
    squares = splat(0.0)
    for term in range(first, end):
        squares = squares + load(cotangent, terms[term, 1]) * load(cotangent, terms[term, 1])
    for start in range(0, len(state) >> 1 if total(squares) != 0 else 0, BLOCK):
        for term in range(first, end):
            signs = terms[term, 0]
            share = signed(load(cotangent, terms[term, 1]), start & signs) * splat(weights[term])
            accumulate(block, signs & 3, share)
        a, b, c, d = _hadamard(take(block, 0), take(block, 1), take(block, 2), take(block, 3))
        _add_amplitude(state, start, flip, imaginary, a, costate)
        _add_amplitude(state, start + 1, flip, imaginary, b, costate)
        _add_amplitude(state, start + 2, flip, imaginary, c, costate)
        _add_amplitude(state, start + 3, flip, imaginary, d, costate)


@compiled
def _hadamard(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> Quaternion:
    a, b, c, d = a + b, a - b, c + d, c - d
    return a + c, b + d, a - c, b - d


@compiled
def _turned(state: Table, index: int, imaginary: int) -> tuple[Lanes, Lanes]:
    """An amplitude's two rows, after a factor of i if `imaginary` is 1."""
    second = load(state, 2 * index + 1 - imaginary)
    return load(state, 2 * index + imaginary), signed(second, imaginary)


@compiled
def _overlap(state: Table, index: int, flip: int, imaginary: int) -> Lanes:
    (first, second), row = _turned(state, index, imaginary), 2 * (index ^ flip)
    return first * load(state, row) + second * load(state, row + 1)


@compiled
def _add_amplitude(
    state: Table, index: int, flip: int, imaginary: int, factor: Lanes, costate: Table
) -> None:
    (first, second), row = _turned(state, index, imaginary), 2 * (index ^ flip)
    accumulate(costate, row, factor * first)
    accumulate(costate, row + 1, factor * second)
