import sys
from typing import Annotated, Any

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import File, Inputs, Output, Params, compiles
from qbnn_ir.cli.printing import load_with_warnings, say
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.files import write_atomically


@compiles
def compile(
    file: File,
    options: dict[str, Any],
    to: Annotated[str, Option(help="qiskit, cirq, tket, qasm2, qasm3, ir or dot.")] = "qasm3",
    output: Output = None,
    params: Params = None,
    inputs: Inputs = None,
) -> None:
    """Compile a train job or a circuit for an SDK."""
    from qbnn_ir.workflows.circuits.inputs import parse_inputs
    from qbnn_ir.workflows.compiling.emit import serialize

    compilation = qbnn.compile(load_with_warnings(file), **options).compilation
    content = serialize(
        compilation,
        to,
        params=qbnn.load_params(params) if params else None,
        inputs=parse_inputs(inputs),
    )
    if output:
        write_atomically(output, content)
    elif isinstance(content, bytes):
        raise error(f"the {to} format is binary", help="name a file to write with -o")
    else:
        sys.stdout.write(content if content.endswith("\n") else f"{content}\n")
    if compilation.is_search:
        say(compilation.iterations_note)
