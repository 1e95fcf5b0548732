"""Everything that one model file declares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from qbnn_ir.model.circuit import Circuit, Fit
from qbnn_ir.model.dataset import Dataset, Samples
from qbnn_ir.model.network import Network
from qbnn_ir.model.task import Task
from qbnn_ir.support import display
from qbnn_ir.support.diagnostics import Diagnostic, Span, error, unknown

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Model:
    """What `load` returns: each kind of declaration by name, and the file's warnings.

    Examples:
        >>> qbnn.load("examples/edge3x3.qbnn").task().network.weight_count
        12
    """

    file: str = "<model>"
    networks: Mapping[str, Network] = field(default_factory=dict)
    datasets: Mapping[str, Dataset | Samples] = field(default_factory=dict)
    circuits: Mapping[str, Circuit] = field(default_factory=dict)
    tasks: Mapping[str, Task] = field(default_factory=dict)
    fits: Mapping[str, Fit] = field(default_factory=dict)
    warnings: tuple[Diagnostic, ...] = ()
    sources: tuple[Path, ...] = ()  # every file that was read, which no command may write over

    def pick(self, kind: str, candidates: Mapping[str, T], name: str | None) -> T:
        """The candidate called `name`, or the only one."""
        span = Span(self.file)
        if not candidates:
            raise error(f"this file has no {kind}", span)
        if name is None and len(candidates) > 1:
            choices = f"pick one with --name: {', '.join(candidates)}"
            raise error(f"this file has more than one {kind}", span, choices)
        if name is not None and name not in candidates:
            raise unknown(kind, name, candidates, span)
        return candidates[name or next(iter(candidates))]

    def task(self, name: str | None = None) -> Task:
        return self.pick("train job", self.tasks, name)

    def circuit(self, name: str | None = None) -> Circuit:
        return self.pick("circuit", self.circuits, name)

    def compilable(self, name: str | None = None) -> Task | Circuit:
        both: dict[str, Task | Circuit] = {**self.tasks, **self.circuits}
        return self.pick("train job or circuit", both, name)

    def _repr_html_(self) -> str:
        return display.HTML["model"](self)
