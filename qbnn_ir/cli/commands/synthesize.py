from typing import Annotated

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Json, Output
from qbnn_ir.cli.formulas import MATCH, Expression, Interval, Tolerance
from qbnn_ir.cli.formulas import Command as Command
from qbnn_ir.cli.printing import print_result
from qbnn_ir.support.files import check_outputs, is_stream


def synthesize(
    expression: Expression,
    encoding: Annotated[
        str | None,
        Option(
            help="linear or arcsine. Default: linear, unless only arcsine is exact.",
            rich_help_panel=MATCH,
        ),
    ] = None,
    tolerance: Tolerance = None,
    interval: Interval = None,
    output: Output = None,
    json: Json = False,
) -> None:
    """Write a circuit that computes a function of x.

    Example: qbnn synthesize "cos(x)^4" -o quartic.qbnn
    """
    check_outputs([output], [])
    result = qbnn.synthesize(expression, encoding=encoding, tolerance=tolerance, interval=interval)
    if output:
        result.save(output)
    if json or (output and not is_stream(output)):
        print_result(result, json)
    elif not output:
        print(result.text.rstrip())
