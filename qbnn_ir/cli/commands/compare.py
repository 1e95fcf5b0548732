from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Json, check_picture, compiles
from qbnn_ir.cli.printing import load_with_warnings, print_result
from qbnn_ir.support.files import write_atomically


@compiles
def compare(
    files: Annotated[list[Path], Argument(help="One .qbnn file or more.", show_default=False)],
    compilers: Annotated[str, Option(help="Just these, as qbnn,qiskit. Default: all.")] = "",
    timeout: Annotated[float, Option(help="Seconds for each compiler on each circuit.")] = 30,
    workers: Annotated[int | None, Option(help="How many compilers run at once.")] = None,
    html: Annotated[Path | None, Option(help="Write a page with plots.")] = None,
    csv: Annotated[Path | None, Option(help="Write the rows as CSV.")] = None,
    markdown: Annotated[Path | None, Option(help="Write the tables as Markdown.")] = None,
    plot: Annotated[Path | None, Option(help="Write the plots as .svg, .png or .pdf.")] = None,
    json: Json = False,
    *,
    options: dict[str, Any],
) -> None:
    """Compare compilers on a model, and verify every output."""
    check_picture(plot)
    comparison = qbnn.compare(
        [load_with_warnings(file) for file in files],
        compilers=compilers.replace(",", " ").split(),
        timeout=timeout,
        workers=workers,
        **options,
    )
    print_result(comparison, json)
    if csv:
        write_atomically(csv, comparison.as_csv())
    if markdown:
        write_atomically(markdown, comparison.as_markdown())
    if html:
        write_atomically(html, qbnn.comparison_page(comparison))
    if plot:
        qbnn.plot_comparison(comparison, plot)
    if not comparison.ok:
        raise Exit(1)
