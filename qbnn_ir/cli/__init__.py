"""The command line: arguments and printing only."""

import gc
import importlib
import io
import pkgutil
import sys

import typer

from qbnn_ir.cli import commands
from qbnn_ir.support.diagnostics import QbnnError


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(100_000)  # circuits are many small objects, with no cycles to look for
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show
    try:
        _application(arguments)(arguments, prog_name="qbnn")
    except QbnnError as problem:
        print(problem, file=sys.stderr)
        sys.exit(2)


def _application(arguments: list[str]) -> typer.Typer:
    application = typer.Typer(
        callback=_top_level,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    # Only the command that was asked for is loaded.
    for name in [name for name in names if [name] == arguments[:1]] or names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        application.command(name, cls=getattr(module, "Command", None))(getattr(module, name))
    return application


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"qbnn {version('qbnn')}")
        raise typer.Exit


def _top_level(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Compile, check, run and compare quantum machine-learning models."""
