"""Parameterised circuits as programs, and evolutions as gates."""

from itertools import pairwise

from qbnn_ir.angles import Angle
from qbnn_ir.ir.evolve import Evolve
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Gate, Node, Seq, Within, gate
from qbnn_ir.ir.program import Program
from qbnn_ir.model.circuit import Circuit, Evolution, Operation
from qbnn_ir.paulis import ONTO_Z, PauliProduct


def lower_circuit(circuit: Circuit) -> Program:
    """A sequence with one leaf for each of the circuit's operations."""
    return Program(
        circuit.name,
        circuit.qubit_count,
        Seq(tuple(map(lower_operation, circuit.operations))),
        inputs=tuple(symbol for variable in circuit.inputs for symbol in variable.symbols),
        parameters=tuple(symbol for variable in circuit.parameters for symbol in variable.symbols),
        observables=circuit.observables,
    )


def lower_operation(operation: Operation | Evolution) -> Gate | Evolve:
    if isinstance(operation, Evolution):
        return Evolve(operation.generator, operation.angle)
    return Gate(operation.gate, operation.qubits, operation.angles)


def expand_evolve(block: Evolve) -> Node:
    """One rotation for each product, which is exact up to global phase because they commute."""
    terms = block.generator.terms
    return Seq(tuple(_rotation(paulis, weight * block.angle) for paulis, weight in terms if paulis))


def onto_z(product: PauliProduct) -> Seq:
    """The gates after which measuring Z measures each of the product's letters."""
    return Seq(tuple(gate(ONTO_Z[letter], qubit) for qubit, letter in product if letter != "Z"))


def _rotation(product: PauliProduct, angle: Angle) -> Node:
    qubits = [qubit for qubit, _ in product]
    name = "r" + "".join(letter for _, letter in product).lower()
    if name in GATES:
        return gate(name, *qubits, angle=angle)
    parity = (gate("cx", *pair) for pair in pairwise(qubits))
    return Within(Seq((*onto_z(product).nodes, *parity)), gate("rz", qubits[-1], angle=angle))
