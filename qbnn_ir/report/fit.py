"""A picture of a fit: the circuit against its target, and the loss step by step."""

import numpy as np
from matplotlib.axes import Axes

from qbnn_ir.model.circuit import CROSS_ENTROPY, Function
from qbnn_ir.report.plots import GREY, OptionalPath, Picture, new_figure, plain, saved, styled
from qbnn_ir.workflows.fit.losses import chosen_classes
from qbnn_ir.workflows.fit.result import FitResult

_MOST_DOTS = 2_000
_MOST_NAMED = 16  # classes


@styled()
def plot_fit(result: FitResult, path: OptionalPath = None) -> Picture:
    """Draw a fit on its training rows, beside the loss step by step.

    Args:
        result: From `fit`.
        path: A .svg, .png or .pdf file to write.

    Returns:
        The Matplotlib figure. For classes it counts the rows by their true and predicted class.

    Examples:
        >>> figure = qbnn.plot_fit(qbnn.fit(qbnn.load("examples/wave.qbnn"), steps=5))
        >>> figure.axes[1].get_ylabel()
        'mean squared error'
    """
    figure = new_figure(8.4, 3.4)
    values, losses = figure.subplots(1, 2, width_ratios=(3, 2))
    if result.job.classes:
        _draw_confusion(values, result)
    else:
        (_draw_curves if result.inputs.shape[1] == 1 else _draw_agreement)(values, result)
        values.legend()
    values.set_title(plain(result.job.name))
    loss = "cross-entropy" if result.job.loss == CROSS_ENTROPY else "mean squared error"
    losses.semilogy(np.maximum(result.history, 1e-32), drawstyle="steps-post")
    losses.set(xlabel="step", ylabel=loss, title=f"loss {result.loss:.3g}")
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


def _draw_confusion(axes: Axes, result: FitResult) -> None:
    names = list(map(plain, result.job.classes))
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (chosen_classes(result.targets), chosen_classes(result.predictions)), 1)
    axes.imshow(counts, cmap="Blues", vmax=2 * counts.max(), aspect="auto")
    if len(names) <= _MOST_NAMED:
        axes.set_xticks(range(len(names)), names)
        axes.set_yticks(range(len(names)), names)
        for true, predicted in np.argwhere(counts):
            axes.text(predicted, true, counts[true, predicted], ha="center", va="center")
    axes.grid(False)
    axes.set(xlabel="predicted class", ylabel="true class")


def _labels(result: FitResult) -> list[str]:
    count = result.targets.shape[1]
    return ["circuit"] if count == 1 else [f"observable {k}" for k in range(count)]
