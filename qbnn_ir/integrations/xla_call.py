"""The native kernel as an XLA custom call, so that jitted JAX code runs it without Python.

A Python callback costs more than a small circuit's whole batch. The handler reads XLA's call frame
as 64-bit words, by the layout in jaxlib's `include/xla/ffi/api/c_api.h`, which is a stable ABI.

The operands are the packed plan, the parameters, the inputs and the cotangent. The results are the
kernel's `out` and `by_inputs`. All but the plan are float32, or else all float64.
"""

import ctypes
from functools import cache
from typing import Any

import jax
import numpy as np
from numba import carray, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from qbnn_ir.sim.batched.instructions import Integers
from qbnn_ir.sim.batched.kernel import simulate
from qbnn_ir.sim.batched.plan import KernelPlan
from qbnn_ir.sim.batched.quaternions import Table
from qbnn_ir.support.jit import kernel

_EXTENSION, _OPERANDS, _RESULTS = 1, 9, 14  # words of XLA_FFI_CallFrame
_DTYPE, _DATA, _DIMENSIONS = 2, 3, 5  # of XLA_FFI_Buffer
_KIND, _METADATA = 1, 3  # of XLA_FFI_Metadata_Extension
_VERSION, _TRAITS, _STATE_TYPE = 3, 4, 5  # of XLA_FFI_Metadata
_API_VERSION = 3 << 32  # major 0, minor 3
_FLOAT32, _ASKS_FOR_METADATA = 11, 1
_ENUM = 2**32 - 1  # an enumeration fills only half of its word
_HEADER = 10  # words of a packed plan before its tables


def packed(plan: KernelPlan, goal: int) -> NDArray[np.uint32]:
    """The goal, the three sizes, where each table ends, and the tables. JAX keeps 32-bit words."""
    tables = [table.ravel().view(np.int64) for table in plan[:6]]
    ends = _HEADER + np.cumsum([len(table) for table in tables])
    return np.concatenate([[goal, *plan[6:]], ends, *tables], dtype=np.int64).view(np.uint32)


@cache
def registered_target() -> str:
    compiled = _handle.overloads[_handle.signatures[0]]  # type: ignore[attr-defined]
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_cfunc_wrapper_name)
    jax.ffi.register_ffi_target("qbnn_simulate", jax.ffi.pycapsule(ctypes.c_void_p(address)))
    return "qbnn_simulate"


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(types.voidptr))

    return types.voidptr(types.int64), generate


@kernel()
def _word(address: int, position: int) -> int:
    word: int = carray(_pointer(address), position + 1, np.int64)[position]
    return word


@kernel()
def _length(buffer: int, axis: int) -> int:
    return _word(_word(buffer, _DIMENSIONS), axis)


@kernel()
def _read(buffer: int) -> Table:
    """Every buffer of numbers is a table."""
    data, shape = _pointer(_word(buffer, _DATA)), (_length(buffer, 0), _length(buffer, 1))
    table = np.empty(shape)
    flat, singles = table.reshape(-1), carray(data, table.size, np.float32)
    doubles, is_single = carray(data, table.size, np.float64), _is_single(buffer)
    for position in range(table.size):
        flat[position] = singles[position] if is_single else doubles[position]
    return table


@kernel()
def _write(buffer: int, values: Table, is_valid: bool) -> None:
    data, is_single = _pointer(_word(buffer, _DATA)), _is_single(buffer)
    singles, doubles = carray(data, len(values), np.float32), carray(data, len(values), np.float64)
    for position in range(len(values)):
        if is_single:
            singles[position] = values[position] if is_valid else np.nan
        else:
            doubles[position] = values[position] if is_valid else np.nan


@kernel()
def _is_single(buffer: int) -> bool:
    return _word(buffer, _DTYPE) & _ENUM == _FLOAT32


@kernel()
def _table(words: Integers, number: int) -> Integers:
    return words[words[3 + number] if number else _HEADER : words[4 + number]]


@kernel(types.int64(types.int64), no_cfunc_wrapper=False)
def _handle(frame: int) -> int:
    """Returns no error. Results that do not exist are NaN, as they are for JAX's own functions."""
    extension = _word(frame, _EXTENSION)
    if extension and _word(extension, _KIND) & _ENUM == _ASKS_FOR_METADATA:
        metadata = carray(_pointer(_word(extension, _METADATA)), _STATE_TYPE + 1, np.int64)
        metadata[_VERSION], metadata[_TRAITS], metadata[_STATE_TYPE] = _API_VERSION, 0, 0
        return 0
    operands = carray(_pointer(_word(frame, _OPERANDS)), 4, np.int64)
    results = carray(_pointer(_word(frame, _RESULTS)), 2, np.int64)
    words = carray(_pointer(_word(operands[0], _DATA)), _length(operands[0], 0) // 2, np.int64)
    out = np.empty(_length(results[0], 0) * _length(results[0], 1))
    by_inputs = np.empty(_length(results[1], 0) * _length(results[1], 1))
    try:
        loss = simulate(
            _table(words, 0).reshape(-1, 5),
            _table(words, 1).reshape(-1, 5),
            _table(words, 2).reshape(-1, 5),
            _table(words, 3).reshape(-1, 2),
            _table(words, 4).view(np.float64),
            _table(words, 5).view(np.float64),
            words[1],
            words[2],
            words[3],
            words[0],
            _read(operands[1]).reshape(-1),
            _read(operands[2]),
            _read(operands[3]),
            out,
            by_inputs,
            np.zeros(1, np.int64),
        )
    except Exception:  # out of memory, which must not leave the results unwritten
        loss = np.nan
    _write(results[0], out, loss == 0)
    _write(results[1], by_inputs, loss == 0)
    return 0
