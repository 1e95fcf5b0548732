"""An argmax as ordinary neurons, so that whatever reads neurons can read it."""

import math
from dataclasses import replace
from fractions import Fraction

from qbnn_ir.model.network import Argmax, Neuron


def argmax_neurons(argmax: Argmax, line: int) -> tuple[list[Neuron], list[int]]:
    """Its neurons, from signal `argmax.first` on, and the signals of the winner's number."""
    name, count = argmax.layer.name, len(argmax.layer.units)
    neurons = [replace(_comparison(argmax, *pair), line=line) for pair in argmax.comparisons]

    def at_least(least: int, conditions: list[tuple[int, int]], label: str) -> int:
        """The signal of a fixed neuron, which fires when that many signals have their values."""
        signals, values = zip(*conditions, strict=True)
        if values == (1,):
            return int(signals[0])
        neurons.append(Neuron(label, name, signals, (), least, fixed=values, xnor=True, line=line))
        return argmax.first + len(neurons) - 1

    wins = {u: at_least(count - 1, argmax.wins(u), f"{name}={u}") for u in range(1, count)}
    outputs = [
        at_least(1, [(wins[unit], 1) for unit in wins if unit >> place & 1], f"{name}.bit{place}")
        for place in reversed(range((count - 1).bit_length()))
    ]
    return neurons, outputs


def _comparison(argmax: Argmax, earlier: int, later: int) -> Neuron:
    """The later count less the earlier is the later ones plus the earlier zeros, less `width`."""
    layer, width = argmax.layer, len(argmax.inputs)
    holder, rival = layer.units[earlier], layer.units[later]
    zeros = (0,) * width
    fixed = (*(rival.fixed or zeros), *(bit ^ 1 for bit in holder.fixed or zeros))
    lead = math.floor(Fraction(holder.constant) - Fraction(rival.constant))
    return Neuron(
        f"{layer.name}[{later}>{earlier}]",
        layer.name,
        argmax.inputs * 2,
        rival.weights + holder.weights,
        min(max(width + lead + 1, 0), 2 * width + 1),
        bias=holder.bias,
        bonus=rival.bias,
        fixed=fixed,
        xnor=layer.xnor,
    )
