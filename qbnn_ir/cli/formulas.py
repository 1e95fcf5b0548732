"""What the commands that take a function of x share."""

import re
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option

from qbnn_ir.cli.help import GroupedOptions

MATCH = "How the function must be matched"

Expression: TypeAlias = Annotated[
    str, Argument(help="A function of x, such as 'cos(3 * x)'.", show_default=False)
]
Tolerance: TypeAlias = Annotated[
    float | None,
    Option(metavar="EPS", help="The largest error to allow. Default: none.", rich_help_panel=MATCH),
]
Interval: TypeAlias = Annotated[
    tuple[str, str] | None,
    Option(
        metavar="A B",
        help="Where the function must be matched. Default: -1 1, if one is needed.",
        rich_help_panel=MATCH,
    ),
]

_NEGATED = re.compile(r"-[^-ho]")  # -h and -o are options, and start no function's name


class Command(GroupedOptions):
    """Reads `-cos(x)` as an expression, and not as a cluster of options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [f" {a}" if _NEGATED.match(a) else a for a in args])
