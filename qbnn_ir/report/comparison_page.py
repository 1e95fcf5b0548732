"""A comparison as a figure, and as one HTML page that needs no other file."""

import textwrap
from html import escape

from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from qbnn_ir.report.plots import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    OptionalPath,
    Picture,
    inline_svg,
    new_figure,
    plain,
    saved,
    styled,
)
from qbnn_ir.support.diagnostics import unknown
from qbnn_ir.support.tables import html_text
from qbnn_ir.workflows.compare.result import (
    COUNTS,
    PAPER,
    QBNN,
    TEXTBOOK,
    Comparison,
    Row,
    Standings,
)

_SOURCES = {
    QBNN: (BLUE, "from qbnn's circuit"),
    TEXTBOOK: (ORANGE, "from the textbook circuit"),
    PAPER: (GREY, "from the paper's circuit"),
}
_OWN = GREEN, "from your circuit"
_WIDE_RANGE = 100  # past this ratio the shorter bars would vanish, so the scale is logarithmic
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 58rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
section { overflow-x: auto; margin-top: 2.5rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums;
        border-top: 2px solid; border-bottom: 2px solid; margin-top: 1rem }
th { border-bottom: 1px solid }
th, td { padding: .25rem .6rem; white-space: nowrap }
tbody tr:nth-child(even) { background: #f5f5f5 }
svg { width: 100%; min-width: 36rem; height: auto }
.answer { font-size: 1.15rem }
li, footer { color: #555 }
"""
_OUTCOMES = (
    "A proved circuit is right on every weight string. A sampled one was checked on some strings, "
    "or at one value of its symbols. Circuits that are undecided or wrong are not ranked."
)


def comparison_page(comparison: Comparison) -> str:
    """A comparison as one HTML page, with its answer, plots and tables.

    Args:
        comparison: What `compare` returned.

    Returns:
        The text of a page that loads no other file.

    Examples:
        >>> comparison = qbnn.compare(qbnn.load("examples/wave.qbnn"), compilers=["qbnn"])
        >>> "Cheapest: qbnn" in qbnn.comparison_page(comparison)
        True
    """
    sections = (
        f"<section><h2>{html_text(model)}</h2>\n"
        f'<p class="answer">{html_text(standings.answer)}</p>\n'
        f"{inline_svg(_figure({model: standings}, titled=False))}{standings.html()}</section>\n"
        for model, standings in comparison.standings.items()
    )
    notes = "".join(f"<p>{html_text(note)}</p>" for note in (_OUTCOMES, *comparison.notes))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>Compilers compared: {escape(', '.join(comparison.by_model))}</title>\n"
        f"<style>{_STYLE}</style></head>\n<body><h1>Compilers compared</h1>\n"
        f"{''.join(sections)}<footer>{notes}</footer></body></html>\n"
    )


def plot_comparison(
    comparison: Comparison, path: OptionalPath = None, *, model: str | None = None
) -> Picture:
    """Bars for each circuit of a comparison, cheapest first, under a line that gives the answer.

    Args:
        comparison: What `compare` returned.
        path: Where to save the figure, as .svg, .png or .pdf.
        model: The one model to draw. Default: all of them.

    Returns:
        The Matplotlib figure.

    Examples:
        >>> comparison = qbnn.compare(qbnn.load("examples/wave.qbnn"), compilers=["qbnn"])
        >>> qbnn.plot_comparison(comparison).axes[0].get_title("left")
        'CX'
    """
    chosen = {name: of for name, of in comparison.standings.items() if model in (None, name)}
    if not chosen:
        raise unknown("model", str(model), comparison.by_model)
    return saved(_figure(chosen, titled=True), path)


@styled()
def _figure(models: dict[str, Standings], titled: bool) -> Picture:
    heights = [0.6 + 0.5 * titled + 0.22 * len(standings.rows) for standings in models.values()]
    figure = new_figure(9, 0.4 + sum(heights))
    parts = figure.subfigures(len(models), height_ratios=heights, squeeze=False).ravel()
    for part, (name, standings) in zip(parts, models.items(), strict=True):
        if titled:
            lines = textwrap.wrap(f"{name[:40]}: {standings.answer}", 115)
            part.suptitle("\n".join(map(plain, lines)), x=0.01, ha="left", size=10)
        second = "cx" if standings.measure == "depth" else "depth"
        first, *others = part.subplots(1, 3, sharey=True, width_ratios=[2.2, 1, 1])
        _draw_bars(first, standings, standings.measure)
        for axes, key in zip(others, (second, "seconds"), strict=True):
            _draw_bars(axes, standings, key)
        labels = [plain(row.label, 32) + " *" * row.best_so_far for row in standings.rows]
        first.set_yticks(range(len(labels)), labels)
        first.set_ylim(len(labels) - 0.5, -0.5)
    rows = [row for standings in models.values() for row in standings.rows]
    kinds = dict.fromkeys(_SOURCES.get(row.source, _OWN) for row in rows)
    legend = [Patch(color=colour, label=label) for colour, label in kinds]
    if any(row.best_so_far for row in rows):
        legend.append(Patch(color="none", label="* best at the time limit"))
    figure.legend(handles=legend, loc="outside lower center", ncols=len(legend))
    return figure


def _draw_bars(axes: Axes, standings: Standings, key: str) -> None:
    values = [float(getattr(row, key) or 0) for row in standings.rows]
    most, least = max(values), min(filter(None, values), default=0)
    is_logarithmic = key != "seconds" and most > _WIDE_RANGE * least
    for place, (row, value) in enumerate(zip(standings.rows, values, strict=True)):
        colour = RED if row.verified is False else _SOURCES.get(row.source, _OWN)[0]
        hatch = None if row.verified is not None else "////"
        axes.barh(place, value, 0.7, color=colour, hatch=hatch, edgecolor="white", linewidth=0)
        end = max(value, least / 3 * is_logarithmic), place
        label = _label(standings, row, key)
        axes.annotate(
            label,
            end,
            (3, 0),
            textcoords="offset points",
            va="center",
            size=7.5,
            annotation_clip=False,
        )
    axes.set_title(COUNTS.get(key, "CPU seconds") + " (log scale)" * is_logarithmic)
    axes.tick_params(axis="y", length=0)
    if is_logarithmic:
        axes.set_xscale("log")
        axes.set_xlim(least / 3, most * (3 * most / least) ** 0.6)
        axes.minorticks_off()
    else:
        axes.set_xlim(0, 1.45 * most or 1)
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=key != "seconds"))
    if key != "seconds":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _label(standings: Standings, row: Row, key: str) -> str:
    value, is_first = getattr(row, key), key == standings.measure
    if value is None:
        return row.status * (is_first and row.status != "ok")
    if not is_first:
        return f"{value:.2g}" if key == "seconds" and value < 10 else f"{value:,.0f}"
    notes = [f"{ratio:,g}\N{MULTIPLICATION SIGN}"] if (ratio := standings.ratio(row)) else []
    notes += [row.outcome] * (row.outcome != "proved")
    return f"{value:,}" + f"  ({', '.join(notes)})" * bool(notes)
