from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Json, Output
from qbnn_ir.cli.printing import print_result
from qbnn_ir.support.files import is_stream

_MODEL = "The model"


def import_(
    file: Annotated[
        Path, Argument(help="OpenQASM 2 or 3, Qiskit's QPY, or Cirq's or tket's JSON.")
    ],
    inputs: Annotated[
        list[str] | None,
        Option(
            metavar="NAME,...",
            help="The symbols that are inputs. The rest are parameters.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    observables: Annotated[
        list[str] | None,
        Option(
            metavar="PAULIS,...",
            help="Pauli strings, such as ZZI or ZZI+0.5*XII. Character i acts on qubit i.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    name: Annotated[
        str | None, Option(help="The circuit's name in the model.", rich_help_panel=_MODEL)
    ] = None,
    output: Output = None,
    json: Json = False,
) -> None:
    """Write a circuit from another library as a model, with its symbols kept.

    Example:
        qbnn import feature_map.qpy --inputs x --observables ZZI -o model.qbnn
    """
    from qbnn_ir.workflows.importing.text import Imported

    model = qbnn.import_circuit(file, _items(inputs), _items(observables), name=name, output=output)
    result = Imported.of(model.circuit())
    if json or (output and not is_stream(output)):
        print_result(result, json)
    elif not output:
        print(result.text, end="")


def _items(options: list[str] | None) -> list[str]:
    """An option may be repeated, or hold a list."""
    return [item.strip() for option in options or () for item in option.split(",")]
