"""A SIMD vector of floats for Numba, with one row of a batch in each lane.

Numba's own vectoriser gives up on loops that pick amplitudes by a computed index, so the kernel
says what it means. LLVM splits the vector to fit whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing.templates import infer_global, make_concrete_template
from numba.extending import lower_builtin, models, register_model

# As many as fill one register, so that a gate and its pair of amplitudes all stay in registers.
# Numba's cache is keyed by the same features.
WIDTH = 8 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 4

F = TypeVar("F", bound=Callable[..., Any])
Lanes: TypeAlias = Any  # exists only in compiled code

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    """Lets `+`, `-` and `*` work on vectors."""


_LANES = _LanesType("lanes")
_TABLE = types.float64[:, ::1]  # a vector in each row
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def compiled(function: F) -> F:
    """A piece of the kernel. It is merged into its caller, so vectors stay in registers."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, njit(function, forceinline=True, error_model="numpy", **options))


def _define(name: Any, signature: Any, emit: Callable[..., Any]) -> Callable[..., Any]:
    """Compile calls of `name` by giving `emit` an LLVM builder and the arguments' values."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        if signature.args[0] == _TABLE:
            values = (context.make_array(_TABLE)(context, builder, values[0]).data, *values[1:])
        return emit(builder, *values)

    infer_global(name, types.Function(make_concrete_template(name.__name__, name, [signature])))
    lower_builtin(name, *signature.args)(generate)
    return emit


def _primitive(signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return lambda emit: _define(emit, signature, emit)


def _fused(instruction: str) -> Callable[..., Any]:
    return lambda builder, *operands: getattr(builder, instruction)(*operands, flags=["contract"])


_define(operator.add, _LANES(_LANES, _LANES), _fused("fadd"))
_define(operator.sub, _LANES(_LANES, _LANES), _fused("fsub"))
_define(operator.mul, _LANES(_LANES, _LANES), _fused("fmul"))
_define(operator.neg, _LANES(_LANES), _fused("fneg"))


@_primitive(_LANES(types.float64))
def splat(builder: Any, value: Any) -> Any:
    """The same number in every lane."""
    first = builder.insert_element(
        ir.VectorType(value.type, WIDTH)(None), value, cgutils.int32_t(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))


@_primitive(_LANES(_TABLE, types.int64))
def load(builder: Any, table: Any, row: Any) -> Any:
    return builder.load(_address(builder, table, row), align=8, typ=_VECTOR)


@_primitive(types.void(_TABLE, types.int64, _LANES))
def store(builder: Any, table: Any, row: Any, value: Any) -> None:
    builder.store(value, _address(builder, table, row), align=8)


@_primitive(_LANES(_LANES, types.int64, types.float64))
def with_lane(builder: Any, value: Any, lane: Any, number: Any) -> Any:
    return builder.insert_element(value, number, lane)


@_primitive(types.int64(types.int64))
def parity(builder: Any, bits: Any) -> Any:
    return builder.and_(builder.ctpop(bits), bits.type(1))


@_primitive(_LANES(_LANES, types.int64))
def signed(builder: Any, value: Any, bits: Any) -> Any:
    """The vector, negated if `bits` has odd parity."""
    sign = splat(builder, builder.shl(builder.ctpop(bits), bits.type(63)))
    return builder.bitcast(builder.xor(builder.bitcast(value, _BITS), sign), _VECTOR)


@_primitive(_LANES(_LANES, _LANES, _LANES))
def fma(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, certain to be rounded only once."""
    return _call(builder, "fma", left, right, addend)


@_primitive(_LANES(_LANES))
def rint(builder: Any, value: Any) -> Any:
    return _call(builder, "rint", value)


@_primitive(types.float64(_LANES))
def total(builder: Any, value: Any) -> Any:
    terms = [builder.extract_element(value, cgutils.int32_t(lane)) for lane in range(WIDTH)]
    while len(terms) > 1:
        terms = [*terms[2:], builder.fadd(*terms[:2])]
    return terms[0]


def _address(builder: Any, table: Any, row: Any) -> Any:
    return builder.gep(builder.bitcast(table, _VECTOR.as_pointer()), [row])


def _call(builder: Any, name: str, *operands: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(operands))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, operands)
