"""Building a network from a traced module, layer by layer, and checking it against the module."""

import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.frontend.builders.network import NetworkBuilder
from qbnn_ir.integrations.torch_networks import folding
from qbnn_ir.integrations.torch_networks.folding import ROUNDING, Levels, after, refuse
from qbnn_ir.integrations.torch_networks.tracing import Array, Gap, Product, Trace, Tracer
from qbnn_ir.model import reference
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.network import Network
from qbnn_ir.support.diagnostics import error, unknown

Signals = NDArray[np.intp]  # in PyTorch's order: channels, rows, columns


class _Layer(NamedTuple):
    """An imported layer's signals, and the value above which the module's own count as 1."""

    signals: Signals
    cut: float | None  # None for an argmax


def convert(
    tracer: Tracer, name: str, train: Sequence[str] | None, checks: int, seed: int
) -> tuple[Network, str]:
    rows = np.random.default_rng(seed).integers(0, 2, (checks, math.prod(tracer.shape)), np.uint8)
    trace = tracer.trace(2.0 * rows - 1)
    if not trace.products:
        raise error("the module has no linear or convolution layer")
    paths = [product.path for product in trace.products]
    for path in {*(train or ())} - {*paths}:
        raise unknown("layer", path, paths)

    converter = _Converter(tracer, NetworkBuilder(name), trace, rows)
    last = len(paths) - 1
    layers = [
        converter.add(index, trained=index == last if train is None else path in train)
        for index, path in enumerate(paths)
    ]
    converter.builder.output(layers[-1].signals)
    network = converter.builder.build()
    _check(network, np.array([converter.weights], np.uint8), layers, trace, rows)
    return network, "".join(map(str, converter.weights))


class _Converter:
    def __init__(self, tracer: Tracer, builder: NetworkBuilder, trace: Trace, rows: Bits) -> None:
        self.tracer, self.builder, self.trace = tracer, builder, trace
        self.weights: list[int] = []  # of the trained layers
        self.signals: Signals = builder.input("x", *tracer.shape)
        self._names = {"x"}
        values = trace.gaps[0].values
        levels = Levels.of(values)
        if not levels or not np.array_equal(values.reshape(len(rows), -1) > levels.middle, rows):
            before = ", ".join(trace.gaps[0].modules) or "what comes before it"
            refuse(
                trace.products[0], f"{before} does more to the inputs than scale or flatten them"
            )
        self.levels = levels

    def add(self, index: int, trained: bool) -> _Layer:
        product, (before, following) = (
            self.trace.products[index],
            self.trace.gaps[index : index + 2],
        )
        self.signals = self.signals.reshape(before.values.shape[1:])
        settings = self._convolution(product, before) if product.convolution else {}
        width = product.weights[0].size
        lacking = settings.get("fill") is None and any(settings.get("padding", ()))
        sums = self._padded_sums(settings) if lacking else np.arange(-width, width + 1.0, 2)
        gap = self.tracer.probe(index, folding.outputs_at(product, sums, self.levels))
        if gap.values[0].size != math.prod(_pooled_shape(product, following)):
            refuse(product, f"{after(gap)}, the outputs change in number, and not by max pooling")
        values = folding.by_unit(product, gap, gap.values)

        cut = self._cut(product, gap, values, is_last=following is self.trace.gaps[-1])
        if cut is None:
            folded = folding.biases(product, gap, sums, values)
        else:
            folded = folding.thresholds(product, gap, sums, values > cut)
        name, bits = self._name(product.path or "output"), _weight_bits(product, folded.negated)
        self.weights += bits.ravel().tolist() * trained
        settings |= {"product": "xnor", "weights": None if trained else bits}
        if cut is None:
            settings |= {"units": len(bits), "bias": folded.numbers}
            return _Layer(self.builder.argmax(name, self.signals, **settings), None)

        settings["threshold"] = folded.numbers
        if product.convolution:
            image = self.builder.conv2d(name, _image(self.signals), filters=len(bits), **settings)
            if gap.pool:
                image = self._pool(name, image, product, gap, values > cut)
            self.signals = np.moveaxis(np.atleast_3d(image), -1, 0)
        else:
            self.signals = self.builder.dense(name, self.signals, units=len(bits), **settings)
        return _Layer(self.signals, cut)

    def _cut(self, product: Product, gap: Gap, values: Array, is_last: bool) -> float | None:
        """The value above which a unit has fired, or None for the scores of an argmax."""
        if levels := Levels.of(values):
            self.levels = levels
            return levels.middle
        is_ternary = np.unique(values).size == 3 and 0 in values
        if is_ternary and not (is_last and values.shape[1] == 1):
            help = "torch.sign(0) is 0; use torch.where(x >= 0, 1.0, -1.0)"
            refuse(product, f"{after(gap)}, a unit can give 0 as well as -1 and +1", help)
        if not is_last:
            refuse(
                product, f"{after(gap)}, its outputs are not binary", "end the layer with a sign"
            )
        if values.shape[1] == 1:
            return 0.0
        if product.convolution:
            refuse(product, "scores for classes must come from a linear layer")
        return None

    def _convolution(self, product: Product, before: Gap) -> dict[str, Any]:
        given, kernel = product.convolution, product.weights.shape[2:]
        if (
            len(kernel) > 2
            or given["transposed"]
            or given["groups"] > 1
            or max(given["dilation"]) > 1
        ):
            refuse(product, "a convolution must be 1-D or 2-D, not transposed, grouped or dilated")
        padding, value = given["padding"], 0.0
        if before.pad:
            widths, value = before.pad
            if widths[::2] != widths[1::2] or len(widths) > 2 * len(kernel) or any(padding):
                refuse(product, "an image must be padded once, and equally on opposite sides")
            padding = [*widths[::2], 0][: len(kernel)][::-1]
        fills = {self.levels.middle: None, self.levels.low: 0, self.levels.high: 1}
        if any(padding) and value not in fills:
            refuse(product, f"its padding holds {value:g}, which is neither 0 nor an input's value")

        def pair(sizes: Sequence[int], across_rows: int) -> tuple[int, ...]:
            return (across_rows, *np.broadcast_to(sizes, len(kernel)).tolist())[-2:]

        sizes = {"kernel": pair(kernel, 1), "stride": pair(given["stride"], 1)}
        return sizes | {"padding": pair(padding, 0), "fill": fills[value] if any(padding) else None}

    def _padded_sums(self, settings: dict[str, Any]) -> Array:
        """Every sum that can occur, where windows at the border have fewer inputs."""
        image = _image(self.signals)
        inside = np.pad(
            np.ones(image.shape[:2], int), [(size, size) for size in settings["padding"]]
        )
        down, across = settings["stride"]
        windows = np.lib.stride_tricks.sliding_window_view(inside, settings["kernel"])
        counts = np.unique(windows[::down, ::across].sum(axis=(2, 3))) * image.shape[2]
        return np.unique(np.concatenate([np.arange(-n, n + 1.0, 2) for n in counts]))

    def _pool(
        self, name: str, image: Signals, product: Product, gap: Gap, fires: NDArray[np.bool_]
    ) -> Any:
        """Pooling picks the largest value. Where large values give 0, all must be 1 to give 1."""
        kernel, stride = _pooling(product, gap)
        pooled = folding.by_unit(product, gap, gap.pool_input)
        largest_fires = np.take_along_axis(fires, pooled.argmax(axis=0)[None], axis=0)[0]
        leasts = np.where(largest_fires, 1, math.prod(kernel)).tolist()
        name = self._name(f"{name}_pool")
        return self.builder.pool2d(name, image, kernel=kernel, stride=stride, threshold=leasts)

    def _name(self, path: str) -> str:
        name = re.sub(r"\W", "_", path)
        name = name if name.isidentifier() else f"layer{name}"
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name


