"""A whole circuit: its body, and what its qubits and symbols stand for."""

from dataclasses import dataclass, fields
from typing import TypeVar

from qbnn_ir.angles import ZERO, Angle, Symbol
from qbnn_ir.ir.nodes import Amplify, Node, Oracle, Part, Seq
from qbnn_ir.ir.walk import same_structure
from qbnn_ir.paulis import PauliSum

P = TypeVar("P", bound=Part)


@dataclass(frozen=True, eq=False)
class Program:
    """Its unitary is `exp(i global_phase)` times that of its body."""

    name: str
    width: int
    body: Node  # for a search, an Amplify and then a Readout
    weight_count: int = 0  # weight i is qubit i and classical bit i
    inputs: tuple[Symbol, ...] = ()
    parameters: tuple[Symbol, ...] = ()
    observables: tuple[PauliSum, ...] = ()
    layout: tuple[int, ...] = ()  # the device's qubit for each qubit, once routed
    global_phase: Angle = ZERO
    # Of a circuit that was read: each named register and its qubits; and each classical register
    # that final measurements write, with the qubit that each of its bits holds.
    registers: tuple[tuple[str, tuple[int, ...]], ...] = ()
    readout: tuple[tuple[str, tuple[int | None, ...]], ...] = ()

    def __eq__(self, other: object) -> bool:
        """Equal programs may group their sequences differently."""
        if not isinstance(other, Program):
            return NotImplemented
        names = (field.name for field in fields(self) if field.name != "body")
        alike = all(getattr(self, name) == getattr(other, name) for name in names)
        return alike and same_structure(self.body, other.body)

    def __hash__(self) -> int:
        return hash((self.name, self.width))

    @property
    def search(self) -> Amplify | None:
        """The outermost stage, if the program is a search."""
        return next((node for node in _outermost(self.body) if isinstance(node, Amplify)), None)

    def parts(self, kind: type[P]) -> list[P]:
        """The parts of one kind, such as the oracles, with the innermost stage's first."""
        return [part for part, _ in self.runs() if isinstance(part, kind)]

    def runs(self) -> list[tuple[Node, int]]:
        """The pieces that are compiled on their own, and how often each runs.

        They are the parts of a search, or else the whole body.
        """
        nodes = _outermost(self.body)
        if not any(isinstance(node, Amplify | Part) for node in nodes):
            return [(self.body, 1)]
        return [
            piece
            for node in nodes
            for piece in (node.runs() if isinstance(node, Amplify) else [(node, 1)])
        ]

    @property
    def kept_qubits(self) -> int:
        """How many qubits come before the ancillas: the weights, and an oracle's control."""
        return self.weight_count + any(oracle.kind != "phase" for oracle in self.parts(Oracle))


def _outermost(body: Node) -> tuple[Node, ...]:
    return body.nodes if type(body) is Seq else (body,)
