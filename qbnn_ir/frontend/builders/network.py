"""Binary networks, layer by layer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, Literal, Unpack

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from qbnn_ir.frontend.builders import units as settled
from qbnn_ir.frontend.builders.argmax import argmax_neurons
from qbnn_ir.frontend.builders.names import checked_shape, declared_wires, new_name, numbered
from qbnn_ir.frontend.builders.units import LayerSettings, WeightSettings
from qbnn_ir.model.circuit import Variable
from qbnn_ir.model.network import Argmax, Layer, Network, Neuron, Unit
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, identifier, together, whole
from qbnn_ir.support.diagnostics import Span, error, unknown

Pair = int | tuple[int, int]  # one number for both axes, or (rows, columns)

_MISSING = -1  # stands for a signal outside a padded image


class NetworkBuilder:
    """Builds a network in Python, with a method for each kind of line in a `network` block.

    Each method returns the signals that it adds, as an array to index and pass on. Layers take
    `threshold`, `product`, `share`, `weights` and `layout`, as in a model file.

    Args:
        name: The network's name.
        span: Where a model file declares it.

    Examples:
        >>> net = qbnn.NetworkBuilder("wine")
        >>> hidden = net.dense("hidden", net.input("x", 5), units=3)
        >>> net.output(net.argmax("kind", hidden, units=3, product="xnor"))
        >>> net.build().weight_count
        24
    """

    def __init__(self, name: str = "network", span: Span | None = None) -> None:
        self._name, self._span = identifier(name), span
        self._input_names: list[str] = []
        self._neurons: list[Neuron] = []
        self._outputs: dict[int, None] = {}
        self._names: set[str] = set()
        self._layers: dict[str, Layer] = {}
        self._argmaxes: dict[tuple[int, ...], Argmax] = {}  # by the signals of their answers
        self._weight_count = self._connections = 0

    def input(self, name: str, *shape: int) -> Any:
        """Input bits: one, or an array of this shape."""
        variable = Variable(new_name(name, self._names), checked_shape(shape))
        if self._neurons:
            raise error("inputs come before the first neuron", help="move this line up")
        start = self._signal_count
        limits.SIGNALS.check(start + variable.size)
        self._names.add(name)
        self._input_names += map(str, variable.symbols)
        return numbered(start, self._signal_count, variable.shape)

    def neuron(
        self, name: str, *signals: Any, span: Span | None = None, **settings: Unpack[LayerSettings]
    ) -> Any:
        """One neuron that reads all the signals."""
        patch = self._flat(signals)
        return self._connect(self._layer(name, "neuron", patch, 1, settings), patch, (), span)

    def dense(
        self,
        name: str,
        *signals: Any,
        units: int | None = None,
        span: Span | None = None,
        **settings: Unpack[LayerSettings],
    ) -> Any:
        """Neurons that each read all the signals.

        Args:
            name: The layer's name.
            signals: What it reads.
            units: How many neurons there are.
        """
        count, patch = _unit_count("dense", units, 1), self._flat(signals)
        layer = self._layer(name, "dense", patch, count, settings)
        return self._connect(layer, patch, (count,), span)

    def conv2d(
        self,
        name: str,
        *signals: Any,
        kernel: Pair = 2,
        stride: Pair = 1,
        filters: int = 1,
        padding: Pair = 0,
        fill: int | None = None,
        span: Span | None = None,
        **settings: Unpack[LayerSettings],
    ) -> Any:
        """A convolution over [rows, columns] or [rows, columns, channels].

        Args:
            name: The layer's name.
            signals: What it reads.
            kernel: The size of the window: a number, or [rows, columns].
            stride: The step from one window to the next.
            filters: How many sets of weights there are. Each gives one channel.
            padding: The width of a border around the image.
            fill: The bit that the border holds. By default it holds nothing, like a 0 among inputs
                of -1 and +1, and each of its products counts as a half.
        """
        image = self._image("conv2d", signals)
        border = _pair("padding", padding, image.shape[:2], least=0)
        image = np.pad(image, [(size, size) for size in (*border, 0)], constant_values=_MISSING)
        windows, filters = together(
            lambda: _windows(image, kernel, stride), lambda: whole("filters", filters, 1)
        )
        size = windows.shape[2:]
        if border[0] >= size[0] or border[1] >= size[1]:
            with about("padding"):
                raise error("padding must be smaller than the kernel")
        limits.CONNECTIONS.check(self._connections + windows.size * filters)
        patches = windows.reshape(-1, math.prod(size))
        if fill is not None:
            constant = self._constant(name, fill, border, span)
            patches = np.where(patches == _MISSING, constant, patches)
        layer = self._layer(name, "conv2d", patches, filters, settings, size)
        return self._connect(layer, patches, windows.shape[:2] + (filters,) * (filters > 1), span)

    def pool2d(
        self,
        name: str,
        *signals: Any,
        kernel: Pair = 2,
        stride: Pair | None = None,
        threshold: int | Sequence[int] = 1,
        span: Span | None = None,
    ) -> Any:
        """Pooling of each channel of an image. It has no weights.

        Args:
            name: The layer's name.
            signals: What it reads.
            kernel: The size of the window: a number, or [rows, columns].
            stride: The step from one window to the next. By default they do not overlap.
            threshold: How many bits of a window must be 1: one number, or one for each channel.
                The default of 1 is max pooling.
        """
        image = self._image("pool2d", signals)
        windows = _windows(image, kernel, kernel if stride is None else stride)
        rows, columns, *size, channels = windows.shape
        width = math.prod(size)
        given = settled.one_each("threshold", threshold, channels)
        leasts = [whole("threshold", least, 1, width) for least in given]
        new_name(name, self._names)
        self._check_room(rows * columns * channels, windows.size)
        units = tuple(Unit(fixed=(0,) * width, constant=least) for least in leasts)
        patches = np.moveaxis(windows, -1, 2).reshape(-1, channels, width)
        shape = (rows, columns) + (channels,) * (channels > 1)
        return self._connect(Layer(name, "pool2d", units), patches, shape, span)

    def argmax(
        self,
        name: str,
        *signals: Any,
        units: int | None = None,
        bias: Sequence[float] | Literal["trainable"] | None = None,
        bias_bits: int | None = None,
        span: Span | None = None,
        **settings: Unpack[WeightSettings],
    ) -> Any:
        """The number of the unit whose count plus bias is the largest. A tie goes to the first.

        It gives that number's bits, most significant first, which is how classes are labelled.

        Args:
            name: The layer's name.
            signals: What it reads.
            units: How many classes there are.
            bias: What is added to the counts: a number for each unit, or trainable.
            bias_bits: The bits in each trained bias. By default it reaches about as far as a count.
        """
        count, inputs = _unit_count("argmax", units, 2), tuple(self._flat(signals)[0].tolist())
        _check_keys(settings, WeightSettings)
        pairs, width = math.comb(count, 2), len(inputs)
        new_name(name, self._names)
        self._check_room(pairs + 2 * count, 2 * pairs * (width + 1))
        xnor = settled.is_xnor(settings)
        given, (constants, bits) = together(
            lambda: settled.given_units(settings, self._layers, count, (width,)),
            lambda: settled.biases(bias, bias_bits, count, width),
        )
        layer = Layer(name, "argmax", self._units(given, constants, width, bits), xnor)
        argmax = Argmax(layer, inputs, self._signal_count)
        neurons, answer = argmax_neurons(argmax, span.line if span else 0)
        self._add(layer, neurons)
        self._argmaxes[tuple(answer)] = argmax
        return np.array(answer)

    def output(self, *signals: Any) -> None:
        """Add outputs, in the order of a label's bits."""
        for signal in self._flat(signals)[0].tolist():
            if signal < len(self._input_names):
                raise error("an output must be a neuron, not an input")
            if signal in self._outputs:
                raise error("this neuron is already an output")
            self._outputs[signal] = None

    def build(self) -> Network:
        """The finished network, which `qbnn.task` takes."""
        if not self._outputs:
            help = "write `output` before its last layer"
            raise error(f"network '{self._name}' has no output", self._span, help)
        outputs, layers = tuple(self._outputs), tuple(self._layers.values())
        parts = tuple(self._input_names), tuple(self._neurons), outputs
        return Network(self._name, *parts, self._span, layers, self._argmaxes.get(outputs))

    @property
    def _signal_count(self) -> int:
        return len(self._input_names) + len(self._neurons)

    def _flat(self, signals: tuple[Any, ...]) -> NDArray[np.intp]:
        """All the signals as one row."""
        if not signals:
            raise error("expected at least one signal to read")
        parts = [declared_wires(part, self._signal_count, "signal").ravel() for part in signals]
        limits.CONNECTIONS.check(sum(map(len, parts)))
        return np.concatenate(parts, dtype=np.intp, casting="unsafe")[None, :]

    def _image(self, reader: str, signals: tuple[Any, ...]) -> NDArray[np.intp]:
        images = [declared_wires(image, self._signal_count, "signal") for image in signals]
        if len(images) != 1 or images[0].ndim not in (2, 3):
            help = "declare it like `input image[4, 4]`"
            raise error(f"{reader} reads one array with rows and columns", help=help)
        return np.atleast_3d(images[0]).astype(np.intp)

    def _constant(self, layer: str, fill: int, border: tuple[int, ...], span: Span | None) -> int:
        """The signal of a neuron that always holds `fill`."""
        bit = whole("fill", fill, 0, 1)
        if not any(border):
            with about("fill"):
                raise error("`fill` is the bit in the padding, and there is none")
        neuron = Neuron(f"{layer}.fill", layer, (0,), (), 2 - 2 * bit, fixed=(0,))
        self._neurons.append(replace(neuron, line=span.line if span else 0))
        return self._signal_count - 1

    def _check_room(self, neurons: int, connections: int) -> None:
        limits.SIGNALS.check(self._signal_count + neurons)
        limits.CONNECTIONS.check(self._connections + connections)

    def _layer(
        self,
        name: str,
        kind: str,
        patches: NDArray[np.intp],
        count: int,
        settings: LayerSettings,
        kernel: tuple[int, ...] = (),
    ) -> Layer:
        """`count` threshold units, each of which will read every patch: a row of signals."""
        new_name(name, self._names)
        _check_keys(settings, LayerSettings)
        self._check_room(len(patches) * count, patches.size * count)
        width, xnor, halves = patches.shape[1], settled.is_xnor(settings), _MISSING in patches
        given, thresholds = together(
            lambda: settled.given_units(settings, self._layers, count, kernel or (width,)),
            lambda: settled.thresholds(settings, count, width, halves),
        )
        bits = 0 if thresholds else (width - 1).bit_length()
        units = self._units(given, thresholds or [1] * count, width, bits)
        return Layer(name, kind, units, xnor, kernel)

    def _units(
        self, given: list[Unit], constants: list[float], width: int, bias_bits: int
    ) -> tuple[Unit, ...]:
        """Each unit takes new positions for its weights, unless they are given, then its bias."""
        units = []
        for index, constant in enumerate(constants):
            unit = given[index] if given else Unit(self._new_weights(width))
            units.append(replace(unit, bias=self._new_weights(bias_bits), constant=constant))
        return tuple(units)

    def _new_weights(self, count: int) -> tuple[int, ...]:
        self._weight_count += count
        return tuple(range(self._weight_count - count, self._weight_count))

    def _connect(
        self, layer: Layer, patches: NDArray[np.intp], shape: tuple[int, ...], span: Span | None
    ) -> Any:
        """A neuron for each place and unit. `patches` has a row for each place, or for both."""
        start, line = self._signal_count, span.line if span else 0
        names, neurons = map(str, Variable(layer.name, shape).symbols), []
        for place in patches.tolist():
            read = map(tuple, place) if patches.ndim == 3 else [tuple(place)] * len(layer.units)
            for inputs, unit in zip(read, layer.units, strict=True):
                neurons.append(_neuron(next(names), layer, unit, inputs, line))
        self._add(layer, neurons)
        return numbered(start, self._signal_count, shape)

    def _add(self, layer: Layer, neurons: list[Neuron]) -> None:
        self._names.add(layer.name)
        self._layers[layer.name] = layer
        self._neurons += neurons
        self._connections += sum(len(neuron.inputs) for neuron in neurons)