def _image(signals: Signals) -> Signals:
    """With shape (rows, columns, channels). A 1-D signal is one row."""
    return np.moveaxis(signals.reshape(len(signals), -1, signals.shape[-1]), 0, -1)


def _weight_bits(product: Product, negated: NDArray[np.bool_]) -> Bits:
    """A row for each unit. A filter's goes by kernel row, column and channel."""
    weights = np.moveaxis(product.weights, 1, -1).reshape(len(negated), -1)
    return np.asarray((weights > 0) ^ negated[:, None], np.uint8)


def _pooling(product: Product, gap: Gap) -> tuple[tuple[int, int], tuple[int, int]]:
    """The kernel and the stride."""
    given = gap.pool or ()
    defaults: tuple[Any, ...] = (), (), (0,), (1,), False
    kernel, stride, padding, dilation, rounds_up = given + defaults[len(given) :]
    if any(padding) or max(dilation) > 1 or rounds_up or not product.convolution:
        reason = "max pooling must follow a convolution, with no padding, dilation or ceil_mode"
        refuse(product, f"{after(gap)}, {reason}")
    stride = stride or kernel
    return (kernel[0], kernel[-1]), (stride[0], stride[-1])


def _pooled_shape(product: Product, gap: Gap) -> tuple[int, ...]:
    if not gap.pool:
        return product.shape
    axes = zip((1, *product.shape[1:])[-2:], *_pooling(product, gap), strict=True)
    return (product.shape[0], *((size - kernel) // stride + 1 for size, kernel, stride in axes))


def _check(network: Network, string: Bits, layers: list[_Layer], trace: Trace, rows: Bits) -> None:
    """Every layer's outputs must be the module's, on every row."""
    signals = [layer.signals.ravel().tolist() for layer in layers]
    watched = replace(network, outputs=tuple(signal for part in signals for signal in part))
    said = reference.predict(watched, string, np.asfortranarray(rows))[0]
    parts = np.split(said, np.cumsum(list(map(len, signals)))[:-1], axis=1)
    for layer, bits, product, gap in zip(
        layers, parts, trace.products, trace.gaps[1:], strict=True
    ):
        values = gap.values.reshape(len(rows), -1)
        if layer.cut is not None:
            wrong = int(((values > layer.cut) != bits).any(axis=1).sum())
        else:
            answers = bits @ 2 ** np.arange(bits.shape[1])[::-1]
            short = values.max(axis=1) - values[np.arange(len(rows)), answers]
            wrong = int((short > ROUNDING * abs(values).max()).sum())
            if not wrong and (ties := int((values.argmax(axis=1) != answers).sum())):
                message = f"on {ties:,} of {len(rows):,} random rows, rounding in the module breaks"
                warnings.warn(
                    f"{message} a tie between classes; qbnn takes the first", stacklevel=4
                )
        if wrong:
            help = (
                "each unit must depend on its own sum alone, with no skip connection or reordering,"
                " and no sum may lie so near a threshold that rounding decides"
            )
            reason = f"{after(gap)}, the module differs on {wrong:,} of {len(rows):,} random rows"
            refuse(product, reason, help)
