"""Importing a binary network from PyTorch or Brevitas."""

from collections.abc import Sequence
from typing import Any

from qbnn_ir.model.network import Network
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.extras import import_extra


def import_network(
    module: Any,
    input_shape: int | Sequence[int],
    *,
    train: str | Sequence[str] | None = None,
    name: str = "imported",
    checks: int = 1000,
    seed: int = 0,
) -> tuple[Network, str]:
    """The network that a module of binary linear and convolution layers computes in eval mode.

    Each layer's weights are the ones that the module multiplies by, after it has taken the signs of
    its latent weights. Biases, scales and batch normalisation are folded into thresholds. Scores
    for several classes become an argmax, and a single score fires when it is positive. Whatever
    cannot be represented exactly is refused by name. The module is left as it was.

    Args:
        module: A `torch.nn.Module` whose inputs are -1 and +1. The network's are 0 and 1.
        input_shape: The shape of one row, such as `16` or `(1, 8, 8)`. A dataset's rows are those
            inputs flattened.
        train: The layers to leave trainable, by their names in the module. By default, the last.
        name: The network's name.
        checks: How many random rows the network is compared with the module on, layer by layer.
        seed: For those rows.

    Returns:
        The network, and the present weights of its trainable layers as a weight string.

    Examples:
        >>> import torch
        >>> layer = torch.nn.Linear(3, 2, bias=False)
        >>> layer.weight.data = torch.tensor([[1.0, 1, -1], [-1, 1, 1]])
        >>> network, weights = qbnn.import_network(layer, 3)
        >>> weights
        '110011'
    """
    torch = import_extra("torch", "torch")
    from qbnn_ir.integrations.torch_networks.conversion import convert
    from qbnn_ir.integrations.torch_networks.tracing import Tracer

    if not isinstance(module, torch.nn.Module):
        raise error(f"import_network takes a torch.nn.Module, not {type(module).__name__}")
    sizes = input_shape if isinstance(input_shape, Sequence) else [input_shape]
    shape = tuple(whole("a size in input_shape", size, 1) for size in sizes)
    trained = [train] if isinstance(train, str) else train
    rows = whole("checks", checks, 2)
    return convert(Tracer(module, shape), name, trained, rows, whole("seed", seed, 0))
