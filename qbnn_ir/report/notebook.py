"""Models and compilations as HTML for Jupyter."""

from qbnn_ir.lower.blocks import lower_blocks
from qbnn_ir.lower.circuit import lower_circuit
from qbnn_ir.model.model import Model
from qbnn_ir.options import Options
from qbnn_ir.pipeline import Compilation
from qbnn_ir.report.draw_circuit import draw_circuit
from qbnn_ir.report.draw_network import draw_network
from qbnn_ir.report.plots import Picture, inline_svg
from qbnn_ir.support.diagnostics import QbnnError
from qbnn_ir.support.tables import html_table, html_text
from qbnn_ir.workflows.check.command import check

_PICTURES, _GATES = 4, 40  # at most, in one cell's output


def model_html(model: Model) -> str:
    """A line about each declaration, and pictures of the networks and circuits as written."""
    pictures = [draw_network(network) for network in list(model.networks.values())[:_PICTURES]]
    pictures += [
        draw_circuit(lower_blocks(lower_circuit(circuit), Options()), _GATES)
        for circuit in list(model.circuits.values())[:_PICTURES]
    ]
    lines = html_table([model.file], [[line] for line in check(model).declarations])
    return lines + "".join(map(_scrolling, pictures))


def compilation_html(compilation: Compilation) -> str:
    """The cost and an outline of the circuit, or why there is no circuit."""
    try:
        program = compilation.program
    except QbnnError as problem:
        return f"<pre>{html_text(problem)}</pre>"
    note = f"<p>{html_text(compilation.iterations_note)}</p>" if compilation.is_search else ""
    counts = f"<pre>{html_text(compilation.cost)}</pre>"
    return note + counts + _scrolling(draw_circuit(program, _GATES))


def _scrolling(picture: Picture) -> str:
    return f'<div style="overflow:auto">{inline_svg(picture)}</div>'
