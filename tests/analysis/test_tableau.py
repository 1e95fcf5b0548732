from functools import reduce

import numpy as np
import pytest

from qbnn_ir.analysis.tableau import Tableau, as_rotations, rotation_phase
from qbnn_ir.angles import PI, as_angle
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.paulis import Pauli
from tests.dense import unitary

WIDTH = 3
CLIFFORDS = ["h", "x", "y", "z", "s", "sdg", "sx", "sxdg", "cx", "cy", "cz", "swap"]
ROTATIONS = ["rx", "ry", "rz", "p", "t", "tdg"]


def dense(pauli):
    letters = [Gate(letter.lower(), (qubit,)) for qubit, letter in pauli.product]
    return pauli.sign * unitary(letters, WIDTH)


@pytest.mark.parametrize("seed", range(20))
def test_a_circuit_is_its_rotations_and_then_its_cliffords(seed):
    random = np.random.default_rng(seed)
    angles = [PI / 2, -PI / 2, PI, as_angle(0.3), as_angle(-1.1)]
    gates = [
        Gate(
            name,
            tuple(random.permutation(WIDTH)[: GATES[name].arity].tolist()),
            tuple(random.choice(angles, GATES[name].angle_count)),
        )
        for name in random.choice(CLIFFORDS + ROTATIONS, 40).tolist()
    ]
    cliffords = [gate for gate in gates if Tableau(WIDTH).absorb(gate)]
    phase = sum(float(rotation_phase(gate)) for gate in gates if gate not in cliffords)
    turns = [
        np.cos(float(angle) / 2) * np.eye(2**WIDTH) - 1j * np.sin(float(angle) / 2) * dense(pauli)
        for pauli, angle in as_rotations(gates, Tableau(WIDTH))
    ]
    product = reduce(np.matmul, reversed(turns), unitary(cliffords, WIDTH))
    assert np.allclose(np.exp(1j * phase) * product, unitary(gates, WIDTH))


def test_products_of_paulis():
    first, second = Pauli.of(((0, "X"), (2, "Y"))), Pauli.of(((0, "Y"), (1, "Z"), (2, "Z")))
    assert not first.anticommutes(second)
    assert first.anticommutes(Pauli.of(((2, "X"),)))
    assert np.allclose(dense(first.times(second)), dense(first) @ dense(second))
