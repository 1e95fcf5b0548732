"""Calling a function in a process of its own, which may crash or hang without harm.

This is not `multiprocessing`, whose children either fork threads or rerun the caller's script.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil

from qbnn_ir.support.diagnostics import QbnnError

T = TypeVar("T")

_ORPHAN_GRACE = 10  # seconds past its limit after which a child ends itself


class Stopped(Exception):
    """The process gave no answer."""

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail


def isolated(timeout: float, function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)`. It may raise QbnnError; any other failure raises Stopped."""
    with tempfile.TemporaryDirectory(prefix="qbnn-") as folder:
        call, answer, log = (Path(folder, name) for name in ("call", "answer", "log"))
        call.write_bytes(pickle.dumps((function, arguments)))
        command = [sys.executable, "-P", "-m", __name__, str(call), str(answer), str(timeout)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with log.open("wb") as output:
            child = psutil.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment
            )
        try:
            status = child.wait(timeout)
        except psutil.TimeoutExpired:
            _kill(child)
            raise Stopped("timeout", f"stopped after {timeout:g} s") from None
        if status or not answer.exists():
            last_words = log.read_text(errors="replace").strip().splitlines()[-1:]
            raise Stopped(
                "crashed", ": ".join([f"exit status {int(status or 0)}", *last_words])[:300]
            )
        result: T | QbnnError = pickle.loads(answer.read_bytes())
    if isinstance(result, QbnnError):
        raise result
    return result


def _kill(child: psutil.Popen) -> None:
    for process in (*child.children(recursive=True), child):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    child.wait()


def _serve(call: str, answer: str, timeout: str) -> None:
    faulthandler.dump_traceback_later(float(timeout) + _ORPHAN_GRACE, exit=True)
    function, arguments = pickle.loads(Path(call).read_bytes())
    try:
        result = function(*arguments)
    except QbnnError as problem:
        result = problem
    Path(answer).write_bytes(pickle.dumps(result))
    os._exit(0)  # without waiting for threads that an SDK left running


if __name__ == "__main__":
    _serve(*sys.argv[1:])
