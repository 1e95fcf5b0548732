"""Training's plans: what they may look at, and whether their bound is true."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from benchmarks.networks import noisy_task
from qbnn_ir.classical import scoring
from qbnn_ir.classical.exhaustive import ModelMarker, sweep_model
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string
from qbnn_ir.planning.blind.certificate import design_certificate
from qbnn_ir.planning.blind.confidence import chernoff_limit
from qbnn_ir.planning.blind.tries import StagedTries
from qbnn_ir.planning.sample import sample_limit
from qbnn_ir.sim.grover import after_stage
from qbnn_ir.sim.unknown_count import FOUND, limit_for


def price(rows):
    return 100 * rows + 200


@pytest.mark.parametrize("share", [1e-6, 1e-3, 0.02, 0.3])
def test_a_try_at_the_limit_finds_any_larger_share_often_enough(share):
    angles = np.linspace(np.arcsin(share**0.5), np.pi / 2, 5000)
    turns = 2 * np.arange(limit_for(share))[:, None] + 1
    assert (np.sin(turns * angles) ** 2).mean(axis=0).min() >= FOUND


@pytest.mark.parametrize("mean", [0.001, 0.05, 0.5])
def test_confidence_limits_fail_no_more_often_than_they_may(mean):
    seen = np.random.default_rng(0).binomial(500, mean, 2000) / 500
    limits = np.array([[chernoff_limit(x, 3 / 500, end) for end in (0.0, 1.0)] for x in seen])
    assert max(np.mean(limits[:, 0] > mean), np.mean(limits[:, 1] < mean)) < np.exp(-3)


@pytest.mark.parametrize(("shape", "weighted"), [((16, 1), False), ((7, 2, 1), True)])
def test_a_certificate_finds_a_better_string_as_often_as_it_claims(shape, weighted):
    """The exact chance of each try, for the hardest case: only the best strings are better."""
    task, random = noisy_task(shape, 100, 0.06), np.random.default_rng(0)
    if weighted:
        task = replace(task, dataset=replace(task.dataset, points=random.integers(2, 4, 100)))
    task = replace(task, min_correct=int(reference.scores(task, every_string(16)).max()))
    pilot, sample = np.split(random.integers(0, 2, (1024, 16), np.uint8), [128])
    certificate = design_certificate(task, pilot, len(sample), price, 1e-3)
    assert certificate.shapes
    assert certificate.survival < 1

    found = []
    for stages, doubt in (pair for _ in range(5) for pair in certificate.tries(sample, random)):
        chances = sweep_model(task, [stage.criterion for stage in stages]).counts / 2**16
        for bit, stage in enumerate(stages):
            passes = np.arange(len(chances)) >> bit & 1 == 1
            chances = after_stage(chances, passes, stage.iterations)
        found.append(chances[passes].sum())
        last_doubt = doubt
    assert np.mean(found) >= FOUND * certificate.survival
    assert (1 - np.mean(found)) ** (len(found) / 5) < last_doubt <= 1e-3


def test_the_plans_score_no_more_strings_than_the_rule_allows(monkeypatch):
    task, scored = noisy_task((18, 1), 100, 0.05), set()

    def spy(real, model, strings, *rest):
        scored.update(map(bytes, strings))
        return real(model, strings, *rest)

    for module, name in (reference, "predict"), (scoring, "passes"), (scoring, "lost_points"):
        monkeypatch.setattr(module, name, partial(spy, getattr(module, name)))
    monkeypatch.delattr(ModelMarker, "__call__")  # no sweep
    tries = StagedTries(task, lambda c: price(len(c.rows)), 1e-3, np.random.default_rng(0))
    planned = list(tries(replace(task, min_correct=96), None))
    assert planned[-1].doubt <= 1e-3
    assert len(planned[-1].stages) > 1
    assert 0 < len(scored) <= sample_limit(18)
