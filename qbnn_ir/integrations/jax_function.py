"""A circuit as a JAX function."""

from collections.abc import Callable
from typing import Any, Unpack

from qbnn_ir.api import CompiledProgram
from qbnn_ir.integrations.differentiable import evaluator_for
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.model import Model
from qbnn_ir.options import CompileOptions
from qbnn_ir.support.extras import import_extra


def jax_function(
    model: Model | Circuit | CompiledProgram,
    *,
    backend: Any = "native",
    shots: int | None = None,
    yes: bool = False,
    **options: Unpack[CompileOptions],
) -> Callable[..., Any]:
    """A circuit as a function that works under `jax.jit`, `jax.grad` and `jax.vmap`.

    It has first derivatives in reverse mode, by X and by the parameters. Where an angle or a slope
    does not exist, the results are NaN.

    Args:
        model: A model with a circuit, the circuit itself, or its compiled program.
        backend: Where to run. Any but "native" takes gradients by parameter shifts.
        shots: Estimate each value from this many shots.
        yes: Submit to a real device without asking.
        **options: As for `compile`. `name` picks the circuit.

    Returns:
        `f(X, params)`, from shape (..., inputs) to (..., observables), or to (...) with one
        observable. `params` maps each parameter's name to an array.

    Examples:
        >>> import jax
        >>> f = qbnn.jax_function(qbnn.load("examples/wave.qbnn"))
        >>> round(float(jax.grad(f)(0.0, qbnn.load_params("examples/wave.json"))), 4)
        3.0
    """
    import_extra("jax", "jax")
    from qbnn_ir.integrations.jax_rules import traceable

    return traceable(evaluator_for(model, backend, shots, yes, options))
