"""A comparison as a figure, and as one HTML page that needs no other file."""

from html import escape

from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from qbnn_ir.report.plots import (
    BLUE,
    GREY,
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
from qbnn_ir.workflows.compare.result import PAPER, QBNN, Comparison, Row, html_summary

_PANELS = {
    "two_qubit": "Two-qubit gates",
    "two_qubit_depth": "Two-qubit depth",
    "seconds": "Seconds",
}
_SOURCES = {PAPER: (GREY, "given the paper's circuit"), QBNN: (BLUE, "given qbnn's circuit")}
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
li, footer { color: #555 }
"""
_OUTCOMES = (
    "A verified circuit was checked against the model on every weight string, and a sampled one "
    "on some strings or input values. Hatched bars are undecided, and red ones are wrong."
)


def comparison_page(comparison: Comparison) -> str:
    sections = (
        f"<section><h2>{html_text(model)}</h2>\n"
        f"{inline_svg(plot_comparison(comparison, model=model))}{html_summary(rows)}</section>\n"
        for model, rows in comparison.by_model.items()
    )
    notes = "".join(f"<p>{html_text(note)}</p>" for note in (_OUTCOMES, *comparison.notes))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>Compilers compared: {escape(', '.join(comparison.by_model))}</title>\n"
        f"<style>{_STYLE}</style></head>\n<body><h1>Compilers compared</h1>\n"
        f"{''.join(sections)}<footer>{notes}</footer></body></html>\n"
    )


@styled()
def plot_comparison(
    comparison: Comparison, path: OptionalPath = None, *, model: str | None = None
) -> Picture:
    """Bars for one model of the comparison, or a line of panels for each."""
    groups = {name: rows for name, rows in comparison.by_model.items() if model in (None, name)}
    if not groups:
        raise unknown("model", str(model), comparison.by_model)
    figure = new_figure(8, 0.3 + sum(0.7 + 0.21 * len(rows) for rows in groups.values()))
    grid = figure.subplots(len(groups), len(_PANELS), sharey="row", squeeze=False)
    for panels, (name, rows) in zip(grid, groups.items(), strict=True):
        for axes, (key, title) in zip(panels, _PANELS.items(), strict=True):
            _draw_bars(axes, rows, key)
            axes.set_title(title)
        if len(groups) > 1:
            panels[0].set_ylabel(plain(name, 24))
    legend = [Patch(color=colour, label=label) for colour, label in _SOURCES.values()]
    figure.legend(handles=legend, loc="outside lower center", ncols=2)
    return saved(figure, path)


def _draw_bars(axes: Axes, rows: list[Row], key: str) -> None:
    compilers = list(dict.fromkeys(row.compiler for row in rows))
    for row in rows:
        value = getattr(row, key)
        bars = axes.barh(
            compilers.index(row.compiler) + (0.2 if row.source == QBNN else -0.2),
            float(value or 0),
            height=0.38,
            color=RED if row.verified is False else _SOURCES[row.source][0],
            hatch=None if row.verified is not None else "////",
            edgecolor="white",
            linewidth=0,
        )
        label = row.status if value is None else f"{value:,}"
        axes.bar_label(bars, [label + " wrong" * (row.verified is False)], padding=3, size=7.5)
    axes.set_yticks(range(len(compilers)), [plain(name, 24) for name in compilers])
    axes.set_ylim(len(compilers) - 0.5, -0.5)
    axes.set_xlim(0, 1.3 * max(getattr(row, key) or 0 for row in rows) or 1)
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=key != "seconds"))
    if key != "seconds":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
