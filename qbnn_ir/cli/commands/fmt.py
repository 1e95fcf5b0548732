from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Json
from qbnn_ir.cli.printing import print_result


def fmt(
    files: Annotated[
        list[Path], Argument(help="Model files, or folders that hold them.", show_default=False)
    ],
    check: Annotated[
        bool, Option("--check", help="Write nothing, and exit with 1 if a file would change.")
    ] = False,
    json: Json = False,
) -> None:
    """Format model files in place.

    Example: qbnn fmt examples --check
    """
    result = qbnn.fmt(files, check=check)
    print_result(result, json)
    if not result.ok:
        raise Exit(1)
