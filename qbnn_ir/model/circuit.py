"""Parameterised circuits, and `fit` jobs."""

import math
from dataclasses import dataclass, field
from itertools import product

from qbnn_ir.angles import ZERO, Angle, Symbol, evaluate
from qbnn_ir.model.dataset import Samples
from qbnn_ir.paulis import PauliSum
from qbnn_ir.support.diagnostics import Span

LOSSES = MSE, CROSS_ENTROPY = "mse", "cross_entropy"


@dataclass(frozen=True)
class Variable:
    """An input or a parameter: one number, or an array of them."""

    name: str
    shape: tuple[int, ...] = ()
    start: tuple[Angle, ...] | None = None  # constants in row-major order; None is random
    span: Span | None = field(default=None, compare=False)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(Symbol(self.name, index) for index in product(*map(range, self.shape)))


@dataclass(frozen=True)
class Operation:
    """A gate by its OpenQASM name."""

    gate: str
    qubits: tuple[int, ...]
    angles: tuple[Angle, ...] = ()
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Evolution:
    """`exp(-i angle generator / 2)`, where the generator's products commute."""

    generator: PauliSum
    angle: Angle
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, eq=False)
class Circuit:
    name: str
    qubit_count: int
    inputs: tuple[Variable, ...]
    parameters: tuple[Variable, ...]
    operations: tuple[Operation | Evolution, ...]  # with loops unrolled
    observables: tuple[PauliSum, ...]  # with none, the circuit is wanted for its state
    span: Span | None = None

    @property
    def input_count(self) -> int:
        return sum(variable.size for variable in self.inputs)

    def observed_range(self, position: int) -> tuple[float, float]:
        """A centre and a radius within which that observable's expectation stays."""
        weights = dict(self.observables[position].terms)
        return evaluate(weights.pop((), ZERO)), sum(abs(evaluate(w)) for w in weights.values())


def takes_classes(circuit: Circuit, count: int) -> bool:
    """Whether there is an observable for each class, or one whose sign chooses between two."""
    return count > 1 and len(circuit.observables) in (count, 1 if count == 2 else count)


@dataclass(frozen=True, eq=False)
class Function:
    """A target to fit: an expression of a circuit's inputs, each ranging over the interval."""

    expression: Angle
    interval: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Fit:
    """A job that trains a circuit. None leaves a setting to be chosen from the data."""

    name: str
    circuit: Circuit
    target: Function | Samples
    steps: int | None = None
    points: int | None = None  # how many inputs to sample a Function at
    span: Span | None = None
    loss: str = MSE
    batch: int | None = None  # rows in each step
    validation: float | None = None  # the share of rows held back to choose when to stop
    classes: tuple[str, ...] = ()  # the samples' classes, if the job is to tell them apart
    scaled: bool = False  # whether each observable gets a trained scale and bias
