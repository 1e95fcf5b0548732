import os
import subprocess
import sys
import threading
import time

import psutil
import pytest

from qbnn_ir import QbnnError
from qbnn_ir.model.task import required_score
from qbnn_ir.support.subprocesses import Stopped, isolated


def test_the_function_runs_elsewhere_and_its_printing_is_kept_out(capfd):
    assert isolated(60, os.getpid) != os.getpid()
    assert isolated(60, print, "noise") is None
    assert capfd.readouterr() == ("", "")


def test_bad_input_is_still_bad_input():
    with pytest.raises(QbnnError, match="highest possible score"):
        isolated(60, required_score, 5, 4)


@pytest.mark.parametrize(
    "call, detail",
    [((int, "x"), "ValueError"), ((os._exit, 3), "exit status 3"), ((sys.exit, 0), "status 0")],
)
def test_a_process_that_gives_no_answer_has_crashed(call, detail):
    with pytest.raises(Stopped, match=detail) as stop:
        isolated(60, *call)
    assert stop.value.status == "crashed"


def test_a_time_out_ends_the_process_and_those_that_it_started(tmp_path):
    sleeper = [sys.executable, "-c", "import time; time.sleep(600)", str(tmp_path)]
    with pytest.raises(Stopped) as stop:
        isolated(2, subprocess.call, sleeper)
    assert stop.value.status == "timeout"
    time.sleep(0.5)
    assert not [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == sleeper]


def test_a_generator_that_is_stopped_leaves_its_latest_value():
    with pytest.raises(Stopped) as stop:
        isolated(1, eval, "(n or __import__('time').sleep(600) for n in (1, 2, 0))")
    assert (stop.value.status, stop.value.last) == ("timeout", 2)
    assert isolated(None, eval, "(n for n in (1, 2, 3))") == 3


def test_another_thread_can_cancel():
    cancel = threading.Event()
    threading.Timer(0.2, cancel.set).start()
    with pytest.raises(Stopped, match="cancelled"):
        isolated(None, time.sleep, 600, cancel=cancel)
