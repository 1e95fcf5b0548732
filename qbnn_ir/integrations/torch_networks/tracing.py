"""Watching the operators that a module runs, and probing what happens between them.

Binary layers are written in many ways: as subclasses, with custom gradients, with quantisers. All
of them end in a matrix product or a convolution, and those are what is watched. The code between
two of them is never read. It is run, on values that are put in place of the first one's output.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils._python_dispatch import TorchDispatchMode

from qbnn_ir.support.diagnostics import error

Array = NDArray[np.float64]

_BATCH = 256  # rows of a probe that run at once


@dataclass
class Gap:
    """What happens before the first product, between two of them, or after the last."""

    modules: list[str] = field(default_factory=list)  # for messages
    pool: tuple[Any, ...] | None = None  # the arguments of a max pooling, after its input
    pool_input: Array = field(default_factory=lambda: np.zeros(0))
    pad: tuple[list[int], float] | None = None  # the widths and value of an explicit padding
    values: Array = field(default_factory=lambda: np.zeros(0))  # at its end, before any padding


@dataclass
class Product:
    """A matrix product or a convolution."""

    path: str  # of the module that runs it
    weights: Array  # (units, inputs), or (filters, channels, *kernel)
    bias: Array
    shape: tuple[int, ...]  # of one row's output
    convolution: dict[str, Any]  # its settings, if it is one


@dataclass
class Trace:
    products: list[Product] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=lambda: [Gap()])  # gap `i` comes before product `i`


class _FarEnough(Exception):
    """Ends a run of the module early."""


class Tracer:
    def __init__(self, module: torch.nn.Module, shape: tuple[int, ...]) -> None:
        self.module, self.shape = module, shape
        tensors = (*module.parameters(), *module.buffers(), torch.zeros(0))
        self._like = next(tensor for tensor in tensors if tensor.is_floating_point())

    def trace(self, rows: Array, replaced: tuple[int, Array] | None = None) -> Trace:
        """With `replaced`, that product gives those outputs, and the run ends at the next one."""
        watcher = _Watcher(len(rows), replaced)
        inputs = torch.as_tensor(rows.reshape(len(rows), *self.shape)).to(self._like)
        with _watching(self.module, watcher), torch.no_grad(), suppress(_FarEnough):
            try:
                with watcher:
                    output = self.module(inputs)
            except (RuntimeError, ValueError, TypeError, IndexError) as problem:
                message = f"the module fails on inputs of shape {self.shape}: {problem}"
                raise error(message, help="input_shape leaves out the batch") from None
            output = getattr(output, "value", output)  # of a Brevitas QuantTensor
            if not isinstance(output, torch.Tensor):
                raise error(f"the module must return one tensor, not {type(output).__name__}")
            probabilities, scores = watcher.last_probabilities
            is_a_view = probabilities is not None and output.data_ptr() == probabilities.data_ptr()
            watcher.end_gap(scores if is_a_view else output)
        return watcher.trace

    def probe(self, index: int, outputs: Array) -> Gap:
        """The gap after a product, given its units' outputs for each sum that they can have."""
        gaps = []
        for part in np.array_split(outputs, -(-len(outputs) // _BATCH)):
            gaps.append(
                self.trace(np.ones((len(part), *self.shape)), (index, part)).gaps[index + 1]
            )
        gaps[0].values = np.concatenate([gap.values for gap in gaps])
        gaps[0].pool_input = np.concatenate([gap.pool_input for gap in gaps])
        return gaps[0]


class _Watcher(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    def __init__(self, rows: int, replaced: tuple[int, Array] | None) -> None:
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self.rows, self.replaced, self.trace = rows, replaced, Trace()
        self.last_probabilities: tuple[Any, Any] = None, None  # and the scores that they came from
        self.paths = [""]  # of the modules that are running

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        output, name = operator(*args, **kwargs or {}), operator.overloadpacket.__name__
        gap = self.trace.gaps[-1]
        if name == "mm":
            return self._product(args[0], args[1].T, None, output, {})
        if name == "addmm":
            return self._product(args[1], args[2].T, args[0], output, {})
        if name == "convolution":
            keys = "stride", "padding", "dilation", "transposed", "output_padding", "groups"
            settings = dict(zip(keys, args[3:], strict=True))
            return self._product(args[0], args[1], args[2], output, settings)
        if name == "max_pool2d_with_indices":
            gap.pool, gap.pool_input = args[1:], _array(args[0])
        elif name == "constant_pad_nd":
            self.end_gap(args[0])
            gap.pad = args[1], args[2] if args[2:] else 0
        elif name in ("_softmax", "_log_softmax", "sigmoid"):
            self.last_probabilities = output, args[0].clone()
        return output

    def end_gap(self, values: torch.Tensor) -> None:
        if not self.trace.gaps[-1].pad:
            self.trace.gaps[-1].values = _array(values)

    def _product(
        self, inputs: Any, weights: Any, bias: Any, output: Any, convolution: dict[str, Any]
    ) -> Any:
        self.end_gap(inputs)
        index, path = len(self.trace.products), self.paths[-1]
        if self.replaced and index > self.replaced[0]:
            raise _FarEnough
        if len(output) != self.rows:
            raise error(f"cannot import '{path}': it must read each row whole, as one vector")
        biases = np.zeros(len(weights)) if bias is None else _array(bias).ravel()
        shape = tuple(output.shape[1:])
        self.trace.products.append(Product(path, _array(weights), biases, shape, convolution))
        self.trace.gaps.append(Gap())
        if self.replaced and index == self.replaced[0]:
            by_unit = torch.as_tensor(self.replaced[1]).to(output)
            return (
                by_unit.view(*by_unit.shape, *[1] * len(shape[1:])).expand_as(output).contiguous()
            )
        return output


@contextmanager
def _watching(root: torch.nn.Module, watcher: _Watcher) -> Iterator[None]:
    """In eval mode, and with the watcher told which module is running."""

    def enter(path: str, module: torch.nn.Module, inputs: object) -> None:
        watcher.paths.append(path)

    def leave(module: torch.nn.Module, inputs: object, output: object) -> None:
        path, products = watcher.paths.pop(), watcher.trace.products
        holds_the_product = products and f"{products[-1].path}.".startswith(f"{path}.")
        if path and not holds_the_product:
            names = watcher.trace.gaps[-1].modules
            names[:] = [name for name in names if not name.startswith(f"'{path}.")]
            names.append(f"'{path}' ({type(module).__name__})")

    with ExitStack() as undo:
        for path, module in root.named_modules():
            undo.callback(setattr, module, "training", module.training)
            module.training = False
            undo.enter_context(module.register_forward_pre_hook(partial(enter, path)))
            undo.enter_context(module.register_forward_hook(leave))
        yield


def _array(tensor: torch.Tensor) -> Array:
    return np.array(tensor.detach().double().cpu().numpy())
