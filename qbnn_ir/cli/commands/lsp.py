import os
from typing import Annotated

from typer import Option

from qbnn_ir.support.extras import import_extra


def lsp(
    stdio: Annotated[bool, Option("--stdio", help="Changes nothing; some editors pass it.")] = True,
) -> None:
    """Serve editors by the Language Server Protocol, on standard input and output.

    An editor starts this itself: docs/editors.md shows how to set one up.

    Example: qbnn lsp
    """
    server = import_extra("qbnn_ir.editor.server", "lsp").server
    # pygls closes the stream that it is given, and standard output must outlive it.
    server.start_io(stdout=os.fdopen(os.dup(1), "wb"))
