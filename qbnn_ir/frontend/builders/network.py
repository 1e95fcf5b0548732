"""Binary networks, layer by layer."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from qbnn_ir.frontend.builders.names import checked_shape, declared_wires, new_name, numbered
from qbnn_ir.frontend.data.columns import weight_bits
from qbnn_ir.model.circuit import Variable
from qbnn_ir.model.network import Network, Neuron
from qbnn_ir.support import limits
from qbnn_ir.support.checks import about, choice, identifier, together, whole
from qbnn_ir.support.diagnostics import Span, counted, error, unknown

LAYER_SETTINGS = ("threshold", "product", "share", "weights")


class _Unit(NamedTuple):
    """One set of weights: their positions in the weight string, or their fixed values."""

    weights: tuple[int, ...] = ()
    fixed: tuple[int, ...] = ()


class NetworkBuilder:
    """Each method returns the signals that it adds, as an array to index and pass on.

    Every layer takes `threshold`, `product`, `share` and `weights`, as in a model file.
    """

    def __init__(self, name: str = "network", span: Span | None = None) -> None:
        self._name, self._span = identifier(name), span
        self._input_names: list[str] = []
        self._neurons: list[Neuron] = []
        self._outputs: dict[int, None] = {}
        self._names: set[str] = set()
        self._layers: dict[str, list[_Unit]] = {}
        self._weight_count = self._connections = 0

    def input(self, name: str, *shape: int) -> Any:
        variable = Variable(new_name(name, self._names), checked_shape(shape))
        if self._neurons:
            raise error("inputs come before the first neuron", help="move this line up")
        start = self._signal_count
        limits.SIGNALS.check(start + variable.size)
        self._names.add(name)
        self._input_names += map(str, variable.symbols)
        return numbered(start, self._signal_count, variable.shape)

    def neuron(self, name: str, *signals: Any, span: Span | None = None, **settings: Any) -> Any:
        return self._layer(name, self._flat(signals), (), 1, settings, span)

    def dense(
        self,
        name: str,
        *signals: Any,
        units: int | None = None,
        span: Span | None = None,
        **settings: Any,
    ) -> Any:
        """`units` neurons that each read all the signals."""
        if units is None:
            raise error("dense needs a number of units", help="add units=2, for example")
        units = whole("units", units, 1)
        return self._layer(name, self._flat(signals), (units,), units, settings, span)

    def conv2d(
        self,
        name: str,
        *signals: Any,
        kernel: int | tuple[int, int] = 2,
        stride: int | tuple[int, int] = 1,
        filters: int = 1,
        span: Span | None = None,
        **settings: Any,
    ) -> Any:
        """A convolution with no padding over [rows, columns] or [rows, columns, channels]."""
        images = [declared_wires(image, self._signal_count, "signal") for image in signals]
        if len(images) != 1 or images[0].ndim not in (2, 3):
            help = "declare it like `input image[4, 4]`"
            raise error("conv2d reads one array with rows and columns", help=help)
        image = np.atleast_3d(images[0])
        size, (down, across), filters = together(
            lambda: _pair("kernel", kernel, image.shape[:2]),
            lambda: _pair("stride", stride, image.shape[:2]),
            lambda: whole("filters", filters, 1),
        )
        windows = sliding_window_view(image, (*size, image.shape[2]))[::down, ::across]
        limits.CONNECTIONS.check(self._connections + windows.size * filters)
        shape = windows.shape[:2] + (filters,) * (filters > 1)
        patches = windows.reshape(math.prod(shape[:2]), -1)
        return self._layer(name, patches, shape, filters, settings, span)

    def output(self, *signals: Any) -> None:
        """Add outputs, in the order of a label's bits."""
        for signal in self._flat(signals)[0].tolist():
            if signal < len(self._input_names):
                raise error("an output must be a neuron, not an input")
            if signal in self._outputs:
                raise error("this neuron is already an output")
            self._outputs[signal] = None

    def build(self) -> Network:
        if not self._outputs:
            help = "write `output` before its last layer"
            raise error(f"network '{self._name}' has no output", self._span, help)
        parts = tuple(self._input_names), tuple(self._neurons), tuple(self._outputs)
        return Network(self._name, *parts, self._span)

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

    def _layer(
        self,
        name: str,
        patches: NDArray[np.intp],
        shape: tuple[int, ...],
        unit_count: int,
        settings: dict[str, Any],
        span: Span | None,
    ) -> Any:
        """A neuron for each unit on each patch, where a patch is a row of signals."""
        layer, start = Variable(new_name(name, self._names), shape), self._signal_count
        for key in settings.keys() - LAYER_SETTINGS:
            raise unknown("setting", key, LAYER_SETTINGS)
        limits.SIGNALS.check(start + layer.size)
        limits.CONNECTIONS.check(self._connections + patches.size * unit_count)
        width = patches.shape[1]
        xnor = choice("product", settings.get("product", "xor"), ("xor", "xnor")) == "xnor"
        given, thresholds = together(
            lambda: self._given_units(settings, unit_count, width),
            lambda: _thresholds(settings, unit_count, width, xnor),
        )
        units, biases = [], []
        for index in range(unit_count):
            units.append(given[index] if given else _Unit(self._new_weights(width)))
            biases.append(() if thresholds else self._new_weights((width - 1).bit_length()))
        names, line = map(str, layer.symbols), span.line if span else 0
        settled = list(zip(units, thresholds or [1] * unit_count, biases, strict=True))
        self._neurons += (
            Neuron(next(names), name, inputs, unit.weights, threshold, bias, unit.fixed, xnor, line)
            for inputs in map(tuple, patches.tolist())
            for unit, threshold, bias in settled
        )
        self._names.add(name)
        self._layers[name] = units
        self._connections += patches.size * unit_count
        return numbered(start, self._signal_count, shape)

    def _new_weights(self, count: int) -> tuple[int, ...]:
        self._weight_count += count
        return tuple(range(self._weight_count - count, self._weight_count))

    def _given_units(self, settings: dict[str, Any], count: int, width: int) -> list[_Unit]:
        """The shared or fixed weights, or none if the layer has new ones."""
        share, weights = settings.get("share"), settings.get("weights")
        if share is not None and weights is not None:
            raise error("give `weights` or `share`, not both")
        if weights is not None:
            with about("weights"):
                return _fixed_units(weights, count, width)
        if share is None:
            return []
        with about("share"):
            units = self._layers[choice("layer", share, self._layers)]
            found = len(units), len(units[0].weights or units[0].fixed)
            if found != (count, width):
                has, needs = _units_of(*found), _units_of(count, width)
                raise error(f"'{share}' has {has}, but this layer needs {needs}")
        return units


