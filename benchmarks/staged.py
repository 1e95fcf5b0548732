"""The cost of a solution by staged search, beside the plain search and the tuned Qiskit baseline.

The plain search is that of release 0.1.0, taken from this checkout's history and run in a process
of its own. It and the baseline stop at the iteration that makes their own cost per solution least.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import qbnn_ir as qbnn
from benchmarks import baseline
from benchmarks.networks import CASES, EXAMPLES, dense_task, noisy_task, reference_case, write_task
from qbnn_ir.support.tables import text_table

RELEASE = "a5e5a20"
PERCEPTRONS = [(inputs, 1) for inputs in range(16, 27)]
HIDDEN = [(8, 2, 1), (9, 2, 1), (10, 2, 1), (11, 2, 1), (12, 2, 1)]
TRAINED = [((18, 1), 150), ((8, 2, 1), 200), ((20, 1), 300), ((9, 2, 1), 250)]
PARTS = ("gains", "rows", "time", "control", "training")
ONE_ITERATION = """
import json, sys, qbnn_ir as qbnn
def cost(path, **options):
    return qbnn.compile(qbnn.load(path), iterations=1, **options).cost()
print(json.dumps([(cost(p, basis="cx").cx, cost(p, objective="t").t) for p in sys.argv[1:]]))
"""


def drawn_models(count, seed):
    """16 to 26 weights and 100 to 400 rows: half with a hidden layer, and half noisy."""
    random = np.random.default_rng(seed)
    for number in range(count):
        shapes = [*HIDDEN, (7, 3, 1)] if number % 2 else PERCEPTRONS
        shape = shapes[random.integers(len(shapes))]
        rows = int(random.integers(100, min(400, 2 ** shape[0]) + 1))
        noise = random.uniform(0.04, 0.1) if number // 2 % 2 else 0
        yield noisy_task(shape, rows, noise, seed + number)


def released_costs(files, folder):
    """The CX and the T gates of one plain iteration of each file."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=EXAMPLES.parent)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    path = os.pathsep.join(str(folder / part) for part in (".", "backends", "grammar"))
    command = [sys.executable, "-P", "-c", ONE_ITERATION, *files]
    return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}))


def iterations_per_solution(marked, weights):
    angle = math.asin(math.sqrt(marked / 2**weights))
    counts = np.arange(1, int(1 / angle) + 2)
    return float((counts / np.sin((2 * counts + 1) * angle) ** 2).min())


def measure(name, task, released):
    staged = qbnn.cost(task, search="staged", basis="cx")
    in_t = qbnn.cost(task, search="staged", objective="t")
    iterations = iterations_per_solution(staged.marked, task.network.weight_count)
    narrow, wide = (baseline.cx_count(task, wide) for wide in (False, True))
    return {
        "model": name,
        "rows": len(task.dataset),
        "wrong": task.dataset.total - task.min_correct,
        "stages": len(staged.stages),
        "qubits": staged.qubits,
        "staged cx": round(staged.cx_per_solution),
        "plain cx": round(released[0] * iterations),
        "gain": released[0] * iterations / staged.cx_per_solution,
        "gain in t": released[1] * iterations / (in_t.t / in_t.success_probability),
        "on narrow": narrow * iterations / staged.cx_per_solution,
        "on wide": wide * iterations / staged.cx_per_solution,
    }


def report(results, targets):
    rounded = ([round(v, 1) if isinstance(v, float) else v for v in r.values()] for r in results)
    print(text_table(list(results[0]), rounded))
    for column in ("gain", "gain in t", "on narrow", "on wide"):
        ratios = [result[column] for result in results]
        figures = f"geometric mean {geometric_mean(ratios):.1f}, least {min(ratios):.1f}"
        print(f"{column}: {figures}{targets.get(column, '')}")
    print(flush=True)


def more_rows(seed):
    ratios = []
    for shape in (20, 1), (24, 1), (10, 2, 1), (12, 2, 1):
        tasks = (dense_task(shape, rows, seed=seed) for rows in (100, 1000))
        few, many = (qbnn.cost(task, search="staged") for task in tasks)
        # More rows leave fewer solutions, which any search pays for by the square root.
        fewer = math.sqrt(few.marked / many.marked)
        ratios.append(many.cx_per_solution / few.cx_per_solution)
        print(f"{shape}: {ratios[-1]:.2f} times the cost, of which {fewer:.2f} is fewer solutions")
    print(f"ten times the rows: at most {max(ratios):.2f} times the cost (target 1.5)\n")


