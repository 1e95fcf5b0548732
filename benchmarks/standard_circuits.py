"""Standard parameterised circuits, from Qiskit's library where it has them."""

from itertools import combinations

import networkx as nx
import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import ParameterExpression, ParameterVector, library
from qiskit.quantum_info import SparsePauliOp

from qbnn_ir.angles import Symbol
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Gate, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.readers.importing import table_gate


def evolution(width, terms, steps=1, start=None):
    """A first-order product formula, with an angle of its own for each term and step."""
    circuit = QuantumCircuit(width)
    if start:
        getattr(circuit, start)(range(width))
    angles = iter(ParameterVector("t", len(terms) * steps))
    for letters, qubits in terms * steps:
        operator = SparsePauliOp.from_sparse_list([(letters, qubits, 1)], width)
        circuit.append(library.PauliEvolutionGate(operator, next(angles)), range(width))
    return circuit


def on_edges(graph, *products):
    return [(letters, list(edge)) for edge in graph.edges for letters in products]


def field(width, letter):
    return [(letter, [qubit]) for qubit in range(width)]


def qaoa(graph, layers):
    return evolution(len(graph), on_edges(graph, "ZZ") + field(len(graph), "X"), layers, "h")


def excitation(*orbitals):
    """The Jordan-Wigner strings of a single or a double excitation."""
    pairs = zip(orbitals[::2], orbitals[1::2], strict=True)
    between = [qubit for low, high in pairs for qubit in range(low + 1, high)]
    doubles = "XXXY", "XXYX", "XYXX", "YXXX", "XYYY", "YXYY", "YYXY", "YYYX"
    words = doubles if len(orbitals) == 4 else ("XY", "YX")
    return [(word + "Z" * len(between), [*orbitals, *between]) for word in words]


def uccsd(width, electrons):
    full, empty = range(electrons), range(electrons, width)
    singles = [(i, a) for i in full for a in empty if (i - a) % 2 == 0]
    doubles = [(*ij, *ab) for ij in combinations(full, 2) for ab in combinations(empty, 2)]
    doubles = [d for d in doubles if d[0] % 2 + d[1] % 2 == d[2] % 2 + d[3] % 2]
    return evolution(width, [term for each in singles + doubles for term in excitation(*each)])


def hubbard(sites, steps):
    hops = [(w, [q, q + 1, q + 2]) for q in range(2 * sites - 2) for w in ("XZX", "YZY")]
    repulsion = [("ZZ", [2 * site, 2 * site + 1]) for site in range(sites)]
    return evolution(2 * sites, hops + repulsion + field(2 * sites, "Z"), steps)


def random_paulis(width, count, seed):
    random = np.random.default_rng(seed)
    words = ["".join(random.choice(list("IXYZ"), width)) for _ in range(count)]
    return evolution(width, [(word, list(range(width))) for word in words if set(word) != {"I"}])


def strongly_entangling(width, layers):
    """PennyLane's StronglyEntanglingLayers."""
    circuit, angles = QuantumCircuit(width), iter(ParameterVector("t", 3 * width * layers))
    for layer in range(layers):
        for qubit in range(width):
            for rotate in circuit.rz, circuit.ry, circuit.rz:
                rotate(next(angles), qubit)
        for qubit in range(width):
            circuit.cx(qubit, (qubit + 1 + layer % (width - 1)) % width)
    return circuit


CIRCUITS = {
    "ZZ feature map, all pairs": lambda n: library.zz_feature_map(n, reps=2),
    "ZZ feature map, ring": lambda n: library.zz_feature_map(n, reps=2, entanglement="circular"),
    "Pauli feature map, Z YY ZXZ": lambda n: library.pauli_feature_map(
        n, reps=2, paulis=["Z", "YY", "ZXZ"], entanglement="linear"
    ),
    "efficient_su2, full": lambda n: library.efficient_su2(n, reps=3, entanglement="full"),
    "efficient_su2, ring": lambda n: library.efficient_su2(n, reps=3, entanglement="circular"),
    "real_amplitudes, full": lambda n: library.real_amplitudes(n, reps=3, entanglement="full"),
    "ry and cz, full": lambda n: library.n_local(n, "ry", "cz", reps=2),
    "rx, rz and crx, full": lambda n: library.n_local(n, ["rx", "rz"], "crx", reps=1),
    "excitation_preserving, full": lambda n: library.excitation_preserving(n, reps=1),
    "strongly entangling layers": lambda n: strongly_entangling(n, 3),
    "QAOA, 3-regular": lambda n: qaoa(nx.random_regular_graph(3, n, seed=1), 2),
    "QAOA, dense": lambda n: qaoa(nx.gnp_random_graph(n, 0.7, seed=1), 2),
    "Heisenberg chain": lambda n: evolution(n, on_edges(nx.path_graph(n), "XX", "YY", "ZZ"), 2),
    "Ising ring": lambda n: qaoa(nx.cycle_graph(n), 3),
    "Hubbard chain": lambda n: hubbard(n // 2, 2),
    "double excitation": lambda n: evolution(n, excitation(0, n // 2 - 1, n // 2, n - 1)),
    "UCCSD, 2 electrons": lambda n: uccsd(n, 2),
    "random Pauli strings": lambda n: random_paulis(n, 3 * n, seed=n),
}


def standard_circuit(name, width):
    """In plain gates, with a symbol for each distinct angle that is not a number."""
    basis = [gate for gate, kind in GATES.items() if kind.base and kind.arity and gate != "u3"]
    circuit = transpile(CIRCUITS[name](width), basis_gates=basis, optimization_level=0)
    symbols, gates = {}, []
    for step in circuit.data:
        qubits = tuple(circuit.find_bit(qubit).index for qubit in step.qubits)
        if any(isinstance(a, ParameterExpression) and a.parameters for a in step.params):
            symbol = symbols.setdefault(str(step.params[0]), Symbol("a", (len(symbols),)))
            gates.append(Gate(step.name, qubits, (symbol,)))
        else:
            gates.append(table_gate(step.name, qubits, step.params))
    return Program(name, width, Seq(tuple(gates)), parameters=tuple(symbols.values()))
