"""A layer's settings, read into its units: their weights, and their thresholds or biases."""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from qbnn_ir.frontend.data.columns import weight_bits
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.network import Layer, Unit
from qbnn_ir.support.checks import about, choice, whole
from qbnn_ir.support.diagnostics import counted, error, quoted


class WeightSettings(TypedDict, total=False):
    """Where a layer's weights come from. With neither `share` nor `weights` they are trained.

    Attributes:
        product: With xor, the default, a unit counts the inputs that differ from their weights.
            With xnor it counts those that agree.
        share: An earlier layer of the same shape, whose weights this one uses.
        weights: Fixed weights, as bits or as a .npy or .npz file. They take no qubits.
        layout: The order of the axes in `weights`: qbnn, torch or keras.
    """

    product: Literal["xor", "xnor"]
    share: str | None
    weights: str | ArrayLike | None
    layout: Literal["qbnn", "torch", "keras"] | None


class LayerSettings(WeightSettings, total=False):
    """The settings of a layer of threshold units.

    Attributes:
        threshold: The count at which a unit fires: one for all, one for each, or trainable. The
            default is a majority.
    """

    threshold: float | Sequence[float] | Literal["trainable"] | None


# The axes of a convolution's weights, as positions in (filters, rows, columns, channels).
_LAYOUTS = {"qbnn": (0, 1, 2, 3), "torch": (0, 3, 1, 2), "keras": (1, 2, 3, 0)}


def is_xnor(settings: WeightSettings) -> bool:
    return choice("product", settings.get("product", "xor"), ("xor", "xnor")) == "xnor"


def given_units(
    settings: WeightSettings, layers: dict[str, Layer], count: int, shape: tuple[int, ...]
) -> list[Unit]:
    """The shared or fixed weights of `count` units of this `shape`, or none if they are new."""
    share, weights, layout = settings.get("share"), settings.get("weights"), settings.get("layout")
    if share is not None and weights is not None:
        raise error("give `weights` or `share`, not both")
    if layout is not None and choice("layout", layout, _LAYOUTS) and weights is None:
        with about("layout"):
            raise error("`layout` describes the array in `weights`, and there is none")
    if weights is not None:
        with about("weights"):
            return [Unit(fixed=tuple(row)) for row in _rows(weights, count, shape, layout).tolist()]
    if share is None:
        return []
    with about("share"):
        units = layers[choice("layer", share, layers)].units
        found = len(units), len(units[0].weights or units[0].fixed)
        if found != (count, math.prod(shape)):
            has, needs = _units_of(*found), _units_of(count, math.prod(shape))
            raise error(f"'{share}' has {has}, but this layer needs {needs}")
    return [Unit(unit.weights, unit.fixed) for unit in units]


def thresholds(settings: LayerSettings, count: int, width: int, halves: bool) -> list[float]:
    """One for each unit, or none if they are trained.

    There are `halves` where padding leaves inputs out, since each of those counts as a half.
    """
    threshold = settings.get("threshold")
    if threshold is None:
        majority = (width + (not is_xnor(settings))) / 2  # a tie fires under XNOR alone
        return [majority if halves else math.ceil(majority)] * count
    if isinstance(threshold, str):
        choice("threshold", threshold, ["trainable"])
        return []
    # Of units that were trained elsewhere, some may always fire, or never.
    beyond = settings.get("weights") is not None or halves or is_list(threshold)
    least, most = 1 - beyond, width + beyond

    def checked(value: Any) -> float:
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        elif isinstance(value, float) and halves and value % 1 == 0.5 and least < value < most:
            return value
        return whole("threshold", value, least, most)

    return list(map(checked, one_each("threshold", threshold, count)))


def biases(bias: Any, bits: Any, count: int, width: int) -> tuple[list[float], int]:
    """What is added to each count of an argmax: a constant, and a trained number of some bits."""
    if isinstance(bias, str):
        choice("bias", bias, ["trainable"])
        default = max((width - 1).bit_length(), 1)
        most = width.bit_length() + 1  # enough for any unit to win whatever the counts
        return [0] * count, default if bits is None else whole("bias_bits", bits, 1, most)
    if bits is not None:
        with about("bias_bits"):
            raise error("`bias_bits` is the size of a trained bias", help="add bias=trainable")
    values = one_each("bias", 0 if bias is None else bias, count)
    for value in values:
        is_number = isinstance(value, int | float | np.integer | np.floating)
        if not (is_number and -1e9 < value < 1e9):
            with about("bias"):
                raise error(f"a bias must be a number of at most nine digits, not {quoted(value)}")
    return list(map(float, values)), 0


def one_each(what: str, value: Any, count: int) -> list[Any]:
    """One value for all the units, or a list with one for each."""
    values = np.array(value, object).tolist() if is_list(value) else [value] * count
    if len(values) != count:
        with about(what):
            expected = f"{count:,} biases" if what == "bias" else counted(count, what)
            raise error(f"expected {expected}, found {len(values):,}")
    return list(values)


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _units_of(count: int, width: int) -> str:
    return f"{counted(count, 'unit')} of {counted(width, 'weight')}"


def _rows(weights: Any, count: int, shape: tuple[int, ...], layout: str | None) -> Bits:
    """Fixed weights as a row for each unit."""
    width = math.prod(shape)
    bits, given = weight_bits(weights, count * width), np.array(weights, object)
    is_written_out = isinstance(given.flat[0], str)  # and so in the order of a weight string
    is_table = given.shape in ((count * width,), (count, width)) and layout in (None, "qbnn")
    if len(shape) > 1 and not is_table and (layout or not is_written_out):
        return _kernel(bits, given.shape, (count, *shape), layout).reshape(count, width)
    if layout == "keras":
        if given.shape != (width, count):
            raise error(f"a Keras kernel here has shape {(width, count)}, not {given.shape}")
        return bits.reshape(width, count).T
    if count > 1 and given.ndim > 1 and len(given) != count:
        expected = f"expected a row of weights for each of {counted(count, 'unit')}"
        message = f"{expected}, found {counted(len(given), 'row')}"
        raise error(message, help="for a Keras kernel, add layout=keras")
    return bits.reshape(count, width)


def _kernel(bits: Bits, given: tuple[int, ...], own: tuple[int, ...], layout: str | None) -> Bits:
    """A convolution's weights with shape `own`, from an array of shape `given`."""

    def fits(shape: tuple[int, ...]) -> bool:
        """An array of fewer than four axes has lost some of length 1."""
        squeezed = [size for size in given if size > 1] == [size for size in shape if size > 1]
        return given == shape or (len(given) < len(shape) and squeezed)

    names = [layout] if layout else list(_LAYOUTS)
    shapes = {name: tuple(own[axis] for axis in _LAYOUTS[name]) for name in names}
    readings = {
        name: bits.reshape(shape).transpose(np.argsort(_LAYOUTS[name]))
        for name, shape in shapes.items()
        if fits(shape)
    }
    if not readings:
        expected = ", or ".join(f"{shape} for layout={name}" for name, shape in shapes.items())
        raise error(f"these weights have shape {given}", help=f"this kernel has shape {expected}")
    if len({reading.tobytes() for reading in readings.values()}) > 1:
        help = "add " + " or ".join(f"layout={name}" for name in readings)
        raise error(f"weights of shape {given} can be read in more than one order", help=help)
    return next(iter(readings.values()))
