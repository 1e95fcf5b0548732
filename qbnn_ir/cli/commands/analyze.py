from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Json, Name, Params, Seed, check_picture
from qbnn_ir.cli.printing import load_with_warnings, print_result
from qbnn_ir.support.files import check_outputs

_CIRCUIT, _FINDINGS = "The circuit", "What to find"


def analyze(
    file: Annotated[
        Path,
        Argument(help="A .qbnn model, or a file that `qbnn import` reads.", show_default=False),
    ],
    name: Name = None,
    params: Params = None,
    inputs: Annotated[
        list[str] | None,
        Option(
            "--input",
            "--inputs",
            metavar="NAME[=VALUE]",
            help="Where to hold an input while another varies, as y=0.3. In a file to import it "
            "also names an input; the default there is x. May be repeated.",
            rich_help_panel=_CIRCUIT,
        ),
    ] = None,
    observables: Annotated[
        list[str] | None,
        Option(
            "--observable",
            "--observables",
            metavar="PAULIS",
            help="What a file to import observes, as ZZI. May be repeated.",
            rich_help_panel=_CIRCUIT,
        ),
    ] = None,
    joint: Annotated[
        bool,
        Option(
            "--joint",
            help="Also the frequency vectors of all the inputs that --input does not hold.",
            rich_help_panel=_FINDINGS,
        ),
    ] = False,
    coefficients: Annotated[
        bool, Option(help="Simulate to find Fourier coefficients.", rich_help_panel=_FINDINGS)
    ] = True,
    plot: Annotated[
        Path | None,
        Option(help="Draw the spectra to a .svg, .png or .pdf file.", rich_help_panel=_FINDINGS),
    ] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """The frequencies and coefficients that a circuit has in its inputs.

    Example: qbnn analyze examples/encoding_weights.qbnn --name fixed --plot spectrum.svg
    """
    from qbnn_ir.workflows.circuits.inputs import parse_inputs
    from qbnn_ir.workflows.encodings.subjects import is_model_file

    model = load_with_warnings(file) if is_model_file(file) else file
    check_picture(plot)
    check_outputs([plot], [file, params, *getattr(model, "sources", ())])
    names = [name for text in inputs or () if "=" not in text for name in text.split(",")]
    held = parse_inputs(text for text in inputs or () if "=" in text) or {}
    result = qbnn.analyze(
        model,
        name=name,
        params=params,
        inputs={**dict.fromkeys(names), **held},
        observables=[item for text in observables or () for item in text.split(",")],
        joint=joint,
        coefficients=coefficients,
        seed=seed,
    )
    if plot:
        qbnn.plot_spectrum(result, plot)
    print_result(result, json)
