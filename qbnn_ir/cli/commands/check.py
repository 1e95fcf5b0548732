from typer import Exit

import qbnn_ir as qbnn
from qbnn_ir.cli.arguments import File, Json
from qbnn_ir.cli.printing import print_result, say


def check(file: File, json: Json = False) -> None:
    """Report every error and warning in a model file, and what each input means.

    Example:
        qbnn check examples/iris.qbnn
    """
    findings = qbnn.check(file)
    for diagnostic in findings.errors + findings.warnings:
        say(diagnostic)
    if json:
        print_result(findings, json)
    else:
        (print if findings.ok else say)(findings.summary())
    if not findings.ok:
        raise Exit(2)
