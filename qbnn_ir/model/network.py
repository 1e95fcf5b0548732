"""Binary neural networks.

A network means what its `neurons` say, and nothing else is needed to evaluate it. Its `layers`
record how it was declared: they serve drawing, saving weights, and shortcuts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from qbnn_ir.support.diagnostics import Span


@dataclass(frozen=True)
class Neuron:
    """Fires when `count + bonus >= threshold + bias`.

    `count` is how many of the products `input XOR weight XOR flip` are 1. `weights`, `bias` and
    `bonus` hold positions in the weight string, which neurons may share in whole or in part. The
    threshold may be out of the count's range: then the neuron always fires, or never does.
    """

    name: str
    layer: str  # the declaration that made it
    inputs: tuple[int, ...]  # signals: the network's inputs come first, then its neurons
    weights: tuple[int, ...]  # one for each input, or none if they are fixed
    threshold: int
    bias: tuple[int, ...] = ()  # a trained binary number, most significant bit first
    fixed: tuple[int, ...] = ()  # a constant for each input, alone or XORed with `weights`
    xnor: bool = False  # a product is 1 where input and weight agree
    line: int = field(default=0, compare=False)
    bonus: tuple[int, ...] = ()  # a second trained number, in a comparison of two argmax units

    @property
    def flips(self) -> tuple[int, ...]:
        """The constant part of each product."""
        if self.fixed:
            return tuple(value ^ self.xnor for value in self.fixed)
        return (int(self.xnor),) * len(self.inputs)

    @property
    def bias_terms(self) -> dict[int, int]:
        """By position, what each bit of the bias and the bonus adds to the count when it is 1."""
        return {
            position: sign * 2 ** (len(number) - 1 - i)
            for sign, number in ((-1, self.bias), (1, self.bonus))
            for i, position in enumerate(number)
        }

    @property
    def positions(self) -> tuple[int, ...]:
        """All that it reads of the weight string."""
        return self.weights + self.bias + self.bonus


@dataclass(frozen=True)
class Unit:
    """One set of weights: a dense layer's neuron, a convolution's filter or an argmax's class."""

    weights: tuple[int, ...] = ()  # positions in the weight string, or none if they are fixed
    fixed: tuple[int, ...] = ()
    bias: tuple[int, ...] = ()  # positions of a trained number, most significant bit first
    # The trained number is added to this. The sum is the unit's threshold, or for an argmax what
    # is added to its count. Only a padded convolution has halves.
    constant: float = 0


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str  # "neuron", "dense", "conv2d", "pool2d" or "argmax"
    units: tuple[Unit, ...]
    xnor: bool = False
    kernel: tuple[int, ...] = ()  # a convolution's (rows, columns, channels)


@dataclass(frozen=True)
class Argmax:
    """An output that is the number of the unit that counts the most. A tie goes to the first.

    It is made of neurons: one for each pair of units, which fires if the later unit counts more,
    and fixed ones that turn those into the winner's number, most significant bit first.
    """

    layer: Layer
    inputs: tuple[int, ...]  # the signals that every unit reads
    first: int  # the signal of the first comparison

    @cached_property
    def comparisons(self) -> dict[tuple[int, int], int]:
        """The signal of each pair (earlier unit, later unit)."""
        pairs = combinations(range(len(self.layer.units)), 2)
        return {pair: signal for signal, pair in enumerate(pairs, self.first)}

    def wins(self, unit: int) -> list[tuple[int, int]]:
        """The (signal, value) pairs that all hold exactly when `unit` is the answer."""
        rivals = (rival for rival in range(len(self.layer.units)) if rival != unit)
        return [(self.comparisons[min(r, unit), max(r, unit)], int(r < unit)) for r in rivals]


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    input_names: tuple[str, ...]
    neurons: tuple[Neuron, ...]  # each reads only earlier signals
    outputs: tuple[int, ...]  # signals, in the order of a label's bits
    span: Span | None = None
    layers: tuple[Layer, ...] = ()
    argmax: Argmax | None = None  # if there is one, it makes all the outputs

    @property
    def input_count(self) -> int:
        return len(self.input_names)

    @cached_property
    def weight_count(self) -> int:
        """The length of a weight string."""
        read = (neuron.positions for neuron in self.neurons)
        declared = (unit.weights for layer in self.layers for unit in layer.units)
        return 1 + max((max(part, default=-1) for part in (*read, *declared)), default=-1)

    def conditions(self, label: Sequence[int]) -> list[tuple[int, int]]:
        """The (signal, value) pairs that all hold exactly when the outputs equal `label`.

        For an argmax these are the comparisons of the label's class with the others.
        """
        if self.argmax:
            unit = sum(bit << place for place, bit in enumerate(map(int, reversed(label))))
            if unit < len(self.argmax.layer.units):
                return self.argmax.wins(unit)
        return list(zip(self.outputs, map(int, label), strict=True))
