"""A circuit as the tables that the kernel reads.

Every gate is broken into one-qubit gates, `cx` and `cz`, and the last two are never applied. They
only change a Clifford frame, which says what each qubit's X and Z do to the stored amplitudes, and
later gates and observables act through that frame. So entangling gates are free, and a whole run of
one-qubit gates is a single pass over the state.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.angles import Angle, evaluate
from qbnn_ir.ir.gates import decompose
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.paulis import Pauli, PauliProduct, PauliSum
from qbnn_ir.sim.batched.amplitudes import NEGATED
from qbnn_ir.sim.batched.instructions import Integers
from qbnn_ir.sim.batched.observables import BLOCK
from qbnn_ir.sim.batched.quaternions import Table
from qbnn_ir.sim.batched.tape import Tape
from qbnn_ir.support.limits import Limit

SIMULATED_QUBITS = Limit(
    "qubits to simulate",
    24,
    "a state has 2^n amplitudes; expectations need only the observables' light cone",
)


class KernelPlan(NamedTuple):
    """The kernel's first arguments."""

    code: Integers
    steps: Integers
    groups: Integers
    terms: Integers
    weights: Table
    constants: Table
    shared: int  # how many instructions come before the first that depends on the row
    size: int  # amplitudes in the state
    observables: int


class StateOrder(NamedTuple):
    """How the stored amplitudes give the true state, in which qubit 0 is the most significant."""

    flips: list[Pauli | None]  # each qubit's X in the final frame, or None if it stayed at 0
    phase: complex
    phase_angles: list[tuple[Angle, float]]  # see `Tape`

    def places(self) -> tuple[Integers, Integers, NDArray[np.complex128]]:
        """True amplitude `true[i]` is `factors[i]` times stored amplitude `stored[i]`."""
        true, stored, factors = np.zeros(1, np.int64), np.zeros(1, np.int64), np.ones(1, complex)
        for bit, flip in enumerate(reversed(self.flips)):
            if flip is not None:
                signs = 1 - 2.0 * (np.bitwise_count(stored & flip.z) & 1)
                true, stored = np.append(true, true | 1 << bit), np.append(stored, stored ^ flip.x)
                factors = np.append(factors, factors * signs * (-1j) ** flip.phase)
        return true, stored, factors


class _CliffordFrame:
    """Gives a qubit the next bit of the index when first used, so that the state starts small."""

    def __init__(self) -> None:
        self.x: dict[int, Pauli] = {}
        self.z: dict[int, Pauli] = {}

    @property
    def size(self) -> int:
        return 1 << len(self.x)

    def reach(self, qubit: int) -> None:
        if qubit not in self.x:
            self.z[qubit] = Pauli(z=self.size)
            self.x[qubit] = Pauli(x=self.size)

    def entangle(self, name: str, control: int, target: int) -> None:
        x, z = self.x, self.z
        if name == "cx":
            x[control], z[target] = x[control].times(x[target]), z[target].times(z[control])
        else:
            x[control], x[target] = x[control].times(z[target]), x[target].times(z[control])

    def step(self, qubit: int, gate: int) -> tuple[int, ...]:
        flip, sign, phase = self.x[qubit]
        return gate, self.size, flip, sign | NEGATED * (phase == 2), self.z[qubit].z

    def translate(self, product: PauliProduct) -> Pauli:
        result = Pauli(phase=Pauli.of(product).phase)
        for qubit, letter in product:
            self.reach(qubit)
            result = result.times(self.x[qubit]) if letter != "Z" else result
            result = result.times(self.z[qubit]) if letter != "X" else result
        return result


def used_qubits(program: Program) -> int:
    """How many qubits the state must hold."""
    users: tuple[Gate | PauliSum, ...] = (*unroll(program.body), *program.observables)
    return len({qubit for user in users for qubit in user.qubits})


def make_plan(program: Program, also_check: Iterable[Angle] = ()) -> tuple[KernelPlan, StateOrder]:
    """`also_check` are more angles that must exist for a run to be valid."""
    SIMULATED_QUBITS.check(used_qubits(program))
    gates = [part for gate in unroll(program.body) for part in decompose(gate, _is_primitive)]
    tape, frame = Tape(program.parameters, program.inputs), _CliffordFrame()
    for angle in also_check:
        tape.angle(angle)
    steps = _steps(gates, tape, frame)
    groups, terms, weights = _groups(program.observables, frame)
    plan = KernelPlan(
        _table(tape.shared + tape.by_row),
        _table(steps),
        _table(groups),
        np.array(terms, np.int64).reshape(-1, 2),
        np.array(weights, np.float64),
        np.array(tape.constants),
        len(tape.shared),
        max(frame.size, BLOCK),
        len(program.observables),
    )
    flips = [frame.x.get(qubit) for qubit in range(program.width)]
    return plan, StateOrder(flips, tape.phase, tape.phase_angles)


def _steps(gates: Sequence[Gate], tape: Tape, frame: _CliffordFrame) -> list[tuple[int, ...]]:
    steps = []
    runs: defaultdict[int, list[Gate]] = defaultdict(list)

    def flush(qubits: Iterable[int]) -> None:
        for qubit in qubits:
            frame.reach(qubit)
            if run := runs.pop(qubit, None):
                steps.append(frame.step(qubit, tape.gate(run)))

    for gate in gates:
        if len(gate.qubits) == 1:
            runs[gate.qubits[0]].append(gate)
        else:
            flush(gate.qubits)
            frame.entangle(gate.name, *gate.qubits)
    flush(list(runs))
    return steps


def _groups(
    observables: Sequence[PauliSum], frame: _CliffordFrame
) -> tuple[list[tuple[int, ...]], list[tuple[int, int]], list[float]]:
    by_flip: defaultdict[tuple[int, int], list[tuple[int, int, float]]] = defaultdict(list)
    for position, observable in enumerate(observables):
        for product, coefficient in observable.terms:
            flip, sign, phase = frame.translate(product)
            weight = evaluate(coefficient) * (1 if phase < 2 else -1)
            by_flip[flip, phase % 2].append((sign, position, weight))
    groups, terms, weights = list[tuple[int, ...]](), list[tuple[int, int]](), list[float]()
    for key, members in by_flip.items():
        groups.append((*key, len(terms), len(terms) + len(members), 0))
        terms += ((sign, position) for sign, position, _ in members)
        weights += (weight for _, _, weight in members)
    return groups, terms, weights


def _table(rows: list[tuple[int, ...]]) -> Integers:
    return np.array(rows, np.int64).reshape(-1, 5)


def _is_primitive(gate: Gate) -> bool:
    return len(gate.qubits) == 1 or gate.name in ("cx", "cz")
