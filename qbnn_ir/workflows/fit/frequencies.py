"""The frequencies that data shows, and the parameters that give a circuit its own."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qbnn_ir.analysis.domains import angles_of
from qbnn_ir.angles import FUNCTIONS, Angle, Apply, Symbol, evaluate, symbols
from qbnn_ir.model.circuit import Circuit, Evolution
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.circuits.slopes import slopes

_MOST_CELLS = 2**20
_MOST_AXES = 3  # with more inputs the grid is too coarse to show anything
_PADDING = 4  # frequencies tried for each that the range of the data can tell apart
_PEAKS = 4


class EncodingWeight(NamedTuple):
    """A parameter `w` that gives a gate the frequency `offset + gain * w^power` in one input.

    Inside a function such as arcsin, that is the slope of the function's argument.
    """

    position: int  # among the parameters
    input: int
    gain: float
    offset: float
    power: int
    is_linear: bool  # whether it is inside no function

    def giving(self, frequency: float) -> float:
        powered = (frequency - self.offset) / self.gain
        return float(np.sign(powered) * abs(powered) ** (1 / self.power)) if powered else 0.0


def encoding_weights(circuit: Circuit, typical_row: Floats) -> list[EncodingWeight]:
    """Found by trying values, so that it does not matter how the product is written."""
    inputs = {s: i for i, s in enumerate(s for v in circuit.inputs for s in v.symbols)}
    trained = {s: i for i, s in enumerate(s for v in circuit.parameters for s in v.symbols)}
    found: dict[Symbol, EncodingWeight] = {}
    for angle, size, is_linear in _summands_of(circuit):
        read = dict.fromkeys(symbols(angle))
        weights, row = [s for s in read if s in trained], [s for s in read if s in inputs]
        if not (weights and row):
            continue
        # Each weight in turn is 1, 2 and 4, while the others are 1.
        trials = 1 + np.eye(len(weights))[..., None] * [0, 1, 3]
        values = {x: typical_row[inputs[x]] for x in row} | dict(zip(weights, trials, strict=True))
        by_symbol = slopes(angle, values)
        for x in row:
            table = size * np.broadcast_to(by_symbol[x], (len(weights), 3))
            for weight, (one, two, four) in zip(weights, table.tolist(), strict=True):
                growth = (four - two) / (two - one) if two != one else 0
                if 0 < growth < math.inf and (power := round(math.log2(growth))):
                    gain = (two - one) / (2**power - 1)
                    places = trained[weight], inputs[x]
                    found[weight] = EncodingWeight(*places, gain, one - gain, power, is_linear)
    return list(found.values())


def _summands_of(circuit: Circuit) -> Iterator[tuple[Angle, float, bool]]:
    """What is added up in each angle, its generator's size, and whether no function holds it."""

    def summands(angle: Angle, is_linear: bool) -> Iterator[tuple[Angle, bool]]:
        if isinstance(angle, Apply) and angle.function in ("+", "-", "neg", *FUNCTIONS):
            for argument in angle.arguments:
                yield from summands(argument, is_linear and angle.function not in FUNCTIONS)
        else:
            yield angle, is_linear

    for operation in circuit.operations:
        terms = operation.generator.terms if isinstance(operation, Evolution) else ()
        size = max((abs(evaluate(weight)) for paulis, weight in terms if paulis), default=1.0)
        for angle in angles_of(operation):
            yield from ((part, size, is_linear) for part, is_linear in summands(angle, True))


def strongest_frequencies(inputs: Floats, targets: Floats) -> Floats:
    """The peaks of the periodogram, strongest first, with a column for each input.

    The rows are moved to the nearest cells of a fine grid, so they may be spaced in any way.
    """
    widths = np.ptp(inputs, axis=0)
    axes = np.flatnonzero(widths)
    if not 0 < len(axes) <= _MOST_AXES:
        return np.empty((0, inputs.shape[1]))
    # Evenly spaced rows fall on cells exactly. Past half their number, frequencies are aliases.
    distinct = np.array([len(np.unique(inputs[:, axis])) for axis in axes])
    most = int(_MOST_CELLS ** (1 / len(axes))) // _PADDING
    cells = np.minimum(4 * (distinct - 1), most)
    places = np.rint((inputs - inputs.min(axis=0))[:, axes] / widths[axes] * cells).astype(int)
    column = targets[:, np.argmax(targets.var(axis=0))]
    grid = np.zeros(_PADDING * cells)
    np.add.at(grid, tuple(places.T), column - column.mean())
    power = abs(np.fft.rfftn(grid))
    turns = [np.fft.fftfreq(n, 1 / n) / _PADDING for n in grid.shape]
    turns[-1] = abs(turns[-1][: power.shape[-1]])
    waves = np.stack(np.meshgrid(*turns, indexing="ij"), axis=-1)  # whole waves across the data
    power[(abs(waves) > distinct / 2).any(axis=-1)] = 0
    peaks = np.zeros((_PEAKS, inputs.shape[1]))
    for peak in peaks:
        wave = waves[np.unravel_index(np.argmax(power), power.shape)]
        peak[axes] = 2 * np.pi * wave / widths[axes]
        power[(abs(waves - wave) < 1).all(axis=-1)] = 0
    return peaks
