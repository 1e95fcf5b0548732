"""A layer's weights from a file: a bare array, or what `qbnn evaluate --export` saved."""

from pathlib import Path
from typing import Any

import numpy as np

from qbnn_ir.frontend.data.columns import weight_bits
from qbnn_ir.frontend.data.numpy_files import read_arrays
from qbnn_ir.support.checks import choice
from qbnn_ir.support.diagnostics import error


def saved_layer(path: Path, name: str, kind: str, settings: dict[str, Any]) -> dict[str, Any]:
    """`settings` with the file's weights, and its thresholds or biases unless they are given."""
    arrays = read_arrays(path)
    key = choice("array", name, arrays) if len(arrays) != 1 else next(iter(arrays))
    weights = arrays[key]
    wanted, other = ("bias", "threshold") if kind == "argmax" else ("threshold", "bias")
    if f"{key}.{other}" in arrays and wanted not in settings:
        raise error(f"'{key}' was saved with a {other} for each unit, but {kind} needs a {wanted}")

    if (product := arrays.get(f"{key}.product")) is not None:
        saved = choice("product", str(product), ("xor", "xnor"))
        if saved != settings.get("product", "xor"):  # x XNOR w is x XOR NOT w
            weights = 1 - weight_bits(weights, weights.size).reshape(weights.shape)
    if kind == "conv2d" and (kernel := arrays.get(f"{key}.kernel")) is not None:
        # With its axes back, a kernel of another shape is refused and not read in another order.
        if kernel.dtype.kind not in "iu" or weights.shape[1:] != (np.prod(abs(kernel)),):
            raise error(f"'{key}.kernel' is not the shape of each row of '{key}'")
        weights = weights.reshape(len(weights), *abs(kernel).ravel())
        settings = settings | {"layout": "qbnn"}
    numbers = arrays.get(f"{key}.{wanted}")
    return {wanted: None if numbers is None else numbers.ravel()} | settings | {"weights": weights}
