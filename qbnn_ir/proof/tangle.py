"""Controlled Paulis that have to wait, because neither of their qubits holds a bit yet.

They come from a swap whose three CX gates an optimiser has parted, or from a borrowed qubit. The
waiting gates make up a Clifford operator C on a few qubits, which comes after the machine's state.
Later gates join C, or pass through it as Pauli rotations, until what is left of C can be run.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import permutations

import numpy as np

from qbnn_ir.ir.gates import Matrix, decompose, matrix
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.paulis import Pauli
from qbnn_ir.proof.frames import NEAR, X, Y, Z, direction
from qbnn_ir.proof.machine import Entangled, Machine
from qbnn_ir.sim.clusters.unitaries import Unitary

_PAULIS = {"X": X, "Y": Y, "Z": Z}
_LINKS = {"cx": X, "cy": Y, "cz": Z}
_IDENTITY = np.eye(2, dtype=np.complex128)
_MOST_QUBITS = 12


class Tangle:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.images: dict[int, tuple[Pauli, Pauli]] = {}  # C†XC and C†ZC for each qubit in it
        self._later: dict[int, Matrix] = {}  # the one-qubit gates after C

    def absorb(self, whole: Gate) -> None:
        self._machine.knows_global_phase = False
        for gate in decompose(whole, lambda part: len(part.qubits) == 1 or part.name in _LINKS):
            first, *others = gate.qubits
            if gate.name in _LINKS:
                self._link(first, others[0], _LINKS[gate.name])
            elif others or gate.name in ("measure", "if_x"):
                raise Entangled(*gate.qubits)
            elif first in self.images:
                self._later[first] = (
                    _unitary(gate._replace(qubits=(0,))).matrix @ self._later[first]
                )
            else:
                self._machine.apply(_unitary(gate._replace(qubits=(0,))), first)

    def _link(self, control: int, target: int, pauli: Unitary) -> None:
        for qubit in {control, target} - self.images.keys():
            self.images[qubit] = Pauli(x=1 << qubit), Pauli(z=1 << qubit)
            self._later[qubit] = _IDENTITY
        if len(self.images) > _MOST_QUBITS:
            raise Entangled(control, target)
        axes = self._axis(control, Z), self._axis(target, pauli)
        self.images = self._linked(self._image(control, *axes[0]), self._image(target, *axes[1]))
        while self._release() or self._run_a_link():
            pass

    def _image(self, qubit: int, letter: int, sign: int = 1) -> Pauli:
        """What X, Y or Z after C amounts to before it."""
        x, z = self.images[qubit]
        return (x, x.times(z, 1), z)[letter].times(Pauli(), 1 - sign)

    def _axis(self, qubit: int, pauli: Unitary) -> tuple[int, int]:
        """The letter and sign that an operator has before the qubit's later gates.

        A rotation among them that would leave it between two letters is run first.
        """
        axis = direction(self._later[qubit], pauli.matrix)
        normal = min(range(3), key=lambda i: abs(axis[i]))
        first, second = (normal + 1) % 3, (normal + 2) % 3
        quarters = round(2 * (angle := math.atan2(axis[second], axis[first])) / math.pi)
        if abs(axis[normal]) >= NEAR:
            raise Entangled(qubit)
        self._machine.error += abs(axis[normal])
        if abs(rest := angle - quarters * math.pi / 2) < NEAR:
            self._machine.error += abs(rest)
        else:
            self._rotate(qubit, normal, -rest)
            self._later[qubit] = self._later[qubit] @ _rotation((X, Y, Z)[normal], rest).matrix
        return (first, second)[quarters % 2], 1 - (quarters & 2)

    def _rotate(self, waiting: int, axis: int, angle: float) -> None:
        """All the factors of the image but one must hold bits, which decide the direction."""
        machine = self._machine
        while True:
            about = self._image(waiting, axis)
            literals = {(q, name): machine.read(q, _PAULIS[name]) for q, name in about.product}
            unread = [factor for factor, literal in literals.items() if literal is None]
            if len(unread) < 2:
                break
            self._gather(unread)
        qubit, letter = turned = (unread or list(literals))[0]
        signs = [literal for factor, literal in literals.items() if factor != turned and literal]
        for sign in signs:
            machine.flip(Z if letter == "X" else X, qubit, sign)
        machine.apply(_rotation(_PAULIS[letter], about.sign * angle), qubit)
        for sign in reversed(signs):
            machine.flip(Z if letter == "X" else X, qubit, sign)

    def _gather(self, factors: Sequence[tuple[int, str]]) -> None:
        """Run a controlled Pauli that takes one of the factors away, and leave its undoing in C."""
        for (source, _), (other, acting) in permutations(factors, 2):
            for reading, pauli in _PAULIS.items():
                literal = self._machine.read(source, pauli)
                if literal is not None and self._machine.can_flip(_PAULIS[acting], other):
                    self._machine.flip(_PAULIS[acting], other, literal)
                    self.images = self._linked(_single(source, reading), _single(other, acting))
                    return
        raise Entangled(*(qubit for qubit, _ in factors))

    def _run_a_link(self) -> bool:
        """Run a controlled Pauli that the machine can, and that leaves C simpler."""
        machine, choices = self._machine, []
        size = _size(self.images.values())
        for source in self.images:
            frame = machine.frames[source]
            for reading in (letter for letter, pauli in _PAULIS.items() if frame.axis(pauli).bit):
                for other in self.images.keys() - {source}:
                    for acting in _PAULIS:
                        images = self._linked(_single(source, reading), _single(other, acting))
                        if (smaller := _size(images.values())) < size:
                            is_open = machine.runs[source] is not None
                            choices.append(
                                (smaller, is_open, source, reading, other, acting, images)
                            )
        for _, _, source, reading, other, acting, images in sorted(choices, key=lambda c: c[:6]):
            literal = machine.read(source, _PAULIS[reading])
            if literal is not None and machine.can_flip(_PAULIS[acting], other):
                machine.flip(_PAULIS[acting], other, literal)
                self.images = images
                return True
        return False

    def _release(self) -> bool:
        """Give back a qubit that C no longer entangles. It may have moved the qubit."""
        for qubit, (x, z) in self.images.items():
            if (touched := x.x | x.z | z.x | z.z).bit_count() > 1:
                continue
            source = touched.bit_length() - 1
            del self.images[qubit]
            self._machine.swap(source, qubit)
            self.images = {
                other: (_moved(pair[0], qubit, source), _moved(pair[1], qubit, source))
                for other, pair in self.images.items()
            }
            gate = self._later.pop(qubit) @ _clifford(_moved(x, source, 0), _moved(z, source, 0))
            self._machine.apply(_shared(gate.tobytes()), qubit)
            return True
        return False

    def _linked(self, first: Pauli, second: Pauli) -> dict[int, tuple[Pauli, Pauli]]:
        """The images, conjugated by the gate that is -1 where both operators are."""

        def conjugated(image: Pauli) -> Pauli:
            hits_first, hits_second = image.anticommutes(first), image.anticommutes(second)
            image = image.times(second) if hits_first else image
            return image.times(first, 2 * hits_first) if hits_second else image

        return {qubit: (conjugated(x), conjugated(z)) for qubit, (x, z) in self.images.items()}


def _size(images: Iterable[tuple[Pauli, Pauli]]) -> int:
    """The number of factors in the images of X, Y and Z."""
    return sum(
        (x.x | x.z).bit_count() + (z.x | z.z).bit_count() + (x.x ^ z.x | x.z ^ z.z).bit_count()
        for x, z in images
    )


def _moved(pauli: Pauli, old: int, new: int) -> Pauli:
    x, z = (mask & ~(1 << old) | (mask >> old & 1) << new for mask in (pauli.x, pauli.z))
    return Pauli(x, z, pauli.phase)


@lru_cache(maxsize=4096)
def _single(qubit: int, letter: str) -> Pauli:
    return Pauli.of(((qubit, letter),))


@cache
def _clifford(x: Pauli, z: Pauli) -> Matrix:
    """The one-qubit gate with these images of X and Z."""
    flip, sign = (image.sign * _PAULIS[image.product[0][1]].matrix for image in (x, z))
    zero = np.linalg.eigh(sign)[1][:, 1]
    return np.array([zero, flip @ zero]).conj()


@lru_cache(maxsize=4096)
def _rotation(pauli: Unitary, angle: float) -> Unitary:
    return Unitary(math.cos(angle / 2) * _IDENTITY - 1j * math.sin(angle / 2) * pauli.matrix)


@lru_cache(maxsize=4096)
def _unitary(gate: Gate) -> Unitary:
    return Unitary(matrix(gate))


@lru_cache(maxsize=4096)
def _shared(entries: bytes) -> Unitary:
    return Unitary(np.frombuffer(entries, np.complex128).reshape(2, 2))
