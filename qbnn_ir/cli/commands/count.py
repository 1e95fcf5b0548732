from typing import Annotated

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import File, Json, Name, Seed
from qbnn_ir.cli.printing import load_with_warnings, print_result


def count(
    file: File,
    min_correct: Annotated[
        str | None, Option(help="The score to count from.", metavar="ROWS|90%")
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="A Dask scheduler to sweep weights on.", metavar="ADDRESS")
    ] = None,
    name: Name = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Count the weight strings that a train job marks, exactly or as an estimate.

    Example:
        qbnn count examples/majority5.qbnn --min-correct 24
    """
    model = load_with_warnings(file)
    result = qbnn.count(model, name=name, min_correct=min_correct, scheduler=scheduler, seed=seed)
    print_result(result, json)
