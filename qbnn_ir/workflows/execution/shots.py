"""Expectations from shots: what to measure, and what the counts then say."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from qbnn_ir.angles import evaluate
from qbnn_ir.ir.nodes import Readout, Seq, gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.circuit import onto_z
from qbnn_ir.model.strings import from_text
from qbnn_ir.targets.protocol import Counts, Floats

Parity: TypeAlias = tuple[int, float, list[int]]  # an observable, a factor, the bits of a parity


class Estimate(NamedTuple):
    """Both have shape (rows, observables)."""

    values: Floats
    errors: Floats | None  # standard errors; None when the values are exact


class Setting(NamedTuple):
    """One measurement basis, and the terms that it serves."""

    letters: dict[int, str]
    terms: list[Parity]

    def measuring(self, program: Program) -> Program:
        turns = onto_z(tuple(self.letters.items()))
        reads = Readout(Seq(tuple(gate("measure", q) for q in range(program.width))))
        body = seq(program.body, turns, reads)
        return replace(program, body=body, weight_count=program.width, observables=(), readout=())


def settings(program: Program) -> list[Setting]:
    """Terms that agree on every qubit that they share are read from the same shots."""
    found = [Setting({}, [])]
    for index, observable in enumerate(program.observables):
        for product, coefficient in observable.terms:
            fitting = (s for s in found if all(s.letters.get(q, p) == p for q, p in product))
            if (setting := next(fitting, None)) is None:
                found.append(setting := Setting({}, []))
            setting.letters.update(product)
            setting.terms.append((index, float(evaluate(coefficient)), [q for q, _ in product]))
    return found


def estimate(
    plan: Sequence[Sequence[Parity]], observable_count: int, counts: Sequence[Counts]
) -> Estimate:
    """`plan` has each setting's terms, and `counts` each setting's shots, row after row."""
    means, variances = np.zeros((2, len(counts) // len(plan), observable_count))
    for position, tallies in enumerate(counts):
        row, setting = divmod(position, len(plan))
        signs, shots = 1.0 - 2 * from_text(tallies), np.array(list(tallies.values()))
        outcomes = np.zeros((len(shots), observable_count))
        for observable, factor, bits in plan[setting]:
            outcomes[:, observable] += factor * signs[:, bits].prod(axis=1)
        mean = shots @ outcomes / shots.sum()
        means[row] += mean
        variances[row] += shots @ (outcomes - mean) ** 2 / (shots.sum() * (shots.sum() - 1))
    return Estimate(means, np.sqrt(variances))
