from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import File, Json, compiles
from qbnn_ir.cli.printing import load_with_warnings, print_result

_OWN, _EFFORT = "Your own circuit", "Proof and sampling"


@compiles
def verify(
    file: File,
    options: dict[str, Any],
    circuit: Annotated[
        Path | None,
        Option(help="Check this QASM, QPY or JSON circuit instead of ours.", rich_help_panel=_OWN),
    ] = None,
    weights_at: Annotated[
        str | None,
        Option(
            help="The registers or qubit numbers that hold its weights, such as `w` or `2,3`.",
            rich_help_panel=_OWN,
        ),
    ] = None,
    time_limit: Annotated[
        float,
        Option(help="CPU seconds for the proof, before sampling.", rich_help_panel=_EFFORT),
    ] = 120,
    exhaustive: Annotated[
        bool,
        Option(
            "--exhaustive",
            help="Simulate every weight string in place of a proof, however long it takes.",
            rich_help_panel=_EFFORT,
        ),
    ] = False,
    samples: Annotated[
        int, Option(help="How many strings to check without a proof.", rich_help_panel=_EFFORT)
    ] = 4096,
    include: Annotated[
        list[str] | None,
        Option(help="A weight string for the sample. May be repeated.", rich_help_panel=_EFFORT),
    ] = None,
    json: Json = False,
) -> None:
    """Prove that the final gates are right for every weight string.

    Example:
        qbnn verify examples/deep4431.qbnn
    """
    verdict = qbnn.verify(
        load_with_warnings(file),
        circuit,
        time_limit=time_limit,
        exhaustive=exhaustive,
        samples=samples,
        include=include or (),
        weights_at=weights_at,
        **options,
    )
    print_result(verdict, json)
    raise Exit(0 if verdict.ok else 1)
