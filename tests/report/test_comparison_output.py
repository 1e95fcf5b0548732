import csv
import html
import io
import os
import re
import shutil
import subprocess

import pytest

from qbnn_ir.report.comparison_page import comparison_page
from qbnn_ir.workflows.compare.result import Comparison, Row

NAME = '=1+"$a$"|<img src=x onerror="document.title=1">'
COUNTS = {"qubits": 5, "gates": 3000, "cx": 1234, "two_qubit_depth": 9, "depth": 20}
COMPARISON = Comparison(
    (
        Row(NAME, "qbnn", "qbnn", "ok", True, **COUNTS, seconds=0.5, proved=True),
        Row(NAME, "$x$<b>", "paper", "wrong", False, **COUNTS, counterexample="01", detail="sign"),
        Row(NAME, "slow", "paper", "timeout", detail="<script>alert(1)</script>"),
        Row(NAME, "slow", "qbnn", "ok", None, **COUNTS, detail="too entangled"),
    ),
    {"iterations": 1, "device": None},
)


def test_the_terminal_table_says_why_a_row_is_not_verified():
    lines = str(COMPARISON).splitlines()
    assert [line.split()[-1] for line in lines[3:7]] == ["proved", "undecided", "wrong", "timeout"]
    assert "paper + $x$<b>: sign (counterexample: 01)" in lines
    assert "Settings: iterations = 1." in lines


def test_the_answer_comes_first_and_a_sample_is_not_called_a_proof():
    rows = (
        Row("m", "qbnn", "paper", "ok", True, cx=9000, proved=True),
        Row("m", "tket", "paper", "ok", True, cx=4500, proved=True, best_so_far=True),
        Row("m", "tket", "qbnn", "ok", True, cx=100, proved=True),
        Row("m", "qbnn", "qbnn", "ok", True, cx=100, proved=False),
        Row("m", "none", "mine", "ok", None, cx=3),
    )
    assert str(Comparison(rows, {})).splitlines()[0] == (
        "m: Cheapest: qbnn, with 100 CX (checked on a sample, not proved). "
        "Of the other sources, paper + tket needs 45.0 times that."
    )


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    rows = list(csv.DictReader(io.StringIO(COMPARISON.as_csv())))
    assert [row["model"] for row in rows] == ["'" + NAME] * 4
    assert [row["cx"] for row in rows] == ["1234", "1234", "", "1234"]


def test_markdown_escapes_markup():
    text = COMPARISON.as_markdown()
    assert r"| paper + \$x\$\<b\> | - | 1,234 | 5 | 3,000 |" in text
    assert not re.search(r"(?<!\\)[<$]", text)


@pytest.mark.parametrize("render", [comparison_page, Comparison._repr_html_])
def test_html_keeps_names_as_text_and_loads_nothing(render):
    page = render(COMPARISON)
    tags = re.findall(r"<[^>]*>", page)
    assert not [tag for tag in tags if re.search(r'^<(img|script|b|link)\b|src=|href="[^#]', tag)]
    assert NAME in html.unescape(re.sub(r"<[^>]*>", "", page))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_browser_lays_out_the_plot_and_the_table(tmp_path):
    probe = """<script>document.body.innerText = [
        document.querySelector("h2").innerText, document.querySelectorAll("tbody tr").length,
        document.querySelector("svg").getBoundingClientRect().height > 100,
        document.images.length, performance.getEntriesByType("resource").length,
    ].join(" ; ")</script>"""
    page = tmp_path / "page.html"
    page.write_text(comparison_page(COMPARISON) + probe, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert f"<body>{NAME} ; 4 ; true ; 0 ; 0</body>" in html.unescape(dom)
