"""What JAX needs to trace, differentiate and map a circuit. Importing this imports JAX."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.integrations.differentiable import batch_shape, output_shape
from qbnn_ir.integrations.xla_call import packed, registered_target
from qbnn_ir.sim.batched.kernel import EXPECTATIONS, VJP, VJP_BY_ROW
from qbnn_ir.sim.batched.simulator import Simulator
from qbnn_ir.support.diagnostics import error
from qbnn_ir.workflows.circuits.evaluator import Evaluator
from qbnn_ir.workflows.circuits.parameters import input_scaling_of, resolve_params
from qbnn_ir.workflows.circuits.trained import TrainedParams

jax.tree_util.register_pytree_node(
    TrainedParams,
    lambda params: ((dict(params),), params.surroundings),
    lambda surroundings, children: TrainedParams(children[0], surroundings),
)


def traceable(evaluator: Evaluator) -> Callable[..., Any]:
    expectations = jax.jit(_differentiable(evaluator))

    def function(X: Any = None, params: Mapping[str, Any] | None = None) -> Any:
        X = jnp.zeros(0) if X is None else jnp.asarray(X)
        batch, parts = batch_shape(evaluator, X.shape), _parameters(evaluator, params)
        dtype = jnp.result_type(X, *parts, jnp.float32)
        if dtype.kind != "f":
            raise error("X and the parameters must be real numbers")
        rows = X.reshape(math.prod(batch), evaluator.input_count).astype(dtype)
        if scaling := input_scaling_of(evaluator.circuit, params):
            rows = rows * jnp.array(scaling.scale, dtype) + jnp.array(scaling.bias, dtype)
        flat = jnp.concatenate([jnp.zeros(0, dtype), *map(jnp.ravel, parts)], dtype=dtype)
        return expectations(flat, rows).reshape(output_shape(evaluator, batch))

    return function


def _parameters(evaluator: Evaluator, params: Mapping[str, Any] | None) -> list[Any]:
    """Names and shapes are checked on stand-ins, since traced arrays have no values."""
    if not isinstance(params, Mapping):
        return list(evaluator.layout.by_name(evaluator.layout.flatten(params)).values())
    given = {name: jnp.asarray(values) for name, values in params.items()}
    stand_ins = {name: np.zeros(values.shape) for name, values in given.items()}
    declared = resolve_params(evaluator.circuit, stand_ins)
    return [given.get(name, values) for name, values in declared.items()]


def _differentiable(evaluator: Evaluator) -> Any:
    def forwards(parameters: Any, rows: Any) -> tuple[Any]:
        return (_run(evaluator, EXPECTATIONS, False, parameters, rows, rows[:, :0])[0],)

    def backwards(by_inputs: bool, *operands: Any) -> tuple[Any, Any]:
        @jax.custom_batching.custom_vmap  # type: ignore[untyped-decorator]
        def summed(*operands: Any) -> tuple[Any, Any]:
            by_parameters, by_rows = _run(evaluator, VJP, by_inputs, *operands)
            return by_parameters.sum(axis=0), by_rows

        @summed.def_vmap  # type: ignore[untyped-decorator]
        def _(size: int, is_mapped: list[bool], *operands: Any) -> Any:
            by_row = _row_by_row(partial(_run, evaluator, VJP_BY_ROW, by_inputs))
            axes = [0 if mapped else None for mapped in is_mapped]
            by_parameters, by_rows = jax.vmap(by_row, axes)(*operands)
            return (by_parameters.sum(axis=1), by_rows), (True, True)

        by_parameters, by_rows = summed(*operands)
        return by_parameters, by_rows if by_inputs else None

    def remember(parameters: Any, rows: Any) -> tuple[Any, Any]:
        # Only the structure of what is remembered is known when the backward pass is traced.
        operands = parameters.value, rows.value
        return function(*operands), (operands, () if rows.perturbed else None)

    function = jax.custom_vjp(lambda *operands: _row_by_row(forwards)(*operands)[0])
    function.defvjp(
        remember,
        lambda kept, cotangent: backwards(kept[1] is not None, *kept[0], cotangent),
        symbolic_zeros=True,
    )
    return function


def _row_by_row(run: Callable[..., tuple[Any, ...]]) -> Any:
    """For a function of the parameters and of tables, whose results have a row for each of theirs.

    Mapping it over the tables just makes one longer batch.
    """
    function = jax.custom_batching.custom_vmap(lambda *operands: run(*operands))

    @function.def_vmap  # type: ignore[untyped-decorator]
    def _(size: int, is_mapped: list[bool], parameters: Any, *tables: Any) -> Any:
        stacks = [jnp.broadcast_to(table, (size, *table.shape[-2:])) for table in tables]
        if is_mapped[0]:
            results = jax.lax.map(lambda operands: function(*operands), (parameters, *stacks))
        else:
            rows = stacks[0].shape[1]
            joined = function(parameters, *(s.reshape(size * rows, s.shape[2]) for s in stacks))
            results = tuple(table.reshape(size, rows, table.shape[1]) for table in joined)
        return results, (True,) * len(results)

    return function


def _run(
    evaluator: Evaluator, goal: int, by_inputs: bool, parameters: Any, rows: Any, cotangent: Any
) -> tuple[Any, Any]:
    """The kernel's `out` and `by_inputs` as tables. For VJP, add up the rows of `out`."""

    def results(count: int) -> list[Any]:
        columns = evaluator.output_count if goal == EXPECTATIONS else len(parameters)
        shapes = (1 if goal == VJP else count, columns), (count, rows.shape[1] * by_inputs)
        return [jax.ShapeDtypeStruct(shape, rows.dtype) for shape in shapes]

    engine = evaluator.engine
    if not len(rows):
        return tuple(jnp.zeros(result.shape, result.dtype) for result in results(0))
    if not (isinstance(engine, Simulator) and jax.default_backend() == "cpu"):
        callback = partial(_in_python, evaluator, goal, by_inputs, results(len(rows)))
        return tuple(jax.pure_callback(callback, results(len(rows)), parameters, rows, cotangent))
    # XLA runs calls that do not depend on each other on its own threads.
    plan, target = packed(engine.plan, goal), registered_target()
    pieces = [
        jax.ffi.ffi_call(target, results(len(rows[piece])))(
            plan, parameters[None], rows[piece], cotangent[piece]
        )
        for piece in engine.for_each_thread(len(rows))
    ]
    return tuple(map(jnp.concatenate, zip(*pieces, strict=True)))


def _in_python(
    evaluator: Evaluator, goal: int, by_inputs: bool, results: list[Any], *operands: Any
) -> list[Any]:
    parameters, rows, cotangent = (np.asarray(operand, float) for operand in operands)
    try:
        if goal == EXPECTATIONS:
            found = evaluator.engine.expectations(parameters, rows), rows[:, :0]
        else:
            found = evaluator.engine.vjp(parameters, rows, cotangent, by_inputs, goal == VJP_BY_ROW)
    except Undefined:
        return [np.full(result.shape, np.nan, result.dtype) for result in results]
    return [a.reshape(r.shape).astype(r.dtype) for a, r in zip(found, results, strict=True)]
