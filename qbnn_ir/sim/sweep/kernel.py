"""The compiled loop that runs scheduled code over blocks of weight strings."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from qbnn_ir.sim.sweep.bitslice import variables
from qbnn_ir.sim.sweep.codegen import LANE_BITS, Code
from qbnn_ir.support.jit import kernel

_WORDS = 2**LANE_BITS // 64
_VECTOR = 8  # words; LLVM splits a vector into as many of the machine's own as it takes
_ONES = np.uint64(2**64 - 1)
_LANES = np.array(
    [np.frombuffer(bits.to_bytes(8 * _WORDS, "little"), "<u8") for bits in variables(LANE_BITS)[0]]
)


def evaluate(code: Code, start: int, size: int) -> tuple[NDArray[np.uint64], bool]:
    """The marks of `size` strings from place `start`, 64 to a word, and whether any has a fault."""
    marks = np.empty((size >> LANE_BITS, _WORDS), np.uint64)
    faulty = _run(
        np.frombuffer(code.instructions, np.uint32).reshape(-1, 4),
        np.array(code.entries),
        code.register_count,
        code.outputs,
        start >> LANE_BITS,
        marks,
    )
    return marks.ravel(), faulty


def _in_vectors(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """An instruction, written out: the compiler cannot see that registers never partly overlap."""
    vector, parts = ir.VectorType(ir.IntType(64), _VECTOR), _WORDS // _VECTOR

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = cgutils.unpack_tuple(builder, arguments[0])
        registers = [builder.inttoptr(address, vector.as_pointer()) for address in addresses]
        for part in range(parts):
            out, *inputs = (cgutils.gep_inbounds(builder, start, part) for start in registers)
            builder.store(combine(builder, *map(builder.load, inputs)), out)

    return intrinsic(lambda _, addresses: (numba.void(addresses), generate))


_and = _in_vectors(lambda builder, a, b: builder.and_(a, b))
_and_not = _in_vectors(lambda builder, a, b: builder.and_(a, builder.not_(b)))
_or = _in_vectors(lambda builder, a, b: builder.or_(a, b))
_xor = _in_vectors(lambda builder, a, b: builder.xor(a, b))


@kernel(nogil=True)
def _run(
    instructions: Any, entries: Any, register_count: int, outputs: Any, first: int, marks: Any
) -> bool:
    memory = np.empty(register_count * _WORDS + 8, np.uint64)
    skip = -np.int64(memory.ctypes.data) % 64 // 8  # so that no vector straddles a cache line
    registers = memory[skip : skip + register_count * _WORDS].reshape(register_count, _WORDS)
    for word in range(_WORDS):
        for bit in range(LANE_BITS):
            registers[bit, word] = _LANES[bit, word]
        registers[LANE_BITS + len(entries), word] = _ONES
    located = np.int64(registers.ctypes.data) + 8 * _WORDS * instructions[:, 1:]
    (marked, not_marked), (fault, not_fault) = outputs
    faults = np.uint64(0)
    for row in range(len(marks)):
        block = first + row
        changed = trailing_zeros(block) if row else len(entries) - 1
        for bit in range(changed + 1):
            for word in range(_WORDS):
                registers[LANE_BITS + bit, word] = _ONES * np.uint64(block >> bit & 1)
        for i in range(np.uint64(entries[changed] if row else 0), np.uint64(len(instructions))):
            operation, addresses = instructions[i, 0], (located[i, 0], located[i, 1], located[i, 2])
            # AND, AND_NOT, OR or XOR. Two tests are predicted better than a jump table.
            if operation & 2:
                _xor(addresses) if operation & 1 else _or(addresses)
            else:
                _and_not(addresses) if operation & 1 else _and(addresses)
        for word in range(_WORDS):
            marks[row, word] = registers[marked, word] ^ _ONES * np.uint64(not_marked)
            faults |= registers[fault, word] ^ _ONES * np.uint64(not_fault)
    return bool(faults)
