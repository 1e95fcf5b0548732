"""The tuned Qiskit script, on our models."""

from itertools import groupby

from qiskit import transpile

from benchmarks import tuned_qiskit
from qbnn_ir.model.task import Criterion


def as_case(task):
    """The script takes plain layers, each reading the one before, and a single output."""
    network, layers, first = task.network, [], 0
    depth = [0] * network.input_count
    for neuron in network.neurons:
        depth.append(1 + max(depth[signal] for signal in neuron.inputs))
    numbered = enumerate(network.neurons, network.input_count)
    for _, members in groupby(numbered, key=lambda pair: depth[pair[0]]):
        signals, neurons = zip(*members, strict=True)
        layers.append(
            [{"inputs": [s - first for s in n.inputs], "threshold": n.threshold} for n in neurons]
        )
        first = signals[0]
    return {
        "layers": layers,
        "X": task.dataset.inputs.tolist(),
        "y": task.dataset.labels[:, 0].tolist(),
        "min_correct": task.min_correct,
    }


def oracle(task, wide):
    return tuned_qiskit.oracle(as_case(task), wide)


def one_iteration(task, wide):
    """Preparation, oracle and diffuser in CX and one-qubit gates, after Qiskit's level 3."""
    return tuned_qiskit.one_iteration(as_case(task), wide)


def t_count(task):
    """Of one wide iteration: four for each relative-phase Toffoli, or fewer if level 3 can."""
    circuit = oracle(task, wide=True)
    tuned_qiskit.diffuser(circuit, task.network.weight_count)
    assert set(circuit.count_ops()) <= {"h", "x", "z", "cx", "cz", "rccx"}
    basis = ["h", "s", "sdg", "t", "tdg", "x", "y", "z", "cx"]
    optimised = transpile(circuit, basis_gates=basis, optimization_level=3, seed_transpiler=1)
    left = optimised.count_ops()
    return min(4 * circuit.count_ops()["rccx"], left["t"] + left["tdg"])


def cx_count(task, wide, most_rows=40):
    """Of one iteration. Level 3 takes minutes on hundreds of rows, so past `most_rows` this is the
    count before it, times the share that it leaves of the same circuit on that many rows.
    """
    if len(task.dataset) <= most_rows:
        return one_iteration(task, wide).count_ops()["cx"]
    minimum = task.min_correct * most_rows // len(task.dataset)
    small = task.restricted(Criterion(tuple(range(most_rows)), (minimum,)))
    return _unoptimised_cx(task, wide) * cx_count(small, wide) / _unoptimised_cx(small, wide)


def _unoptimised_cx(task, wide):
    circuit = oracle(task, wide)
    tuned_qiskit.diffuser(circuit, task.network.weight_count)
    return transpile(circuit, basis_gates=["cx", "u"], optimization_level=0).count_ops()["cx"]
