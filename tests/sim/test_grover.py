import itertools
import math

import numpy as np
import pytest

from qbnn_ir.angles import PI, as_angle, evaluate
from qbnn_ir.ir.blocks import Diffuser
from qbnn_ir.ir.controls import layer
from qbnn_ir.ir.nodes import Repeat, Section, gate, seq
from qbnn_ir.ir.program import MEASURE, ORACLE, PREPARE, Program
from qbnn_ir.sim.grover import best_iterations, exact_schedule, success_probability
from qbnn_ir.sim.unknown_count import Misses, iteration_limits
from qbnn_ir.support.diagnostics import QbnnError

WEIGHTS = (0, 1, 2, 3, 4)
ORACLE_SECTION = Section(ORACLE, gate("z", 0))


def search(loop, prepared=WEIGHTS):
    body = seq(Section(PREPARE, layer("h", prepared)), loop, Section(MEASURE, seq()))
    return Program("search", 5, body, 5)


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
        program = search(Repeat(count, seq(ORACLE_SECTION, Diffuser(WEIGHTS, angle))))
        expected = amplified(marked, count, angle)
        assert success_probability(program, marked, angle) == pytest.approx(expected)


@pytest.mark.parametrize(
    "program",
    [
        search(seq(ORACLE_SECTION, Diffuser(WEIGHTS[1:]))),
        search(seq(ORACLE_SECTION, gate("x", 0))),
        search(seq(ORACLE_SECTION, Section(ORACLE, gate("z", 1)))),
        search(ORACLE_SECTION, prepared=WEIGHTS[1:]),
    ],
)
def test_the_closed_form_is_not_used_outside_the_plane(program):
    with pytest.raises(QbnnError, match="not a whole Grover search"):
        success_probability(program, 1)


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
