"""The native simulator beside QDK's sparse simulator, MQT DDSIM and NumPy.

Needs `pip install qdk mqt.ddsim`. The two sides do different work. A peer applies every gate of
every iteration. qbnn runs one oracle on every string, and takes the iterations in closed form. So
a peer is also timed on a single iteration, which is nearer to what qbnn does. Each peer gets
whichever of several equivalent circuits it runs quickest. Parsing and compiling are left out.
"""

import argparse
import json
import math
import signal
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
from qiskit import QuantumCircuit, qasm3

import qbnn_ir as qbnn
from benchmarks import baseline, tuned_qiskit
from benchmarks.networks import EXAMPLES
from benchmarks.peer_simulators import PEERS
from benchmarks.processes import QBNN, timed
from qbnn_ir.ir.nodes import Oracle
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.strings import from_numbers
from qbnn_ir.sim.sweep import codegen
from qbnn_ir.sim.sweep.marked import marks, oracle_markers, sweep
from qbnn_ir.support.tables import text_table
from qbnn_ir.workflows.grover.sampler import marked_scores

TOFFOLI = "dataset-folding,popcount-thresholds"
FORMS = {"default": {}, "toffoli": {"passes": TOFFOLI}, "paper": {"optimize": 0}}
CASES = ("neuron2", "edge2x2", "edge3x3", "majority5")


def example(case):
    return EXAMPLES / f"{case}.qbnn"


def best_seconds(call, repeat=5):
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=repeat))


def tuned_search(task, iterations):
    """The tuned Qiskit baseline at its widest, in plain Toffolis."""
    oracle, weights = baseline.oracle(task, wide=True), task.network.weight_count
    tuned_qiskit.diffuser(oracle, weights)
    circuit = QuantumCircuit(oracle.num_qubits, weights)
    circuit.h(range(weights))
    for gate in list(oracle.data) * iterations:
        name = "ccx" if gate.name == "rccx" else gate.name
        getattr(circuit, name)(*(oracle.find_bit(qubit).index for qubit in gate.qubits))
    circuit.measure(range(weights), range(weights))
    return qasm3.dumps(circuit)


def circuit_text(task, form, iterations):
    if form == "tuned":
        return tuned_search(task, iterations)
    return qbnn.compile(task, iterations=iterations, **FORMS[form]).to("qasm3")


def peer_seconds(peer, text, limit):
    """CPU seconds and the outcome, or infinity if it takes more than the limit."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "search.qasm")).write_text(text)
        command = [sys.executable, "-m", "benchmarks.peer_simulators", peer, str(file), str(limit)]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == -signal.SIGPROF:
        return math.inf, None
    if done.returncode:
        sys.exit(done.stderr)
    answer = json.loads(done.stdout)
    return min(answer["seconds"]), answer["outcome"]


def search_rows(case, limit):
    task = qbnn.load(example(case)).task()
    program = qbnn.compile(task)
    ours, iterations = best_seconds(program.run, 10), program.compilation.iterations
    forms = ["tuned", *FORMS] if task.network.weight_count <= 12 else ["tuned", "default"]
    texts = {form: circuit_text(task, form, 1) for form in forms}
    for peer in PEERS:
        once = {form: peer_seconds(peer, text, limit / 4)[0] for form, text in texts.items()}
        form, whole = min(once, key=once.get), math.inf
        if once[form] * iterations < 4 * limit:
            whole, outcome = peer_seconds(peer, circuit_text(task, form, iterations), limit)
            if outcome and not marked_scores(task, [outcome]):
                sys.exit(f"{peer} measured {outcome}, which is not marked")
        one, most = (once[form], limit / 4), limit if once[form] < math.inf else limit / 4
        yield (
            case,
            round(1e3 * ours, 1),
            peer,
            form if once[form] < math.inf else "none",
            *(shown(*pair, unit) for unit in (1e-3, ours) for pair in ((whole, most), one)),
        )


def shown(seconds, limit, unit):
    return f">{limit / unit:,.0f}" if seconds == math.inf else f"{seconds / unit:,.2f}"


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
    code = oracle_markers(logic)[0][0].code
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

    ours = best_seconds(lambda: sweep(logic), 2)
    return [
        ("NumPy on the gates", min(plain), ours, 5),
        ("NumPy on the traced operations", min(traced), ours, None),
    ]


def large_run():
    _, peak, output = timed(*QBNN, "run", example("deep4431"), "--json")
    result = json.loads(output)
    return (
        f"qbnn run deep4431: {result['marked']:,} marked (right: 6,100,224), "
        f"{result['iterations']} iterations (14), success {result['success_probability']:.6f} "
        f"(0.999403), {peak} MB (target under 500)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", nargs="*", default=CASES)
    parser.add_argument("--limit", type=float, default=3, help="CPU seconds for a peer's search")
    arguments = parser.parse_args()
    print(large_run(), end="\n\n")  # first: a child's peak memory starts from its parent's

    rows = [row for case in arguments.cases for row in search_rows(case, arguments.limit)]
    times = "search ms", "one iteration ms", "ratio", "ratio, one iteration"
    print(text_table(("case", "qbnn ms", "peer", "its circuit", *times), rows), end="\n\n")

    pairs = sweep_rows()
    rows = [(name, round(a, 2), round(b, 2), round(b / a, 2), goal) for name, b, a, goal in pairs]
    print(text_table(("the sweep beside", "our s", "other s", "ratio", "target"), rows))


if __name__ == "__main__":
    main()
