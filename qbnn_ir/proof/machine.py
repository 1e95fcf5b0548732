"""Runs gates on every weight string at once, while each string's state is a product of qubits.

A qubit holds a Boolean function of the weights, seen through a frame (frames.py), and perhaps an
open run of reflections (reflections.py). A controlled gate needs its controls to hold bits.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from qbnn_ir.proof.budget import Unproved
from qbnn_ir.proof.frames import HALF_TURN, NEAR, Axis, Frame, Frames, Z, between
from qbnn_ir.proof.phases import Phase
from qbnn_ir.proof.reflections import Run, Runs
from qbnn_ir.proof.values import Algebra, Literal, Value
from qbnn_ir.sim.clusters.unitaries import Unitary


class Entangled(Unproved):
    def __init__(self, *qubits: int) -> None:
        names = " and ".join(map(str, qubits))
        super().__init__(f"qubit{'s' * (len(qubits) > 1)} {names} cannot be shown to hold a bit")


class Qubits(NamedTuple):
    frames: list[Frame]
    bits: list[Value]
    runs: list[Run | None]


class Machine:
    """Starts with the `inputs` on the first qubits, and 0 on the others."""

    def __init__(self, algebra: Algebra, inputs: Sequence[Value], width: int) -> None:
        self.algebra, self._frames, self._runs = algebra, Frames(), Runs(algebra)
        self.frames = [self._frames.start] * width
        self.bits = [*inputs, *[algebra.zero] * (width - len(inputs))]
        self.runs: list[Run | None] = [None] * width
        self.phase: Phase | None = Phase(algebra)  # None where phases are sure to cancel
        self.error = 0.0  # bounds the distance from the circuit as given to the one followed
        self.knows_global_phase = True
        self.outcomes: set[int] = set()  # a variable for each random measurement
        self.records: dict[int, Literal] = {}  # each qubit's latest measurement

    def saved(self) -> Qubits:
        return Qubits(self.frames.copy(), self.bits.copy(), self.runs.copy())

    def restore(self, saved: Qubits, qubit: int) -> None:
        self.frames[qubit], self.bits[qubit] = saved.frames[qubit], saved.bits[qubit]
        self.runs[qubit] = saved.runs[qubit]

    def attempt(self, work: Callable[[], None], qubits: Sequence[int]) -> bool:
        """Do some work on these qubits, or nothing at all if it would entangle them."""
        before = [(self.frames[qubit], self.bits[qubit], self.runs[qubit]) for qubit in qubits]
        phase, self.phase = self.phase, self.phase and Phase(self.algebra)
        try:
            work()
            if phase and self.phase:
                phase.absorb(self.phase)
            return True
        except Entangled:
            for qubit, state in zip(qubits, before, strict=True):
                self.frames[qubit], self.bits[qubit], self.runs[qubit] = state
            return False
        finally:
            self.phase = phase

    def apply(self, gate: Unitary, qubit: int) -> None:
        frame = self.frames[qubit]
        self.frames[qubit], phase, error = frame.after.get(gate) or self._frames.after(frame, gate)
        self.error += error
        if self.phase:
            self.phase.constant += phase

    def swap(self, first: int, second: int) -> None:
        columns: tuple[list[Any], ...] = self.frames, self.bits, self.runs
        for column in columns:
            column[first], column[second] = column[second], column[first]

    def link(self, pauli: Unitary, control: int, target: int) -> None:
        """A controlled Pauli is symmetric, so either qubit's bit can drive the other."""
        ends = (control, Z, target, pauli), (target, pauli, control, Z)
        is_open = self.runs[control] is not None and self.runs[target] is None
        for source, reading, other, acting in ends[::-1] if is_open else ends:
            if (literal := self.read(source, reading)) is not None:
                return self.flip(acting, other, literal)
        raise Entangled(control, target)

    def read(self, qubit: int, pauli: Unitary = Z) -> Literal | None:
        """Where the Pauli operator is -1, or None if it is not sure to have a value."""
        axis = self.frames[qubit].axis(pauli)
        if not axis.bit or (self.runs[qubit] is not None and not self.close(qubit)):
            return None
        self.error += axis.error
        return self.bits[qubit], axis.bit < 0

    def can_flip(self, pauli: Unitary, qubit: int) -> bool:
        axis = self.frames[qubit].axis(pauli)
        return axis.longitude is not None or bool(axis.pole) or self.close(qubit)

    def flip(self, pauli: Unitary, qubit: int, where: Literal) -> None:
        control, negated = where
        if negated:
            self.apply(pauli, qubit)
        if control is self.algebra.zero:
            return
        axis, run = self.frames[qubit].axis(pauli), self.runs[qubit]
        if run is not None:
            is_skew = axis.longitude is None and not axis.pole
            # A control from another zone is a sign that the run is over.
            is_foreign = run.zones and not run.zones & self.algebra.reach(control).readers
            if not ((is_skew or is_foreign) and self.close(qubit)):
                if is_foreign and axis.pole:
                    self._flip_beneath(qubit, axis, control)
                else:
                    self._reflect(qubit, axis, control)
                return
        if axis.bit:
            self.error += axis.error
            if self.phase:
                self.phase.add_product(*sorted((control, self.bits[qubit]), key=_newest_first))
                self.phase.add((control, False), math.pi * (axis.bit < 0))
            return
        if axis.flips_bit:
            self._stand_on_pole(qubit, pauli)
            self.bits[qubit] = self.algebra.xor(self.bits[qubit], control)
        else:
            self._tilt(qubit, axis.tilt)
            self._reflect(qubit, self.frames[qubit].axis(pauli), control)

    def measure(self, qubit: int) -> None:
        """A random outcome becomes a variable, so that all outcomes are followed at once."""
        if not self.close(qubit):
            raise Entangled(qubit)
        if (literal := self.read(qubit)) is not None:
            if literal[0].curves or literal[0].variables - self.outcomes:
                raise Unproved(f"measuring qubit {qubit} may reveal something of the weights")
            self.records[qubit] = literal
            return
        if not self.frames[qubit].axis(Z).flips_bit:
            raise Unproved(f"the outcomes of measuring qubit {qubit} are not equally likely")
        self._stand_on_pole(qubit, Z)
        (variable,) = self.algebra.new_variables(1)
        self.outcomes.add(variable)
        self.knows_global_phase = False
        outcome = self.algebra.of_variable(variable)
        if self.phase:
            self.phase.add_product(outcome, self.bits[qubit])
        self.frames[qubit], self.bits[qubit] = self._frames.start, outcome
        self.records[qubit] = outcome, False

    def close(self, qubit: int) -> bool:
        """Whether the qubit holds a bit, now that any run of reflections has been added up."""
        if self.runs[qubit] is None:
            return True
        closed = self._runs.closed(self.runs[qubit], with_phase=self.phase is not None)
        if closed is None:
            return False
        before = self.bits[qubit]
        self.bits[qubit], self.runs[qubit] = self.algebra.xor(before, closed.flip), None
        if self.phase:
            self.phase.add_run(closed, before, self.bits[qubit])
        return True

    def return_to(self, frame: Frame, qubit: int) -> bool:
        """Describe the qubit in another frame, if it holds the same bit there."""
        if not self.close(qubit):
            return False
        plus, minus, mixing = between(self.frames[qubit], frame)
        if mixing >= NEAR:
            return False
        self.frames[qubit] = frame
        self.error += mixing
        if self.phase:
            self.phase.constant += plus
            self.phase.add((self.bits[qubit], False), minus - plus)
        return True

    def _reflect(self, qubit: int, axis: Axis, control: Value) -> None:
        self.error += axis.error
        run = self.runs[qubit]
        if axis.longitude is not None:
            run = self._runs.extended(run, control, axis.longitude % HALF_TURN)
            if self.phase and axis.longitude >= HALF_TURN:
                self.phase.add((control, False), math.pi)
        elif not axis.pole:
            raise Entangled(qubit)
        else:  # Z is i Y X
            run = self._runs.extended(self._runs.extended(run, control, 0), control, HALF_TURN // 2)
            if self.phase:
                self.phase.add((control, False), axis.pole * math.pi / 2)
        self.runs[qubit] = run
        if run is not None and run.table is not None and run.table.is_whole:
            self.close(qubit)

    def _flip_beneath(self, qubit: int, axis: Axis, control: Value) -> None:
        """Z anticommutes with each reflection, so but for a sign it can go before them all."""
        self.error += axis.error
        self.bits[qubit] = self.algebra.xor(self.bits[qubit], control)
        if self.phase:
            self.phase.add_product(self._runs.parity(self.runs[qubit]), control)
            self.phase.add((control, False), math.pi * (axis.pole < 0))

    def _stand_on_pole(self, qubit: int, pauli: Unitary) -> None:
        """Tilt the frame so that a Pauli operator which flips the bit is Z there."""
        axis = self.frames[qubit].axis(pauli)
        if axis.pole != 1:
            self._tilt(qubit, axis.tilt - math.pi / 2)
            axis = self.frames[qubit].axis(pauli)
        if axis.pole != 1:
            raise Unproved("its angles are too inexact")
        self.error += axis.error

    def _tilt(self, qubit: int, angle: float) -> None:
        self.frames[qubit], phase, error = self._frames.tilted(self.frames[qubit], angle)
        self.error += error
        if self.phase:
            self.phase.constant += phase
            self.phase.angles[self.bits[qubit]] -= angle


def _newest_first(value: Value) -> int:
    return -value.number
