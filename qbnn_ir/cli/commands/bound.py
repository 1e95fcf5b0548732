from typing import Annotated

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Json
from qbnn_ir.cli.formulas import MATCH, Expression, Interval, Tolerance
from qbnn_ir.cli.formulas import Command as Command
from qbnn_ir.cli.printing import print_result


def bound(
    expression: Expression,
    encoding: Annotated[str, Option(help="linear or arcsine.", rich_help_panel=MATCH)] = "linear",
    tolerance: Tolerance = None,
    interval: Interval = None,
    json: Json = False,
) -> None:
    """The fewest encoding gates that a function of x needs.

    Example: qbnn bound "abs(x)" --tolerance 0.01 --interval -1 1
    """
    result = qbnn.bound(expression, encoding=encoding, tolerance=tolerance, interval=interval)
    print_result(result, json)
