"""The native backend: a search's outcomes, from the number of strings that pass each of its stages.

The numbers come from running the compiled oracles on every string. Where that would be slow or is
out of reach they come from the model, but only once the circuit is proved to agree with it.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.classical.counting import SWEEP, count_strings
from qbnn_ir.classical.estimation import first_estimate
from qbnn_ir.classical.exhaustive import ModelMarker, marker, sweep_model
from qbnn_ir.classical.patterns import Patterns, sampled_patterns
from qbnn_ir.model.dataset import distinct_rows
from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.pipeline import Compilation
from qbnn_ir.sim.grover import pattern_chances
from qbnn_ir.sim.sweep.marked import oracle_markers
from qbnn_ir.sim.sweep.patterns import sweep_patterns
from qbnn_ir.support.deadline import check_deadline, seconds_left
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import SWEPT_WEIGHTS, Limit

if TYPE_CHECKING:
    from qbnn_ir.workflows.verify.result import Verdict

CIRCUIT_SWEEP = "sweep of the compiled oracles"
PROOF_SECONDS = 120.0
_SWEPT_UNPROVED = 8  # seconds, as forecast: past this a proof and the model are likely quicker

SIMULATED_PRODUCTS = Limit(
    "distinct rows times connections to simulate",
    2_000_000,
    "use fewer rows; `qbnn count` and `qbnn train` need no circuit for a model this large",
)


@dataclass(frozen=True, eq=False)
class Distribution:
    """A pattern has a bit for each stage. Its highest bit says that the string is a solution."""

    patterns: Patterns
    chances: NDArray[np.float64]  # of measuring a string of each pattern
    method: str

    @property
    def solving(self) -> range:
        return range(len(self.chances) // 2, len(self.chances))

    @property
    def marked(self) -> int:
        return round(float(self.patterns.counts[self.solving].sum()))

    @property
    def success(self) -> float:
        return min(float(self.chances[self.solving].sum()), 1.0)

    def chance_of_one(self, pattern: int) -> float:
        """The strings of one pattern are equally likely."""
        return float(self.chances[pattern] / self.patterns.counts[pattern])

    def measure(self, shots: int, random: np.random.Generator) -> dict[int, dict[str, int]]:
        """The shots by pattern, and by string."""
        times = random.multinomial(shots, self.chances / self.chances.sum())
        drawn = np.flatnonzero(times).tolist()
        return {pattern: self.patterns.shots(pattern, times[pattern], random) for pattern in drawn}


def simulate(task: Task, compilation: Compilation) -> Distribution:
    logic, scheduler, weights = compilation.logic, compilation.options.scheduler, _weights(task)
    criteria = with_full_criterion(task, [stage.criterion for stage in compilation.plan.stages])
    if weights <= SWEPT_WEIGHTS.most:
        markers, places = oracle_markers(logic, scheduler is not None)
        seconds = sum(oracle.seconds for oracle in markers) * 2**weights
        is_slow = seconds > _SWEPT_UNPROVED and scheduler is None
        if not (is_slow and proof(compilation, seconds / 2).proved):
            if len(criteria) > len(markers):  # a measured string is scored classically
                model = marker(task).task
                in_order = model.renumbered(range(len(model.neurons)), places, weights)
                markers.append(ModelMarker(in_order))
            swept = sweep_patterns(markers, places, scheduler)
            return Distribution(swept, pattern_chances(logic, swept.counts), CIRCUIT_SWEEP)
    elif not (verdict := proof(compilation)).proved:
        raise error(
            f"a search of {weights} weights is simulated from its model, which needs a proof that "
            f"the circuit agrees with it: {verdict.reason}",
            task.span,
            "`qbnn verify` says more; `qbnn train` gives weights without a proof, by annealing",
        )
    patterns, method = _from_model(task, criteria, compilation.options.seed)
    return Distribution(patterns, pattern_chances(logic, patterns.counts), model_method(method))


def products(task: Task) -> int:
    """What the size of an oracle grows with, known before it is compiled."""
    connections = sum(len(neuron.inputs) for neuron in task.network.neurons if neuron.positions)
    return connections * len(distinct_rows(task.dataset.inputs))


def proof(compilation: Compilation, seconds: float = PROOF_SECONDS) -> "Verdict":
    from qbnn_ir.workflows.verify.command import verify_compilation

    check_deadline()
    limit = min(seconds, PROOF_SECONDS, seconds_left())
    return verify_compilation(compilation, time_limit=max(limit, 0.01), sample=False)


def with_full_criterion(task: Task, criteria: list[Criterion]) -> list[Criterion]:
    return criteria if criteria[-1:] == [task.criterion] else [*criteria, task.criterion]


def model_method(how: str) -> str:
    return f"{how} of the model, with the circuit proved"


def _from_model(task: Task, criteria: list[Criterion], seed: int) -> tuple[Patterns, str]:
    if len(criteria) > 1 and _weights(task) <= SWEPT_WEIGHTS.most:
        return sweep_model(task, criteria), SWEEP
    count = count_strings(task, None, seed)
    patterns = sampled_patterns(
        task, criteria, count, lambda: first_estimate(marker(task).task, seed)
    )
    is_mixed = count.exact and not patterns.exact
    return patterns, f"{count.method} and a weighted sample" if is_mixed else count.method


def _weights(task: Task) -> int:
    return task.network.weight_count
