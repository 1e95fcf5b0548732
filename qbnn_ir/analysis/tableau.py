"""Moving Clifford gates to the end of a circuit, which leaves rotations about Pauli products.

A Clifford `C` takes Paulis to Paulis, and `exp(-i t P / 2) C = C exp(-i t C†PC / 2)`. So any
circuit is a list of rotations followed by one Clifford.
"""

from collections.abc import Iterable
from typing import NamedTuple

from qbnn_ir.angles import PI, ZERO, Angle
from qbnn_ir.ir.eighths import eighths
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.paulis import Pauli, PauliProduct

ROTATION_AXES = {"rx": "X", "ry": "Y", "rz": "Z", "p": "Z", "t": "Z", "tdg": "Z"}
CONTROLLED_PAULIS = {"cx": "X", "cy": "Y", "cz": "Z"}
# Each of these is, up to phase, a rotation about an axis by so many times pi/2.
QUARTER_TURNS = {
    "x": ("X", 2), "y": ("Y", 2), "z": ("Z", 2),
    "s": ("Z", 1), "sdg": ("Z", 3), "sx": ("X", 1), "sxdg": ("X", 3),
}  # fmt: skip
_FIXED_ANGLES = {"t": PI / 4, "tdg": -PI / 4}


class Rotation(NamedTuple):
    """`exp(-i angle pauli / 2)`."""

    pauli: Pauli
    angle: Angle


class Tableau:
    """A Clifford `C` up to phase, as the images `C†PC` of X and Z on each qubit."""

    def __init__(self, width: int) -> None:
        self.xs = [Pauli(x=1 << qubit) for qubit in range(width)]
        self.zs = [Pauli(z=1 << qubit) for qubit in range(width)]

    def image(self, qubit: int, letter: str) -> Pauli:
        if letter == "Y":
            return self.xs[qubit].times(self.zs[qubit], 1)
        return (self.xs if letter == "X" else self.zs)[qubit]

    def pull_back(self, product: PauliProduct) -> Pauli:
        """What a product after the Clifford amounts to before it."""
        image = Pauli()
        for qubit, letter in product:
            image = image.times(self.image(qubit, letter))
        return image

    def absorb(self, gate: Gate) -> bool:
        """Append a gate if it is a Clifford, and say whether it was."""
        name, qubits, _ = gate
        xs, zs, first = self.xs, self.zs, qubits[0]
        if name == "h":
            xs[first], zs[first] = zs[first], xs[first]
        elif name in CONTROLLED_PAULIS:
            target, letter = qubits[1], CONTROLLED_PAULIS[name]
            xs[first] = xs[first].times(self.image(target, letter))
            self.multiply_anticommuting(target, letter, zs[first])
        elif name in QUARTER_TURNS:
            self.turn(first, *QUARTER_TURNS[name])
        elif name == "swap":
            for images in xs, zs:
                images[first], images[qubits[1]] = images[qubits[1]], images[first]
        elif gate.angles and name in ROTATION_AXES:
            if (quarters := quarter_turns(gate.angles[0])) is None:
                return False
            self.turn(first, ROTATION_AXES[name], quarters)
        else:
            return False
        return True

    def turn(self, qubit: int, letter: str, quarters: int) -> None:
        """Append a rotation by `quarters` times pi/2, which takes an anticommuting Q to -iQP."""
        if quarters % 2:
            self.multiply_anticommuting(qubit, letter, self.image(qubit, letter), -quarters)
        else:
            self.multiply_anticommuting(qubit, letter, Pauli(), quarters)

    def multiply_anticommuting(self, qubit: int, letter: str, by: Pauli, phase: int = 0) -> None:
        """Multiply the images of those of X and Z on a qubit that anticommute with a letter."""
        if letter != "X":
            self.xs[qubit] = self.xs[qubit].times(by, phase)
        if letter != "Z":
            self.zs[qubit] = self.zs[qubit].times(by, phase)


def quarter_turns(angle: Angle) -> int | None:
    """The angle in multiples of pi/2, from 0 to 3, or None if it is not one."""
    steps = eighths(angle)
    return None if steps is None or steps % 2 else steps // 2


def rotation_angle(gate: Gate) -> Angle:
    """The angle of a gate of ROTATION_AXES."""
    return gate.angles[0] if gate.angles else _FIXED_ANGLES[gate.name]


def rotation_phase(gate: Gate) -> Angle:
    """The global phase by which a gate of ROTATION_AXES differs from `exp(-i angle P / 2)`."""
    return ZERO if gate.name[0] == "r" else rotation_angle(gate) / 2


def as_rotations(gates: Iterable[Gate], tableau: Tableau) -> list[Rotation]:
    """The rotations among Cliffords and gates of ROTATION_AXES. The tableau takes the Cliffords."""
    return [
        Rotation(tableau.image(gate.qubits[0], ROTATION_AXES[gate.name]), rotation_angle(gate))
        for gate in gates
        if not tableau.absorb(gate)
    ]
