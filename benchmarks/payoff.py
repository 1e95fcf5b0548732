"""When would a quantum search pay? The time to a solution, by five methods, as models grow.

    python -m benchmarks.payoff [--quick] [--plot docs/figures/payoff.svg]

Each model is labelled by a random weight string, and a solution gets every row right. The three
searches are estimated on a surface code as `qbnn estimate` does, and the two classical methods are
timed on one core. Needs the extra `estimate`.
"""

import argparse
import math
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.networks import dense_task
from qbnn_ir.analysis.cost import count
from qbnn_ir.classical.counting import count_exactly
from qbnn_ir.pipeline import compile_job
from qbnn_ir.report.estimate import label_times
from qbnn_ir.report.plots import BLUE, GREEN, GREY, ORANGE, SKY, new_figure, saved, styled
from qbnn_ir.support.tables import markdown_table
from qbnn_ir.workflows.estimate.command import fault_tolerant
from qbnn_ir.workflows.estimate.result import duration
from qbnn_ir.workflows.estimate.rivals import annealing_time, exhaustive_time
from qbnn_ir.workflows.estimate.surface_code import Hardware, machines

SEARCHES = {"paper": {"optimize": 0}, "plain": {"search": "plain"}, "staged": {"search": "staged"}}
RIVALS = ("exhaustive search", "annealing")
COLOURS = dict(zip((*SEARCHES, *RIVALS), (GREY, SKY, BLUE, ORANGE, GREEN), strict=True))
MACHINES = {
    "error rate 0.001, gates of 50 ns": Hardware(),
    "error rate 0.0001, gates of 1 ns": Hardware(1e-4, 0.1, 1, 2),
}
COUNTING_SECONDS, ANNEALING_SECONDS = 3, 3
HORIZON = 200  # weights, past which no crossing is extrapolated


@dataclass(frozen=True)
class Series:
    title: str
    varied: str
    models: list  # (the value of what is varied, the network's shape, its rows)
    larger: tuple = ()  # models on which only the classical methods are timed


def one_neuron(n):
    return n, (n, 1), 2 * n


def three_hidden(n):
    return 3 * n + 3, (n, 3, 1), 9 * n + 9


DEPTHS = (23, 1), (7, 3, 1), (6, 3, 2, 1), (6, 2, 2, 2, 1)
SERIES = [
    Series("9-2-1", "rows", [(rows, (9, 2, 1), rows) for rows in (12, 25, 50, 100, 200)]),
    Series("22 to 26 weights, 48 rows", "layers", [(len(s) - 1, s, 48) for s in DEPTHS]),
    Series(
        "One neuron, 2 rows a weight",
        "weights",
        list(map(one_neuron, (15, 21, 27, 35))),
        tuple(map(one_neuron, (45, 55, 65, 75))),
    ),
    Series(
        "n-3-1, 3 rows a weight",
        "weights",
        list(map(three_hidden, (7, 9, 13))),
        tuple(map(three_hidden, (17, 23, 31))),
    ),
]


@dataclass(frozen=True)
class Point:
    x: int
    name: str
    marked: int
    counted: bool
    t: dict  # T gates for each solution, by search
    seconds: dict  # by machine, then by method
    qubits: int | None  # physical ones, of the staged search on the first machine
    annealing_stopped: bool


def copies(shape):
    """Of the labelling string, from reordering hidden neurons and from negating them."""
    return math.prod(math.factorial(units) * 2**units for units in shape[1:-1])


def measure(x, shape, rows, searches=SEARCHES):
    task = dense_task(shape, rows)
    exact = count_exactly(task, COUNTING_SECONDS) if searches else None
    marked = exact.marked if exact else copies(shape)
    task = replace(task, solutions=marked)
    annealing = annealing_time(task, ANNEALING_SECONDS, 0)
    rivals = {time.method: time.seconds for time in (exhaustive_time(task, marked, 0.1), annealing)}
    t, seconds, qubits = {}, {label: dict(rivals) for label in MACHINES}, None
    for search, options in searches.items():
        compilation = compile_job(task, fault_tolerant(task, options))
        program, success = compilation.program, compilation.plan.success
        counts = count(program)
        t[search] = counts.t_gates / success
        quickest = {k: machines(program.width, counts, h)[0] for k, h in MACHINES.items()}
        for label, machine in quickest.items():
            seconds[label][search] = machine.seconds / success
        qubits = next(iter(quickest.values())).physical_qubits
    stopped = annealing.basis == "lower bound"
    return Point(x, task.name, marked, bool(exact), t, seconds, qubits, stopped)


