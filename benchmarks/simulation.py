"""The native simulator beside QDK's sparse simulator, MQT DDSIM and NumPy.

Needs `pip install qdk mqt.ddsim`. A warm search, on one thread, is timed from the compiled circuit
to the outcome, with parsing and compiling left out on both sides. Each case is compiled in several
forms, because the peers are far quicker on plain Toffoli gates than on rotations.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import qbnn_ir as qbnn
from benchmarks.networks import EXAMPLES
from benchmarks.peer_simulators import PEERS
from benchmarks.processes import QBNN, timed
from qbnn_ir.ir.nodes import Oracle
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.strings import from_numbers
from qbnn_ir.sim.sweep import codegen
from qbnn_ir.sim.sweep.marked import count_chunks, marks, trace_oracle
from qbnn_ir.support.tables import text_table
from qbnn_ir.workflows.grover.sampler import marked_scores

TOFFOLI = "dataset-folding,popcount-thresholds"
FORMS = {
    "default": ({}, []),
    "toffoli": ({"passes": TOFFOLI}, ["--passes", TOFFOLI]),
    "paper": ({"optimize": 0}, ["-O0"]),
}
SEARCHES = [
    *(f"{case}/{form}" for case in ("neuron2", "edge2x2", "edge3x3") for form in FORMS),
    "majority5/default",
    "majority5/toffoli",
    "perceptron16/default",
]


def example(case):
    return EXAMPLES / f"{case}.qbnn"


def best_seconds(call, repeat=5, timer=time.process_time):
    return min(timeit.repeat(call, timer=timer, number=1, repeat=repeat))


def command(*arguments):
    """Seconds, and the finished process."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True)
    if done.returncode not in (0, -signal.SIGPROF):
        sys.exit(done.stderr)
    return time.perf_counter() - start, done


def peer_seconds(peer, program, limit):
    """Warm and whole-command seconds, and whether they are only lower bounds."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "search.qasm")).write_text(program.to("qasm3"))
        whole, done = command(sys.executable, "-m", "benchmarks.peer_simulators", peer, file, limit)
    if done.returncode:
        return limit, whole, True
    answer = json.loads(done.stdout)
    if not marked_scores(program.compilation.job, [answer["outcome"]]):
        sys.exit(f"{peer} measured {answer['outcome']}, which is not marked")
    return min(answer["seconds"]), whole - sum(answer["seconds"][1:]), False


def search_row(search, limit):
    case, form = search.split("/")
    options, flags = FORMS[form]
    program = qbnn.compile(qbnn.load(example(case)), **options)
    warm = best_seconds(program.run, 20, time.perf_counter)
    whole = timed(*QBNN, "run", example(case), *flags, repeat=2)[0]
    peers = [peer_seconds(peer, program, limit) for peer in PEERS]
    times = [f"{'>' * stopped}{1e3 * seconds:,.2f}" for seconds, _, stopped in peers]
    fastest, quickest = min(peers), min(peers, key=lambda peer: peer[1])
    ratio = f"{'>' * fastest[2]}{fastest[0] / warm:,.2f}"
    whole_ratio = f"{'>' * quickest[2]}{quickest[1] / whole:,.1f}"
    return search, round(1e3 * warm, 2), *times, ratio, 100, whole_ratio


def numpy_gates(gates, width, weights):
    """The plain loop: each gate on arrays of 64 strings a word."""
    state = [*weights.copy(), *np.zeros((width - len(weights), weights.shape[1]), np.uint64)]
    product = np.empty_like(state[0])
    for *controls, target in gates:
        flips = state[controls[0]] if controls else ~np.uint64(0)
        for control in controls[1:]:
            flips = np.bitwise_and(flips, state[control], out=product)
        state[target] ^= flips
    return state


def numpy_instructions(code, weights):
    """A stronger loop: only the operations that our own tracing leaves."""
    registers = list(np.empty((code.register_count, weights.shape[1]), np.uint64))
    for place, column in zip(code.places, weights, strict=True):
        registers[place][:] = column
    functions = {codegen.OR: np.bitwise_or, codegen.XOR: np.bitwise_xor}
    for kind, out, left, right in (
        np.frombuffer(code.instructions, np.int32).reshape(-1, 4).tolist()
    ):
        other = ~registers[right] if kind == codegen.AND_NOT else registers[right]
        functions.get(kind, np.bitwise_and)(registers[left], other, out=registers[out])
    register, complemented = code.outputs[0]
    return ~registers[register] if complemented else registers[register]


def sweep_rows():
    """NumPy runs only the compute half, on part of the space, at its best block size."""
    logic = qbnn.compile(qbnn.load(example("deep4431")), passes=TOFFOLI, iterations=1)
    logic = logic.compilation.logic
    gates = [gate.qubits for gate in unroll(logic.parts(Oracle)[0].body.compute)]
    code, _ = trace_oracle(logic)
    plain, traced = [], []
    for size in 2 ** np.arange(16, 22):
        strings = from_numbers(np.arange(size) * (2**31 // size - 1), 31)
        words = np.packbits(strings.T.copy(), axis=1, bitorder="little").view(np.uint64)
        assert (
            np.bitwise_count(numpy_instructions(code, words)).sum() == marks(logic, strings).sum()
        )
        scale = 2**31 / size
        plain.append(scale * best_seconds(lambda w=words: numpy_gates(gates, logic.width, w), 3))
        traced.append(scale * best_seconds(lambda w=words: numpy_instructions(code, w)))

    def ours(cores, timer=time.perf_counter):
        with ThreadPoolExecutor(cores) as pool:
            return best_seconds(lambda: count_chunks(trace_oracle(logic)[0], pool), timer=timer)

    alone = ours(1, time.process_time)
    return [
        ("one core, NumPy on the gates", min(plain), alone, 5),
        ("one core, NumPy on the traced operations", min(traced), alone, None),
        ("two cores, one core", ours(1), ours(2), 1.8),
    ]


def large_run():
    seconds, peak, output = timed(*QBNN, "run", example("deep4431"), "--json", repeat=2)
    result = json.loads(output)
    return (
        f"qbnn run deep4431: {result['marked']:,} marked (right: 6,100,224), "
        f"{result['iterations']} iterations (14), success {result['success_probability']:.6f} "
        f"(0.999403), {seconds} s, {peak} MB (target under 500)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--searches", nargs="*", default=SEARCHES, metavar="CASE/FORM")
    parser.add_argument("--limit", type=float, default=4, help="CPU seconds for a peer's search")
    arguments = parser.parse_args()
    print(large_run(), end="\n\n")  # first: a child's peak memory starts from its parent's

    rows = [search_row(search, arguments.limit) for search in arguments.searches]
    header = "search", "qbnn ms", "QDK ms", "DDSIM ms", "ratio", "target", "whole-command ratio"
    print(text_table(header, rows), end="\n\n")

    pairs = sweep_rows()
    rows = [(name, round(a, 2), round(b, 2), round(b / a, 2), goal) for name, b, a, goal in pairs]
    print(text_table(("ours, other", "our s", "other s", "ratio", "target"), rows))


if __name__ == "__main__":
    main()
