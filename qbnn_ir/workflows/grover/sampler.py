"""Measuring a compiled search on any backend, and scoring the strings that come out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qbnn_ir.classical import scoring
from qbnn_ir.classical.exhaustive import marker, sweep_model
from qbnn_ir.model.strings import from_numbers, from_text, to_text
from qbnn_ir.model.task import Task
from qbnn_ir.options import CompileOptions
from qbnn_ir.pipeline import Compilation
from qbnn_ir.workflows.grover.native import simulate

NATIVE = "native"
_SCORED_AT_ONCE = 1 << 16


class Outcome(NamedTuple):
    counts: dict[str, int]
    success_probability: float
    probabilities: dict[str, float]  # of each marked string that was measured, and some more
    exact: bool  # or else the probabilities are estimates or frequencies
    method: str
    marked: int | None = None  # if the backend counted them


def measure(
    task: Task,
    compilation: Compilation,
    backend: Any,
    shots: int,
    random: np.random.Generator,
    *,
    listed: int = 0,
    yes: bool = False,
) -> Outcome:
    """A simulator also gives the probabilities of up to `listed` of the likeliest solutions."""
    if backend == NATIVE:
        return _native(task, compilation, shots, random, listed)
    if not is_noisy(backend):
        return _simulated(task, compilation, backend, shots, random, listed)
    from qbnn_ir.workflows.execution import backends

    seed = int(random.integers(2**31))
    counts = backends.sample(compilation.program, backend, shots, seed, yes=yes)
    shots = sum(counts.values())
    frequencies = {text: counts[text] / shots for text in marked_scores(task, list(counts))}
    hits = sum(counts[text] for text in frequencies)
    return Outcome(counts, hits / shots, frequencies, False, "shots on a device")


def is_noisy(backend: Any) -> bool:
    """Whether it is a device, or an SDK's backend object, which may model one."""
    if backend == NATIVE:
        return False
    from qbnn_ir.workflows.execution.backends import is_simulator

    return not is_simulator(backend)


def suited(options: CompileOptions, backend: Any) -> CompileOptions:
    """An SDK's simulator doubles its time with each qubit, so by default it gets the fewest."""
    is_chosen = options.get("max_qubits") or options.get("objective", "cx") != "cx"
    if backend == NATIVE or is_chosen or is_noisy(backend):
        return options
    return {**options, "objective": "qubits"}


def check_backend(backend: Any) -> None:
    """Refuse at once, before anything is compiled."""
    if backend != NATIVE:
        from qbnn_ir import targets

        targets.owner(backend, "sample_on" if is_noisy(backend) else "probabilities")


def marked_scores(task: Task, texts: Sequence[str]) -> dict[str, int]:
    """The scores of those strings that meet every goal, checked classically."""
    model = marker(replace(task, min_correct=0)).task
    found: dict[str, int] = {}
    for start in range(0, len(texts), _SCORED_AT_ONCE):
        batch = texts[start : start + _SCORED_AT_ONCE]
        scores = scoring.scores(model, from_text(batch)).tolist()
        found |= {t: s for t, s in zip(batch, scores, strict=True) if s >= task.min_correct}
    return found


def _native(
    task: Task, compilation: Compilation, shots: int, random: np.random.Generator, listed: int
) -> Outcome:
    distribution = simulate(replace(task, solutions=None), compilation)
    patterns, measured = distribution.patterns, distribution.measure(shots, random)
    probabilities: dict[str, float] = {}
    occupied = (pattern for pattern in distribution.solving if patterns.counts[pattern])
    for pattern in sorted(occupied, key=distribution.chance_of_one, reverse=True):
        more = patterns.some(pattern, listed) if listed > 0 else []
        texts, listed = [*measured.get(pattern, ()), *more], listed - len(more)
        probabilities |= dict.fromkeys(texts, distribution.chance_of_one(pattern))
    counts = {text: times for part in measured.values() for text, times in part.items()}
    success, marked = distribution.success, distribution.marked
    return Outcome(counts, success, probabilities, patterns.exact, distribution.method, marked)


def _simulated(
    task: Task,
    compilation: Compilation,
    backend: str,
    shots: int,
    random: np.random.Generator,
    listed: int,
) -> Outcome:
    from qbnn_ir.workflows.execution import backends

    chances, width = backends.probabilities(compilation.program, backend), task.network.weight_count
    times = random.multinomial(shots, chances / chances.sum())
    texts = to_text(from_numbers(np.flatnonzero(times), width))
    swept = sweep_model(task, [task.criterion])
    marked = swept.strings(range(swept.counts[1]), 1) @ (1 << np.arange(width))
    likeliest = marked[np.argsort(-chances[marked].round(12), kind="stable")[:listed]]
    shown = np.union1d(likeliest, marked[times[marked] > 0])
    return Outcome(
        dict(zip(texts, times[times > 0].tolist(), strict=True)),
        min(float(chances[marked].sum()), 1.0),
        dict(zip(to_text(from_numbers(shown, width)), chances[shown].tolist(), strict=True)),
        True,
        f"{backend}'s simulator",
        len(marked),
    )