def compile_time(seed):
    for shape, noise in ((24, 1), 0), ((24, 1), 0.08), ((11, 2, 1), 0), ((11, 2, 1), 0.08):
        seconds = []
        for search in ("plain", "staged"):
            task, start = noisy_task(shape, 400, noise, seed), time.process_time()
            qbnn.cost(task, search=search)
            seconds.append(time.process_time() - start)
        times = f"plain {seconds[0]:.2f} s, staged {seconds[1]:.2f} s"
        print(
            f"{shape}, {noise:.0%} noise: {times}, {seconds[1] / seconds[0]:.2f} times (target 3)"
        )
    print()


def control():
    extra = [
        qbnn.cost(task, part="controlled-oracle").cx - qbnn.cost(task, part="oracle").cx
        for task in map(reference_case, CASES)
    ]
    print(f"a control adds {extra} CX to the five cases (target at most 12)\n")


def training(seed):
    """On up to 20 weights, since a plain run on 26 takes minutes to simulate."""
    ratios = []
    for number, (shape, rows) in enumerate(TRAINED * 2):
        task = noisy_task(shape, rows, 0.07 * (number >= len(TRAINED)), seed + number)
        plain, staged = (qbnn.train(task, search=search) for search in ("plain", "staged"))
        ratios.append(plain.cx / staged.cx)
        scores = f"scores {plain.correct} and {staged.correct}"
        print(
            f"{task.name}, {len(task.dataset)} rows: {ratios[-1]:.1f} times, {scores}", flush=True
        )
    print(f"a whole training run: geometric mean {geometric_mean(ratios):.1f} (target 5)\n")


def plot(results, path):
    from qbnn_ir.report.plots import BLUE, GREY, ORANGE, new_figure, saved, styled

    with styled():
        figure = new_figure(6.4, 3.4)
        axes = figure.add_subplot()
        results = sorted(results, key=lambda result: result["staged cx"])
        costs = {
            "tuned Qiskit circuit": ([r["on narrow"] * r["staged cx"] for r in results], GREY, "s"),
            "qbnn 0.1, plain search": ([r["plain cx"] for r in results], ORANGE, "^"),
            "qbnn, staged search": ([r["staged cx"] for r in results], BLUE, "o"),
        }
        for label, (values, colour, marker) in costs.items():
            axes.semilogy(values, marker, color=colour, label=label)
        labels = [f"{result['model']} x {result['rows']}" for result in results]
        axes.set_xticks(range(len(results)), labels, rotation=45, ha="right", size=7)
        axes.set(ylabel="CX gates per solution", xlabel="network and rows")
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
        saved(figure, path)


def gains(tasks, picture):
    with tempfile.TemporaryDirectory() as name:
        files = [EXAMPLES / f"{case}.qbnn" for case in CASES]
        for number, task in enumerate(tasks):
            (folder := Path(name, f"model{number}")).mkdir()
            files.append(write_task(folder, task, f"min_correct = {task.min_correct}"))
        released = released_costs(files, Path(name))
    cases = zip(CASES, map(reference_case, CASES), released, strict=False)
    report([measure(*case) for case in cases], {"gain": " (target 3)"})
    drawn = zip(tasks, released[len(CASES) :], strict=True)
    results = [measure(task.name, task, costs) for task, costs in drawn]
    report(results, {"gain": " (targets 15 and 4)", "gain in t": " (target 10)"})
    if picture:
        plot(results, picture)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", type=int, default=16, help="how many to draw")
    parser.add_argument("--seed", type=int, default=7000)
    parser.add_argument("--plot", help="a picture to write")
    parser.add_argument("--only", nargs="*", choices=PARTS)
    arguments = parser.parse_args()
    tasks = list(drawn_models(arguments.models, arguments.seed))
    parts = {
        "gains": lambda: gains(tasks, arguments.plot),
        "rows": lambda: more_rows(arguments.seed),
        "time": lambda: compile_time(arguments.seed),
        "control": control,
        "training": lambda: training(arguments.seed),
    }
    for name in arguments.only or parts:
        parts[name]()


if __name__ == "__main__":
    main()
