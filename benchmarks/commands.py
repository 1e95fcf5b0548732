"""Every command and API call, on a usual input and on one ten times the size, with peak memory.

A command is timed as a whole process. An API call is timed warm, with tracemalloc's peak from a
second call. The inputs are generated here, and nothing was tuned to them.
"""

import argparse
import contextlib
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import qbnn_ir as qbnn
from benchmarks.networks import EXAMPLES, write_model
from benchmarks.processes import QBNN, timed
from qbnn_ir.support.tables import text_table

SHAPE, ROWS, WEIGHTS = (9, 2, 1), 24, "01" * 10
QUBITS, LAYERS, DEGREE = 4, 3, 6
NETWORK, CIRCUIT = "m.qbnn", "c.qbnn"


def write_inputs(scale):
    """The scale multiplies a network's rows, a circuit's layers and a function's degree."""
    write_model(Path(), SHAPE, ROWS * scale, "min_correct = 90%", "csv")
    Path(CIRCUIT).write_text(f"""
        circuit layered {{
            qubits q[{QUBITS}]
            input x
            param a[{LAYERS * scale}] = 1, theta[{LAYERS * scale}, {QUBITS}]
            for l in 0:{LAYERS * scale} {{
                rx(a[l] * x) q[l % {QUBITS}]
                for i in 0:{QUBITS} {{ ry(theta[l, i]) q[i] }}
                for i in 1:{QUBITS} {{ cx q[i - 1], q[i] }}
            }}
            observe Z(q[{QUBITS - 1}])
        }}
        fit layered to sin(2 * x) * cos(3.3 * x) / 2 on [-2, 2] {{ steps = 200 }}""")
    return " + ".join(f"cos({k} * x + 1) / {k}" for k in range(1, DEGREE * scale + 1))


def commands(waves):
    once = "--iterations", 1
    network = {
        "check": (),
        "cost": (),
        "cost --search staged": (),
        "cost --explain": (),
        "cost --frontier": (),
        "cost --objective depth": (),
        "cost --device heavy-hex": once,
        **{
            f"compile --to {to}": (*once, "-o", "out") for to in ("qasm3", "qiskit", "cirq", "tket")
        },
        "run": (),
        "verify": (),
        "count": (),
        "estimate": (),
        "train": (),
        "predict": ("--weights", WEIGHTS),
        "fmt": (),
        "evaluate": ("--weights", WEIGHTS),
        "draw": ("-o", "out.svg"),
        "draw --view circuit": ("-o", "out.png"),
        "compare --compilers qbnn,qiskit": (),
    }
    circuit = {
        "check": (),
        "compile --to qiskit": ("-o", "out"),
        "run": ("--input", "x=0.1,0.2"),
        "run --backend qiskit": ("--input", "x=0.1,0.2"),
        "analyze": (),
        "fit": ("-o", "out"),
    }
    return {
        **{f"{name} (network)": (*name.split(), NETWORK, *more) for name, more in network.items()},
        **{f"{name} (circuit)": (*name.split(), CIRCUIT, *more) for name, more in circuit.items()},
        "bound": ("bound", waves),
        "bound --tolerance": ("bound", f"abs({waves})", "--tolerance", 0.1),
        "synthesize": ("synthesize", waves),
        "synthesize --encoding arcsine": (
            *("synthesize", waves, "--encoding", "arcsine", "--tolerance", 1e-6),
        ),
    }


def calls(waves):
    network, circuit = qbnn.load(NETWORK), qbnn.load(CIRCUIT)
    search, layered = qbnn.compile(network, iterations=1), qbnn.compile(circuit)
    X, params = np.linspace(-1, 1, 256)[:, None], qbnn.starting_values(circuit.circuit())
    return {
        "load": lambda: qbnn.load(NETWORK),
        "compile, cost": lambda: qbnn.compile(network, iterations=1).cost(),
        "compile, run": lambda: qbnn.compile(network).run(),
        "graph": search.graph,
        **{f"to({t})": lambda t=t: search.to(t) for t in ("qasm2", "qiskit", "cirq", "tket")},
        "verify": lambda: qbnn.verify(network),
        "count": lambda: qbnn.count(network),
        "predict": lambda: qbnn.predict(network, WEIGHTS),
        "train": lambda: qbnn.train(network),
        "evaluate": lambda: qbnn.evaluate(network, WEIGHTS),
        "expectation": lambda: layered.expectation(X, params),
        "loss_and_gradient": lambda: layered.loss_and_gradient(X, X[:, 0], params),
        "vjp": lambda: layered.vjp(X, params, X[:, 0]),
        "kernel": lambda: layered.kernel(X, X, params),
        "fit": lambda: qbnn.fit(circuit),
        "analyze": lambda: qbnn.analyze(circuit),
        "bound": lambda: qbnn.bound(waves),
        "synthesize": lambda: qbnn.synthesize(waves),
    }


def time_command(arguments):
    seconds, megabytes, _ = timed(*QBNN, *arguments)
    return timed(*QBNN, *arguments, repeat=2)[:2] if seconds < 3 else (seconds, megabytes)


def time_call(call):
    call()
    start = time.perf_counter()
    call()
    seconds = time.perf_counter() - start
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return float(f"{seconds:.2g}"), round(peak / 2**20, 1)


def table(title, jobs, measure, only):
    rows = {}
    for scale in 1, 10:
        for name, job in jobs(write_inputs(scale)).items():
            if only in name:
                rows.setdefault(name, [name]).extend(measure(job))
    print(text_table((title, "s", "MB", "10x s", "10x MB"), rows.values()), end="\n\n", flush=True)


def start_up():
    cirq = timed(sys.executable, "-c", "import cirq", repeat=5)[0]
    edge = EXAMPLES / "edge3x3.qbnn"
    rows = []
    for arguments, most in (["--help"], 0.5), (["check", edge], 0.5), (["run", edge], 1):
        seconds = timed(*QBNN, *arguments, repeat=5)[0]
        rows.append((arguments[0], seconds, cirq, round(seconds / cirq, 2), most))
    print(text_table(("edge3x3", "s", "import cirq s", "share", "at most"), rows), end="\n\n")
    print(f"qbnn compare edge3x3: {timed(*QBNN, 'compare', edge)[0]} s (target 60)\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("only", nargs="?", default="", help="just the rows with this in their name")
    only = parser.parse_args().only
    if not only:
        start_up()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        table("command", commands, time_command, only)  # first: a child inherits its parent's peak
        table("API call", calls, time_call, only)


if __name__ == "__main__":
    main()