def _units_of(count: int, width: int) -> str:
    return f"{counted(count, 'unit')} of {counted(width, 'weight')}"


def _fixed_units(weights: Any, count: int, width: int) -> list[_Unit]:
    bits = weight_bits(weights, count * width)
    table = np.array(weights, object)
    if count > 1 and table.ndim > 1 and len(table) != count:
        expected = f"expected a row of weights for each of {counted(count, 'unit')}"
        message = f"{expected}, found {counted(len(table), 'row')}"
        raise error(message, help="a Keras kernel must be transposed")
    return [_Unit(fixed=tuple(row)) for row in bits.reshape(count, width).tolist()]


def _thresholds(settings: dict[str, Any], count: int, width: int, xnor: bool) -> list[int]:
    """One for each unit, or none if they are trained."""
    threshold = settings.get("threshold")
    if threshold is None:
        return [(width + 1) // 2 if xnor else width // 2 + 1] * count
    if isinstance(threshold, str):
        choice("threshold", threshold, ["trainable"])
        return []
    values = list(threshold) if _is_list(threshold) else [threshold] * count
    with about("threshold"):
        if len(values) != count:
            raise error(f"expected {counted(count, 'threshold')}, found {len(values):,}")
    # Training may have found a threshold that is never reached, and exported it with the weights.
    most = width + (settings.get("weights") is not None)
    return [whole("threshold", value, 1, most) for value in values]


def _pair(what: str, value: Any, most: tuple[int, ...]) -> tuple[int, ...]:
    values = list(value) if _is_list(value) else [value] * 2
    with about(what):
        if len(values) != 2:
            raise error(f"{what} must be a number, or [rows, columns]")
    return tuple(whole(what, size, 1, limit) for size, limit in zip(values, most, strict=True))


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
