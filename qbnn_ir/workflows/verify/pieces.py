"""The parts of a search as things to check: each must only give phases to strings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.ir.controls import layer
from qbnn_ir.ir.nodes import Node, Within, gate, seq
from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.task import Task
from qbnn_ir.proof.prover import Claim
from qbnn_ir.workflows.verify.sampling import margins

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Piece:
    name: str  # for messages
    body: Node
    claim: Claim
    global_phase: float | None = None  # what it must leave on unmarked strings, if that matters


def preparation(body: Node, weights: int) -> Piece:
    """H on every weight takes the uniform state back to 0."""
    name = "the preparation, followed by H on every weight,"
    return Piece(name, seq(body, layer("h", range(weights))), Claim(0, 0.0))


def oracle(body: Node, task: Task, angle: float, kind: str = "phase", stage: str = "") -> Piece:
    """Between two H gates, a flip of a qubit is a sign under its control."""
    weights = task.network.weight_count
    if kind == "bit":
        name, body = f"the oracle, between H on qubit {weights},", Within(gate("h", weights), body)
        return Piece(name, body, Claim(weights + 1, math.pi, task))
    return Piece(f"the oracle{stage}", body, Claim(weights + (kind != "phase"), angle, task))


def diffuser(body: Node, weights: int, angle: float, stage: str = "") -> Piece:
    """Between H gates, it is an oracle that marks only the string of zeros."""
    hadamards = layer("h", range(weights))
    name = f"the diffuser{stage}, between H on every weight,"
    return Piece(name, seq(hadamards, body, hadamards), Claim(weights, angle))


def of_stage(number: int, stages: int) -> str:
    return f" of stage {number + 1}" if stages > 1 else ""


def claimed_margins(claim: Claim, strings: Bits) -> NDArray[np.int64]:
    """By how much each string is marked, or, if negative, fails to be."""
    if claim.task is None:
        return np.asarray(-strings.sum(axis=1, dtype=np.int64))
    weights = claim.task.network.weight_count
    found = margins(claim.task, strings[:, :weights])
    return np.where(strings[:, weights:].all(axis=1), found, np.minimum(found, -2))


def claimed_phases(claim: Claim, strings: Bits) -> NDArray[np.float64]:
    return np.where(claimed_margins(claim, strings) >= 0, claim.angle, 0.0)


def running_order(stages: Sequence[tuple[T, T, int]], backwards: bool = False) -> Iterator[T]:
    """The oracles and reflections of nested stages, given innermost first with their iterations.

    This is the definition, written apart from the IR's own loops: with A the search so far, a stage
    repeats its oracle, the inverse of A, a reflection about 0, and A. The H gates at the start of A
    and of its inverse belong to the diffuser between them.
    """
    if not stages:
        return
    *inner, (marking, reflection, iterations) = stages
    yield from () if backwards else running_order(inner)
    for _ in range(iterations):
        yield from () if backwards else (marking,)
        yield from running_order(inner, backwards=True)
        yield reflection
        yield from running_order(inner)
        yield from (marking,) if backwards else ()
    yield from running_order(inner, backwards=True) if backwards else ()
