"""A weight string as an array for each layer, and the `.npz` file that holds them."""

import io
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.frontend.data.columns import weight_bits
from qbnn_ir.frontend.data.numpy_files import read_arrays
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.network import Layer, Network, Unit
from qbnn_ir.model.schema import Schema
from qbnn_ir.support.checks import placed
from qbnn_ir.support.diagnostics import QbnnError, Span, error, quoted

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
# A weight string as text or as an array, an exported file, or the arrays of one.
WeightsLike: TypeAlias = str | os.PathLike[str] | ArrayLike | Arrays

SCHEMA_KEY = "data.schema"


class Weights(NamedTuple):
    string: Bits
    schema: Schema | None = None  # of the rows that they were trained on, if it was saved


def weights_file(weights: WeightsLike | None) -> Path | None:
    """The file that `weights` names, if it is not a weight string."""
    if isinstance(weights, str):
        is_file = weights.strip("01_ \t\n") and ("." in weights or os.access(weights, os.F_OK))
        return Path(weights) if is_file else None
    return Path(weights) if isinstance(weights, os.PathLike) else None


def read_weights(network: Network, weights: WeightsLike) -> Weights:
    if path := weights_file(weights):
        with placed(lambda _: Span(str(path))):
            return _from_arrays(network, read_arrays(path))
    with placed(lambda _: Span(network.span.file) if network.span else None):
        if isinstance(weights, Mapping):
            return _from_arrays(network, weights)
        return Weights(weight_bits(weights, network.weight_count))


def layer_arrays(network: Network, string: Bits) -> dict[str, NDArray[Any]]:
    bits, arrays = string.tolist(), dict[str, Any]()
    for layer in _weighted_layers(network):
        values = [
            unit.fixed or [bits[position] for position in unit.weights] for unit in layer.units
        ]
        numbers = np.array([unit.constant + _number(unit, bits) for unit in layer.units])
        if layer.kind != "argmax":  # one more than the inputs already never fires
            numbers = np.minimum(numbers, len(values[0]) + 1)
        arrays[layer.name] = np.array(values, np.int8)
        arrays[_numbers_key(layer)] = numbers if (numbers % 1).any() else numbers.astype(np.int64)
    return arrays


def layer_forms(network: Network) -> dict[str, NDArray[Any]]:
    """What the layers' arrays cannot be read without: their products, and their kernels' shapes."""
    layers = _weighted_layers(network)
    products = {f"{layer.name}.product": np.array(_product(layer)) for layer in layers}
    return products | {
        f"{each.name}.kernel": np.array(each.kernel) for each in layers if each.kernel
    }


def npz_bytes(arrays: Arrays) -> bytes:
    """`numpy.savez` would take a layer called `file` for its own argument."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)
    return buffer.getvalue()


def _from_arrays(network: Network, arrays: Arrays) -> Weights:
    """The string that exports to `arrays`. Anything else in them would make another network."""
    string = np.zeros(network.weight_count, np.uint8)
    arrays, blank = dict(arrays), layer_arrays(network, string)
    for layer in _weighted_layers(network):
        saved, product = _saved(arrays, layer.name, blank, network), f"{layer.name}.product"
        if {str(arrays.get(product)), _product(layer)} == {"xor", "xnor"}:
            saved = arrays[layer.name] = 1 - saved  # XOR with a bit is XNOR with its opposite
            del arrays[product]
        key = _numbers_key(layer)
        has_numbers = key in arrays or any(unit.bias for unit in layer.units)
        numbers = (_saved(arrays, key, blank, network) if has_numbers else blank[key]).tolist()
        for unit, bits, number in zip(layer.units, saved, numbers, strict=True):
            if unit.weights:
                string[list(unit.weights)] = bits > 0
            for place, position in enumerate(reversed(unit.bias)):
                string[position] = int(number - unit.constant) >> place & 1
    for key, array in (layer_forms(network) | layer_arrays(network, string)).items():
        if key in arrays and not np.array_equal(arrays[key], array):
            raise _mismatch(network, key, np.asarray(arrays[key]), array)
    return Weights(string, _saved_schema(arrays))


def _saved(arrays: Arrays, key: str, blank: Arrays, network: Network) -> NDArray[Any]:
    help = "give the file that `qbnn train -o` wrote for this network"
    if key not in arrays:
        raise error(f"there is no array '{key}', which '{network.name}' needs", help=help)
    array, shape = np.asarray(arrays[key]), blank[key].shape
    if array.shape != shape:
        message = f"'{key}' has shape {array.shape}, but '{network.name}' needs {shape}"
        raise error(message, help=help)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise error(f"'{key}' must hold numbers", help=help)
    return array


def _mismatch(network: Network, key: str, saved: NDArray[Any], own: NDArray[Any]) -> QbnnError:
    layer, _, part = key.partition(".")
    if not part:
        message = f"'{layer}' does not hold the 0s and 1s that '{network.name}' fixes or shares"
    else:
        message = (
            f"'{layer}' was saved with {part} {quoted(saved.tolist())}, "
            f"but in '{network.name}' it has {quoted(own.tolist())}"
        )
    return error(message, help="declare the layer as it was when the weights were saved")


def _saved_schema(arrays: Arrays) -> Schema | None:
    try:
        return Schema.from_json(str(arrays[SCHEMA_KEY])) if SCHEMA_KEY in arrays else None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise error(f"'{SCHEMA_KEY}' is damaged", help="export the weights again") from None


def _weighted_layers(network: Network) -> list[Layer]:
    return [layer for layer in network.layers if layer.kind != "pool2d"]


def _product(layer: Layer) -> str:
    return "xnor" if layer.xnor else "xor"


def _numbers_key(layer: Layer) -> str:
    return f"{layer.name}.{'bias' if layer.kind == 'argmax' else 'threshold'}"


def _number(unit: Unit, bits: list[int]) -> int:
    return sum(bits[position] << place for place, position in enumerate(reversed(unit.bias)))
