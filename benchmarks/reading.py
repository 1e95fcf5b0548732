"""How fast models and data load, and how fast absurd ones are refused.

python -m benchmarks.reading
"""

import resource
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np

import qbnn_ir as qbnn
from benchmarks.networks import write_model
from qbnn_ir.support.tables import text_table
from tests.absurd import ABSURD

MOST_GROWTH = 12  # for ten times the rows
MEMORY_CAP = 2 * 2**30


def seconds(action):
    return min(timeit.repeat(action, timer=time.process_time, number=1, repeat=5))


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def loading(folder):
    rows = []
    for form in ("inline", "csv"):
        small, large = (
            seconds(partial(qbnn.load, write_model(folder, (32, 4, 1), count, form=form)))
            for count in (10_000, 100_000)
        )
        rows.append([form, round(small, 3), round(large, 3), round(large / small, 1), MOST_GROWTH])
    print(text_table(["rows", "10,000 (s)", "100,000 (s)", "growth", "at most"], rows))
    peer = seconds(partial(np.loadtxt, folder / "rows.csv", np.uint8, delimiter=",", skiprows=1))
    print(f"numpy.loadtxt reads the same 100,000 clean rows in {peer:.3f} s")
    wide = seconds(partial(qbnn.load, write_model(folder, (784, 128, 1), 1_000)))
    print(f"a 784-128-1 network with 1,000 rows loads in {wide:.3f} s\n")


def refusing(folder):
    rows = []
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    for name, (content, _) in ABSURD.items():
        (folder / "m.qbnn").write_bytes(content)
        command = [sys.executable, "-m", "qbnn_ir", "check", folder / "m.qbnn"]
        start = children_seconds()
        status = subprocess.run(command, capture_output=True, preexec_fn=cap).returncode
        rows.append([name, status, round(children_seconds() - start, 2), 1])
    print(text_table(["qbnn check, under 2 GB", "status", "CPU seconds", "about"], rows))


def main():
    with tempfile.TemporaryDirectory() as folder:
        loading(Path(folder))
        refusing(Path(folder))


if __name__ == "__main__":
    main()
