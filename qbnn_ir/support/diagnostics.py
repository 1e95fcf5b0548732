"""Errors and warnings as data, and their plain-text form."""

import difflib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

_EXCERPT_WIDTH = 100


@dataclass(frozen=True)
class Span:
    """A place in a file. Lines and columns count from 1, and 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0
    length: int = 1
    source_line: str = ""

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


@dataclass(frozen=True)
class Diagnostic:
    message: str
    span: Span | None = None
    help: str | None = None
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        place = f"{self.span}: " if self.span else ""
        lines = [f"{place}{self.severity}: {self.message}"]
        if self.span and self.span.source_line:
            lines += _excerpt(self.span)
        if self.help:
            lines.append(f"  help: {self.help}")
        return "\n".join(lines)


class QbnnError(Exception):
    """Bad input or usage: the command line prints it and exits with status 2.

    Attributes:
        diagnostics: Each message, with its place in a file and any advice.

    Examples:
        >>> try:
        ...     qbnn.loads("train missing on nothing")
        ... except qbnn.QbnnError as problem:
        ...     problem.diagnostics[0].span.line
        1
    """

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def error(message: str, span: Span | None = None, help: str | None = None) -> QbnnError:
    return QbnnError(Diagnostic(message, span, help))


def did_you_mean(name: str, choices: Iterable[str]) -> str | None:
    by_folded_name = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(name.casefold(), by_folded_name, n=1)
    return f"did you mean '{by_folded_name[close[0]]}'?" if close else None


def unknown(kind: str, name: str, choices: Iterable[str], span: Span | None = None) -> QbnnError:
    """The error for a name that is not one of `choices`."""
    known = list(choices)
    listing = f"choose from {', '.join(known)}" if 0 < len(known) <= 20 else None
    return error(f"unknown {kind} '{name}'", span, did_you_mean(name, known) or listing)


def quoted(value: object) -> str:
    """A user's value in a message: short, and with no control characters."""
    text = str(value)
    text = text if len(text) <= 40 else text[:37] + "..."
    return repr(text) if isinstance(value, str) else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _excerpt(span: Span) -> list[str]:
    column = max(span.column - 1, 0)
    start = max(column - _EXCERPT_WIDTH // 2, 0) if len(span.source_line) > _EXCERPT_WIDTH else 0
    window = span.source_line[start : start + _EXCERPT_WIDTH]
    text = "".join(character if character.isprintable() else " " for character in window)
    before, marked = text[: column - start], text[column - start :][: span.length]
    return [f"    {text}", "    " + " " * _width(before) + "^" * max(_width(marked), 1)]


def _width(text: str) -> int:
    """Terminal columns, so that the caret lines up under any script."""
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)
