from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Json, check_picture, compiles
from qbnn_ir.cli.printing import load_with_warnings, print_result
from qbnn_ir.options import CHOICES
from qbnn_ir.support.files import check_outputs


def _machine(help: str) -> Any:
    return Option(help=help, rich_help_panel="The machine")


def _circuit(help: str, choices: str = "") -> Any:
    metavar = "|".join(CHOICES[choices]) if choices else None
    return Option(help=help, metavar=metavar, show_default=False, rich_help_panel="The circuit")


@partial(compiles, leave_out=("part", "device"))
def estimate(
    files: Annotated[list[Path], Argument(help="One .qbnn model or more.", show_default=False)],
    options: dict[str, Any],
    error_rate: Annotated[float, _machine("Of each physical operation; below 0.01.")] = 1e-3,
    error_budget: Annotated[float, _machine("The chance of any logical error in a run.")] = 1e-3,
    gate_ns: Annotated[float, _machine("The time of a physical gate, in nanoseconds.")] = 50,
    measurement_ns: Annotated[float, _machine("The time of a physical measurement.")] = 100,
    objective: Annotated[str, _circuit("What to minimise. Default: t.", "objective")] = "t",
    max_qubits: Annotated[int | None, _circuit("The most logical qubits. Default: any.")] = None,
    basis: Annotated[
        str | None, _circuit("The gates to use. Default: clifford+t.", "basis")
    ] = None,
    measured_uncompute: Annotated[
        bool | None, _circuit("Clear ANDs by measurement. Default: yes, except at -O0.")
    ] = None,
    time_limit: Annotated[float, Option(help="CPU seconds to spend on timing annealing.")] = 2,
    plot: Annotated[
        Path | None,
        Option("--plot", "-o", help="Draw time against qubits to a .svg, .png or .pdf file."),
    ] = None,
    json: Json = False,
) -> None:
    """Physical qubits and run time of the whole search on a surface code.

    The search is staged by default. Classical times are measured beside it.

    Example: qbnn estimate examples/edge3x3.qbnn --error-rate 1e-4 --plot tradeoff.svg
    """
    check_picture(plot)
    models = [load_with_warnings(file) for file in files]
    check_outputs([plot], [source for model in models for source in model.sources])
    options |= {
        "objective": objective,
        "max_qubits": max_qubits,
        "basis": basis,
        "measured_uncompute": measured_uncompute,
    }
    result = qbnn.estimate(
        models,
        error_rate=error_rate,
        error_budget=error_budget,
        gate_ns=gate_ns,
        measurement_ns=measurement_ns,
        time_limit=time_limit,
        **options,
    )
    if plot:
        qbnn.plot_estimate(result, plot)
    print_result(result, json)
