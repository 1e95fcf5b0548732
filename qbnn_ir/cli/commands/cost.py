from typing import Annotated, Any

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Json, Output, Source, check_picture, compiles
from qbnn_ir.cli.printing import load_source, print_result, say
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.files import check_outputs
from qbnn_ir.support.result import Result


@compiles
def cost(
    file: Source,
    options: dict[str, Any],
    explain: Annotated[
        bool, Option("--explain", help="Show the cost by block, by source line and by step.")
    ] = False,
    frontier: Annotated[
        bool, Option("--frontier", help="Show the cost at each qubit budget; -o plots it.")
    ] = False,
    output: Output = None,
    json: Json = False,
) -> None:
    """Count qubits, gates and depth, and the cost of a solution.

    Example:
        qbnn cost examples/perceptron16.qbnn --search staged
    """
    if explain and frontier:
        raise error("--explain and --frontier cannot be combined", help="run them one at a time")
    if output and not frontier:
        raise error("-o writes the plot of --frontier", help="add --frontier, or leave out -o")
    check_picture(output)
    model, sources = load_source(file)
    check_outputs([output], sources)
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
