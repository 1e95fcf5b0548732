from typing import Annotated, Any

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Backend, File, Inputs, Json, Params, Yes, compiles
from qbnn_ir.cli.printing import load_with_warnings, print_result
from qbnn_ir.options import CompileOptions
from qbnn_ir.support.diagnostics import error


@compiles
def run(
    file: File,
    options: CompileOptions,
    backend: Backend = "native",
    shots: Annotated[
        int | None,
        Option(
            help="Default: 1000 for a search, exact values for a circuit.",
            rich_help_panel="Measuring",
        ),
    ] = None,
    top: Annotated[
        int, Option(help="How many solutions to list in the JSON.", rich_help_panel="Measuring")
    ] = 32,
    inputs: Inputs = None,
    params: Params = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Run a train job's search, or a circuit on given inputs.

    Example:
        qbnn run examples/edge3x3.qbnn --search staged --shots 200
    """
    from qbnn_ir.model.task import Task
    from qbnn_ir.workflows.grover.sampler import suited

    program = qbnn.compile(load_with_warnings(file), **suited(options, backend))
    job = program.compilation.job
    settings: dict[str, Any] = {"backend": backend, "shots": shots, "yes": yes}
    if not isinstance(job, Task):
        from qbnn_ir.workflows.circuits.inputs import parse_inputs

        values = qbnn.load_params(params) if params else None
        result = program.run(inputs=parse_inputs(inputs), params=values, **settings)
    elif inputs or params:
        raise error(f"'{job.name}' is a train job, which takes no --input or --params", job.span)
    else:
        result = program.run(top=top, **settings)
    print_result(result, json)
