"""A circuit as the tables that the kernel reads.

Every gate is broken into one-qubit gates, `cx` and `cz`, and the last two are never applied. They
only change a frame, which says what each qubit's X and Z do to the stored amplitudes, and later
gates and observables act through that frame. So entangling gates are free, and a whole run of
one-qubit gates is a single pass over the state.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from qbnn_ir.angles import Angle, evaluate
from qbnn_ir.ir.gates import decompose
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from qbnn_ir.paulis import PauliProduct, PauliSum
from qbnn_ir.sim.batched.amplitudes import NEGATED
from qbnn_ir.sim.batched.instructions import Integers
from qbnn_ir.sim.batched.quaternions import Table
from qbnn_ir.sim.batched.tape import Tape
from qbnn_ir.support.limits import Limit

SIMULATED_QUBITS = Limit(
    "qubits to simulate",
    24,
    "only qubits in the observables' light cone count; for more, use `--backend qiskit`",
)


class Plan(NamedTuple):
    """The kernel's first arguments."""

    code: Integers
    steps: Integers
    groups: Integers
    signs: Integers
    weights: Table
    constants: Table
    shared: int  # how many instructions come before the first that depends on the row
    size: int  # amplitudes in the state
    observables: int


class _Pauli(NamedTuple):
    """Takes `|i>` to `phase * (-1)^parity(i & sign) |i ^ flip>`."""

    flip: int = 0
    sign: int = 0
    phase: complex = 1

    def times(self, first: "_Pauli") -> "_Pauli":
        phase = self.phase * first.phase * (-1) ** (self.sign & first.flip).bit_count()
        return _Pauli(self.flip ^ first.flip, self.sign ^ first.sign, phase)


class _Frame:
    """Gives a qubit the next bit of the index when first used, so that the state starts small."""

    def __init__(self) -> None:
        self.x: dict[int, _Pauli] = {}
        self.z: dict[int, _Pauli] = {}

    @property
    def size(self) -> int:
        return 1 << len(self.x)

    def reach(self, qubit: int) -> None:
        if qubit not in self.x:
            self.z[qubit] = _Pauli(sign=self.size)
            self.x[qubit] = _Pauli(flip=self.size)

    def entangle(self, name: str, control: int, target: int) -> None:
        x, z = self.x, self.z
        if name == "cx":
            x[control], z[target] = x[control].times(x[target]), z[target].times(z[control])
        else:
            x[control], x[target] = x[control].times(z[target]), x[target].times(z[control])

    def step(self, qubit: int, gate: int) -> tuple[int, ...]:
        flip, sign, phase = self.x[qubit]
        return gate, self.size, flip, sign | NEGATED * (phase == -1), self.z[qubit].sign

    def translate(self, product: PauliProduct) -> _Pauli:
        result = _Pauli(phase=1j ** (sum(letter == "Y" for _, letter in product) % 4))
        for qubit, letter in product:
            self.reach(qubit)
            result = result.times(self.x[qubit]) if letter != "Z" else result
            result = result.times(self.z[qubit]) if letter != "X" else result
        return result


def make_plan(program: Program, also_check: Iterable[Angle] = ()) -> Plan:
    """`also_check` are more angles that must exist for a run to be valid."""
    gates = [part for gate in unroll(program.body) for part in decompose(gate, _is_primitive)]
    observed = {qubit for observable in program.observables for qubit in observable.qubits}
    SIMULATED_QUBITS.check(len(observed.union(*(gate.qubits for gate in gates))))
    tape, frame = Tape(program.parameters, program.inputs), _Frame()
    for angle in also_check:
        tape.angle(angle)
    steps = _steps(gates, tape, frame)
    groups, signs, weights = _groups(program.observables, frame)
    return Plan(
        _table(tape.shared + tape.by_row),
        _table(steps),
        _table(groups),
        np.array(signs, np.int64),
        np.array(weights, np.float64),
        np.array(tape.constants),
        len(tape.shared),
        frame.size,
        len(program.observables),
    )


def _steps(gates: Sequence[Gate], tape: Tape, frame: _Frame) -> list[tuple[int, ...]]:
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
    observables: Sequence[PauliSum], frame: _Frame
) -> tuple[list[tuple[int, ...]], list[int], list[float]]:
    terms: defaultdict[tuple[int, ...], list[tuple[int, float]]] = defaultdict(list)
    for position, observable in enumerate(observables):
        for product, coefficient in observable.terms:
            flip, sign, phase = frame.translate(product)
            weight = evaluate(coefficient) * (phase.real + phase.imag)
            terms[position, flip, int(phase.imag != 0)].append((sign, weight))
    groups, signs, weights = [], list[int](), list[float]()
    for key, members in terms.items():
        groups.append((*key, len(signs), len(signs) + len(members)))
        signs += (sign for sign, _ in members)
        weights += (weight for _, weight in members)
    return groups, signs, weights


def _table(rows: list[tuple[int, ...]]) -> Integers:
    return np.array(rows, np.int64).reshape(-1, 5)


def _is_primitive(gate: Gate) -> bool:
    return len(gate.qubits) == 1 or gate.name in ("cx", "cz")
