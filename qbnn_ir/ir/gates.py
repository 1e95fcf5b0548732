"""The gate table. Emitters, costs, simulators and the language all read it.

Names and angles are OpenQASM's. In a matrix the gate's first qubit is the most significant.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbnn_ir.angles import PI, Angle, evaluate
from qbnn_ir.ir.nodes import Gate

Matrix: TypeAlias = NDArray[np.complex128]
# One gate of a decomposition: its name, its positions among the qubits, and any angle.
Factor: TypeAlias = tuple[str, tuple[int, ...]] | tuple[str, tuple[int, ...], Angle]


@dataclass(frozen=True)
class GateKind:
    """`base` acts on the last qubits when all the qubits before them, its controls, are 1."""

    arity: int | None  # None takes any number of controls
    base: Callable[..., ArrayLike] | None  # from the angles; None if the gate is not unitary
    angle_count: int = 0
    inverse: str | None = None  # None is the same gate with its angles negated
    # Equal up to global phase. Gates of any arity are broken up where spare qubits are known.
    decomposition: Callable[..., list[Factor]] | None = None


_I, _X, _Y, _Z = (
    np.array(rows, complex)
    for rows in ([[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]])
)
_H = (_X + _Z) / math.sqrt(2)
_SX = ((1 + 1j) * _I + (1 - 1j) * _X) / 2
_SWAP = np.eye(4)[[0, 2, 1, 3]]
_RCCX = np.block([[_Z, 0 * _I], [0 * _I, _Y]])


def _phase(angle: float) -> ArrayLike:
    return np.diag([1, cmath.exp(1j * angle)])


def _rotation(pauli: NDArray[np.generic]) -> Callable[[float], ArrayLike]:
    return lambda t: (
        math.cos(t / 2) * np.eye(len(pauli)) - 1j * math.sin(t / 2) * pauli.astype(complex)
    )


def _u3(theta: float, phi: float, lam: float) -> ArrayLike:
    return np.asarray(np.asarray(_phase(phi)) @ _rotation(_Y)(theta) @ np.asarray(_phase(lam)))


def _around(
    before: list[Factor], middle: list[Factor], after: list[Factor] | None = None
) -> list[Factor]:
    return before + middle + (before if after is None else after)


def _controlled_rotation(axis: str) -> Callable[[Angle], list[Factor]]:
    return lambda t: [(axis, (1,), t / 2), ("cx", (0, 1)), (axis, (1,), -t / 2), ("cx", (0, 1))]


_RCCX_STEPS: list[Factor] = [
    ("h", (2,)), ("t", (2,)), ("cx", (1, 2)), ("tdg", (2,)), ("cx", (0, 2)),
    ("t", (2,)), ("cx", (1, 2)), ("tdg", (2,)), ("h", (2,)),
]  # fmt: skip
_CCX_STEPS: list[Factor] = [
    ("h", (2,)), ("cx", (1, 2)), ("tdg", (2,)), ("cx", (0, 2)), ("t", (2,)),
    ("cx", (1, 2)), ("tdg", (2,)), ("cx", (0, 2)), ("t", (2,)), ("h", (2,)),
    ("t", (1,)), ("cx", (0, 1)), ("t", (0,)), ("tdg", (1,)), ("cx", (0, 1)),
]  # fmt: skip
_CX: list[Factor] = [("cx", (0, 1))]

GATES: dict[str, GateKind] = {
    "x": GateKind(1, lambda: _X),
    "y": GateKind(1, lambda: _Y),
    "z": GateKind(1, lambda: _Z),
    "h": GateKind(1, lambda: _H),
    "s": GateKind(1, lambda: np.diag([1, 1j]), inverse="sdg"),
    "sdg": GateKind(1, lambda: np.diag([1, -1j]), inverse="s"),
    "t": GateKind(1, lambda: _phase(math.pi / 4), inverse="tdg"),
    "tdg": GateKind(1, lambda: _phase(-math.pi / 4), inverse="t"),
    "sx": GateKind(1, lambda: _SX, 0, "sxdg", lambda: _around([("h", (0,))], [("s", (0,))])),
    "sxdg": GateKind(1, _SX.conj, 0, "sx", lambda: _around([("h", (0,))], [("sdg", (0,))])),
    "rx": GateKind(1, _rotation(_X), 1, None, lambda t: _around([("h", (0,))], [("rz", (0,), t)])),
    "ry": GateKind(1, _rotation(_Y), 1),
    "rz": GateKind(1, _rotation(_Z), 1),
    "p": GateKind(1, _phase, 1, None, lambda t: [("rz", (0,), t)]),
    "u3": GateKind(
        1, _u3, 3, None, lambda t, p, m: [("rz", (0,), m), ("ry", (0,), t), ("rz", (0,), p)]
    ),
    "cx": GateKind(2, lambda: _X),
    "cy": GateKind(2, lambda: _Y, decomposition=lambda: [("sdg", (1,)), *_CX, ("s", (1,))]),
    "cz": GateKind(2, lambda: _Z, decomposition=lambda: _around([("h", (1,))], _CX)),
    "ch": GateKind(
        2, lambda: _H, decomposition=lambda: [("ry", (1,), PI / 4), *_CX, ("ry", (1,), -PI / 4)]
    ),
    "swap": GateKind(2, lambda: _SWAP, decomposition=lambda: _around(_CX, [("cx", (1, 0))])),
    "cp": GateKind(2, _phase, 1, None, lambda t: [("p", (0,), t / 2), ("crz", (0, 1), t)]),
    "crx": GateKind(
        2, _rotation(_X), 1, None, lambda t: _around([("h", (1,))], [("crz", (0, 1), t)])
    ),
    "cry": GateKind(2, _rotation(_Y), 1, None, _controlled_rotation("ry")),
    "crz": GateKind(2, _rotation(_Z), 1, None, _controlled_rotation("rz")),
    "rxx": GateKind(
        2, _rotation(np.kron(_X, _X)), 1, None, lambda t: _around(_CX, [("rx", (0,), t)])
    ),
    "ryy": GateKind(
        2,
        _rotation(np.kron(_Y, _Y)),
        1,
        decomposition=lambda t: _around(
            [("sdg", (0,)), ("sdg", (1,))], [("rxx", (0, 1), t)], [("s", (0,)), ("s", (1,))]
        ),
    ),
    "rzz": GateKind(
        2, _rotation(np.kron(_Z, _Z)), 1, None, lambda t: _around(_CX, [("rz", (1,), t)])
    ),
    "ccx": GateKind(3, lambda: _X, decomposition=lambda: _CCX_STEPS),
    "rccx": GateKind(3, lambda: _RCCX, decomposition=lambda: _RCCX_STEPS),
    "cswap": GateKind(
        3, lambda: _SWAP, decomposition=lambda: _around([("cx", (2, 1))], [("ccx", (0, 1, 2))])
    ),
    "mcx": GateKind(None, lambda: _X),
    "mcz": GateKind(None, lambda: _Z),
    "mcp": GateKind(None, _phase, 1),
    # Each qubit has a classical bit of its own. `measure q` writes it, `if_x q` flips q if it
    # is 1, and `if_cz q, a, b` applies cz to a and b if it is 1.
    "measure": GateKind(1, None),
    "if_x": GateKind(1, None),
    "if_cz": GateKind(3, None),
}

# For each gate that takes any number of controls, the gate that it controls.
MULTI_CONTROLLED = {name: name.removeprefix("mc") for name, kind in GATES.items() if not kind.arity}
# By their number of qubits: one, two, and so on. The last takes any more.
FLIPS, SIGNS, PHASES = ("x", "cx", "ccx", "mcx"), ("z", "cz", "mcz"), ("p", "cp", "mcp")


def inverse_gate(gate: Gate) -> Gate:
    kind = GATES[gate.name]
    if kind.base is None:
        raise ValueError(f"{gate.name} has no inverse")
    if kind.inverse:
        return Gate(kind.inverse, gate.qubits)
    if not gate.angles:
        return gate
    first, *rest = gate.angles  # u3's two phases trade places
    return Gate(gate.name, gate.qubits, (-first, *(-angle for angle in reversed(rest))))


def base_matrix(gate: Gate) -> Matrix:
    """What a gate with constant angles does to its targets when its controls are all 1."""
    base = GATES[gate.name].base
    if base is None:
        raise ValueError(f"{gate.name} has no matrix")
    return np.asarray(base(*map(evaluate, gate.angles)), np.complex128)


def matrix(gate: Gate) -> Matrix:
    base = base_matrix(gate)
    full = np.eye(2 ** len(gate.qubits), dtype=np.complex128)
    full[-len(base) :, -len(base) :] = base
    return full


def decompose(gate: Gate, keep: Callable[[Gate], bool]) -> list[Gate]:
    """Apply the table's decompositions until every gate is kept or has none."""
    decomposition = GATES[gate.name].decomposition
    if decomposition is None or keep(gate):
        return [gate]
    steps = (
        Gate(name, tuple([gate.qubits[position] for position in positions]), tuple(angles))
        for name, positions, *angles in decomposition(*gate.angles)
    )
    return [part for step in steps for part in decompose(step, keep)]
