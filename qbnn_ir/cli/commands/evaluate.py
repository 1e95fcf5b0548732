from pathlib import Path
from typing import Annotated, TypeAlias

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import File, Json, Name
from qbnn_ir.cli.printing import load_with_warnings, print_result, say
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.files import check_outputs

_TRAINED = "What was trained"
Weights: TypeAlias = Annotated[
    str | None,
    Option(
        help="A network's weight string, with weight 0 on the left, or the file from `train -o`.",
        rich_help_panel=_TRAINED,
    ),
]
FittedParams: TypeAlias = Annotated[
    Path | None, Option(help="A circuit's parameters, from `fit -o`.", rich_help_panel=_TRAINED)
]
On: TypeAlias = Annotated[
    str | None, Option(help="A dataset of the model, or a data file. Default: the training rows.")
]


def evaluate(
    file: File,
    weights: Weights = None,
    params: FittedParams = None,
    on: On = None,
    export: Annotated[Path | None, Option(help="Save each layer's weights to this .npz.")] = None,
    name: Name = None,
    json: Json = False,
) -> None:
    """Score trained weights or parameters on labelled rows.

    Example:
        qbnn evaluate examples/edge3x3.qbnn --weights 111000111000 --on every_patch
    """
    model = load_with_warnings(file)
    if export and params:
        raise error("--export saves a network's weights", help="`fit -o` saves parameters")
    check_outputs([export], [*model.sources, None if on in model.datasets else on])
    result = qbnn.evaluate(model, weights, params=params, on=on, name=name)
    if export and weights is not None:
        qbnn.export_weights(model, weights, export, name=name)
        say(f"wrote {export}")
    print_result(result, json)
