"""The few states that a cluster of wires takes over many weight strings, and how a step maps them.

All the linear algebra is done here, once for each distinct state rather than once for each string.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.ir.gates import Matrix
from qbnn_ir.sim.clusters.indexing import Indices, Reals
from qbnn_ir.sim.clusters.unitaries import Unitary, act

SAME = 1e-7  # states this close count as one, and the distance is added to the error
_REMEMBERED_AMPLITUDES = 2**22


@dataclass(frozen=True, eq=False)
class Cases:
    """Unit vectors that differ by more than a phase. Hashed by identity."""

    states: Matrix  # (cases, 2, 2, ...), with an axis for each wire


class Part(NamedTuple):
    positions: tuple[int, ...]  # of its wires, among those of the clusters that were joined
    cases: Cases
    case: Indices  # by combination


class Transition(NamedTuple):
    parts: list[Part]
    phase: Reals  # by combination
    error: float  # no state was moved further than this by splitting and merging


class Transitions:
    """Works out transitions and remembers them: an oracle makes the same few over and over."""

    def __init__(self) -> None:
        self._known: dict[object, Transition] = {}
        self._cases: dict[object, Cases] = {}
        self._amplitudes = 0

    def of(
        self,
        unitary: Unitary,
        positions: tuple[int, ...],
        joined: tuple[Cases, ...],
        combinations: NDArray[np.intp],
    ) -> Transition:
        """`combinations` has a row for each cluster joined, and a column for each that occurs."""
        key = (unitary, positions, joined, combinations.tobytes())
        if key not in self._known:
            if self._amplitudes > _REMEMBERED_AMPLITUDES:
                self._known, self._cases, self._amplitudes = {}, {}, 0
            states = act(unitary.matrix, positions, _product(joined, combinations))
            self._amplitudes += states.size + 50  # and about as much again in small objects
            self._known[key] = self._settle(states, positions)
        return self._known[key]

    def _settle(self, states: Matrix, touched: Sequence[int]) -> Transition:
        factors, error = _factors(states, touched)
        parts, phase = [], np.zeros(len(states))
        for positions, factor in factors:
            distinct, case, angles, moved = _distinct(factor)
            key = (distinct.shape, np.rint(distinct.view(float) * 1e10).astype(int).tobytes())
            cases = self._cases.setdefault(key, Cases(distinct))
            if cases.states is not distinct:
                moved += _largest_norm(cases.states - distinct)
            parts.append(Part(positions, cases, case))
            phase += angles
            error += moved
        return Transition(parts, phase, error)


def _product(joined: Sequence[Cases], combinations: NDArray[np.intp]) -> Matrix:
    count = combinations.shape[1]
    states = joined[0].states[combinations[0]]
    for cases, case in zip(joined[1:], combinations[1:], strict=True):
        states = states.reshape(count, -1, 1) * cases.states[case].reshape(count, 1, -1)
    wires = sum(cases.states.ndim - 1 for cases in joined)
    return np.reshape(states, (count, *(2,) * wires))


def _factors(
    states: Matrix, touched: Sequence[int]
) -> tuple[list[tuple[tuple[int, ...], Matrix]], float]:
    """Split off each touched wire that is unentangled in every state. No other can be newly so."""
    count, remaining = len(states), list(range(states.ndim - 1))
    factors: list[tuple[tuple[int, ...], Matrix]] = []
    error = 0.0
    for position in touched:
        if len(remaining) == 1:
            break
        before = 2 ** remaining.index(position)
        halves = states.reshape(count, before, 2, -1).swapaxes(1, 2).reshape(count, 2, -1)
        column = halves[np.arange(count), :, np.abs(halves).sum(axis=1).argmax(axis=1)]
        alone = column / _norms(column)[:, None]
        rest = alone.conj()[:, None, :] @ halves
        distance = _largest_norm(halves - alone[:, :, None] * rest)
        if distance < SAME:
            remaining.remove(position)
            factors.append(((position,), alone))
            states = rest.reshape(count, *(2,) * len(remaining))
            error += distance
    return [*factors, (tuple(remaining), states)], error


def _distinct(states: Matrix) -> tuple[Matrix, Indices, Reals, float]:
    """The distinct states, which one each state is, its phase, and the furthest any moved.

    The overlap with a fixed random vector gives each state a phase, and a key to sort it by.
    """
    flat = states.reshape(len(states), -1)
    overlap = flat @ _random_vector(flat.shape[1])
    size = np.abs(overlap)
    order = size.argsort()
    flat = (flat * (size / overlap / _norms(flat))[:, None])[order]
    is_new = np.ones(len(flat), bool)
    is_new[1:] = _norms(flat[1:] - flat[:-1]) > SAME
    rank = is_new.cumsum() - 1
    distinct, case = flat[is_new], np.empty(len(rank), np.uint16)
    case[order] = rank
    moved = _largest_norm(flat - distinct[rank])
    return distinct.reshape(-1, *states.shape[1:]), case, np.angle(overlap), moved


@cache
def _random_vector(size: int) -> Matrix:
    return np.random.default_rng(size).normal(size=2 * size).view(np.complex128)


def _norms(rows: Matrix) -> Reals:
    return np.asarray(np.sqrt(np.vecdot(rows, rows).real))


def _largest_norm(states: Matrix) -> float:
    return float(_norms(states.reshape(len(states), -1)).max())
