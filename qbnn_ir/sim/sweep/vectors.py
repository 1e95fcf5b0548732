"""Values that Numba keeps in the processor's vector registers, for use inside kernels.

Numba vectorises a loop only after checking, each time it runs, that its arrays do not overlap. On
loops as short as ours that check costs more than the work. A `Vector` needs no loop: LLVM splits
it into as many of the machine's own registers as it takes.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")

    @property
    def llvm(self) -> Any:
        return ir.VectorType(ir.IntType(self.dtype.bitwidth), self.count)


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, vector.llvm.as_pointer()), [index])


def _load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """The vector of `count` numbers that starts at `index * count` in a contiguous array."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, vector), align=1)

    return vector(array, index, count), generate


def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, vector)
        builder.store(arguments[2], address, align=1)

    return numba.void(array, index, vector), generate


def _filled(_: Any, vector: Any, number: Any) -> Any:
    """A vector like this one, with the number in every place."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, first = context.cast(builder, arguments[1], number, vector.dtype), ir.IntType(32)(0)
        single = builder.insert_element(vector.llvm(None), value, first)
        return builder.shuffle_vector(single, single, ir.VectorType(first.type, vector.count)(None))

    return vector(vector, number), generate


def _any_bit(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = vector.llvm.element
        name = f"llvm.vector.reduce.or.v{vector.count}{word}"
        either = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(word, [vector.llvm]), name
        )
        return builder.icmp_unsigned("!=", builder.call(either, arguments), word(0))

    return numba.boolean(vector), generate


def _signs(_: Any, vector: Any) -> Any:
    """A word whose bit `i` says whether number `i` of 64 is negative."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        negative = builder.icmp_signed("<", arguments[0], vector.llvm(None))
        return builder.bitcast(negative, ir.IntType(64))

    return numba.uint64(vector), generate


def _negative(_: Any, vector: Any) -> Any:
    """-1 in the place of each negative number, and 0 elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sext(builder.icmp_signed("<", arguments[0], vector.llvm(None)), vector.llvm)

    return vector(vector), generate


def _popcount(_: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda c, builder, s, arguments: builder.ctpop(arguments[0])


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return a(a, b), lambda c, builder, s, arguments: getattr(builder, instruction)(*arguments)

    combine = intrinsic(typed)
    overload(operation)(lambda a, b: (lambda a, b: combine(a, b)) if type(a) is Vector else None)


load = intrinsic(prefer_literal=True)(_load)
store, filled, any_bit = intrinsic(_store), intrinsic(_filled), intrinsic(_any_bit)
signs, negative, popcount = intrinsic(_signs), intrinsic(_negative), intrinsic(_popcount)
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.add, "add")
_define(operator.sub, "sub")
