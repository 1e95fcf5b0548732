"""A plot of the spectrum of each input."""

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

_MOST_PANELS = 8
_MOST_MARKS = 2000  # more than this are drawn as pixels, to keep the file small


@styled()
def plot_spectrum(analysis: Analysis, path: OptionalPath = None) -> Picture:
    """For each input, the frequencies that its gates allow and the amplitude that each has."""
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
    if len(listed) > len(shown):
        figure.suptitle(f"The first {len(shown)} of {len(listed)} inputs")
    return saved(figure, path)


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
