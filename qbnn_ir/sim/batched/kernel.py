"""The one compiled function. It takes a plan's tables and runs a vector of rows at a time.

Gradients are by the adjoint method. The costate is the loss's gradient by the final state: the sum
of each observable applied to that state, weighted by the cotangent. State and costate then go back
through the gates together.
"""

import math

import numpy as np
from numba import types

from qbnn_ir.sim.batched.amplitudes import apply_step, undo_step
from qbnn_ir.sim.batched.instructions import VERTICAL, Integers, run_backwards, run_forwards
from qbnn_ir.sim.batched.lanes import WIDTH, Lanes, compiled, load, splat, store, total, with_lane
from qbnn_ir.sim.batched.observables import BLOCK, add_to_costate, observe
from qbnn_ir.sim.batched.quaternions import Table
from qbnn_ir.support.jit import kernel

# What to work out, and so what `out` takes, in row-major order.
EXPECTATIONS = 0  # by row and observable
AMPLITUDES = 1  # the stored state by row, as complex numbers
VJP = 2  # by parameter, for the cotangent in `given`
VJP_BY_ROW = 3  # the same by row and parameter, with nothing added up
SQUARED_ERROR = 4  # VJP, for the cotangent of the mean squared error against the targets in `given`

_STEEPEST = math.sqrt(VERTICAL)  # a slope past this came from an infinite one

_INTEGERS = types.Array(types.int64, 2, "C", readonly=True)
_FLOATS = types.Array(types.float64, 1, "C", readonly=True)
_GIVEN = types.Array(types.float64, 2, "A", readonly=True)  # any layout will do, with no copy
_PLAN = (*[_INTEGERS] * 4, _FLOATS, _FLOATS, *[types.int64] * 3)
_CALL = (types.int64, _FLOATS, _GIVEN, _GIVEN, *[types.float64[::1]] * 2, types.int64[::1])


@compiled
def _clear(table: Table) -> None:
    for row in range(len(table)):
        store(table, row, splat(0.0))


@compiled
def _column(table: Table, start: int, column: int, padding: Lanes, rows: int) -> Lanes:
    """Some rows of the caller's column, in the first lanes of `padding`."""
    for lane in range(WIDTH):
        if lane < rows:
            padding = with_lane(padding, lane, table[start + lane, column])
    return padding


@compiled
def _write_rows(table: Table, out: Table, start: int, rows: int) -> None:
    """The first lanes of the table become rows of `out`, which is flat."""
    for column in range(len(table)):
        for lane in range(rows):
            out[(start + lane) * len(table) + column] = table[column, lane]


@kernel(types.float64(*_PLAN, *_CALL), nogil=True, error_model="numpy", no_cfunc_wrapper=True)
def simulate(
    code: Integers,
    steps: Integers,
    groups: Integers,
    terms: Integers,
    weights: Table,
    constants: Table,
    shared: int,
    size: int,
    observables: int,
    goal: int,
    parameters: Table,
    inputs: Table,
    given: Table,
    out: Table,
    by_inputs: Table,
    stop: Integers,
) -> float:
    """Return the squared error if that is the goal, else 0, or NaN if a result does not exist.

    `by_inputs`, unless it is empty, takes the gradient by row and input. Another thread may set
    `stop[0]`, which ends the run at the next pass over the state.
    """
    rows, columns = inputs.shape
    count, slots = len(parameters), len(constants)
    costate_size = 2 * size if goal >= VJP else 0
    memory = np.empty((2 * slots + observables + BLOCK + 2 * size + costate_size, WIDTH))
    values, adjoints, rest = memory[:slots], memory[slots : 2 * slots], memory[2 * slots :]
    found, rest = rest[:observables], rest[observables:]
    block, state, costate = rest[:BLOCK], rest[BLOCK : BLOCK + 2 * size], rest[BLOCK + 2 * size :]

    _clear(adjoints)
    for slot in range(slots):
        store(values, slot, splat(parameters[slot] if slot < count else constants[slot]))
    is_valid = run_forwards(code, 0, shared, values)
    squares = splat(0.0)
    needs_values = (goal == EXPECTATIONS) | (goal == SQUARED_ERROR)
    share = 1 / max(rows * observables, 1)

    for start in range(0, rows, WIDTH):
        filled = min(WIDTH, rows - start)
        for column in range(columns):
            first = splat(inputs[start, column])
            store(values, count + column, _column(inputs, start, column, first, filled))
        is_valid &= run_forwards(code, shared, len(code), values)
        _clear(state)
        store(state, 0, splat(1.0))
        for step in range(len(steps)):
            if stop[0]:
                return math.nan
            apply_step(steps, step, values, state)
        if goal == AMPLITUDES:
            _write_rows(state, out, start, filled)
            continue

        _clear(found)
        for group in range(len(groups) if needs_values else 0):
            if not stop[0]:
                observe(group, groups, terms, weights, state, block, found)
        if goal == EXPECTATIONS:
            _write_rows(found, out, start, filled)
            continue

        for k in range(observables):  # `found` becomes the cotangent
            observed = load(found, k)
            cotangent = _column(given, start, k, observed, filled)
            if goal == SQUARED_ERROR:
                misses = observed - cotangent
                squares, cotangent = squares + misses * misses, misses * splat(2 * share)
            store(found, k, cotangent)
        _clear(block)
        _clear(costate)
        for group in range(len(groups)):
            if not stop[0]:
                add_to_costate(group, groups, terms, weights, state, block, found, costate)
        for step in range(len(steps) - 1, -1, -1):
            if stop[0]:
                return math.nan
            undo_step(steps, step, values, adjoints, state, costate)
        # In a sum over rows, what they share can wait for the last of them.
        is_whole = goal == VJP_BY_ROW or start + WIDTH >= rows
        run_backwards(code, 0 if is_whole else shared, len(code), values, adjoints)
        if len(by_inputs):
            _write_rows(adjoints[count : count + columns], by_inputs, start, filled)
            _clear(adjoints[count : count + columns])
        if goal == VJP_BY_ROW:
            _write_rows(adjoints[:count], out, start, filled)
            _clear(adjoints[:count])

    for slot in range(count if goal >= VJP and goal != VJP_BY_ROW else 0):
        out[slot] = total(load(adjoints, slot))
    for position in range(0 if goal == AMPLITUDES else len(out)):
        is_valid &= abs(out[position]) < _STEEPEST
    for position in range(len(by_inputs)):
        is_valid &= abs(by_inputs[position]) < _STEEPEST
    return total(squares) * share if is_valid else math.nan
