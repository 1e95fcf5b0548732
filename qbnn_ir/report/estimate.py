"""The plot of run time against physical qubits, with the classical times beside it."""

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from qbnn_ir.report.plots import (
    BLUE,
    GREEN,
    ORANGE,
    OptionalPath,
    Picture,
    new_figure,
    plain,
    saved,
    styled,
)
from qbnn_ir.support.diagnostics import error
from qbnn_ir.workflows.estimate.result import UNITS, ResourceEstimate, ResourceEstimates, duration

_MOST_PANELS, _MOST_TICKS = 12, 10
_LINES = {"measured": "-", "extrapolated": "--", "lower bound": ":"}


@styled()
def plot_estimate(
    result: ResourceEstimate | ResourceEstimates, path: OptionalPath = None
) -> Picture:
    """Draw the trade between physical qubits and time, with the classical times as lines.

    Args:
        result: From `estimate`. Each model has a panel.
        path: A `.svg`, `.png` or `.pdf` file to write.

    Returns:
        The Matplotlib figure.

    Examples:
        >>> figure = qbnn.plot_estimate(qbnn.estimate("examples/neuron2.qbnn"))
        >>> figure.axes[0].get_xlabel()
        'physical qubits'
    """
    if not isinstance(result, ResourceEstimate | ResourceEstimates):
        raise error(f"expected the result of `estimate`, not a {type(result).__name__}")
    every = result.estimates if isinstance(result, ResourceEstimates) else (result,)
    shown = every[:_MOST_PANELS]
    figure = new_figure(8.4, 0.4 + 3.2 * len(shown))
    for row, estimate in enumerate(shown, 1):
        _draw(figure.add_subplot(len(shown), 1, row), estimate)
    cut = f"\nThe first {len(shown)} of {len(every)} models" if shown != every else ""
    figure.suptitle(f"Surface code: {shown[0].hardware}{cut}", size=9)
    return saved(figure, path)


def label_times(axes: Axes) -> None:
    """Mark a logarithmic axis of seconds in round amounts of everyday units."""
    low, high = axes.get_ylim()
    every = [10.0**k for k in range(-9, 2)] + [UNITS["min"], 600, UNITS["h"], UNITS["days"]]
    every += [30 * UNITS["days"], *(UNITS["years"] * 10.0**k for k in range(300))]
    ticks = [tick for tick in every if low <= tick <= high]
    ticks = ticks[:: 1 + len(ticks) // _MOST_TICKS]
    axes.set_yticks(ticks, list(map(duration, ticks)))
    axes.set_yticks([], minor=True)


def _draw(axes: Axes, estimate: ResourceEstimate) -> None:
    runs = 1 / (estimate.success_probability or 1)
    qubits = [machine.physical_qubits for machine in estimate.tradeoff]
    seconds = [machine.seconds * runs for machine in estimate.tradeoff]
    axes.step(qubits, seconds, color=BLUE, linewidth=1, where="pre")
    widths = sorted({machine.logical_qubits for machine in estimate.tradeoff}, reverse=True)
    for width, marker in zip(widths, "osD^", strict=False):
        own = [i for i, machine in enumerate(estimate.tradeoff) if machine.logical_qubits == width]
        label = f"search on {width:,} logical qubits\n(estimated)"
        axes.plot([qubits[i] for i in own], [seconds[i] for i in own], marker, c=BLUE, label=label)
    for time, colour in zip(estimate.classical, (ORANGE, GREEN), strict=True):
        label = f"{time.method}, one core\n({duration(time.seconds)}, {time.basis})"
        seconds.append(time.seconds)
        axes.axhline(seconds[-1], color=colour, linestyle=_LINES[time.basis], label=label)
    what = "time to a solution" if estimate.success_probability else "time of one run"
    axes.set(xscale="log", yscale="log", xlabel="physical qubits", ylabel=what)
    axes.set(title=plain(estimate.model, 60), ylim=(min(seconds) / 4, max(seconds) * 4))
    axes.set_xlim(min(qubits) / 1.3, max(qubits) * 1.3)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())
    label_times(axes)
    axes.grid()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), labelspacing=0.9)
