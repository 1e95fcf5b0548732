"""Arguments that several commands share."""

import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option

from qbnn_ir.options import CHOICES

File: TypeAlias = Annotated[Path, Argument(help="A .qbnn model file.", show_default=False)]
Json: TypeAlias = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Name: TypeAlias = Annotated[str | None, Option(help="Which declaration, if there are several.")]
Seed: TypeAlias = Annotated[int, Option(min=0, help="Seed of every random choice.")]
Output: TypeAlias = Annotated[Path | None, Option("-o", "--output", help="The file to write.")]
Params: TypeAlias = Annotated[Path | None, Option(help="Parameters saved by `qbnn fit`.")]
Backend: TypeAlias = Annotated[str, Option(help="native, qiskit, cirq, tket or ibm:NAME.")]
Yes: TypeAlias = Annotated[bool, Option("--yes", help="Submit to a real device without asking.")]
Inputs: TypeAlias = Annotated[
    list[str] | None, Option("--input", help="A circuit's input, as x=0.1,0.2. May be repeated.")
]


Source: TypeAlias = Annotated[
    Path, Argument(help="A .qbnn model, or a circuit: QASM, QPY, JSON or .ir.", show_default=False)
]


def _search(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="The search")


def _circuit(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="The circuit")


def _choices(option: str) -> str:
    return "|".join(CHOICES[option])


def _compile_options(
    name: Name = None,
    search: Annotated[
        str | None, _search("Staged nests cheap filters.", metavar=_choices("search"))
    ] = None,
    min_correct: Annotated[str | None, _search("The score to mark.", metavar="ROWS|90%")] = None,
    iterations: Annotated[str | None, _search("Of a plain search.", metavar="N|auto")] = None,
    solutions: Annotated[int | None, _search("The number of marked strings, if known.")] = None,
    exact_amplification: Annotated[
        bool, _search("End on a marked string with certainty.", "--exact-amplification")
    ] = False,
    scheduler: Annotated[
        str | None, _search("A Dask scheduler to sweep weights on.", metavar="ADDRESS")
    ] = None,
    objective: Annotated[str, _circuit("What to minimise.", metavar=_choices("objective"))] = "cx",
    max_qubits: Annotated[int | None, _circuit("The budget. Default: -O0's width.")] = None,
    basis: Annotated[str, _circuit("The gates to use.", metavar=_choices("basis"))] = "native",
    part: Annotated[
        str, _circuit("The whole search, or its oracle alone.", metavar=_choices("part"))
    ] = "all",
    measured_uncompute: Annotated[
        bool, _circuit("Clear ANDs by measurement and feed-forward.", "--measured-uncompute")
    ] = False,
    device: Annotated[
        str | None, _circuit("Route to its couplings.", metavar="line|grid|heavy-hex|ibm:NAME")
    ] = None,
    optimize: Annotated[int, _circuit("-O0 is the paper's circuit, literally.", "-O")] = 1,
    passes: Annotated[str | None, _circuit("Just these, on top of -O0.", metavar="A,B")] = None,
    method: Annotated[
        str | None, _circuit("How correct rows are counted.", metavar=_choices("method"))
    ] = None,
    seed: Seed = 0,
) -> None:
    """Only the signature matters: `compiles` lends it to commands."""


def compiles(command: Callable[..., None], leave_out: Sequence[str] = ()) -> Callable[..., None]:
    """Give a command the compile options. They reach it in `options`, as API keywords.

    One that it declares itself, perhaps with another default, stays its own.
    """
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
    skipped = {*leave_out, *(parameter.name for parameter in own)}
    shared = [
        p for p in inspect.signature(_compile_options).parameters.values() if p.name not in skipped
    ]

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        options = {parameter.name: arguments.pop(parameter.name) for parameter in shared}
        if (options.get("iterations") or "").isdecimal():
            options["iterations"] = int(options["iterations"])
        command(**arguments, options=options)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared)]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_options


def check_picture(path: Path | None) -> None:
    """Refuse an unknown format before the long work, and not after it."""
    if path:
        from qbnn_ir.report.plots import picture_format

        picture_format(path)
