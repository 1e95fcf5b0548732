"""The command line: arguments and printing only."""

import gc
import importlib
import io
import os
import pkgutil
import sys
import warnings

import typer

from qbnn_ir import __version__
from qbnn_ir.cli import commands
from qbnn_ir.cli.help import GroupedCommands, GroupedOptions
from qbnn_ir.support.diagnostics import QbnnError, Span, error


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(100_000)  # circuits are many small objects, with no cycles to look for
    _guard_output()
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"  # without our source line
    try:
        try:
            _application(arguments)(arguments, prog_name="qbnn")
        finally:
            sys.stdout.flush()
    except OSError as problem:
        if problem.errno is None:
            raise
        # What could not be written is dropped, or Python would try again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        place = Span(str(problem.filename or "standard output"))
        _fail(error(f"cannot {'use' if problem.filename else 'write'}: {problem.strerror}", place))
    except QbnnError as problem:
        _fail(problem)


def _fail(problem: QbnnError) -> None:
    print(problem, file=sys.stderr)
    sys.exit(2)


def _guard_output() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        if sys.stdout is sys.__stdout__ and isinstance(
            sys.stdout.buffer, io.FileIO
        ):  # unbuffered, it hides a write cut short
            raw = io.FileIO(sys.stdout.fileno(), "w", closefd=False)
            sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding)
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show


def _application(arguments: list[str]) -> typer.Typer:
    application = typer.Typer(
        cls=GroupedCommands,
        callback=_top_level,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    # A command whose name is a Python keyword has an underscore after it.
    files = {m.name.rstrip("_"): m.name for m in pkgutil.iter_modules(commands.__path__)}
    # Only the command that was asked for is loaded.
    for name in [name for name in files if [name] == arguments[:1]] or files:
        module = importlib.import_module(f"{commands.__name__}.{files[name]}")
        application.command(name, cls=getattr(module, "Command", GroupedOptions))(
            getattr(module, files[name])
        )
    return application


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"qbnn {__version__}")
        raise typer.Exit


def _top_level(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Compile, check, run and compare quantum machine-learning models."""
