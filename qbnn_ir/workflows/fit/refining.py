"""Least squares after mini-batches, in case a circuit can fit its data closely after all."""

from collections.abc import Iterator
from contextlib import suppress

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.workflows.fit.batches import Adam, Checkpoint
from qbnn_ir.workflows.fit.least_squares import levenberg_marquardt
from qbnn_ir.workflows.fit.objective import Point

_PATIENCE = 10  # steps without a better validation loss
_CLEARLY = 4  # times lower: among hundreds of points, some are a little lower by luck


def refine(adam: Adam, best: Checkpoint) -> Iterator[Checkpoint]:
    """The best after each step on from Adam's best point, for as long as validation gains."""
    stale = 0
    with suppress(Undefined):
        start = adam.training.at(best.point.parameters)
        for point in levenberg_marquardt(adam.training, adam.domain, start):
            latest = adam.check(point.parameters)
            best, stale = (latest, 0) if latest.merit < best.merit else (best, stale + 1)
            yield best
            if stale >= _PATIENCE:
                return


def challenge(adam: Adam, best: Checkpoint, points: Iterator[Point]) -> Iterator[Checkpoint]:
    """The best after each step of a search for an exact fit, which must validate clearly better."""
    last, to_beat = None, best.merit / _CLEARLY
    with suppress(Undefined):
        for point in points:
            if point is not last and (latest := adam.check(point.parameters)).merit < to_beat:
                best, to_beat = latest, latest.merit
            last = point
            yield best
