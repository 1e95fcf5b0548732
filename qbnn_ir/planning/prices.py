"""What the parts of a search will cost, in the units of the objective."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from qbnn_ir.analysis.cost import count
from qbnn_ir.analysis.depth import depth
from qbnn_ir.ir.blocks import Diffuser
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.basis import to_basis
from qbnn_ir.model.task import Criterion, Task


@dataclass(frozen=True)
class StagePrices:
    """Gates are counted before they cancel, which is quick and takes a few percent off them all."""

    task: Task
    objective: str
    oracle_for: Callable[[Criterion], Program]
    to_gates: Callable[[Program], Program]
    _known: dict[Criterion, float] = field(default_factory=dict)

    def oracle(self, criterion: Criterion) -> float:
        if criterion not in self._known:
            self._known[criterion] = self._price(self.oracle_for(criterion))
        return self._known[criterion]

    @cached_property
    def diffuser(self) -> float:
        weights, width = self.task.network.weight_count, self.oracle_for(self.task.criterion).width
        return self._price(Program("diffuser", width, Diffuser(tuple(range(weights))), weights))

    def _price(self, logic: Program) -> float:
        gates = self.to_gates(logic)
        if self.objective == "depth":
            return depth(to_basis(gates, "cx"), least_arity=2)[0] + 1
        counts = count(gates)
        # A part with no such gate still takes time, so it is never free.
        return (counts.t_gates + counts.rotations if self.objective == "t" else counts.cx) + 0.01
