"""Checking the parts of a search on weight strings: all of them, or a hard sample."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.ir.program import DIFFUSER, ORACLE, PREPARE
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.strings import from_numbers
from qbnn_ir.model.task import Task
from qbnn_ir.sim.clusters.indexing import Reals
from qbnn_ir.sim.clusters.unitaries import Steps
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.workflows.verify.phase_check import PhaseCheck
from qbnn_ir.workflows.verify.result import Verdict
from qbnn_ir.workflows.verify.sampling import distinct, margins, near_threshold, near_zero, products

_AFFORDABLE = 2**31  # strings times the steps and products for each: several seconds
_BATCH = 2**15  # a string's case must fit 16 bits
_SUBJECTS = {
    PREPARE: "the preparation, followed by H on every weight,",
    ORACLE: "the oracle",
    DIFFUSER: "the diffuser, between H on every weight,",
}


@dataclass(frozen=True, eq=False)
class Verifier:
    task: Task
    angle: float  # the phase of a marked string
    exhaustive: bool  # whatever it costs
    samples: int
    include: Bits
    seed: int

    def phases(self, name: str, strings: Bits) -> Reals:
        """What a part should do to each string."""
        return np.where(self._margins(name, strings) >= 0, self.angle, 0.0)

    def check(self, parts: Iterable[tuple[str, Steps]]) -> Verdict:
        """The first fault in any part; or else the first doubt; or else a pass."""
        verdicts: list[tuple[str, Verdict]] = []
        for name, circuit in parts:
            if (verdict := self._check_part(name, circuit.fused())).ok is False:
                return verdict
            verdicts.append((name, verdict))
        if doubts := [verdict for _, verdict in verdicts if not verdict.ok]:
            return doubts[0]
        what = "the oracle gives" if len(verdicts) == 1 else "the oracle and the diffuser give"
        return replace(
            next(verdict for name, verdict in verdicts if name == ORACLE),
            exhaustive=all(verdict.exhaustive for name, verdict in verdicts if name != PREPARE),
            reason=f"{what} the right signs, no other phase, and clean ancillas",
        )

    def _margins(self, name: str, strings: Bits) -> NDArray[np.int64]:
        """Between H gates, the diffuser is an oracle that marks only the string of zeros."""
        if name == ORACLE:
            return margins(self.task, strings)
        return np.asarray(-strings.sum(axis=1, dtype=np.int64))

    def _check_part(self, name: str, circuit: Steps) -> Verdict:
        sample = self._sample(name, circuit)
        space = 2**self.task.network.weight_count
        total = space if sample is None else len(sample)
        check, finding = PhaseCheck(circuit), None
        checked = marked = borderline = 0
        with progress_bar(f"verifying the {name}", total, " strings") as bar:
            for strings in self._batches(sample, total, circuit):
                margin = self._margins(name, strings)
                checked += len(strings) - 1
                marked += int(np.sum(margin[1:] >= 0))
                borderline += int(np.isin(margin[1:], (-1, 0)).sum())
                if finding := check(strings, np.where(margin >= 0, self.angle, 0.0)):
                    break
                bar.update(len(strings) - 1)
        tally = Verdict(True, checked == space, checked, marked=marked, borderline=borderline)
        if finding:
            ok = None if finding.string is None else False
            reason = f"{_SUBJECTS[name]} {finding.what}"
            exhaustive = tally.exhaustive and ok is not None
            return replace(
                tally, ok=ok, exhaustive=exhaustive, counterexample=finding.string, reason=reason
            )
        marks_all = not any(goal.minimum for goal in self.task.goals)
        if name == ORACLE and checked < space and marked in (0, checked) and not marks_all:
            reason = (
                f"no fault in {checked:,} weight strings, but a search found none that is "
                f"{'unmarked' if marked else 'marked'}, so an empty circuit would do as well; "
                "name one with --include, move --min-correct, or ask for --exhaustive"
            )
            return replace(tally, ok=None, reason=reason)
        return tally

    def _sample(self, name: str, circuit: Steps) -> Bits | None:
        """None stands for every string."""
        width = self.task.network.weight_count
        if name == PREPARE:
            return np.zeros((1, width), np.uint8)
        work = len(circuit.steps) + (products(self.task) if name == ORACLE else 0) + 200
        if self.exhaustive or 2**width <= max(self.samples, _AFFORDABLE // work):
            return None
        random = np.random.default_rng(self.seed)
        if name == DIFFUSER:
            strings = near_zero(width, self.samples, random)
        else:
            strings = near_threshold(self.task, self.samples, self.include, random)
        return strings[distinct(np.packbits(strings, axis=1))]

    def _batches(self, sample: Bits | None, total: int, circuit: Steps) -> Iterator[Bits]:
        """Each starts with an extra copy of the first string, to which its phases are relative."""
        width = self.task.network.weight_count
        size = min(_BATCH, 2**26 // (circuit.wire_count - len(circuit.records)) + 1)
        for start in range(0, total, size):
            numbers = np.append(0, np.arange(start, min(start + size, total)))
            yield from_numbers(numbers, width) if sample is None else sample[numbers]
