"""Binary neural networks."""

from dataclasses import dataclass, field
from functools import cached_property

from qbnn_ir.support.diagnostics import Span


@dataclass(frozen=True)
class Neuron:
    """Fires when at least `threshold + bias` of the values `input XOR weight XOR flip` are 1.

    `weights` and `bias` hold positions in the weight string, which neurons may share.
    """

    name: str
    layer: str  # the declaration that made it
    inputs: tuple[int, ...]  # signals: the network's inputs come first, then its neurons
    weights: tuple[int, ...]  # one for each input, or none if they are fixed
    threshold: int
    bias: tuple[int, ...] = ()  # a trained binary number, most significant bit first
    fixed: tuple[int, ...] = ()  # the weights' values, if they are not trained
    xnor: bool = False  # a product is 1 where input and weight agree
    line: int = field(default=0, compare=False)

    @property
    def flips(self) -> tuple[int, ...]:
        """The constant part of each product."""
        if self.fixed:
            return tuple(value ^ self.xnor for value in self.fixed)
        return (int(self.xnor),) * len(self.inputs)


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    input_names: tuple[str, ...]
    neurons: tuple[Neuron, ...]  # each reads only earlier signals
    outputs: tuple[int, ...]  # signals, in the order of a label's bits
    span: Span | None = None

    @property
    def input_count(self) -> int:
        return len(self.input_names)

    @cached_property
    def weight_count(self) -> int:
        """The length of a weight string."""
        return 1 + max((max(n.weights + n.bias, default=-1) for n in self.neurons), default=-1)
