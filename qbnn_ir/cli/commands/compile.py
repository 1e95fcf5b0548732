from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Inputs, Output, Params, Source, compiles
from qbnn_ir.cli.printing import load_source, say
from qbnn_ir.support.diagnostics import counted, error
from qbnn_ir.support.files import check_outputs, write_atomically

if TYPE_CHECKING:
    from qbnn_ir.pipeline import Compilation

_BY_EXTENSION = {".qpy": "qiskit", ".ir": "ir", ".dot": "dot", ".gv": "dot"}


@compiles
def compile(
    file: Source,
    options: dict[str, Any],
    to: Annotated[
        str | None,
        Option(
            metavar="qiskit|cirq|tket|qasm2|qasm3|ir|dot",
            help="Default: by the output's extension, or else qasm3.",
        ),
    ] = None,
    output: Output = None,
    params: Params = None,
    inputs: Inputs = None,
) -> None:
    """Compile a train job or a circuit for an SDK.

    Example:
        qbnn compile examples/edge3x3.qbnn --search staged -o edge.qpy
    """
    from qbnn_ir.workflows.circuits.inputs import parse_inputs
    from qbnn_ir.workflows.compiling.emit import serialize

    target = to or _target_of(output)
    if target == "qiskit" and not output:
        raise error("the qiskit format is binary", help="name a file to write with -o")
    source, sources = load_source(file)
    check_outputs([output], [*sources, params])
    compilation = qbnn.compile(source, **options).compilation
    values = qbnn.load_params(params) if params else None
    content = serialize(compilation, target, values, parse_inputs(inputs))
    if isinstance(content, str) and not content.endswith("\n"):
        content += "\n"
    write_atomically(output or "-", content)
    _remark(compilation)


def _target_of(output: Path | None) -> str:
    extension = output.suffix.lower() if output else ""
    if extension == ".json":
        raise error("both Cirq and tket write JSON", help="add --to cirq or --to tket")
    return _BY_EXTENSION.get(extension, "qasm3")


def _remark(compilation: "Compilation") -> None:
    from qbnn_ir.model.circuit import Circuit
    from qbnn_ir.passes.light_cone import dropped_gates

    if compilation.is_search:
        say(compilation.iterations_note)
    prunes = "light-cone" in compilation.passes
    if prunes and isinstance(job := compilation.job, Circuit) and (dropped := dropped_gates(job)):
        advice = "leave out `observe`, or use -O0, to keep every gate"
        say(f"dropped {counted(dropped, 'gate')} that no observable can see; {advice}")