def table(series, points):
    header = (
        series.varied, "network", "solutions", *(f"T, {search}" for search in SEARCHES),
        "staged search", "physical qubits", *RIVALS,
    )  # fmt: skip
    rows = []
    for p in points:
        seconds = next(iter(p.seconds.values()))
        rows.append((
            p.x, p.name, f"{p.marked:,}" + ("" if p.counted else " (assumed)"),
            *(f"{p.t[search]:.1e}" if p.t else None for search in SEARCHES),
            duration(seconds["staged"]) if p.t else None, p.qubits,
            duration(seconds[RIVALS[0]]),
            "over " * p.annealing_stopped + duration(seconds[RIVALS[1]]),
        ))  # fmt: skip
    return markdown_table(header, rows)


def known(points, *methods):
    """The models on which all of these methods have a time."""
    return [
        p
        for p in points
        if (p.t or not set(methods) & set(SEARCHES))
        and not (p.annealing_stopped and "annealing" in methods)
    ]


def trend(points, machine, method):
    """The line of log2(seconds) against weights, over the larger half or more of the models."""
    usable = known(points, method)
    usable = usable[-max(len(usable) // 2 + 1, 3) :]
    return np.polyfit(
        [p.x for p in usable], [np.log2(p.seconds[machine][method]) for p in usable], 1
    )


def crossing(points, machine, search, rival):
    """Between two models where the measurements show it, and else by extending both trends."""
    both = known(points, search, rival)
    gaps = [np.log2(p.seconds[machine][search] / p.seconds[machine][rival]) for p in both]
    line = trend(points, machine, search)
    if gaps[-1] < 0:
        last = max((i for i, gap in enumerate(gaps) if gap >= 0), default=None)
        if last is None:
            return f"below {both[0].x} weights"
        share = gaps[last] / (gaps[last] - gaps[last + 1])
        weights, how = both[last].x + share * (both[last + 1].x - both[last].x), ""
    else:
        slope, height = line - trend(points, machine, rival)
        weights, how = -height / slope, ", extrapolated"
        if slope >= 0 or weights > HORIZON:
            return "never, on this trend" if slope >= 0 else f"past {HORIZON} weights"
    return f"{weights:.0f} weights ({duration(2 ** np.polyval(line, weights))}{how})"


def crossings(results):
    rows = [
        (series.title, machine, search, *(crossing(points, machine, search, r) for r in RIVALS))
        for series, points in results
        if series.varied == "weights"
        for machine in MACHINES
        for search in SEARCHES
    ]
    return markdown_table(
        ("models", "machine", "search", *(f"overtakes {r}" for r in RIVALS)), rows
    )


def doublings(results):
    machine = next(iter(MACHINES))
    rows = [
        (series.title, *(round(1 / trend(points, machine, method)[0], 1) for method in COLOURS))
        for series, points in results
        if series.varied == "weights"
    ]
    return markdown_table(("weights that double the time", *COLOURS), rows)


@styled()
def plot(results, path):
    figure, machine = new_figure(8.4, 6.8), next(iter(MACHINES))
    for place, (series, points) in enumerate(results, 1):
        axes = figure.add_subplot(2, 2, place, yscale="log", xlabel=series.varied)
        xs = [p.x for p in points]
        for method, colour in COLOURS.items():
            how = {RIVALS[0]: "extrapolated", RIVALS[1]: "measured"}.get(method, "estimated")
            name = f"{method} search" if method in ("plain", "staged") else method
            label = f"{name.replace('paper', 'the paper’s design')} ({how})"  # noqa: RUF001
            own = [p for p in points if method in p.seconds[machine]]
            seconds = [p.seconds[machine][method] for p in own]
            axes.plot(
                [p.x for p in own],
                seconds,
                "o--" if method in RIVALS else "o-",
                color=colour,
                label=label,
            )
        for p in points:
            if p.annealing_stopped:
                axes.annotate("at least", (p.x, p.seconds[machine]["annealing"]), (0, 6), size=7,
                              textcoords="offset points", ha="center", color=GREEN)  # fmt: skip
        axes.set(title=series.title, xscale="log" if series.varied == "rows" else "linear")
        axes.set_xticks(xs, list(map(str, xs)))
        axes.set_xticks([], minor=True)
        label_times(axes)
        axes.grid()
    figure.supylabel("time to a solution", size=9)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    saved(figure, path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the three smallest of each")
    parser.add_argument("--plot", help="a picture to write")
    arguments, results = parser.parse_args(), []
    for series in SERIES:
        points = [measure(*model) for model in series.models[: 3 if arguments.quick else None]]
        points += [measure(*model, {}) for model in series.larger if not arguments.quick]
        results.append((series, points))
        print(f"{series.title}\n\n{table(series, points)}\n", flush=True)
    print(f"{doublings(results)}\n\n{crossings(results)}")
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
