"""Angles and runs of one-qubit gates, compiled to instructions."""

from collections.abc import Hashable, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np

from qbnn_ir.angles import ONE, ZERO, Angle, Symbol, fold, symbols
from qbnn_ir.ir.gates import GATES, Matrix, base_matrix, decompose
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.paulis import ONTO_Z
from qbnn_ir.sim.batched.instructions import ELEMENTARY, MULTIPLY_ADD, TURN

_Product: TypeAlias = tuple[int, int]  # the product of two rows, held back in case it joins a sum

_IDENTITY = np.eye(2, dtype=np.complex128)
_ONTO_RZ = {f"r{axis.lower()}": base_matrix(Gate(name, ())) for axis, name in ONTO_Z.items()}
_ONTO_RZ["rz"] = _IDENTITY


class Tape:
    """Hands out rows of the table of values: the parameters, the inputs, then all else.

    Equal work is done once, and work that no input reaches is done once for a whole batch.
    A quaternion has no global phase, so that is kept here: `phase` times `exp(i angle weight)` for
    each pair in `phase_angles`.
    """

    def __init__(self, parameters: Sequence[Symbol], inputs: Sequence[Symbol]) -> None:
        named = (*parameters, *inputs)
        self.constants = [0.0] * len(named)  # what each row holds at the start
        self.shared: list[tuple[int, ...]] = []
        self.by_row: list[tuple[int, ...]] = []
        self.phase = 1 + 0j
        self.phase_angles: list[tuple[Angle, float]] = []
        self._rows: dict[Hashable, int] = {symbol: row for row, symbol in enumerate(named)}
        self._varying = set(range(len(parameters), len(named)))
        self._zero, self._one = self._constant(0.0), self._constant(1.0)

    def angle(self, angle: Angle) -> int:
        return self._row(
            fold(
                angle,
                lambda number: (self._constant(float(number)), self._one),
                lambda symbol: (self._rows[symbol], self._one),
                self._apply,
            )
        )

    def gate(self, run: Sequence[Gate]) -> int:
        """The first row of a quaternion that does all of a run of one-qubit gates."""
        for gate in run:
            if not _is_simple(gate):
                self.phase_angles += zip(gate.angles, _phase_weights(gate.name), strict=True)
        # The run becomes fixed gates with a z rotation between each and the next.
        fixed, angles = [_IDENTITY], []
        for gate in (part for whole in run for part in decompose(whole, _is_simple)):
            if _is_constant(gate):
                fixed[-1] = base_matrix(gate) @ fixed[-1]
            else:
                fixed[-1] = _ONTO_RZ[gate.name] @ fixed[-1]
                fixed.append(_ONTO_RZ[gate.name].conj().T)
                angles.append(self.angle(gate.angles[0]))
        first, *rest = map(self._quaternion, fixed)
        # All that lies between two encoding gates is fused first, since every row shares it.
        segments, encodings = [first], []
        for angle, after in zip(angles, rest, strict=True):
            if angle in self._varying:
                encodings.append(angle)
                segments.append(after)
            else:
                segments[-1] = self._emit(TURN, angle, segments[-1], after)
        fused = segments[0]
        for angle, after in zip(encodings, segments[1:], strict=True):
            fused = self._emit(TURN, angle, fused, after)
        return fused

    def _apply(self, function: str, left: _Product, right: _Product | None = None) -> _Product:
        if function == "neg":
            return self._row(left), self._constant(-1.0)
        right = right or (self._zero, self._one)
        if function == "-":
            return self._apply("+", left, self._apply("neg", right))
        if function == "+":
            factors, addend = (right, left) if left[1] == self._one else (left, right)
            return self._emit(MULTIPLY_ADD, *factors, self._row(addend)), self._one
        a, b = self._row(left), self._row(right)
        if function == "*":
            return a, b
        if function == "/" and self.constants[b]:
            return a, self._constant(1 / self.constants[b])
        return self._emit(ELEMENTARY.index(function), a, b, self._zero), self._one

    def _row(self, term: _Product) -> int:
        return term[0] if term[1] == self._one else self._emit(MULTIPLY_ADD, *term, self._zero)

    def _quaternion(self, unitary: Matrix) -> int:
        (a, b), (c, d) = unitary.tolist()
        phase = (a * d - b * c) ** 0.5
        self.phase *= phase
        top, bottom = a / phase, c / phase
        return self._constant(top.real, -bottom.imag, bottom.real, -top.imag)

    def _constant(self, *numbers: float) -> int:
        if numbers not in self._rows:
            self._rows[numbers] = len(self.constants)
            self.constants += numbers
        return self._rows[numbers]

    def _emit(self, opcode: int, *operands: int) -> int:
        if (opcode, operands) not in self._rows:
            self._rows[opcode, operands] = out = len(self.constants)
            self.constants += [0.0] * {MULTIPLY_ADD: 1, TURN: 6}.get(opcode, 3)
            if not self._varying.isdisjoint(operands):
                self._varying.add(out)
            (self.by_row if out in self._varying else self.shared).append((opcode, out, *operands))
        return self._rows[opcode, operands]


@cache
def _phase_weights(name: str) -> list[float]:
    """The global phase for each radian of each angle, which rotations alone would leave out."""
    count = GATES[name].angle_count
    units = (tuple(ONE if i == k else ZERO for i in range(count)) for k in range(count))
    return [np.angle(np.linalg.det(base_matrix(Gate(name, (), unit)))) / 2 for unit in units]


def _is_constant(gate: Gate) -> bool:
    return not any(True for angle in gate.angles for _ in symbols(angle))


def _is_simple(gate: Gate) -> bool:
    return gate.name in _ONTO_RZ or _is_constant(gate)
