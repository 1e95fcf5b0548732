"""Runs the tries of a training on a backend, one shot each, and counts their gates."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from qbnn_ir.analysis.cost import count
from qbnn_ir.analysis.counts import Counts
from qbnn_ir.classical import scoring
from qbnn_ir.classical.counting import ESTIMATE, SWEEP, Count, count_exactly, uniform_strings
from qbnn_ir.classical.estimation import Estimate, first_estimate
from qbnn_ir.classical.exhaustive import ModelMarker, marker
from qbnn_ir.classical.patterns import QUICKLY_SWEPT_WEIGHTS, Patterns, sampled_patterns
from qbnn_ir.ir.nodes import Oracle, Reflection
from qbnn_ir.model.plan import SearchPlan, Stage
from qbnn_ir.model.strings import to_text
from qbnn_ir.model.task import Criterion, Task
from qbnn_ir.options import Options
from qbnn_ir.pipeline import Compilation, compile_job
from qbnn_ir.sim.grover import after_stage
from qbnn_ir.sim.sweep.marked import DIRECT_WEIGHTS, oracle_markers, sweep_seconds
from qbnn_ir.sim.sweep.patterns import Marker, sweep_patterns
from qbnn_ir.support.deadline import check_deadline, seconds_left
from qbnn_ir.support.limits import SWEPT_WEIGHTS
from qbnn_ir.workflows.grover.native import CIRCUIT_SWEEP, Distribution, model_method, proof
from qbnn_ir.workflows.grover.sampler import NATIVE, measure

_QUICK_COUNT, _SLOW_COUNT = 3, 40  # seconds, as forecast
_SWEPT_UNPROVED = 3
_SAMPLE_ERROR = 0.25  # the most, in a count that the weighted sample gives


class CannotSimulate(Exception):
    """Its text says why."""


class Shot(NamedTuple):
    text: str | None  # None stands for an unmarked string, where no string is marked
    cx: int
    oracle_calls: int


@dataclass(frozen=True, eq=False)
class _Part:
    """One stage's oracle and diffuser, compiled as a search of their own."""

    compilation: Compilation

    @cached_property
    def counts(self) -> Counts:
        return self._counted(Oracle)

    @cached_property
    def diffuser(self) -> Counts:
        return self._counted(Reflection)

    @cached_property
    def marker(self) -> Marker:
        """The compiled oracle, or the model where a proof is quicker than sweeping that."""
        task, (stage,) = self.compilation.job, self.compilation.plan.stages
        assert isinstance(task, Task)
        if self.sweep_seconds > _SWEPT_UNPROVED and not self.doubt:
            return marker(task, stage.criterion)
        return oracle_markers(self.compilation.logic, in_order=True)[0][0]

    @cached_property
    def sweep_seconds(self) -> float:
        weight_count = self.compilation.logic.weight_count
        return sweep_seconds(self.counts.cx, weight_count) if weight_count > DIRECT_WEIGHTS else 0

    @cached_property
    def doubt(self) -> str | None:
        """Why it is not proved, if it is not."""
        verdict = proof(self.compilation, min(max(self.sweep_seconds, 1), _SLOW_COUNT))
        check_deadline()
        return None if verdict.proved else str(verdict.reason)

    def _counted(self, kind: type[Oracle | Reflection]) -> Counts:
        program = self.compilation.program
        return count(replace(program, body=program.parts(kind)[0]))


