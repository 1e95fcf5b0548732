"""The amplitude simulator, against the dense one."""

import numpy as np
import pytest

from qbnn_ir.angles import as_angle
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Gate, gate
from qbnn_ir.model.strings import every_string
from qbnn_ir.sim.clusters.cases import Transitions
from qbnn_ir.sim.clusters.simulator import Simulation
from qbnn_ir.sim.clusters.unitaries import to_steps
from tests import dense

WIDTH, WEIGHTS = 6, 3


def random_gates(seed):
    random = np.random.default_rng(seed)
    names = [name for name, kind in GATES.items() if kind.base]
    for name in random.choice(names, random.integers(1, 40)):
        kind = GATES[name]
        qubits = random.choice(WIDTH, kind.arity or random.integers(2, WIDTH + 1), replace=False)
        angles = tuple(map(as_angle, random.uniform(-4, 4, kind.angle_count).tolist()))
        yield Gate(str(name), tuple(qubits.tolist()), angles)


def state_of(simulation, string):
    operands = []
    for cluster in set(simulation.clusters):
        operands += [cluster.cases.states[cluster.case[string]], cluster.wires]
    state = np.einsum(*operands, range(len(simulation.clusters)))
    return np.exp(1j * simulation.phase[string]) * state.reshape(2**WIDTH, -1)[:, 0]


@pytest.mark.parametrize("seed", range(40))
def test_amplitudes_and_phases_match_the_dense_simulator(seed):
    gates, strings = list(random_gates(seed)), every_string(WEIGHTS)
    simulation = Simulation(to_steps(gates, WIDTH).fused(), strings, Transitions())
    simulation.run(2**14)
    columns = strings @ (2 ** np.arange(WIDTH - 1, WIDTH - 1 - WEIGHTS, -1))
    expected = dense.unitary(gates, WIDTH)[:, columns]
    found = np.stack([state_of(simulation, string) for string in range(len(strings))], axis=1)
    assert simulation.finished
    assert np.allclose(found, expected, atol=1e-9)


def test_a_cluster_is_closed_before_it_is_grown():
    """In the order written, all 41 qubits are entangled at once."""
    spokes = range(1, 41, 10)
    fans = [gate("cx", spoke, spoke + offset) for spoke in spokes for offset in range(1, 10)]
    opening = [gate("h", 0), *(gate("cx", 0, spoke) for spoke in spokes), *fans]
    circuit = to_steps(opening + opening[::-1], 41)
    simulation = Simulation(circuit, every_string(0), Transitions())
    sizes = [len(simulation.clusters[0].wires) for _ in simulation.advance(2**20)]
    assert simulation.finished
    assert max(sizes) == 14
