"""The manual is true: its snippets run, its links lead somewhere, and it names all there is."""

import doctest
import inspect
import re
import shlex
import shutil
from typing import Any

import numpy as np
import pytest
import typer

import qbnn_ir as qbnn
from qbnn_ir.cli import _application
from tests.models import EXAMPLES

ROOT = EXAMPLES.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def text_of(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@each_page
def test_snippets_run_in_order(page, cli, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in blocks(page):
        assert language in ("python", "qbnn", "sh", "text", "json", "lua", "toml", "lisp", "csv")
        if re.search(r"import (torch|brevitas)|from (torch|brevitas)", code):
            pytest.importorskip("brevitas" if "brevitas" in code else "torch")
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        elif language == "qbnn":
            qbnn.loads(code, folder="examples")
        elif language == "sh":
            for command in re.findall(r"(?:^|&& )qbnn (.*)", code, re.MULTILINE):
                outcome = cli(*shlex.split(command, comments=True))
                assert outcome.status == 0, f"qbnn {command}\n{outcome.out}{outcome.err}"


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for link in re.findall(r"\]\(([^)]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme
    ] == []


def test_the_reference_names_every_command_and_option():
    manual = text_of("cli")
    for name, command in typer.main.get_command(_application([])).commands.items():
        assert f"| `{name} " in manual
        for option in command.params:
            assert option.param_type_name == "argument" or any(o in manual for o in option.opts)


def test_the_reference_names_every_public_function():
    manual = text_of("api")
    assert [name for name in qbnn.__all__ if not re.search(rf"`{name}\b", manual)] == []
    assert all(getattr(qbnn, name) for name in qbnn.__all__)


@pytest.mark.parametrize("name", qbnn.__all__)
def test_each_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    if name in ("torch_layer", "import_network"):
        pytest.importorskip("torch")
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    public = getattr(qbnn, name)
    if inspect.isfunction(public):
        assert "Args:" in public.__doc__
        keywords = inspect.signature(public).parameters.values()
        assert all(p.annotation is not p.empty for p in keywords)
        assert not any(p.kind is p.VAR_KEYWORD and p.annotation in (Any, "Any") for p in keywords)
    members = inspect.getmembers(public, inspect.isfunction) if inspect.isclass(public) else []
    own = [member for _, member in members if member.__module__.startswith("qbnn_ir")]
    runner, parser = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS), doctest.DocTestParser()
    for documented in (public, *own):
        text = inspect.cleandoc(documented.__doc__ or "")
        runner.run(parser.get_doctest(text, {"qbnn": qbnn, "np": np}, name, None, 0))
    assert runner.tries and not runner.failures


def test_each_command_has_a_group_and_an_example(cli):
    assert "Other commands" not in cli("--help").out
    for name in typer.main.get_command(_application([])).commands:
        assert f"Example:\n  qbnn {name}" in cli(name, "--help").out


def test_the_tutorial_quotes_its_example():
    example = (EXAMPLES / "digits.qbnn").read_text("utf-8")
    (quoted,) = [code for language, code in blocks(ROOT / "docs/tutorial.md") if language == "text"]
    assert all(line in example for line in quoted.splitlines())


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.qbnn")), ids=lambda path: path.stem)
def test_each_job_of_each_example_does_its_work(path):
    model = qbnn.load(path)
    assert model.tasks or model.fits
    for task in model.tasks.values():
        result = qbnn.compile(task).run(shots=20)
        assert qbnn.evaluate(task, result.weights).correct >= task.min_correct
        assert result.success_probability > 0.9
    for job in model.fits.values():
        result = qbnn.fit(job, steps=30)
        assert result.loss < result.history[0]
