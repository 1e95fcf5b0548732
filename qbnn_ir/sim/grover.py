"""Grover search in the plane that it never leaves: the marked strings, and the others."""

import cmath
import math
from fractions import Fraction

import numpy as np

from qbnn_ir.angles import PI, Angle, as_angle, evaluate
from qbnn_ir.ir.blocks import Diffuser
from qbnn_ir.ir.gates import Matrix
from qbnn_ir.ir.nodes import Gate, Node, Repeat, Section, Seq
from qbnn_ir.ir.program import MEASURE, ORACLE, PREPARE, Program
from qbnn_ir.ir.walk import children, unroll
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


def success_probability(logic: Program, marked: int, oracle_angle: Angle = PI) -> float:
    """The chance of measuring a marked string, for a search whose oracle marks that many.

    Anything but uniform preparation, one oracle and diffusers would leave the plane: it is refused.
    """
    share = marked / 2**logic.weight_count
    uniform = np.sqrt([share, 1 - share])
    identity: Matrix = np.eye(2, dtype=np.complex128)
    weights, oracle = list(range(logic.weight_count)), logic.section(ORACLE)
    refusal = error(f"'{logic.name}' is not a whole Grover search")

    def action(node: Node) -> Matrix:
        match node:
            case Section() if node == oracle:
                return np.diag([_phase(oracle_angle), 1])
            case Diffuser() if sorted(node.weights) == weights:
                return np.asarray(identity - (1 - _phase(node.angle)) * np.outer(uniform, uniform))
            case Repeat(count, body):
                SIMULATED_ITERATIONS.check(count)
                return np.linalg.matrix_power(action(body), count)
            case Seq() | Section():
                product = identity
                for child in children(node):
                    product = action(child) @ product
                return product
        raise refusal

    prepare, steps = logic.section(PREPARE), children(logic.body)
    if prepare is None or (steps[0], steps[-1]) != (prepare, logic.section(MEASURE)):
        raise refusal
    if sorted(unroll(prepare)) != [Gate("h", (weight,)) for weight in weights]:
        raise refusal
    good, bad = abs(action(Seq(steps[1:-1])) @ uniform) ** 2
    return float(good / (good + bad))


def _quarter_turn(marked: int, weight_count: int) -> Fraction:
    """`pi / (4 theta)`, where `sin(theta)^2` is the share marked, for a space of any size."""
    inverse_sine = Fraction(math.isqrt((1 << weight_count + 128) // marked), 1 << 64)
    return Fraction(math.pi / 4 * _sinc(math.asin(1 / inverse_sine))) * inverse_sine


def _sinc(angle: float) -> float:
    return math.sin(angle) / angle if angle else 1.0


def _phase(angle: Angle) -> complex:
    return cmath.exp(1j * evaluate(angle))
