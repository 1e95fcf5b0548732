"""Random circuits that use every gate, and a dense evaluation that shares nothing with ours."""

from functools import reduce

import numpy as np
from scipy.linalg import expm

import qbnn_ir as qbnn
from qbnn_ir.angles import apply, as_angle, evaluate
from qbnn_ir.ir.gates import GATES, matrix
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.model.circuit import Circuit, Evolution, Operation, Variable
from qbnn_ir.paulis import PauliSum, commute
from tests import dense

INPUTS = (Variable("x", (2,)),)
# Names that some SDK reads as a constant, and an array long enough to be sorted wrongly as text.
PARAMETERS = (*map(Variable, ("e", "I", "t", "gamma")), Variable("theta", (12,)))


def small(body, job="", qubits=2):
    """A model of one circuit with the input x. Semicolons separate the lines of its body."""
    lines = "\n".join(body.split(";"))
    return qbnn.loads(f"circuit c {{\nqubits q[{qubits}]\ninput x\n{lines}\n}}\n{job}")


def random_circuit(seed, gates=14):
    random = np.random.default_rng(seed)
    width = int(random.integers(1, 6))

    def pick(items):
        return items[random.integers(len(items))]

    def angle():
        x = pick(INPUTS[0].symbols)
        a, b = (pick(pick(PARAMETERS).symbols) for _ in range(2))
        curved = apply("arcsin", (a * x - b) / 4), apply("tanh", a * x) * b
        return pick([a, -x, a * x + b, 3 - a * b, as_angle(round(random.normal(), 2)), *curved])

    def paulis(commuting):
        products = []
        for _ in range(random.integers(1, 4)):
            product = tuple((q, p) for q in range(width) if (p := pick("IIXYZZ")) != "I")
            if not commuting or all(commute(product, other) for other in products):
                products.append(product)
        return PauliSum.of((p, as_angle(pick([1, -0.5, 2.25]))) for p in products)

    def operation():
        if random.random() < 0.1:
            return Evolution(paulis(commuting=True), angle())
        names = [
            name for name, kind in GATES.items() if kind.base and 0 < (kind.arity or 0) <= width
        ]
        name = pick(pick([names, names, ["rx", "ry", "rz"]]))
        qubits = random.permutation(width)[: GATES[name].arity].tolist()
        return Operation(
            name, tuple(qubits), tuple(angle() for _ in range(GATES[name].angle_count))
        )

    operations = tuple(operation() for _ in range(gates))
    observables = tuple(paulis(commuting=False) for _ in range(1 + seed % 2))
    return Circuit("random", width, INPUTS, PARAMETERS, operations, observables)


def random_values(circuit, seed, rows):
    """X, y and params, all within [-1, 1]."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (rows, sum(variable.size for variable in circuit.inputs)))
    y = random.uniform(-1, 1, (rows, len(circuit.observables)))
    return X, y, {v.name: random.uniform(-1, 1, v.shape) for v in circuit.parameters}


def operator(paulis, width):
    total = np.zeros((2**width, 2**width), complex)
    for product, weight in paulis.terms:
        letters = {qubit: matrix(Gate(letter.lower(), (0,))) for qubit, letter in product}
        total += evaluate(weight) * reduce(
            np.kron, (letters.get(q, np.eye(2)) for q in range(width))
        )
    return total


def expectations(circuit, X, params):
    """With shape (rows, observables)."""
    observables = [operator(observable, circuit.qubit_count) for observable in circuit.observables]
    return np.array(
        [[np.vdot(s, o @ s).real for o in observables] for s in states(circuit, X, params)]
    )


def states(circuit, X, params):
    width, rows = circuit.qubit_count, []
    values = {s: np.asarray(params[s.name])[s.index] for v in circuit.parameters for s in v.symbols}
    for row in X:
        values |= zip((s for v in circuit.inputs for s in v.symbols), row, strict=True)
        state = np.eye(2**width, 1)
        for step in circuit.operations:
            if isinstance(step, Evolution):
                generator = operator(step.generator, width)
                state = expm(-0.5j * evaluate(step.angle, values) * generator) @ state
            else:
                angles = tuple(as_angle(float(evaluate(angle, values))) for angle in step.angles)
                state = dense.evolve([Gate(step.gate, step.qubits, angles)], state, width)
        rows.append(state.ravel())
    return np.array(rows)
