"""CX gates of standard symbolic circuits, after qbnn and after the best setting of each peer.

All compilers start from the same gates, keep the whole unitary, and pay for any swap. Every result
is checked against the source on a random state, at random values of the symbols.
"""

import argparse
import time
from importlib import import_module
from statistics import geometric_mean

import numpy as np

import qbnn_ir as qbnn
from benchmarks.standard_circuits import CIRCUITS, standard_circuit
from qbnn_ir.analysis.cost import count
from qbnn_ir.ir.walk import unroll
from qbnn_ir.support.tables import markdown_table
from qbnn_ir.targets.optimizing import Goal, improvements
from qbnn_ir.targets.symbols import bound
from tests.dense import evolve, same_up_to_phase

PEERS = ("qiskit", "tket", "pyzx")
WIDTHS = (4, 6, 8, 10, 12)
TARGET = 1.5  # times fewer CX than Qiskit, in the geometric mean


def measure(name, width):
    """The CX of the source, and the CX and CPU seconds of each compiler."""
    source, random = standard_circuit(name, width), np.random.default_rng(0)
    values = random.uniform(0.1, 3, len(source.parameters))
    state = random.normal(size=2**width) + 1j * random.normal(size=2**width)
    wanted = evolve(unroll(bound(source, values).body), state, width)
    results = {}
    for compiler in ("qbnn", *PEERS):
        if compiler == "qbnn":
            start = time.process_time()
            program = bound(qbnn.compile(source, basis="cx").compilation.program, values)
        else:
            attempts = import_module(f"qbnn_backends.{compiler}.compiler").attempts
            start = time.process_time()
            *_, (_, program) = improvements(attempts, source, Goal(values=values))
        results[compiler] = count(program).cx, time.process_time() - start
        assert same_up_to_phase(evolve(unroll(program.body), state, width), wanted), compiler
    return count(source).cx, results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--widths", nargs="*", type=int, help="every circuit at each of these")
    widths = parser.parse_args().widths
    # By default each circuit has one width, in turn.
    cases = [(name, WIDTHS[(2 * n + 1) % len(WIDTHS)]) for n, name in enumerate(CIRCUITS)]
    cases = [(name, width) for width in widths for name in CIRCUITS] if widths else cases
    measure("ZZ feature map, ring", 3)  # loads what each compiler needs
    found = {case: measure(*case) for case in cases}
    rows = [(*case, cx, *(c for c, _ in of.values())) for case, (cx, of) in found.items()]
    print(markdown_table(["Circuit", "Qubits", "As written", "qbnn", *PEERS], rows))
    results = [of for _, of in found.values()]
    for peer in PEERS:
        cx, seconds = (geometric_mean(r[peer][i] / r["qbnn"][i] for r in results) for i in (0, 1))
        print(f"{peer}: {cx:.2f} times qbnn's CX, in {seconds:.2f} times its CPU time")
    losses = sum(r["qbnn"][0] > min(r[peer][0] for peer in PEERS) for r in results)
    print(f"a peer has fewer CX on {losses} of {len(results)} (target 0; Qiskit's ratio {TARGET})")
    print(f"qbnn's longest compile took {max(r['qbnn'][1] for r in results):.2f} CPU s")


if __name__ == "__main__":
    main()
