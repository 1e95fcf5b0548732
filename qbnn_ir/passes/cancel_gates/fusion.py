"""Fusing each run of one-qubit gates into a single gate."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from typing import TypeAlias

import numpy as np

from qbnn_ir.angles import ZERO, Angle, Number, as_angle, pi_times
from qbnn_ir.ir.eighths import clifford_t_names
from qbnn_ir.ir.euler import ROUNDING, euler_angles
from qbnn_ir.ir.gates import GATES, base_matrix
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.passes.gate_runs import Tagged

Word: TypeAlias = tuple[tuple[str, tuple[Angle, ...]], ...]

_SMALLEST = 1e-6  # a smaller angle stays a gate of its own, safe from rounding


def fuse(gates: Sequence[Tagged]) -> tuple[list[Tagged], Angle]:
    """The fused gates, and the global phase that they lack."""
    out: list[Tagged] = []
    runs: dict[int, list[Tagged]] = {}
    words: Counter[Word] = Counter()

    def end_run(qubit: int) -> None:
        run = runs.pop(qubit)
        if len(run) > 1:
            words[word := tuple([(gate.name, gate.angles) for gate, _ in run])] += 1
            run = [(Gate(name, (qubit,), angles), run[0][1]) for name, angles in _fused(word)[0]]
        out.extend(run)

    for tagged in gates:
        name, qubits, _ = tagged[0]
        if len(qubits) == 1 and GATES[name].base:
            runs.setdefault(qubits[0], []).append(tagged)
            continue
        for qubit in qubits:
            if qubit in runs:
                end_run(qubit)
        out.append(tagged)
    for qubit in list(runs):
        end_run(qubit)
    return out, sum((times * _fused(word)[1] for word, times in words.items()), ZERO)


@lru_cache(maxsize=4096)
def _fused(word: Word) -> tuple[Word, Angle]:
    """Angles stay exact where they can, and always in a word of Clifford and T gates."""
    if len(word) <= 1:
        return word, ZERO
    for position, (_, angles) in enumerate(word):
        if not all(type(a) is Number and not 0 < abs(float(a)) < _SMALLEST for a in angles):
            return _apart(word[:position], word[position : position + 1], word[position + 1 :])

    gates = [Gate(name, (0,), angles) for name, angles in word]
    product = reduce(np.matmul, map(base_matrix, reversed(gates)))
    euler = euler_angles(product)
    numbers = (angle for gate in gates for angle in gate.angles if type(angle) is Number)
    grid = math.lcm(4, *(number.pi.denominator for number in numbers))
    exact = tuple(_nearest(angle, grid) for angle in euler[:3])
    phase = _nearest(euler.phase, 2 * grid)  # `rz` has half its angle as a phase
    rounded = np.exp(1j * float(phase)) * base_matrix(Gate("u3", (0,), exact))
    if abs(rounded - product).max() < ROUNDING:
        return ((("u3", exact),) if any(angle.pi for angle in exact) else ()), phase
    if all(clifford_t_names(gate) is not None for gate in gates):
        head = next(n for n in reversed(range(1, len(word))) if len(_fused(word[:n])[0]) <= 1)
        return _apart(word[:head], word[head:])
    return (("u3", tuple(map(as_angle, euler[:3]))),), as_angle(euler.phase)


def _apart(*pieces: Word) -> tuple[Word, Angle]:
    words, phases = zip(*map(_fused, pieces), strict=True)
    return sum(words, ()), sum(phases, ZERO)


def _nearest(radians: float, grid: int) -> Number:
    return pi_times(Fraction(round(radians / math.pi * grid), grid))
