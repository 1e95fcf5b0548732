"""T gates in one Grover iteration, with and without measured uncomputation on both sides.

Also what PyZX can still remove from qbnn's unitary oracles.
"""

import argparse
from statistics import geometric_mean

import pyzx

import qbnn_ir as qbnn
from benchmarks import baseline, tuned_qiskit
from benchmarks.networks import CASES, reference_case
from qbnn_backends.pyzx import emit
from qbnn_ir.support.tables import markdown_table
from qbnn_ir.targets.readers.reading import read

ANY_WIDTH = 10_000
MOST_RESIDUE = 0.02


def theirs(task):
    """Unitary: after Qiskit or after qbnn's merging, whichever leaves fewer.

    Measured: counted, not built. Every AND is granted four T gates and a free uncomputation.
    """
    circuit = baseline.oracle(task, wide=True)
    tuned_qiskit.diffuser(circuit, task.network.weight_count)
    merged = qbnn.compile(read(circuit), basis="clifford+t", objective="t").cost().t
    return min(baseline.t_count(task), merged), 4 * circuit.count_ops()["rccx"] // 2


def ours(task, measured):
    options = {"basis": "clifford+t", "objective": "t", "max_qubits": ANY_WIDTH, "iterations": 1}
    assert qbnn.verify(task, measured_uncompute=measured, **options).ok
    return qbnn.compile(task, measured_uncompute=measured, **options).cost().t


def residue(task):
    """At the default budget, where rows are streamed and there is most to merge."""
    options = {"basis": "clifford+t", "part": "oracle"}
    unmerged = qbnn.compile(task, passes=["oracle-synthesis", "cancel-gates"], **options).cost()
    oracle = qbnn.compile(task, **options)
    pyzx.full_reduce(graph := emit(oracle.compilation.program).to_graph())
    return unmerged.t, oracle.cost().t, pyzx.tcount(graph)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", nargs="*", choices=CASES, default=CASES)
    parser.add_argument("--pyzx", nargs="*", choices=CASES, default=CASES[:2], help="it is slow")
    arguments = parser.parse_args()
    rows = []
    for name in arguments.cases:
        task = reference_case(name)
        pairs = [(base, ours(task, bool(i))) for i, base in enumerate(theirs(task))]
        rows.append([name, *(cell for b, q in pairs for cell in (b, q, round(b / q, 2)))])
    if rows:
        unitary, measured = (round(geometric_mean(row[i] for row in rows), 2) for i in (3, 6))
        rows.append(["Geometric mean", "", "", unitary, "", "", measured])
        header = (
            "Case",
            "Baseline",
            "qbnn",
            "Ratio",
            "Baseline, measured",
            "qbnn, measured",
            "Ratio",
        )
        print(markdown_table(header, rows), end="\n\n", flush=True)
    counts = [(name, *residue(reference_case(name))) for name in arguments.pyzx]
    print(markdown_table(["Oracle", "Without the pass", "qbnn", "qbnn, then PyZX"], counts))
    most = max((1 - left / t for *_, t, left in counts), default=0)
    print(f"PyZX removes at most {most:.1%} (target under {MOST_RESIDUE:.0%})")


if __name__ == "__main__":
    main()
