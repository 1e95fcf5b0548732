from typing import Annotated

from typer import Argument, Exit, Option

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import Json
from qbnn_ir.cli.printing import print_result


def fetch(
    job: Annotated[
        str, Argument(help="The id, or the tag, that `qbnn run --backend ibm:NAME` printed.")
    ],
    wait: Annotated[bool, Option("--wait", help="Wait for the job to finish.")] = False,
    json: Json = False,
) -> None:
    """Get the result of a job on an IBM device. The status is 1 if it has not finished.

    Example:
        qbnn fetch JOB_ID --wait
    """
    result = qbnn.fetch(job, wait=wait)
    print_result(result, json)
    if result.status != "done":
        raise Exit(1)
