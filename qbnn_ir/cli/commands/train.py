from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Backend, File, Json, Yes, compiles
from qbnn_ir.cli.printing import load_with_warnings, print_result, say
from qbnn_ir.support.files import check_outputs, is_stream
from qbnn_ir.support.interrupts import INTERRUPTED_STATUS, Interrupted, spare_path


def _training(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Training")


@compiles
def train(
    file: File,
    options: dict[str, Any],
    backend: Backend = "native",
    test: Annotated[
        str | None, _training("A dataset or data file to score the result on.", "--test", "--on")
    ] = None,
    confidence: Annotated[float, _training("How sure to be that nothing is better.")] = 0.999,
    time_limit: Annotated[
        float | None, _training("End with the best so far after this long.", metavar="SECONDS")
    ] = None,
    export: Annotated[
        Path | None, _training("Save each layer's weights to this .npz.", "-o", "--export")
    ] = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Find the best weights without knowing the best score.

    The search is staged by default. Ctrl-C shows and saves the best so far.

    Example:
        qbnn train examples/edge3x3.qbnn --test every_patch -o weights.npz
    """
    model = load_with_warnings(file)
    check_outputs([export], [file, *model.sources, test])
    try:
        result = qbnn.train(
            model,
            backend=backend,
            test=test,
            confidence=confidence,
            time_limit=time_limit,
            yes=yes,
            **options,
        )
    except Interrupted as stop:
        result = stop.result
        export = export and spare_path(export)
    try:
        if export and result.weights is not None:
            qbnn.export_weights(model, result.weights, export, name=options["name"])
            say(f"wrote {export}")
    finally:  # weights that could not be saved are still shown
        if not (export and is_stream(export)):
            print_result(result, json)
    if result.interrupted or result.weights is None:
        raise Exit(INTERRUPTED_STATUS if result.interrupted else 1)
