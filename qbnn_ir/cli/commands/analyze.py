from pathlib import Path
from typing import Annotated

from typer import Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import File, Inputs, Json, Name, Params, Seed
from qbnn_ir.cli.printing import load_with_warnings, print_result


def analyze(
    file: File,
    name: Name = None,
    params: Params = None,
    inputs: Inputs = None,
    coefficients: Annotated[bool, Option(help="Simulate to find Fourier coefficients.")] = True,
    plot: Annotated[Path | None, Option(help="Draw the spectra to an SVG, PNG or PDF.")] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """The redundancy and spectrum of each input of a circuit."""
    from qbnn_ir.workflows.circuits.inputs import parse_inputs

    result = qbnn.analyze(
        load_with_warnings(file),
        name=name,
        params=params,
        inputs=parse_inputs(inputs),
        coefficients=coefficients,
        seed=seed,
    )
    if plot:
        qbnn.plot_spectrum(result, plot)
    print_result(result, json)