def _neuron(name: str, layer: Layer, unit: Unit, inputs: tuple[int, ...], line: int) -> Neuron:
    """A missing input has no edge, and lowers the threshold by a half."""
    weights, fixed, missing = unit.weights, unit.fixed, inputs.count(_MISSING)
    if missing:
        present = [signal != _MISSING for signal in inputs]
        inputs, weights, fixed = (tuple(compress(p, present)) for p in (inputs, weights, fixed))
    threshold = math.ceil(unit.constant - missing / 2)
    return Neuron(name, layer.name, inputs, weights, threshold, unit.bias, fixed, layer.xnor, line)


def _check_keys(settings: Mapping[str, object], known: type) -> None:
    for key in settings.keys() - known.__annotations__:
        raise unknown("setting", key, known.__annotations__)


def _unit_count(kind: str, units: int | None, least: int) -> int:
    if units is None:
        raise error(f"{kind} needs a number of units", help="add units=2, for example")
    return whole("units", units, least)


def _windows(image: NDArray[np.intp], kernel: Pair, stride: Pair) -> NDArray[np.intp]:
    """With shape (rows, columns, kernel rows, kernel columns, channels)."""
    size, (down, across) = together(
        lambda: _pair("kernel", kernel, image.shape[:2]),
        lambda: _pair("stride", stride, image.shape[:2]),
    )
    return sliding_window_view(image, (*size, image.shape[2]))[::down, ::across, 0]


def _pair(what: str, value: Any, most: tuple[int, ...], least: int = 1) -> tuple[int, ...]:
    values = list(value) if settled.is_list(value) else [value] * 2
    with about(what):
        if len(values) != 2:
            raise error(f"{what} must be a number, or [rows, columns]")
    return tuple(whole(what, size, least, limit) for size, limit in zip(values, most, strict=True))
