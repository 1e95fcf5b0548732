"""Small programs for the backends' tests, and what they should give."""

from dataclasses import replace

import numpy as np

import qbnn_ir as qbnn
from qbnn_ir.angles import as_angle, evaluate
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Gate, Readout, Seq, gate, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import unroll
from tests.dense import evolve, unitary
from tests.models import EXAMPLES

SDKS = ("qiskit", "cirq", "tket")
UNITARY = [name for name, kind in GATES.items() if kind.base]


def example(name, **options):
    return qbnn.compile(qbnn.load(EXAMPLES / f"{name}.qbnn"), **options)


def program_of(gates, width, weight_count=0):
    return Program("test", width, Seq(tuple(gates)), weight_count)


def every_gate(seed, width=5):
    """Each unitary gate of the table, on random qubits with random angles."""
    random = np.random.default_rng(seed)
    gates = []
    for name in random.permutation(UNITARY).tolist():
        kind = GATES[name]
        for arity in [kind.arity] if kind.arity else range(1, width + 1):
            qubits = tuple(random.permutation(width)[:arity].tolist())
            angles = random.uniform(-4, 4, kind.angle_count).tolist()
            gates.append(Gate(name, qubits, tuple(map(as_angle, angles))))
    return program_of(gates, width)


def measured(program, weight_count):
    reads = Readout(seq(*(gate("measure", qubit) for qubit in range(weight_count))))
    return replace(program, body=seq(program.body, reads), weight_count=weight_count)


def feed_forward():
    """Always reads 101, but only if the sign left by each measured AND is repaired."""
    spread = [gate("h", 0), gate("h", 2)]
    erase = [gate("h", 3), gate("measure", 3), gate("if_cz", 3, 0, 2), gate("if_x", 3)]
    rounds = [gate("ccx", 0, 2, 3), *erase] * 3
    flips = [gate("cx", 3, 1), gate("x", 0), gate("x", 2)]
    return measured(program_of([*spread, *rounds, *spread, *flips], 4), 3)


def gates_of(program):
    return [gate for gate in unroll(program.body) if gate.name != "measure"]


def unitary_of(program):
    return np.exp(1j * evaluate(program.global_phase)) * unitary(gates_of(program), program.width)


def action_on_weights(program):
    """The matrix between states whose other qubits are all 0."""
    states = np.arange(2**program.weight_count) << (program.width - program.weight_count)
    columns = np.zeros((2**program.width, len(states)))
    columns[states, range(len(states))] = 1
    return evolve(gates_of(program), columns, program.width)[states]
