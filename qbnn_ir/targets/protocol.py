"""What a backend may offer.

A backend is a module, named by an entry point in the group `qbnn.backends`, with any of the
functions of `Backend`. Every Program that passes either way holds only gates of the table.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.ir.program import Program

if TYPE_CHECKING:
    from qbnn_ir.targets.optimizing import Attempt, Goal

Counts: TypeAlias = dict[str, int]  # shots by weight string: weight i is character i
Floats: TypeAlias = NDArray[np.float64]
Pair: TypeAlias = tuple[int, int]
Move: TypeAlias = tuple[bool, Pair]  # whether it is a swap, and the device's qubits


@dataclass(frozen=True, eq=False)
class Device:
    """Which qubits are coupled, either way round, and how often they fail, if that is known."""

    name: str
    edges: tuple[Pair, ...]  # a connected graph, with the lower qubit first
    gate_errors: dict[Pair, float] = field(default_factory=dict)
    readout_errors: dict[int, float] = field(default_factory=dict)

    @property
    def qubits(self) -> list[int]:
        return sorted({qubit for edge in self.edges for qubit in edge})

    def success(self, gates: Mapping[Pair, int], readouts: Mapping[int, int]) -> float | None:
        """The chance that no two-qubit gate and no readout fails. None without calibration."""
        if not self.gate_errors:
            return None
        gate_chances = [
            (1 - self.gate_errors.get((min(pair), max(pair)), 0)) ** count
            for pair, count in gates.items()
        ]
        read = [(1 - self.readout_errors.get(qubit, 0)) ** n for qubit, n in readouts.items()]
        return math.prod(gate_chances + read)


class Routing(NamedTuple):
    start: list[int]  # the device's qubit that each of the circuit's qubits starts on
    steps: list[Move]  # in running order
    returns: list[Pair]  # the swaps that then bring the weights back to their start


class Watcher(Protocol):
    """Hears how a job goes."""

    def describe(self, summary: str) -> None:
        """The size of the job, once it is compiled for the machine."""

    def approve(self) -> None:
        """Called before a job leaves this computer. Raises to stop it."""

    def submitted(self, job: str) -> None:
        """The id of a job that `fetch` can find."""


class Request(NamedTuple):
    programs: Sequence[Program]  # each ends by measuring its weights
    shots: int
    seed: int | None
    watcher: Watcher
    note: str  # kept with a remote job, and handed back by `fetch`
    needed: Sequence[Sequence[int]] = ()  # if given, each program's other bits may be left at 0


class Job(NamedTuple):
    device: str
    status: str  # "done", "queued", "running", ...
    counts: list[Counts]  # for each program, once done
    note: str


class Backend(Protocol):
    def version(self) -> str:
        """The SDK's version."""

    def emit(self, program: Program) -> Any:
        """The SDK's circuit, or text, with symbols, idle qubits and the global phase kept.

        `listing.Listing` lays a program out for this.
        """

    def observables(self, program: Program) -> list[Any]:
        """The program's observables in the SDK's own type, on the qubits that `emit` uses."""

    def serialize(self, program: Program) -> str | bytes:
        """The contents of a file that the SDK loads."""

    def deserialize(self, content: bytes) -> Any:
        """What `emit` gives, from what `serialize` gives."""

    def read(self, circuit: Any) -> Program:
        """The reverse of `emit`, for a circuit from anywhere. Symbols become parameters."""

    def read_function(self, function: Any, shapes: Mapping[str, int | Sequence[int]]) -> Program:
        """The same for a Python function that makes a circuit, whose arguments are the symbols."""

    def optimize(self, program: Program, seed: int) -> Program:
        """The SDK's strongest stock setting, down to `cx` and one-qubit gates, as one flat Seq.

        The action is kept on every state of the weights with the other qubits at 0, so a bare
        oracle stays right. Idle qubits of `program.width` may be borrowed; none are added.
        """

    def attempts(self, program: Program, goal: "Goal") -> "Iterator[Attempt]":
        """For `compare`: each setting's result on a flat circuit, the quickest setting first."""

    def sample(self, program: Program, shots: int, seed: int | None) -> Counts:
        """Run a program that ends by measuring its weights on the SDK's simulator."""

    def probabilities(self, program: Program) -> Floats:
        """The exact chance of each weight string, where weight i is bit i of the index."""

    def expectation(self, program: Program, values: Floats) -> Floats:
        """Exact, with shape (rows, observables). Column j of `values` binds parameter j."""

    def sample_on(self, machine: Any, request: Request) -> list[Counts]:
        """Run on one of the SDK's own backend objects, or on the NAME of `backend:NAME`."""

    def sample_rows(self, machine: Any, request: Request, values: Floats) -> list[Counts]:
        """`sample_on` for programs with parameters: each is compiled once, and run on each row.

        Column j of `values` binds parameter j. The counts of one row come before the next row's.
        The machine "" is the SDK's simulator. Without this function each row is compiled anew.
        """

    def fetch(self, job: str, wait: bool) -> Job:
        """A job that `sample_on` told its watcher of."""

    def device(self, machine: Any) -> Device:
        """The coupling of a machine, given as for `sample_on`."""

    def lattice(self, shape: str, size: Sequence[int]) -> Device:
        """A line of `(n,)`, a grid of `(rows, columns)` or a heavy-hex of `(distance,)`."""

    def route(
        self,
        interactions: Sequence[tuple[int, ...]],
        device: Device,
        weight_count: int,
        seed: int,
        start: Sequence[int] | None,
    ) -> Routing:
        """Add swaps so that the last two qubits of each interaction are coupled when it runs.

        Interactions that share a qubit keep their order. The router chooses `start` if not given.
        """
