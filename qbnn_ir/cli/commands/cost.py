from typing import Annotated, Any

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import File, Json, Output, compiles
from qbnn_ir.cli.printing import load_with_warnings, print_result, say
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.result import Result


@compiles
def cost(
    file: File,
    options: dict[str, Any],
    explain: Annotated[
        bool, Option("--explain", help="Show the cost by block, by source line and by pass.")
    ] = False,
    frontier: Annotated[
        bool, Option("--frontier", help="Show the cost at each qubit budget; -o plots it.")
    ] = False,
    output: Output = None,
    json: Json = False,
) -> None:
    """Count qubits, gates, depth, CX and T, without unrolling."""
    if explain and frontier:
        raise error("--explain and --frontier cannot be combined", help="run them one at a time")
    if output and not frontier:
        raise error("-o writes the plot of --frontier", help="add --frontier, or leave out -o")
    model = load_with_warnings(file)
    result: Result
    if frontier:
        result = points = qbnn.frontier(model, **options)
        if output:
            qbnn.plot_frontier(points, output)
    else:
        program = qbnn.compile(model, **options)
        result = program.explain() if explain else program.cost()
        if program.compilation.is_search:
            say(program.compilation.iterations_note)
    print_result(result, json)
