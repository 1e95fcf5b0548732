from pathlib import Path
from typing import Annotated, Any

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import File, compiles
from qbnn_ir.cli.printing import load_with_warnings, say


@compiles
def draw(
    file: File,
    output: Annotated[Path, Option("-o", "--output", help="The .svg, .png or .pdf to write.")],
    view: Annotated[
        str | None, Option(metavar="network|blocks|circuit", help="What to draw.")
    ] = None,
    max_gates: Annotated[int, Option(help="Parts that do not fit become boxes.")] = 200,
    *,
    options: dict[str, Any],
) -> None:
    """Draw the network, the block graph or the circuit.

    Example:
        qbnn draw examples/edge3x3.qbnn --view circuit -o edge.svg
    """
    options |= {"view": view, "max_gates": max_gates}
    qbnn.draw(load_with_warnings(file), output, **options)
    say(f"wrote {output}")
