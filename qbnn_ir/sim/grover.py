"""Amplitude amplification in closed form.

A stage never leaves the plane of two vectors: the part of its starting state that its oracle marks,
and the rest. So it only scales the chances of the strings in each part.
"""

import cmath
import math
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.angles import PI, Angle, as_angle, evaluate
from qbnn_ir.ir.blocks import Diffuser
from qbnn_ir.ir.nodes import Gate, Readout
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import Limit

SIMULATED_ITERATIONS = Limit(
    "iterations to simulate", 10**9, "`iterations = auto` takes the best count"
)


def best_iterations(marked: int, weight_count: int) -> int:
    """The count at which the chance of success first peaks."""
    if marked == 0 or 2 * marked >= 1 << weight_count:
        return 0
    return math.floor(_quarter_turn(marked, weight_count))


def exact_schedule(marked: int, weight_count: int) -> tuple[int, Angle]:
    """The iterations, and the phase for both oracle and diffuser, that succeed with certainty.

    This is Long's phase matching: round the count up, and shorten each step to fit.
    """
    if marked in (0, 1 << weight_count):
        return 0, PI
    quarter_turn = _quarter_turn(marked, weight_count)
    iterations = math.ceil(quarter_turn - Fraction(1, 2) - Fraction(1, 10**9))
    wanted, given = Fraction(math.pi) / (4 * iterations + 2), Fraction(math.pi) / 4 / quarter_turn
    ratio = float(wanted / given) * _sinc(float(wanted)) / _sinc(float(given))
    return iterations, PI if ratio > 1 - 1e-14 else as_angle(2 * math.asin(ratio))


def grover_success(marked: int, weight_count: int, iterations: int, angle: Angle = PI) -> float:
    """The chance that a plain search measures a marked string, for a space of any size."""
    if not marked:
        return 0.0
    if angle != PI:  # only `exact_schedule` gives another angle
        return 1.0
    turns = (2 * iterations + 1) / _quarter_turn(marked, weight_count) / 4
    return math.sin(math.pi * float(turns % 1)) ** 2


def amplified(share: float, iterations: int, angle: Angle = PI) -> float:
    """The marked strings' share of the probability after a stage, from their share before it."""
    share = min(max(share, 0.0), 1.0)
    if angle == PI:
        return math.sin((2 * iterations + 1) * math.asin(math.sqrt(share))) ** 2
    start, phase = np.sqrt([share, 1 - share]), cmath.exp(1j * evaluate(angle))
    step = (np.eye(2) - (1 - phase) * np.outer(start, start)) @ np.diag([phase, 1])
    good, bad = abs(np.linalg.matrix_power(step, iterations) @ start) ** 2
    return float(good / (good + bad))


def after_stage(
    chances: NDArray[np.float64], passes: NDArray[np.bool_], iterations: int, angle: Angle = PI
) -> NDArray[np.float64]:
    """The chances of some classes of strings after a stage whose oracle marks those that pass."""
    good, bad = chances[passes].sum(), chances[~passes].sum()
    if not (good and bad):
        return chances
    share = amplified(good, iterations, angle)
    return np.asarray(chances * np.where(passes, share / good, (1 - share) / bad))


def pattern_chances(logic: Program, counts: ArrayLike) -> NDArray[np.float64]:
    """The chance of measuring a string of each pattern, from the number of strings that have it.

    Bit `i` of a pattern says whether the oracle of stage `i` marks the string. Higher bits are the
    caller's. A search that would leave the plane, by another start or reflection, is refused.
    """
    search, weights = logic.search, tuple(range(logic.weight_count))
    uniform = [Gate("h", (weight,)) for weight in weights]
    if (
        search is None
        or [part for part, _ in logic.runs()[len(search.runs()) :]] != logic.parts(Readout)
        or sorted(unroll(search.preparation)) != uniform
        or any(s.reflection.body != Diffuser(weights, s.oracle.angle) for s in search.stages)
    ):
        raise error(f"'{logic.name}' is not a whole Grover search")
    chances = np.asarray(counts, np.float64) / 2.0**logic.weight_count
    patterns = np.arange(len(chances))
    for bit, stage in enumerate(search.stages):
        SIMULATED_ITERATIONS.check(stage.iterations)
        passes = patterns >> bit & 1 == 1
        chances = after_stage(chances, passes, stage.iterations, stage.oracle.angle)
    return chances


def _quarter_turn(marked: int, weight_count: int) -> Fraction:
    """`pi / (4 theta)`, where `sin(theta)^2` is the share marked, for a space of any size."""
    inverse_sine = Fraction(math.isqrt((1 << weight_count + 128) // marked), 1 << 64)
    return Fraction(math.pi / 4 * _sinc(math.asin(1 / inverse_sine))) * inverse_sine


def _sinc(angle: float) -> float:
    return math.sin(angle) / angle if angle else 1.0
