"""A picture of a fit: the circuit against its target, and the loss step by step."""

import numpy as np
from matplotlib.axes import Axes

from qbnn_ir.model.circuit import Function
from qbnn_ir.report.plots import GREY, OptionalPath, Picture, new_figure, plain, saved, styled
from qbnn_ir.workflows.fit.command import FitResult

_MOST_DOTS = 2_000


@styled()
def plot_fit(result: FitResult, path: OptionalPath = None) -> Picture:
    figure = new_figure(8.4, 3.4)
    values, losses = figure.subplots(1, 2, width_ratios=(3, 2))
    (_draw_curves if result.inputs.shape[1] == 1 else _draw_agreement)(values, result)
    values.set_title(plain(result.job.name))
    values.legend()
    losses.semilogy(np.maximum(result.history, 1e-32), drawstyle="steps-post")
    losses.set(xlabel="step", ylabel="mean squared error", title=f"loss {result.loss:.3g}")
    losses.locator_params("x", integer=True)
    return saved(figure, path)


def _draw_curves(axes: Axes, result: FitResult) -> None:
    rows = np.argsort(result.inputs[:, 0])[:: 1 + len(result.inputs) // _MOST_DOTS]
    x = result.inputs[rows, 0]
    marker = "-" if isinstance(result.job.target, Function) else "."
    targets = axes.plot(x, result.targets[rows], marker, color=GREY, linewidth=4, alpha=0.5)
    targets[0].set_label("target")
    for column, label in enumerate(_labels(result)):
        axes.plot(x, result.predictions[rows, column], label=label)
    axes.set_xlabel(plain(result.job.circuit.inputs[0].name))


def _draw_agreement(axes: Axes, result: FitResult) -> None:
    rows = slice(None, None, 1 + len(result.inputs) // _MOST_DOTS)
    axes.axline((0, 0), slope=1, color=GREY, linewidth=1, label="exact")
    for column, label in enumerate(_labels(result)):
        axes.plot(result.targets[rows, column], result.predictions[rows, column], ".", label=label)
    axes.set(xlabel="target", ylabel="circuit")


def _labels(result: FitResult) -> list[str]:
    count = result.targets.shape[1]
    return ["circuit"] if count == 1 else [f"observable {k}" for k in range(count)]
