"""What `fit` learns besides a circuit's own parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from qbnn_ir.angles import Angle, Symbol, substitute
from qbnn_ir.model.circuit import MSE, Circuit, Evolution, Operation, takes_classes
from qbnn_ir.model.schema import Schema
from qbnn_ir.support.diagnostics import counted, error
from qbnn_ir.workflows.circuits.inputs import Floats


@dataclass(frozen=True)
class Scaling:
    """Takes column `j` of a table to `scale[j] * column + bias[j]`."""

    scale: tuple[float, ...]
    bias: tuple[float, ...]

    @classmethod
    def of(cls, scale: Floats, bias: Floats) -> "Scaling":
        return cls(tuple(scale.tolist()), tuple(bias.tolist()))

    def __call__(self, table: Floats) -> Floats:
        return np.asarray(table * self.scale + self.bias)


@dataclass(frozen=True)
class Surroundings:
    """The classical steps around a circuit: from data to its inputs, and on to a prediction."""

    inputs: Scaling | None = None
    outputs: Scaling | None = None
    classes: tuple[str, ...] = ()
    loss: str = MSE
    # How the columns of a data file become inputs. JAX hashes the rest, to know when to retrace.
    schema: Schema | None = field(default=None, hash=False)

    def checked(self, circuit: Circuit) -> "Surroundings":
        """These, if they suit the circuit."""
        counts = {"input": circuit.input_count, "observable": len(circuit.observables)}
        for (noun, count), scaling in zip(counts.items(), (self.inputs, self.outputs), strict=True):
            if scaling and len(scaling.scale) != count:
                had = counted(len(scaling.scale), noun)
                raise error(f"these parameters are for {had}, but '{circuit.name}' has {count:,}")
        if self.classes and not takes_classes(circuit, len(self.classes)):
            has = counted(counts["observable"], "observable")
            had = f"{len(self.classes):,} classes"
            raise error(f"these parameters are for {had}, but '{circuit.name}' has {has}")
        return self


class TrainedParams(dict[str, Floats]):
    """Parameters by name, which take their `surroundings` wherever they are passed or saved."""

    def __init__(self, values: Mapping[str, Floats], surroundings: Surroundings) -> None:
        super().__init__(values)
        self.surroundings = surroundings

    def copy(self) -> "TrainedParams":
        return TrainedParams(self, self.surroundings)


BARE = Surroundings()


def surroundings_of(params: Any) -> Surroundings:
    return params.surroundings if isinstance(params, TrainedParams) else BARE


def with_surroundings(values: dict[str, Floats], surroundings: Surroundings) -> dict[str, Floats]:
    return values if surroundings == BARE else TrainedParams(values, surroundings)


def scaled_inputs(circuit: Circuit, scaling: Scaling) -> dict[Symbol, Angle]:
    """What each input becomes before the gates read it."""
    inputs = [symbol for variable in circuit.inputs for symbol in variable.symbols]
    return {x: a * x + b for x, a, b in zip(inputs, scaling.scale, scaling.bias, strict=True)}


def with_scaled_inputs(circuit: Circuit, scaling: Scaling) -> Circuit:
    inputs = scaled_inputs(circuit, scaling)

    def scaled(operation: Operation | Evolution) -> Operation | Evolution:
        if isinstance(operation, Evolution):
            return replace(operation, angle=substitute(operation.angle, inputs))
        return replace(operation, angles=tuple(substitute(a, inputs) for a in operation.angles))

    return replace(circuit, operations=tuple(map(scaled, circuit.operations)))
