import itertools
import math

import numpy as np
import pytest

from qbnn_ir.angles import PI, as_angle, evaluate
from qbnn_ir.ir.blocks import Diffuser
from qbnn_ir.ir.controls import layer
from qbnn_ir.ir.nodes import Amplify, Oracle, Preparation, Readout, Reflection, gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.model.task import Criterion
from qbnn_ir.sim.grover import best_iterations, exact_schedule, grover_success, pattern_chances
from qbnn_ir.sim.unknown_count import Misses, iteration_limits
from qbnn_ir.support.diagnostics import QbnnError

WEIGHTS = (0, 1, 2, 3, 4)


def search(*counts, angle=PI, prepared=WEIGHTS, reflected=WEIGHTS, after=()):
    body = Preparation(layer("h", prepared))
    for count in counts:
        oracle = Oracle(gate("z", 0), criterion=Criterion((), (0,)), angle=angle)
        body = Amplify(body, oracle, Reflection(Diffuser(reflected, angle), angle=angle), count)
    return Program("search", 5, seq(body, *after, Readout(seq())), 5)


def amplified(marked, iterations, angle=PI):
    """On all 32 amplitudes."""
    phase, state = np.exp(1j * evaluate(angle)), np.full(32, 32**-0.5, complex)
    for _ in range(iterations):
        state[:marked] *= phase
        state -= (1 - phase) * state.mean()
    return np.sum(abs(state[:marked]) ** 2)


@pytest.mark.parametrize("angle", [PI, as_angle(1.3)])
def test_the_plane_gives_the_full_amplitudes(angle):
    for marked, count in itertools.product((0, 1, 7, 20, 32), (0, 1, 6)):
        chances = pattern_chances(search(count, angle=angle), [32 - marked, marked])
        assert chances[1] == pytest.approx(amplified(marked, count, angle))
        if angle == PI:
            assert grover_success(marked, 5, count) == pytest.approx(amplified(marked, count))


def test_nested_stages_give_the_full_amplitudes():
    patterns, counts = np.random.default_rng(1).integers(0, 8, 32), (1, 3, 2)
    state = np.full(32, 32**-0.5)
    for bit, count in enumerate(counts):
        start = state.copy()
        for _ in range(count):
            state = np.where(patterns >> bit & 1, -state, state)
            state = state - 2 * start * (start @ state)
    chances = pattern_chances(search(*counts), np.bincount(patterns, minlength=8))
    assert chances == pytest.approx(np.bincount(patterns, state**2, 8))


@pytest.mark.parametrize(
    "program",
    [
        search(1, reflected=WEIGHTS[1:]),
        search(1, after=[gate("x", 0)]),
        search(1, prepared=WEIGHTS[1:]),
        search(),
    ],
)
def test_the_closed_form_is_not_used_outside_the_plane(program):
    with pytest.raises(QbnnError, match="not a whole Grover search"):
        pattern_chances(program, [31, 1])


def test_best_iterations_is_the_first_peak():
    for marked in range(33):
        rises = (amplified(marked, n + 1) > amplified(marked, n) + 1e-9 for n in itertools.count())
        assert best_iterations(marked, 5) == len(list(itertools.takewhile(bool, rises)))
    assert best_iterations(4, 3002) / 2**1500 == pytest.approx(math.pi / 4)


def test_exact_amplification_is_certain():
    for marked in range(1, 33):
        iterations, angle = exact_schedule(marked, 5)
        assert amplified(marked, iterations, angle) == pytest.approx(1, abs=1e-12)
        assert iterations <= best_iterations(marked, 5) + 1
    assert exact_schedule(8, 5) == (1, PI)
    assert exact_schedule(4, 3002)[0] / 2**1500 == pytest.approx(math.pi / 4)


@pytest.mark.parametrize("weights", [1, 2, 6, 10, 13])
def test_the_chance_of_missing_covers_every_number_of_marked_strings(weights):
    angles = np.arcsin(np.sqrt(np.arange(1, 2**weights + 1) / 2**weights))
    misses, chances = Misses(weights), np.ones_like(angles)
    for limit in itertools.islice(iteration_limits(weights), 35):
        misses.add(limit)
        chances *= np.mean([np.cos((2 * j + 1) * angles) ** 2 for j in range(limit)], axis=0)
        assert misses.chance >= chances.max() - 1e-12
    assert misses.chance == pytest.approx(chances.max())
