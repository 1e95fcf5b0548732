"""Plots of the spectrum of each input, and of two inputs together."""

import numpy as np
from matplotlib.axes import Axes

from qbnn_ir.report.plots import (
    GREY,
    PALETTE,
    OptionalPath,
    Picture,
    new_figure,
    plain,
    saved,
    styled,
)
from qbnn_ir.support.diagnostics import error
from qbnn_ir.workflows.encodings.result import Analysis, InputAnalysis

_MOST_PANELS, _MOST_PLANES = 8, 4
_MOST_MARKS = 2000  # more than this are drawn as pixels, to keep the file small


@styled()
def plot_spectrum(analysis: Analysis, path: OptionalPath = None) -> Picture:
    """Draw the frequencies that a circuit's gates allow, and the amplitude that each has.

    Args:
        analysis: From `analyze`. A joint spectrum of two inputs is drawn as a plane, with a panel
            for each observable. Otherwise each input has a panel.
        path: A `.svg`, `.png` or `.pdf` file to write.

    Returns:
        The Matplotlib figure.

    Examples:
        >>> analysis = qbnn.analyze("examples/encoding_weights.qbnn", name="fixed")
        >>> qbnn.plot_spectrum(analysis).axes[0].get_xlabel()
        'angular frequency'
    """
    if analysis.frequencies and len(analysis.varied or ()) == 2:
        return saved(_planes(analysis), path)
    listed = [(name, found) for name, found in analysis.inputs.items() if found.frequencies]
    if not listed:
        raise error(
            f"no input of '{analysis.circuit}' has a list of frequencies to plot",
            help="only linear encodings have one; the analysis without --plot says more",
        )
    shown = listed[:_MOST_PANELS]
    figure = new_figure(6.4, 1 + 1.8 * len(shown))
    for row, (name, found) in enumerate(shown, 1):
        _draw(figure.add_subplot(len(shown), 1, row), name, found)
    titles = [f"The first {len(shown)} of {len(listed)} inputs."] * (len(listed) > len(shown))
    if analysis.frequencies and len(analysis.varied or ()) > 2:
        titles.append("For a joint plot, hold all but two inputs with --input.")
    figure.suptitle(" ".join(titles), size=9)
    return saved(figure, path)


def _planes(analysis: Analysis) -> Picture:
    """Every frequency and its opposite, as discs whose areas are the amplitudes."""
    waves = analysis.coefficients or ()
    observables = sorted({wave.observable for wave in waves}) or [0]
    shown = observables[:_MOST_PLANES]
    columns = min(len(shown), 2)
    rows = -(-len(shown) // columns)
    figure = new_figure(1.2 + 4 * columns, 0.4 + 3.8 * rows)
    listed = np.array(analysis.frequencies, float)
    allowed = np.vstack([listed, -listed[1:]])
    across = max(len(np.unique(column)) for column in allowed.T)
    largest = max((abs(complex(wave.cos, wave.sin)) for wave in waves), default=1)
    first, second = (f"angular frequency in {plain(name, 30)}" for name in analysis.varied or ())
    for place, index in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, place, xlabel=first, ylabel=second)
        axes.set_title(f"observable {index}" if observables != [0] else "")
        axes.margins(0.12)
        axes.scatter(
            allowed[:, 0],
            allowed[:, 1],
            s=min(20, 2000 / across**2),
            c=GREY,
            marker="+",
            linewidths=0.6,
        )
        own = [wave for wave in waves if wave.observable == index]
        points = np.reshape([wave.frequency for wave in own], (-1, 2))
        sizes = np.tile([abs(complex(wave.cos, wave.sin)) for wave in own], 2)
        areas = sizes / largest * np.clip(160 / across, 4, 24) ** 2
        xs, ys = np.vstack([points, -points]).T
        discs = axes.scatter(xs, ys, s=areas, c=sizes, vmin=0, vmax=largest)
        for marks in axes.collections:
            marks.set_rasterized(len(allowed) > _MOST_MARKS)
    if waves:
        figure.colorbar(discs, ax=figure.axes, label="amplitude", shrink=0.8)
    cut = f"; {len(shown)} of {len(observables)} observables" if shown != observables else ""
    figure.suptitle(f"Joint spectrum, spread {analysis.spread:,} (+ is allowed){cut}", size=10)
    return figure


def _draw(axes: Axes, name: str, found: InputAnalysis) -> None:
    allowed, waves = list(map(float, found.frequencies or ())), found.coefficients or ()
    axes.plot(allowed, [0] * len(allowed), "|", color=GREY, markersize=8, label="allowed")
    observables = sorted({wave.observable for wave in waves})
    for index in observables:
        own = [wave for wave in waves if wave.observable == index]
        places = [float(wave.frequency) for wave in own]
        heights = [abs(complex(wave.cos, wave.sin)) for wave in own]
        colour = PALETTE[index % len(PALETTE)]
        label = f"observable {index}" if observables != [0] else "present"
        axes.vlines(places, 0, heights, color=colour, linewidth=1)
        axes.plot(places, heights, "o", color=colour, label=label)
    for artist in (*axes.lines, *axes.collections):
        artist.set_rasterized(len(allowed) > _MOST_MARKS)
    title = f"{plain(name, 40)}: redundancy {found.redundancy:,}, spread {found.spread:,}"
    axes.set(title=title, xlabel="angular frequency", ylabel="amplitude")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
