"""Measuring a compiled search on any backend, and scoring the strings that come out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.ir.parts import with_iterations
from qbnn_ir.model import reference
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.strings import from_numbers, from_text, to_text
from qbnn_ir.model.task import Task
from qbnn_ir.options import Options
from qbnn_ir.pipeline import Compilation, compile_job
from qbnn_ir.sim.grover import pattern_chances
from qbnn_ir.sim.sweep.marked import Sweep, sweep
from qbnn_ir.support.limits import SWEPT_WEIGHTS

NATIVE = "native"
_COUNTED_WEIGHTS = 32  # beside another backend, a sweep is a courtesy and must be quick
_SCORED_AT_ONCE = 1 << 22  # strings times rows


class Outcome(NamedTuple):
    counts: dict[str, int]
    success_probability: float
    probability: Callable[[str], float]  # of a marked string
    exact: bool  # or else the probabilities are frequencies


@dataclass(frozen=True)
class Search:
    """A compiled search on a backend. Its oracle is compiled and swept at most once."""

    task: Task
    compilation: Compilation
    backend: Any = NATIVE
    yes: bool = False
    _distributions: dict[int, NDArray[np.float64]] = field(default_factory=dict)

    @classmethod
    def for_score(
        cls, task: Task, score: int, options: Options, backend: Any = NATIVE, yes: bool = False
    ) -> "Search":
        """The same job with another threshold, for which no count of solutions is known."""
        task = replace(task, min_correct=score, iterations=1, solutions=None)
        options = replace(
            options, min_correct=None, iterations=None, solutions=None, exact_amplification=False
        )
        return cls(task, compile_job(task, options), backend, yes)

    @cached_property
    def sweep(self) -> Sweep:
        return sweep(self.compilation.logic, self.compilation.options.scheduler)

    @property
    def marked(self) -> int | None:
        affordable = self.backend == NATIVE or self.task.network.weight_count <= _COUNTED_WEIGHTS
        return self.sweep.count if affordable else self.compilation.marked

    def measure(self, iterations: int, shots: int, random: np.random.Generator) -> Outcome:
        if self.backend == NATIVE:
            return self._native(iterations, shots, random)
        from qbnn_ir.workflows.execution import backends

        program = with_iterations(self.compilation.program, iterations)
        if not backends.is_simulator(self.backend):
            seed = int(random.integers(2**31))
            return self._observed(backends.sample(program, self.backend, shots, seed, yes=self.yes))
        if iterations not in self._distributions:
            self._distributions[iterations] = backends.probabilities(program, self.backend)
        return self._drawn(self._distributions[iterations], shots, random)

    def _native(self, iterations: int, shots: int, random: np.random.Generator) -> Outcome:
        """All marked strings are equally likely, and so are all the others."""
        marked, logic = self.sweep.count, with_iterations(self.compilation.logic, iterations)
        success = float(pattern_chances(logic, [self.sweep.size - marked, marked])[1])
        hits = int(random.binomial(shots, success))
        counts: dict[str, int] = {}
        kinds = (True, hits, marked), (False, shots - hits, self.sweep.size - marked)
        for kind, draws, population in kinds:
            if draws:
                ranks, times = np.unique(random.integers(0, population, draws), return_counts=True)
                counts |= _counts(self.sweep.strings(ranks, kind), times)
        return Outcome(counts, success, lambda _: success / marked, exact=True)

    def _drawn(
        self, chances: NDArray[np.float64], shots: int, random: np.random.Generator
    ) -> Outcome:
        width = self.task.network.weight_count
        times = random.multinomial(shots, chances / chances.sum())
        counts = _counts(from_numbers(np.flatnonzero(times), width), times[times > 0])
        marked = self.sweep.strings(np.arange(self.sweep.count)) @ (1 << np.arange(width))
        success = min(float(chances[marked].sum()), 1.0)
        return Outcome(counts, success, lambda text: float(chances[int(text[::-1], 2)]), exact=True)

    def _observed(self, counts: dict[str, int]) -> Outcome:
        shots = sum(counts.values())
        hits = sum(counts[text] for text in marked_scores(self.task, list(counts)))
        return Outcome(counts, hits / shots, lambda text: counts.get(text, 0) / shots, exact=False)


def suited(options: dict[str, Any], backend: Any) -> dict[str, Any]:
    """An SDK's simulator doubles its time with each qubit, so by default it gets the fewest."""
    if backend == NATIVE or options.get("max_qubits") or options.get("objective", "cx") != "cx":
        return options
    from qbnn_ir.workflows.execution.backends import is_simulator

    return options | {"objective": "qubits"} if is_simulator(backend) else options


def check_backend(backend: Any, task: Task) -> None:
    """Refuse at once, before anything is compiled."""
    if backend == NATIVE:
        SWEPT_WEIGHTS.check(task.network.weight_count, task.span)
        return
    from qbnn_ir import targets
    from qbnn_ir.workflows.execution.backends import is_simulator

    targets.owner(backend, "probabilities" if is_simulator(backend) else "sample_on")


def marked_scores(task: Task, texts: Sequence[str]) -> dict[str, int]:
    """The scores of those strings that meet every goal, checked classically."""
    found: dict[str, int] = {}
    step, goals = max(_SCORED_AT_ONCE // len(task.dataset), 1), task.goals
    for start in range(0, len(texts), step):
        batch = texts[start : start + step]
        correct = reference.correct_rows(task.network, from_text(batch), task.dataset)
        scores = [correct @ goal.points for goal in goals]
        met = np.all([score >= goal.minimum for score, goal in zip(scores, goals, strict=True)], 0)
        found |= {
            t: score for t, score, ok in zip(batch, scores[0].tolist(), met, strict=True) if ok
        }
    return found


def _counts(strings: Bits, times: NDArray[np.int64]) -> dict[str, int]:
    return dict(zip(to_text(strings), times.tolist(), strict=True))
