"""How long compiling takes: beside Qiskit's level 3, with ten times the rows, and at full size.

Each time is the CPU time of the first call in a process of its own, after imports, so no cache of
ours is warm. `--quick` measures only the two networks at full size.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import qbnn_ir as qbnn
from benchmarks.networks import CASES, dense_task, reference_case, write_model
from benchmarks.processes import QBNN, timed
from qbnn_ir.support.tables import text_table

LEAST_RATIO, MOST_GROWTH = 2, 12
SHAPES = (20, 1), (16, 4, 1), (12, 4, 3, 1)
LONGEST = 100_000_000  # CX in a paper's circuit that is still given to Qiskit


def compile_once(task, **options):
    return qbnn.compile(task, iterations=1, basis="cx", **options).compilation.program


def ours(case):
    compile_once(reference_case("neuron2"))
    task, start = reference_case(case), time.process_time()
    compile_once(task)
    return time.process_time() - start


def level_3(case):
    from qiskit import transpile

    for name in "neuron2", case:
        circuit = qbnn.compile(reference_case(name), optimize=0, iterations=1).to("qiskit")
        start = time.process_time()
        transpile(circuit, basis_gates=["cx", "u"], optimization_level=3, seed_transpiler=1)
    return time.process_time() - start


def with_rows(shape, rows, memory):
    compile_once(reference_case("neuron2"))
    task = dense_task(tuple(map(int, shape.split("-"))), int(rows), errors=int(rows) // 10)
    if memory == "True":
        tracemalloc.start()
    start = time.process_time()
    compile_once(task)
    return tracemalloc.get_traced_memory()[1] / 2**20 or time.process_time() - start


def t_objective():
    task, start = dense_task((30, 3, 1), 426, errors=42), time.process_time()
    qbnn.compile(task, iterations=1, objective="t").cost()
    return time.process_time() - start


def fresh(function, *arguments, repeat=3):
    command = sys.executable, "-m", __spec__.name, function.__name__, *arguments
    return min(float(timed(*command)[2]) for _ in range(repeat))


def speed_row(case):
    seconds = fresh(ours, case)
    if qbnn.compile(reference_case(case), optimize=0, iterations=1).cost().cx > LONGEST:
        return case, round(seconds, 3), "too large", None, LEAST_RATIO
    peer = fresh(level_3, case)
    return case, round(seconds, 3), round(peer, 3), round(peer / seconds, 1), LEAST_RATIO


def growth_row(shape, rows):
    name, cells = "-".join(map(str, shape)), []
    for memory in False, True:
        sizes = rows, 10 * rows
        small, large = (fresh(with_rows, name, n, memory, repeat=3 - 2 * memory) for n in sizes)
        cells += round(small, 2), round(large, 2), round(large / small, 1)
    return name, rows, *cells, MOST_GROWTH


def main(quick):
    print(
        f"cost, objective t, 30-3-1 with 426 rows: {fresh(t_objective, repeat=1):.1f} s (under 3)"
    )
    with tempfile.TemporaryDirectory() as folder:
        file = write_model(Path(folder), (784, 128, 1), 1_000, "min_correct = 90%")
        seconds, megabytes, _ = timed(*QBNN, "cost", file, "--iterations", 1)
    print(f"qbnn cost, 784-128-1 with 1,000 rows: {seconds} s, {megabytes} MB (under 1,024)\n")
    if quick:
        return
    header = "case", "qbnn s", "level 3 on -O0 s", "ratio", "target"
    print(text_table(header, map(speed_row, CASES)), end="\n\n", flush=True)
    header = "network", "rows", "s", "10x s", "growth", "MB", "10x MB", "growth", "at most"
    print(text_table(header, [growth_row(shape, rows) for shape in SHAPES for rows in (30, 300)]))


if __name__ == "__main__":
    if sys.argv[1:] in ([], ["--quick"]):
        main(quick=bool(sys.argv[1:]))
    else:
        print(globals()[sys.argv[1]](*sys.argv[2:]))
