"""Deciding each piece: by proof if that can be had, and otherwise by running weight strings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.cost import count
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.dataset import Bits, distinct_rows
from qbnn_ir.model.strings import every_string, from_numbers, from_text
from qbnn_ir.proof.budget import TOLERANCE, Deadline
from qbnn_ir.proof.prover import Attempt, prove
from qbnn_ir.sim.clusters.unitaries import Steps, to_steps
from qbnn_ir.support.progress import progress_bar, working
from qbnn_ir.workflows.verify.phase_check import PhaseCheck, phase_of_zeros
from qbnn_ir.workflows.verify.pieces import Piece, claimed_margins, claimed_phases
from qbnn_ir.workflows.verify.result import Verdict
from qbnn_ir.workflows.verify.sampling import Sample, near_threshold, near_zero, products

MOST_GATES = 5_000_000  # to write out
_AFFORDABLE = 2**31  # strings times the steps and products for each: several seconds
_TALLIED = 2**27  # strings times products, to count the marked ones after a proof
_BATCH = 2**15  # a string's case must fit 16 bits
_COMPANIONS = 16  # random strings beside a suspect, so that the odd one out can be named
_METHODS = ("sample", "enumeration", "proof")


@dataclass(frozen=True, eq=False)
class Verifier:
    weights: int
    width: int
    deadline: Deadline  # for all the proofs together
    exhaustive: bool  # run every string, whatever it costs, and prove nothing
    samples: int  # 0 gives up where a sample would be needed
    include: Bits
    seed: int
    routed: bool = False

    def check(self, pieces: Sequence[Piece]) -> Verdict:
        """The first fault in any piece; or else the first doubt; or else a pass."""
        verdicts: list[Verdict] = []
        for piece in pieces:
            if (verdict := self._decide(piece)).ok is False:
                return verdict
            verdicts.append(verdict)
        if doubts := [verdict for verdict in verdicts if not verdict.ok]:
            return doubts[0]
        oracles = {p.claim.task: v for p, v in zip(pieces, verdicts, strict=True) if p.claim.task}
        weakest = min(reversed(verdicts), key=lambda v: _METHODS.index(v.method or "sample"))
        shown = [*oracles.values()][-1] if oracles else verdicts[0]
        if not weakest.exhaustive:
            shown = weakest if shown.exhaustive else shown
            return replace(shown, reason=f"no fault found in {shown.checked:,} strings")
        what = f"the {len(oracles)} oracles" if len(oracles) > 1 else "the oracle"
        what += " gives" if len(pieces) == 1 else " and the diffuser give"
        reason = f"{what} the right signs, no other phase, and clean ancillas"
        reason = reason if oracles else "it prepares every weight string alike, and has no oracle"
        return replace(shown, method=weakest.method, reason=reason)

    def _decide(self, piece: Piece) -> Verdict:
        gates = count(Program("", self.width, piece.body)).gates
        attempt = Attempt(False, obstacle="no proof was asked for")
        if not self.exhaustive:
            attempt = self._attempt(piece, gates)
        if attempt.proved:
            return self._with_global_phase(piece, self._proved(piece), attempt.phase, gates)
        if gates > MOST_GATES:
            reason = f"no proof, as {attempt.obstacle}, and {gates:,} gates are too many to run"
            return Verdict(None, reason=reason)
        circuit = to_steps(unroll(piece.body), self.width).fused()
        enumerable = self._is_enumerable(piece, len(circuit.steps))
        if attempt.suspect and not enumerable:
            # The proof's own counterexample counts only once the simulator has confirmed it.
            random = np.random.default_rng(self.seed)
            others = random.integers(0, 2, (_COMPANIONS, len(attempt.suspect)), np.uint8)
            strings = np.vstack([others, 0 * others[0], from_text([attempt.suspect])])
            if (verdict := self._run(piece, circuit, strings)).ok is False:
                return verdict
        if enumerable:
            verdict = self._run(piece, circuit, None)
        elif self.samples:
            verdict = replace(self._sampled(piece, circuit), unproved=attempt.obstacle)
        else:
            return Verdict(None, reason=f"{piece.name} was not proved: {attempt.obstacle}")
        return self._with_global_phase(piece, verdict, None, gates)

    def _attempt(self, piece: Piece, gates: int) -> Attempt:
        deadline = self.deadline
        if self._is_enumerable(piece, gates):  # which is a proof too, and sure to finish
            deadline = Deadline.after(min(deadline.remaining, 2 + gates / 20_000))
        with working(f"proving {piece.name.split(',')[0]}"):
            may_unroll = gates <= MOST_GATES
            return prove(piece.body, self.width, piece.claim, deadline, self.routed, may_unroll)

    def _is_enumerable(self, piece: Piece, steps: int) -> bool:
        work = steps + (products(piece.claim.task) if piece.claim.task else 0) + 200
        return self.exhaustive or 2**piece.claim.inputs <= max(self.samples, _AFFORDABLE // work)

    def _proved(self, piece: Piece) -> Verdict:
        task, space = piece.claim.task, 2**self.weights
        verdict = Verdict(True, True, space, marked=None, borderline=None, method="proof")
        if task is None or space * (products(task) + self.weights) > _TALLIED:
            return verdict
        margin = claimed_margins(piece.claim, every_string(self.weights))
        return replace(verdict, marked=_marked(margin), borderline=_borderline(margin))

    def _with_global_phase(
        self, piece: Piece, verdict: Verdict, phase: float | None, gates: int
    ) -> Verdict:
        """A control would turn a bare oracle's global phase into one that can be seen."""
        if piece.global_phase is None or not verdict.ok:
            return verdict
        if phase is None and gates <= MOST_GATES:
            zeros = np.zeros((1, piece.claim.inputs), np.uint8)
            phase = phase_of_zeros(to_steps(unroll(piece.body), self.width))
            phase = phase if phase is None else phase - claimed_phases(piece.claim, zeros)[0]
        stray = 0 if phase is None else math.remainder(phase - piece.global_phase, math.tau)
        if abs(stray) <= TOLERANCE:
            return verdict
        reason = f"{piece.name} leaves a global phase of {stray:.3g}"
        return replace(verdict, ok=False, counterexample="0" * self.weights, reason=reason)

    def _sampled(self, piece: Piece, circuit: Steps) -> Verdict:
        task, random = piece.claim.task, np.random.default_rng(self.seed)
        with working("choosing strings to check"):
            if task is None:
                sample = Sample(near_zero(self.weights, self.samples, random), True)
            else:
                sample = near_threshold(task, self.samples, self.include, random)
        strings = sample.strings[distinct_rows(sample.strings)]
        if piece.claim.inputs > self.weights:
            strings = np.vstack([np.insert(strings, self.weights, bit, axis=1) for bit in (1, 0)])
        verdict = self._run(piece, circuit, strings)
        if verdict.ok and not sample.is_telling:
            reason = (
                f"no fault in {verdict.checked:,} weight strings, but a search found none that is "
                f"{'unmarked' if verdict.marked else 'marked'}, so an empty circuit would do as "
                "well; name one with --include, move --min-correct, or ask for --exhaustive"
            )
            return replace(verdict, ok=None, reason=reason)
        return verdict

    def _run(self, piece: Piece, circuit: Steps, sample: Bits | None) -> Verdict:
        """Run a sample, or with None every string."""
        claim, check, finding = piece.claim, PhaseCheck(circuit, self.weights), None
        total = 2**claim.inputs if sample is None else len(sample)
        checked = marked = borderline = 0
        with progress_bar(f"running {piece.name.split(',')[0]}", total, " strings") as bar:
            for strings in _batches(sample, total, max(claim.inputs, self.weights), circuit):
                margin = claimed_margins(claim, strings)
                counted = margin[1:][strings[1:, self.weights :].all(axis=1)]
                checked += len(counted)
                marked, borderline = marked + _marked(counted), borderline + _borderline(counted)
                if finding := check(strings, np.where(margin >= 0, claim.angle, 0.0)):
                    break
                bar.update(len(strings) - 1)
        is_whole = sample is None and (not finding or checked == 2**self.weights)
        tally = Verdict(True, is_whole, checked, marked=marked, borderline=borderline)
        tally = replace(tally, method="enumeration" if sample is None else "sample")
        if finding is None:
            return tally
        reason = f"{piece.name} {finding.what}"
        if finding.string is None:
            return replace(tally, ok=None, exhaustive=False, reason=reason)
        string, control = finding.string[: self.weights], finding.string[self.weights :]
        reason += control and f", with qubit {self.weights} at {control}"
        return replace(tally, ok=False, counterexample=string, reason=reason)


def _batches(sample: Bits | None, total: int, inputs: int, circuit: Steps) -> Iterator[Bits]:
    """Each starts with an extra copy of the first string, to which its phases are relative."""
    size = min(_BATCH, 2**26 // (circuit.wire_count - len(circuit.records)) + 1)
    for start in range(0, total, size):
        numbers = np.append(0, np.arange(start, min(start + size, total)))
        yield from_numbers(numbers, inputs) if sample is None else sample[numbers]


def _marked(margin: NDArray[np.int64]) -> int:
    return int(np.sum(margin >= 0))


def _borderline(margin: NDArray[np.int64]) -> int:
    return int(np.isin(margin, (-1, 0)).sum())