@dataclass
class Machine:
    """What it learns by simulating stays here. A planner gets only prices and measured strings."""

    task: Task
    options: Options
    backend: Any
    yes: bool
    random: np.random.Generator
    methods: dict[str, bool] = field(default_factory=dict)  # those used, and whether each is exact

    def __post_init__(self) -> None:
        self._part = lru_cache(16)(self._compile_part)
        self._patterns = lru_cache(2)(self._count_patterns)
        self.marked = lru_cache(None)(self._count_marked)

    def price(self, criterion: Criterion) -> float:
        part = self._part(criterion)
        gates = (part.counts, part.diffuser)
        return sum(
            g.t_gates + g.rotations if self.options.objective == "t" else g.cx for g in gates
        )

    def shoot(self, task: Task, stages: Sequence[Stage]) -> Shot:
        """`task` marks the strings that are better than the best so far."""
        plan = SearchPlan(tuple(stage for stage in stages if stage.iterations))
        if not plan.stages:  # a guess needs no circuit
            return Shot(to_text(uniform_strings(self._weights, 1, self.random))[0], 0, 0)
        calls = _nested(plan.stages, [1] * len(plan.stages))
        if self.backend != NATIVE:
            return self.run(compile_job(task, self.options, plan))
        return Shot(self._simulated(task, plan.stages), self._cx(task, plan), calls)

    def run(self, compilation: Compilation) -> Shot:
        """One shot of a search that is compiled whole."""
        assert isinstance(compilation.job, Task)
        outcome = measure(compilation.job, compilation, self.backend, 1, self.random, yes=self.yes)
        self.methods[outcome.method] = outcome.exact
        stages = compilation.plan.stages
        calls = _nested(stages, [1] * len(stages))
        return Shot(next(iter(outcome.counts)), count(compilation.program).cx, calls)

    @property
    def _weights(self) -> int:
        return self.task.network.weight_count

    def _compile_part(self, criterion: Criterion) -> _Part:
        task = self.task
        if len(criterion.rows) == len(task.dataset):
            task = replace(task, min_correct=criterion.minimums[0])
        return _Part(compile_job(task, self.options, SearchPlan((Stage(criterion, 1),))))

    def _cx(self, task: Task, plan: SearchPlan) -> int:
        if self.options.device is not None:  # the parts are routed together
            return count(compile_job(task, self.options, plan).program).cx
        parts = [self._part(stage.criterion) for stage in plan.stages]
        diffuser = min(part.diffuser.cx for part in parts)  # it has the widest oracle's ancillas
        return _nested(plan.stages, [part.counts.cx + diffuser for part in parts])

    def _simulated(self, task: Task, stages: tuple[Stage, ...]) -> str | None:
        if stages[-1].criterion == task.criterion and not self.marked(task.min_correct).marked:
            return None  # no circuit can give a better string, so none need be simulated
        criteria = tuple(stage.criterion for stage in stages)
        patterns, method = self._patterns(task.min_correct, criteria)
        self.methods[method] = patterns.exact
        chances = patterns.counts / 2.0**self._weights
        for bit, stage in enumerate(stages):
            chances = after_stage(
                chances, np.arange(len(chances)) >> bit & 1 == 1, stage.iterations
            )
        (shots,) = Distribution(patterns, chances, method).measure(1, self.random).values()
        return next(iter(shots))

    def _count_patterns(self, score: int, criteria: tuple[Criterion, ...]) -> tuple[Patterns, str]:
        task, scheduler = replace(self.task, min_correct=score), self.options.scheduler
        parts = [self._part(criterion) for criterion in criteria]
        if self._weights <= (SWEPT_WEIGHTS.most if scheduler else QUICKLY_SWEPT_WEIGHTS):
            return self._swept(parts)
        if doubt := next((part.doubt for part in parts if part.doubt), None):
            is_slow = sum(part.sweep_seconds for part in parts) > _patience()
            if is_slow or self._weights > SWEPT_WEIGHTS.most:
                raise CannotSimulate(f"an oracle was not proved: {doubt}")
            return self._swept(parts)
        marked = self.marked(score)
        patterns = sampled_patterns(task, criteria, marked, self._sample)
        return patterns, model_method(marked.method if patterns.exact else ESTIMATE)

    def _swept(self, parts: list[_Part]) -> tuple[Patterns, str]:
        markers = [part.marker for part in parts]
        swept = sweep_patterns(markers, range(self._weights), self.options.scheduler)
        reads_model = any(isinstance(test, ModelMarker) for test in markers)
        return swept, model_method(SWEEP) if reads_model else CIRCUIT_SWEEP

    def _sample(self) -> Estimate:
        """One weighted sample, cooled all the way to the best strings, serves every score."""
        perfect = replace(self.task, min_correct=marker(self.task).task.reachable)
        return first_estimate(marker(perfect).task, self.options.seed)

    def _count_marked(self, score: int) -> Count:
        task, scheduler = replace(self.task, min_correct=score), self.options.scheduler
        if self._weights <= QUICKLY_SWEPT_WEIGHTS:
            return count_exactly(task, np.inf, scheduler) or self._no_count()
        sample = self._sample()
        members = scoring.passes(marker(task).task, sample.strings)
        share, error = sample.share_of(members)
        marked = max(round(min(share, 1) * 2.0**self._weights), 1)
        draw = partial(sample.draw, members)
        rough = Count(marked, False, marked * error, ESTIMATE, draw) if share else None
        if rough and error <= _SAMPLE_ERROR:
            return rough
        found = count_exactly(task, _QUICK_COUNT, scheduler) or rough
        return found or count_exactly(task, _patience(), scheduler) or self._no_count()

    def _no_count(self) -> Count:
        raise CannotSimulate(f"the best of 2^{self._weights} strings are too slow to count")


def _patience() -> float:
    """The seconds that one count may take: a time limit replaces the default."""
    return _SLOW_COUNT if np.isinf(seconds_left()) else seconds_left()


def _nested(stages: Sequence[Stage], prices: Sequence[int]) -> int:
    """A stage of k iterations runs all that is inside it 2k + 1 times."""
    total = 0
    for stage, price in zip(stages, prices, strict=True):
        total = (2 * stage.iterations + 1) * total + stage.iterations * price
    return total
