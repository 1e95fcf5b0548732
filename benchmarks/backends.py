"""How fast OpenQASM is read, and how fast a batch of rows runs with a device's noise.

python -m benchmarks.backends [--quick] [--against CHECKOUT]

CHECKOUT is a folder that holds qbnn 0.1.0, whose reader is then timed too.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import qbnn_ir as qbnn
from qbnn_ir.support.tables import text_table

ROOT = Path(__file__).parents[1]
MOST_SLOWDOWN = 3  # of the reader, beside 0.1.0's
SHOTS = 4096  # what BackendEstimatorV2 takes by default
_TIMER = """
import gc, sys, time
from {module} import read
gc.set_threshold(100_000)  # as the command line does
start = time.process_time()
read(sys.argv[1])
print(time.process_time() - start)
"""


def qasm_files(lines):
    """A search is mostly repeats. The others make the reader parse almost every line."""
    from qiskit import qasm3

    model, choose = qbnn.load(ROOT / "examples/edge3x3.qbnn"), random.Random(0)

    def search(**options):
        gates = qbnn.compile(model, iterations=1, **options).cost().gates
        return qbnn.compile(model, iterations=lines // gates, **options)

    def line():
        a, b = choose.sample(range(200), 2)
        angles = ",".join(repr(choose.uniform(-3, 3)) for _ in range(3))
        return choose.choice(
            [f"u3({angles}) q[{a}];", f"cx q[{a}],q[{b}];", f"rz({a}*pi/{b + 1}) q[{a}];"]
        )

    measuring = search(measured_uncompute=True, basis="clifford+t", objective="t")
    header = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[200];\n'
    return {
        "a search": search(basis="cx").to("qasm2"),
        "with feed-forward": measuring.to("qasm3"),
        "the same from Qiskit": qasm3.dumps(measuring.to("qiskit")),
        "all lines different": header + "\n".join(line() for _ in range(lines)),
    }


def reading_seconds(checkout, module, file):
    folders = os.pathsep.join(str(Path(checkout, part)) for part in (".", "backends", "grammar"))
    command = [sys.executable, "-P", "-c", _TIMER.format(module=module), file]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": folders}))


def reading(lines, against):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, text in qasm_files(lines).items():
            (file := Path(folder, "circuit.qasm")).write_text(text)
            ours = reading_seconds(ROOT, "qbnn_ir.targets.readers.reading", file)
            old = against and reading_seconds(against, "qbnn_ir.targets.reading", file)
            ratio = [round(old, 2), round(ours / old, 2), MOST_SLOWDOWN] if old else ["-"] * 3
            rows.append([name, text.count("\n"), round(ours, 2), *ratio])
    print(text_table(["OpenQASM", "lines", "CPU s", "0.1.0", "ratio", "at most"], rows), "\n")


def timed(action):
    start = sum(os.times()[:4])
    return action(), sum(os.times()[:4]) - start


def noisy_batch(device, width, rows, as_aer=False):
    """Each side starts from the untranspiled circuit, and then runs a second batch."""
    from qiskit import transpile
    from qiskit.circuit.library import real_amplitudes, zz_feature_map
    from qiskit.primitives import BackendEstimatorV2
    from qiskit.quantum_info import SparsePauliOp
    from qiskit_aer import AerSimulator
    from qiskit_ibm_runtime import fake_provider

    circuit = zz_feature_map(width, 1, "linear").compose(real_amplitudes(width, reps=2))
    numbers = np.random.default_rng(0)
    inputs, weights = numbers.uniform(0, 1, (rows, width)), numbers.uniform(-1, 1, 3 * width)
    string = "Z" + "I" * (width - 1)
    ours, theirs = (getattr(fake_provider, device)() for _ in range(2))
    machine = cache(lambda: AerSimulator.from_backend(ours) if as_aer else ours)
    program = qbnn.compile(qbnn.import_circuit(circuit, "x", string))
    prepared = []

    def with_qbnn():
        return program.expectation(inputs, {"θ": weights}, backend=machine(), shots=SHOTS)

    def with_qiskit():
        if not prepared:
            estimator = BackendEstimatorV2(backend=AerSimulator.from_backend(theirs))
            isa = transpile(circuit, theirs, optimization_level=3, seed_transpiler=0)
            prepared.extend([estimator, isa, SparsePauliOp(string[::-1]).apply_layout(isa.layout)])
        values = np.hstack([inputs, np.tile(weights, (rows, 1))])
        return prepared[0].run([(*prepared[1:], values)]).result()[0].data.evs

    (values, first), (peer_values, peer_first) = timed(with_qbnn), timed(with_qiskit)
    again, peer_again = timed(with_qbnn)[1], timed(with_qiskit)[1]
    times = first, peer_first, peer_first / first, again, peer_again, peer_again / again
    gap = np.abs(values - peer_values).mean()
    return [
        ours.name + ", as an AerSimulator" * as_aer,
        width,
        rows,
        *(round(seconds, 2) for seconds in times),
        round(gap, 3),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--against", metavar="CHECKOUT")
    parser.add_argument("--only", choices=["reading", "noise"])
    options = parser.parse_args()
    if options.only != "noise":
        reading(40_000 if options.quick else 200_000, options.against)
    if options.only != "reading":
        cases = [
            ("FakeManilaV2", 2, 42),
            ("FakeGuadalupeV2", 4, 42),
            ("FakeGuadalupeV2", 7, 100),
            ("FakeFez", 5, 42),
            ("FakeGuadalupeV2", 4, 42, True),
        ]
        noisy_batch("FakeAthensV2", 2, 1)  # imports and caches, for both sides
        rows = [noisy_batch(*case) for case in cases[: 2 if options.quick else None]]
        times = ["first (CPU s)", "estimator", "gain", "again", "estimator", "gain"]
        print(text_table(["device", "qubits", "rows", *times, "mean gap"], rows))


if __name__ == "__main__":
    main()
