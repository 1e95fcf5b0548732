"""Help pages with their commands and options in groups, and their examples left unwrapped."""

import inspect
from collections import defaultdict
from typing import Any

from typer.core import TyperCommand, TyperGroup

JOBS = {
    "Write a model": ("check", "import", "draw", "fmt", "lsp"),
    "Train and use it": ("train", "fit", "evaluate", "predict", "run", "fetch"),
    "Compile it": ("compile", "cost", "verify", "count", "compare", "estimate"),
    "Study an encoding": ("analyze", "bound", "synthesize"),
}


class GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        others = [name for name in self.commands if not any(name in job for job in JOBS.values())]
        for title, names in (JOBS | {"Other commands": tuple(others)}).items():
            commands = ((name, self.commands[name]) for name in names if name in self.commands)
            _section(
                formatter, title, [(f"{n:10}", c.get_short_help_str(100)) for n, c in commands]
            )


class GroupedOptions(TyperCommand):
    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(self._help_and_example()[0])

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                plain = "Arguments" if parameter.param_type_name == "argument" else "Options"
                groups[getattr(parameter, "rich_help_panel", None) or plain].append(record)
        for title in sorted(groups, key=lambda title: title != "Arguments"):
            _section(formatter, title, groups[title])

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if lines := self._help_and_example()[1].strip().splitlines():
            with formatter.section("Example"):
                formatter.write("".join(f"  {line.strip()}\n" for line in lines))

    def _help_and_example(self) -> tuple[str, str]:
        text, _, example = inspect.cleandoc(self.help or "").partition("Example:")
        return text.strip(), example


def _section(formatter: Any, title: str, rows: list[tuple[str, str]]) -> None:
    if rows:
        with formatter.section(title):
            formatter.write_dl(rows)
