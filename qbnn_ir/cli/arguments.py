"""Arguments that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option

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


def _compile_options(
    name: Name = None,
    optimize: Annotated[int, Option("-O", help="-O0 is the paper's circuit, literally.")] = 1,
    passes: Annotated[str | None, Option(help="Just these passes, as a,b, on top of -O0.")] = None,
    method: Annotated[str | None, Option(help="counter or qpe.")] = None,
    search: Annotated[str | None, Option(help="plain or staged.")] = None,
    iterations: Annotated[str | None, Option(help="Grover iterations, or auto.")] = None,
    solutions: Annotated[int | None, Option(help="The number of marked strings, if known.")] = None,
    min_correct: Annotated[str | None, Option(help="The score to mark: rows, or 90%.")] = None,
    max_qubits: Annotated[int | None, Option(help="The budget. Default: -O0's width.")] = None,
    objective: Annotated[str, Option(help="Minimise cx, t, depth or qubits.")] = "cx",
    basis: Annotated[str, Option(help="native, cx or clifford+t.")] = "native",
    part: Annotated[str, Option(help="all, or oracle for the bare phase oracle.")] = "all",
    measured_uncompute: Annotated[
        bool, Option("--measured-uncompute", help="Clear ANDs by measurement and feed-forward.")
    ] = False,
    exact_amplification: Annotated[
        bool, Option("--exact-amplification", help="End on a marked string with certainty.")
    ] = False,
    device: Annotated[str | None, Option(help="line, grid, heavy-hex or ibm:NAME.")] = None,
    scheduler: Annotated[str | None, Option(help="Dask scheduler to sweep weights on.")] = None,
    seed: Seed = 0,
) -> None:
    """Only the signature matters: `compiles` lends it to commands."""


def compiles(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the compile options. They reach it in `options`, as API keywords."""
    shared = inspect.signature(_compile_options).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in shared}
        if options["passes"] is not None:
            options["passes"] = options["passes"].replace(",", " ").split()
        if options["iterations"] is not None and options["iterations"].isdecimal():
            options["iterations"] = int(options["iterations"])
        command(**arguments, options=options)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_options


def check_picture(path: Path | None) -> None:
    """Refuse an unknown format before the long work, and not after it."""
    if path:
        from qbnn_ir.report.plots import picture_format

        picture_format(path)
