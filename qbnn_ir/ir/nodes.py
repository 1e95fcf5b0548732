"""The nodes of the IR. All are immutable."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from qbnn_ir.angles import PI, Angle
from qbnn_ir.model.task import Criterion


class Gate(NamedTuple):
    """A row of the gate table, applied. Controls come before targets."""

    name: str
    qubits: tuple[int, ...]
    angles: tuple[Angle, ...] = ()


class Block(ABC):
    """A leaf that says what to do and leaves the choice of gates to lowering."""

    @property
    @abstractmethod
    def qubits(self) -> tuple[int, ...]: ...

    @abstractmethod
    def inverse(self) -> "Node": ...


@dataclass(frozen=True, slots=True)
class Seq:
    nodes: tuple["Node", ...] = ()


@dataclass(frozen=True, slots=True)
class Within:
    """`compute`, then `action`, then the exact inverse of `compute`."""

    compute: "Node"
    action: "Node"


@dataclass(frozen=True, slots=True)
class Repeat:
    count: int
    body: "Node"


@dataclass(frozen=True, slots=True)
class Section:
    """Names a part of the circuit and its source line (0 for none), for reports."""

    name: str
    body: "Node"
    line: int = 0


@dataclass(frozen=True, eq=False)
class Definition:
    """A shared body on qubits 0 to `width - 1`. Hashed by identity, so that walks can memoise."""

    name: str
    width: int
    body: "Node"


@dataclass(frozen=True, slots=True)
class Call:
    definition: Definition
    qubits: tuple[int, ...]
    inverted: bool = False


@dataclass(frozen=True, eq=False)
class Part(Section):
    """A step of a search. It takes every ancilla from 0 back to 0, so it is compiled on its own."""

    # By identity, as the loops of a search share their parts, and walks memoise on them.
    __eq__ = object.__eq__
    __hash__ = object.__hash__


@dataclass(frozen=True, eq=False)
class Preparation(Part):
    """Takes the weights from 0 to the state that a search starts from."""

    name: str = field(default="prepare", init=False)


@dataclass(frozen=True, eq=False)
class Oracle(Part):
    """Acts on the weight strings that meet its criterion, and leaves the others as they are.

    A `phase` oracle multiplies them by `exp(i angle)`. With n weights, a `controlled` one does so
    only where qubit n is 1, and a `bit` oracle flips qubit n in place of giving a phase.
    """

    name: str = field(default="oracle", init=False)
    criterion: Criterion = field(kw_only=True)
    angle: Angle = field(default=PI, kw_only=True)
    kind: Literal["phase", "controlled", "bit"] = field(default="phase", kw_only=True)


@dataclass(frozen=True, eq=False)
class Reflection(Part):
    """Multiplies the Preparation's state by `exp(i angle)`, and leaves orthogonal states alone."""

    name: str = field(default="diffuser", init=False)
    angle: Angle = field(default=PI, kw_only=True)


@dataclass(frozen=True, eq=False)
class Readout(Part):
    """Measures each weight into its own classical bit."""

    name: str = field(default="measure", init=False)


@dataclass(frozen=True, eq=False)
class Amplify:
    """Amplitude amplification of any preparation, which may itself be an amplification.

    If the inner stages' iterations make up W, the reflection about their result is
    `W reflection W^-1`. So a stage is `prepare; repeat { oracle; W^-1; reflection; W }`.
    """

    prepare: "Preparation | Amplify"
    oracle: Oracle
    reflection: Reflection
    iterations: int

    @property
    def stages(self) -> tuple["Amplify", ...]:
        """Innermost first, and ending with this one."""
        return (*self.prepare.stages, self) if isinstance(self.prepare, Amplify) else (self,)

    @property
    def preparation(self) -> Preparation:
        return self.prepare.preparation if isinstance(self.prepare, Amplify) else self.prepare

    @cached_property
    def steps(self) -> Seq:
        """The same as plain loops: the preparation, and then a Repeat for each stage."""
        return Seq((self.preparation, *self._loops[0]))

    @cached_property
    def _loops(self) -> tuple[tuple[Repeat, ...], tuple[Repeat, ...]]:
        """W and its inverse. Inner oracles and reflections give a sign, so each undoes itself."""
        do, undo = self.prepare._loops if isinstance(self.prepare, Amplify) else ((), ())
        reflect: tuple[Node, ...] = (*undo, self.reflection, *do)
        forwards, backwards = Seq((self.oracle, *reflect)), Seq((*reflect, self.oracle))
        return (*do, Repeat(self.iterations, forwards)), (Repeat(self.iterations, backwards), *undo)

    def runs(self) -> list[tuple[Part, int]]:
        """Each part, and how often it runs."""
        parts: list[tuple[Part, int]] = [(self.preparation, 1)]
        times = 1
        for stage in reversed(self.stages):
            parts[1:1] = [(p, times * stage.iterations) for p in (stage.oracle, stage.reflection)]
            times *= 2 * stage.iterations + 1
        return parts


Node: TypeAlias = Gate | Block | Seq | Within | Repeat | Section | Call | Amplify


def seq(*nodes: Node) -> Seq:
    return Seq(nodes)


def gate(name: str, *qubits: int, angle: Angle | None = None) -> Gate:
    return Gate(name, qubits, () if angle is None else (angle,))
