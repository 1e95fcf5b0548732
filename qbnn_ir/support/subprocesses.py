"""Calling a function in a process of its own, which may crash or hang without harm.

This is not `multiprocessing`, whose children either fork threads or rerun the caller's script.
"""

import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil

from qbnn_ir.support.diagnostics import QbnnError

T = TypeVar("T")

_POLL, _PAUSE = 0.02, 0.5  # seconds


class Stopped(Exception):
    """The process did not finish. If its function was a generator, `last` is its latest value."""

    def __init__(self, status: str, detail: str, last: Any = None) -> None:
        super().__init__(status, detail)
        self.status, self.detail, self.last = status, detail, last


def isolated(
    timeout: float | None,
    function: Callable[..., T | Generator[T, None, None]],
    *arguments: Any,
    patience: float = 0,
    cancel: threading.Event | None = None,
) -> T:
    """`function(*arguments)`, or the last value that it yields.

    It may raise QbnnError; any other failure raises Stopped. Time that the process spends waiting
    for a core does not count towards `timeout`, and until it has given a value it may go on to
    `patience`. Ctrl-C ends it, as does setting `cancel`.
    """
    with tempfile.TemporaryDirectory(prefix="qbnn-") as folder:
        call, answer, log = (Path(folder, name) for name in ("call", "answer", "log"))
        call.write_bytes(pickle.dumps((function, arguments)))
        command = [sys.executable, "-P", "-m", __name__, str(call), str(answer)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}

        def limit() -> float:
            return math.inf if timeout is None else max(timeout, 0 if answer.exists() else patience)

        with (
            log.open("wb") as output,
            psutil.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment
            ) as child,
        ):
            try:
                status = _wait(child, limit, cancel or threading.Event())
            finally:
                _kill(child)
        result: Any = pickle.loads(answer.read_bytes()) if answer.exists() else None
        if status is None:
            raise Stopped("timeout", f"stopped after {limit():g} s", result)
        if status or not answer.exists():
            last_words = log.read_text(errors="replace").strip().splitlines()[-1:]
            raise Stopped(
                "crashed", ": ".join([f"exit status {status}", *last_words])[:300], result
            )
    if isinstance(result, QbnnError):
        raise result
    return result  # type: ignore[no-any-return]


def _wait(child: psutil.Popen, limit: Callable[[], float], cancel: threading.Event) -> int | None:
    """The exit status, or None once the child has computed or slept for `limit()` seconds."""
    spent = used = 0.0
    clock = last_work = time.monotonic()
    while child.poll() is None:
        if cancel.wait(_POLL):
            raise Stopped("cancelled", "cancelled")
        with suppress(psutil.NoSuchProcess):
            now, cpu = time.monotonic(), sum(child.cpu_times()[:2])
            last_work = now if cpu > used else last_work
            # The status is the main thread's, which may be waiting for another one.
            is_awake = child.status() == psutil.STATUS_RUNNING or now - last_work < _PAUSE
            spent += min(cpu - used, now - clock) if is_awake else now - clock
            clock, used = now, cpu
        if spent > limit():
            break
    return None if child.poll() is None else int(child.returncode)


def _kill(child: psutil.Popen) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in (*child.children(recursive=True), child):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _serve(call: str, answer: str) -> None:
    def send(value: Any) -> None:
        draft = Path(answer).with_suffix(".draft")
        draft.write_bytes(pickle.dumps(value))
        draft.replace(answer)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for an SDK's C++
    threading.Thread(target=_end_with_parent, daemon=True).start()
    function, arguments = pickle.loads(Path(call).read_bytes())
    try:
        result = function(*arguments)
        for value in result if isinstance(result, Generator) else [result]:
            send(value)
    except QbnnError as problem:
        send(problem)
    os._exit(0)  # without waiting for threads that an SDK left running


def _end_with_parent() -> None:
    os.read(0, 1)  # the parent holds the other end of standard input, and writes nothing
    os._exit(1)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
