from pathlib import Path
from typing import Annotated

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import File, Json, Name
from qbnn_ir.cli.commands.evaluate import FittedParams, On, Weights
from qbnn_ir.cli.printing import load_with_warnings, print_result, say


def predict(
    file: File,
    weights: Weights = None,
    params: FittedParams = None,
    on: On = None,
    output: Annotated[Path | None, Option("-o", "--output", help="A CSV file to write.")] = None,
    name: Name = None,
    json: Json = False,
) -> None:
    """Give the answer of a trained network or circuit for each row. No labels are needed.

    Example:
        qbnn predict examples/iris.qbnn --weights weights.npz --on flowers.csv -o answers.csv
    """
    model = load_with_warnings(file)
    result = qbnn.predict(model, weights, params=params, on=on, output=output, name=name)
    if output:
        say(f"{result.summary()}; wrote {output}")
    if json or not output:
        print_result(result, json)
