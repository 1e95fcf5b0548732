"""The one Matplotlib style, and figures as files or inline SVG. Nothing here touches pyplot.

Matplotlib reads its settings as each artist is made, so draw inside `styled()`, which is also a
decorator. Pass users' text through `plain`.
"""

import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qbnn_ir.support.diagnostics import unknown
from qbnn_ir.support.files import write_atomically

OptionalPath: TypeAlias = str | os.PathLike[str] | None

# Okabe and Ito's palette, which readers with any colour vision can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9",
)  # fmt: skip
INK, GREY = "#222222", "#999999"

_DPI, _MOST_PIXELS = 200, 50_000_000
# Without dates, equal figures give equal files.
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "png": {},
    "pdf": {"CreationDate": None},
}
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.usetex": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "grid.color": "#E5E5E5",
    "legend.frameon": False,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "svg.hashsalt": "qbnn",
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE):
        yield


class Picture(Figure):
    """A figure that Jupyter shows without pyplot's help."""

    def _repr_svg_(self) -> str:
        return inline_svg(self)


@styled()
def new_figure(width: float = 6.4, height: float = 3.6) -> Picture:
    """An empty figure. Sizes are in inches."""
    return Picture((width, height), layout="constrained")


def new_canvas(width: float, height: float, title: str) -> tuple[Picture, Axes]:
    """A titled figure for a diagram, measured in inches from its top left corner."""
    margin, heading = 0.15, 0.35
    right = max(width, len(title) * 0.085) + margin
    figure = Picture((right + margin, height + heading + margin))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-margin, right), ylim=(height + margin, -heading))
    axes.set_axis_off()
    axes.text(0, -heading / 2, plain(title), size=10, va="center", color=INK)
    return figure, axes


def plain(text: str, longest: int = 200) -> str:
    """Text that Matplotlib will show as it is, and not as mathematics, cut to a length."""
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return "".join(c if c.isprintable() else " " for c in text).replace("$", r"\$")


def picture_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix[1:] not in _METADATA:
        raise unknown("picture format", suffix, (f".{name}" for name in _METADATA))
    return suffix[1:]


def saved(figure: Picture, path: OptionalPath) -> Picture:
    """The figure, once it is written as SVG, PNG or PDF, by the suffix of any path."""
    if path is not None:
        write_atomically(path, _render(figure, picture_format(path)))
    return figure


def inline_svg(figure: Figure) -> str:
    """The figure as an element of an HTML page."""
    document = _render(figure, "svg").decode()
    return document[document.index("<svg") :]


@styled()
def _render(figure: Figure, format: str) -> bytes:
    buffer = io.BytesIO()
    dpi = min(_DPI, math.sqrt(_MOST_PIXELS / figure.get_size_inches().prod()))
    figure.savefig(buffer, format=format, dpi=dpi, metadata=_METADATA[format])
    return buffer.getvalue()
