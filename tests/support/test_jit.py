import os
import subprocess
import sys

KERNEL = """
from qbnn_ir.support.jit import kernel
from qbnn_ir.amounts import STEP

@kernel()
def add(x):
    return x + STEP

print(add(1), len(add.stats.cache_hits))
"""
# The kernel's imports are looked for in a folder of the test's own.
START = """
import pathlib, sys, qbnn_ir
from qbnn_ir.support import jit
jit._ROOT = pathlib.Path.cwd() / "root"
qbnn_ir.__path__.append("root/qbnn_ir")
import adding
"""


def run(folder, step, start=START):
    (folder / "root/qbnn_ir").mkdir(parents=True, exist_ok=True)
    (folder / "root/qbnn_ir/amounts.py").write_text(f"STEP = {step}")
    if not (folder / "adding.py").exists():
        (folder / "adding.py").write_text(KERNEL)
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", start]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_a_kernel_is_cached_until_a_file_that_it_imports_changes(tmp_path):
    assert [run(tmp_path, step) for step in (1, 1, 5)] == [["2", "0"], ["2", "1"], ["6", "0"]]


def test_a_kernel_runs_where_no_folder_is_writable(tmp_path):
    (tmp_path / "__pycache__").write_text("a file, so that no one can make this folder")
    no_home = "import os; os.environ.update(HOME='/dev/null', XDG_CACHE_HOME='/dev/null')"
    assert run(tmp_path, 1, no_home + START) == ["2", "0"]
