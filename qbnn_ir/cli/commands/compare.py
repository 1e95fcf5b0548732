from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Json, check_picture, compiles
from qbnn_ir.cli.printing import load_with_warnings, print_result
from qbnn_ir.support.files import check_outputs, write_atomically


def _contest(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Who takes part")


def _output(help: str) -> Any:
    return Option(help=help, metavar="FILE", rich_help_panel="Files to write")


@compiles
def compare(
    files: Annotated[list[Path], Argument(help="One .qbnn file or more.", show_default=False)],
    compilers: Annotated[
        str, _contest("Just these of qbnn, qiskit, cirq, tket and pyzx.", "A,B")
    ] = "",
    circuit: Annotated[
        list[Path] | None,
        _contest("Your own circuit, as one more source. May be repeated.", "FILE"),
    ] = None,
    weights_at: Annotated[
        str | None, _contest("Where its weights are, if not first.", "REGISTER|QUBITS")
    ] = None,
    timeout: Annotated[
        float | None, _contest("When to take a compiler's best so far. Default: 6.", "SECONDS")
    ] = None,
    workers: Annotated[int | None, _contest("How many compilers run at once.", "N")] = None,
    html: Annotated[Path | None, _output("A page with plots.")] = None,
    csv: Annotated[Path | None, _output("The rows as CSV.")] = None,
    markdown: Annotated[Path | None, _output("The tables as Markdown.")] = None,
    plot: Annotated[Path | None, _output("The plots as .svg, .png or .pdf.")] = None,
    json: Json = False,
    *,
    options: dict[str, Any],
) -> None:
    """Compare compilers on a model, and verify every output.

    Example:
        qbnn compare examples/edge3x3.qbnn --compilers qbnn,qiskit --html compared.html
    """
    check_picture(plot)
    models = [load_with_warnings(file) for file in files]
    inputs = [*(source for model in models for source in model.sources), *(circuit or ())]
    check_outputs([html, csv, markdown, plot], inputs)
    comparison = qbnn.compare(
        models,
        compilers=compilers,
        circuit=circuit,
        weights_at=weights_at,
        timeout=timeout,
        workers=workers,
        **options,
    )
    if csv:
        write_atomically(csv, comparison.as_csv())
    if markdown:
        write_atomically(markdown, comparison.as_markdown())
    if html:
        write_atomically(html, qbnn.comparison_page(comparison))
    if plot:
        qbnn.plot_comparison(comparison, plot)
    print_result(comparison, json)
    if not comparison.ok:
        raise Exit(1)
