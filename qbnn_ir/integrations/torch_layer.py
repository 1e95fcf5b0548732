"""A circuit as a PyTorch layer."""

from typing import TYPE_CHECKING, Any, Unpack

from qbnn_ir.api import CompiledProgram
from qbnn_ir.integrations.differentiable import evaluator_for
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.model import Model
from qbnn_ir.options import CompileOptions
from qbnn_ir.support.extras import import_extra
from qbnn_ir.workflows.circuits.parameters import ParamsLike

if TYPE_CHECKING:
    from qbnn_ir.integrations.torch_module import CircuitLayer


def torch_layer(
    model: Model | Circuit | CompiledProgram,
    params: ParamsLike | None = None,
    *,
    dtype: Any = None,
    backend: Any = "native",
    shots: int | None = None,
    yes: bool = False,
    **options: Unpack[CompileOptions],
) -> "CircuitLayer":
    """A circuit as a `torch.nn.Module`, with gradients by its parameters and by its inputs.

    Args:
        model: A model with a circuit, the circuit itself, or its compiled program.
        params: The starting values. The default is the circuit's own.
        dtype: Of the parameters. The default is PyTorch's. The simulation is always in float64.
        backend: Where to run. Any but "native" takes gradients by parameter shifts.
        shots: Estimate each value from this many shots.
        yes: Submit to a real device without asking.
        **options: As for `compile`. `name` picks the circuit, and `seed` its random start.

    Returns:
        A module from shape (..., inputs) to (..., observables), or to (...) with one observable.

    Examples:
        >>> import torch
        >>> layer = qbnn.torch_layer(qbnn.load("examples/wave.qbnn"))
        >>> layer(torch.zeros(5, 1)).sum().backward()
        >>> layer.theta.grad.shape
        torch.Size([2, 2])
    """
    import_extra("torch", "torch")
    from qbnn_ir.integrations.torch_module import CircuitLayer

    return CircuitLayer(evaluator_for(model, backend, shots, yes, options), params, dtype)
