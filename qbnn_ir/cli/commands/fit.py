import warnings
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Backend, File, Json, Name, Seed, Yes, check_picture
from qbnn_ir.cli.printing import load_with_warnings, print_result, say
from qbnn_ir.support.files import check_outputs, is_stream
from qbnn_ir.support.interrupts import INTERRUPTED_STATUS, Interrupted, spare_path

_RESULTS, _TRAINING = "Results", "Training"


def fit(
    file: File,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Save the parameters.", rich_help_panel=_RESULTS)
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Draw the fit as .svg, .png or .pdf.", rich_help_panel=_RESULTS)
    ] = None,
    test: Annotated[
        str | None, Option(help="A dataset or data file to score.", rich_help_panel=_RESULTS)
    ] = None,
    steps: Annotated[
        int | None, Option(help="The most gradients to take in all.", rich_help_panel=_TRAINING)
    ] = None,
    params: Annotated[
        Path | None, Option(help="Start from these saved parameters.", rich_help_panel=_TRAINING)
    ] = None,
    restarts: Annotated[
        bool | None,
        Option(
            help="Try other starts. Default: only on the exact native backend.",
            rich_help_panel=_TRAINING,
        ),
    ] = None,
    scale_inputs: Annotated[
        bool | None,
        Option(
            help="Map each input onto [-1, 1]. Default: if that trains better on data that does "
            "not look like angles.",
            rich_help_panel=_TRAINING,
        ),
    ] = None,
    scale_outputs: Annotated[
        bool | None,
        Option(
            help="Train a scale and a bias for each observable. Default: for classes, and for "
            "labels well outside its range.",
            rich_help_panel=_TRAINING,
        ),
    ] = None,
    backend: Backend = "native",
    shots: Annotated[int | None, Option(help="Estimate each value from this many shots.")] = None,
    yes: Yes = False,
    name: Name = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Train a parameterised circuit on a function or a dataset.

    Ctrl-C shows and saves the best so far.

    Example: qbnn fit examples/iris_circuit.qbnn --test test -o iris.json
    """
    from qbnn_ir.workflows.fit.command import subject_of

    check_picture(plot)
    model = load_with_warnings(file)
    test_file = subject_of(model, name)[1].data_file(test)
    check_outputs([output, plot], [*model.sources, params, test_file])
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: say(message)
        try:
            result = qbnn.fit(
                model,
                test=test,
                steps=steps,
                params=params,
                restarts=restarts,
                scale_inputs=scale_inputs,
                scale_outputs=scale_outputs,
                backend=backend,
                shots=shots,
                yes=yes,
                name=name,
                seed=seed,
            )
        except Interrupted as stop:
            result, plot = stop.result, None
            output = output and spare_path(output)
    if output:
        qbnn.save_params(result.params, output)
        say(f"wrote {output}")
    if plot:
        qbnn.plot_fit(result, plot)
        say(f"wrote {plot}")
    if not (output and is_stream(output)):
        print_result(result, json)
    if result.interrupted:
        raise Exit(INTERRUPTED_STATUS)
