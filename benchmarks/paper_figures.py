"""How `benchmarks.paper` draws its measurements."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from benchmarks.paper_sweeps import DESIGNS, SWEEPS, Point
from qbnn_ir.report.plots import BLUE, GREEN, ORANGE, RED, Picture, new_figure, styled
from qbnn_ir.workflows.grover.run import SearchResult
from qbnn_ir.workflows.scoring.evaluate import Confusion

Points = Mapping[tuple[str, str, int], Point]  # by sweep, design and value

_LOOKS = dict(zip(DESIGNS, zip((RED, ORANGE, GREEN, BLUE), "^sDo", strict=True), strict=True))
_TITLES = {
    "qubits": "Qubits",
    "steps": "Depth, any gate as one step",
    "depth": "Depth in CX and one-qubit gates",
}


@styled()
def sweep_figure(points: Points, *panels: tuple[str, str]) -> Picture:
    """A panel for each (sweep, quantity). A hollow marker is an upper bound."""
    figure = new_figure(7.6 if len(panels) > 1 else 5.2, 3.1)
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        _draw_sweep(axes, points, *panel)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _draw_sweep(axes: Axes, points: Points, sweep: str, quantity: str) -> None:
    values = SWEEPS[sweep].values
    for design, (colour, marker) in _LOOKS.items():
        line = {value: points[sweep, design, value] for value in values}
        heights = {value: getattr(point, quantity) for value, point in line.items()}
        axes.plot(values, list(heights.values()), marker=marker, color=colour, lw=1.2, label=design)
        bounds = [v for v, point in line.items() if not getattr(point, f"{quantity}_exact", True)]
        axes.plot(bounds, [heights[v] for v in bounds], marker, color=colour, mfc="white")
    axes.set(xlabel=SWEEPS[sweep].axis, title=_TITLES[quantity])
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.grid(axis="y")
    if quantity != "qubits":
        axes.set_yscale("log")
        low, high = np.log10(axes.dataLim.intervaly)
        axes.set_ylim(10 ** np.floor(low), 10 ** np.ceil(high))
        axes.minorticks_off()


@styled()
def histogram_figure(runs: Mapping[str, SearchResult], weight_count: int) -> Picture:
    """Each design's chance of each marked string, and of any one other string."""
    strings = sorted({solution.weights for run in runs.values() for solution in run.solutions})
    figure = new_figure(7.6 if len(strings) > 4 else 5.2, 3.4)
    axes = figure.subplots()
    for offset, (design, run) in enumerate(runs.items()):
        chances = {solution.weights: solution.probability for solution in run.solutions}
        other = (1 - run.success_probability) / (2**weight_count - len(chances))
        places = [position + 0.2 * offset - 0.3 for position in range(len(strings) + 1)]
        heights = [*(chances.get(string, 0) for string in strings), other]
        axes.vlines(places, 0, heights, _LOOKS[design][0], lw=55 / len(places), label=design)
    axes.set_xticks(range(len(strings) + 1), [*strings, "each other"], family="monospace")
    axes.set(yscale="log", ylim=(1e-7, 1), xlim=(-0.6, len(strings) + 0.6), title="Probability")
    axes.minorticks_off()
    if len(strings) > 4:
        axes.tick_params(axis="x", labelrotation=90, labelsize=7)
    legend = figure.legend(loc="outside lower center", ncols=4)
    for handle in legend.get_lines():
        handle.set_linewidth(5)
    return figure


@styled()
def confusion_figure(confusion: Confusion) -> Picture:
    figure = new_figure(3.2, 2.6)
    axes = figure.subplots()
    cells = [[confusion.tp, confusion.fn], [confusion.fp, confusion.tn]]
    axes.pcolormesh([0, 1], [0, 1], [[0.4, 0.08], [0.08, 0.4]], cmap="Blues", vmin=0, vmax=1)
    for row, counts in enumerate(cells):
        for column, count in enumerate(counts):
            axes.text(column, row, str(count), ha="center", va="center", size=13)
    axes.set_xticks([0, 1], ["edge", "no edge"])
    axes.set_yticks([0, 1], ["edge", "no edge"])
    axes.set(xlabel="predicted", ylabel="actual", ylim=(1.5, -0.5))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure
