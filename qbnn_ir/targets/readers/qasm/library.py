"""The gates that OpenQASM files use without declaring them: stdgates.inc and Qiskit's qelib1.inc.

Each has the matrix that Qiskit gives it, global phase included, since a control makes that visible.
"""

from collections.abc import Callable
from typing import NamedTuple

from qbnn_ir.angles import PI, Angle
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Gate, gate
from qbnn_ir.targets.readers.importing import phase_gate
from qbnn_ir.targets.readers.modifiers import controlled


class BuiltIn(NamedTuple):
    angle_count: int
    arity: int | None  # None takes any number of controls
    gates: Callable[..., list[Gate]]  # on qubits 0, 1, ..., from their number and the angles


def _from_table(name: str, arity: int | None = None) -> BuiltIn:
    def gates(count: int, *angles: Angle) -> list[Gate]:
        return [Gate(name, tuple(range(count)), angles)]

    return BuiltIn(GATES[name].angle_count, arity or GATES[name].arity, gates)


def _controlled_u3(_: int, *angles: Angle) -> list[Gate]:
    phases = [phase_gate(gamma) for gamma in angles[3:]]
    return controlled([*phases, Gate("u3", (1,), angles[:3])], {0: True})


def _controlled_sx(count: int) -> list[Gate]:
    return controlled([gate("sx", count - 1)], dict.fromkeys(range(count - 1), True))


def _relative_phase_c3x(_: int) -> list[Gate]:
    phases = [gate("cp", 0, 1, angle=PI / 2), gate("mcp", 0, 1, 2, angle=-PI / 2)]
    return [*phases, gate("mcz", 0, 1, 3), gate("mcx", 0, 1, 2, 3), gate("mcz", 0, 1, 2)]


_SPELLINGS = {
    "U": "u3", "u": "u3", "u1": "p", "phase": "p", "CX": "cx", "cu1": "cp", "cphase": "cp",
}  # fmt: skip
BUILT_IN = {
    **{name: _from_table(name) for name, kind in GATES.items() if kind.base},
    **{spelling: _from_table(name) for spelling, name in _SPELLINGS.items()},
    "c3x": _from_table("mcx", 4),
    "c4x": _from_table("mcx", 5),
    "gphase": BuiltIn(1, 0, lambda _, angle: [phase_gate(angle)]),
    "id": BuiltIn(0, 1, lambda _: []),
    "u0": BuiltIn(1, 1, lambda _, duration: []),
    "u2": BuiltIn(2, 1, lambda _, *phases: [Gate("u3", (0,), (PI / 2, *phases))]),
    "cu3": BuiltIn(3, 2, _controlled_u3),
    "cu": BuiltIn(4, 2, _controlled_u3),
    "csx": BuiltIn(0, 2, _controlled_sx),
    "c3sqrtx": BuiltIn(0, 4, _controlled_sx),
    "rc3x": BuiltIn(0, 4, _relative_phase_c3x),
}
