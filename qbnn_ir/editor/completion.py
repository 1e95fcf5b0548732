"""The words that can stand at the cursor."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lark import UnexpectedInput

from qbnn_ir.angles import FUNCTIONS
from qbnn_ir.editor import vocabulary
from qbnn_ir.editor.cursor import Cursor
from qbnn_ir.editor.outline import Declared, Outline
from qbnn_ir.frontend.builders.circuit import GATE_NAMES
from qbnn_ir.frontend.expressions.syntax import parser, spellings

_AFTER = {"train": "network", "fit": "circuit", "on": "dataset"}  # what a job's words name


class Suggestion(NamedTuple):
    word: str
    kind: str  # "keyword", "function", "setting", "value" or "name"
    detail: str = ""


def suggestions(outline: Outline, line: int, column: int) -> list[Suggestion]:
    """Lines and columns count from 1. The editor narrows these down by what has been typed."""
    cursor = Cursor.after(outline.text_before(line, column))
    if cursor is None:
        return []
    names = outline.visible(cursor.block, cursor.subject, outline.path_to(line, column))
    return list({found.word: found for found in _fitting(cursor, outline, names)}.values())


def _fitting(cursor: Cursor, outline: Outline, names: list[Declared]) -> Iterator[Suggestion]:
    block, words = cursor.block, cursor.words
    takes_settings = cursor.bracket == "(" or (cursor.bracket == "{" and not cursor.function)
    settings = vocabulary.settings(block, cursor.function) if takes_settings else {}
    if words[1:2] == ["="] and words[0] in settings:
        yield from _plain(settings[words[0]].words, "value")
        yield from _named(n for n in names if n.noun == "constant" or words[0] == "share")
    elif settings and not words:
        yield from (Suggestion(key, "setting", own.meaning) for key, own in settings.items())
        yield from _named(n for n in names if cursor.function and n.noun != "constant")
    elif cursor.bracket in ("(", "["):
        yield from _in_expression(cursor, names)
    elif words[-1:] == ["="] and (functions := vocabulary.functions(block)):
        yield from (Suggestion(f, "function", vocabulary.summary(block, f)) for f in functions)
    elif block in _AFTER and not cursor.in_braces and words[-1] in _AFTER and "to" not in words:
        yield from _named(outline.named(_AFTER[words[-1]]))
    else:
        keywords, takes_value = _grammar_allows(cursor)
        yield from _plain(keywords, "keyword")
        if block == "circuit" and cursor.in_braces and not words:
            yield from _plain(GATE_NAMES, "function")
        elif takes_value:
            yield from _in_expression(cursor, names)
        elif cursor.in_braces and words and words[0] not in ("input", "param", "qubits", "for"):
            yield from _named(n for n in names if n.noun in ("qubits", "layer"))


def _in_expression(cursor: Cursor, names: list[Declared]) -> Iterator[Suggestion]:
    yield from _named(names)
    if cursor.block in ("circuit", "fit", "const"):
        yield from _plain(FUNCTIONS, "function")
        yield Suggestion("pi", "value")
    if cursor.statement in ("observe", "evolve"):
        yield from _plain("IXYZ", "function")


def _grammar_allows(cursor: Cursor) -> tuple[list[str], bool]:
    """The keywords that can go on with the statement, and whether a value can."""
    header = f"{cursor.block} name {{\n" if cursor.in_braces else ""
    # A closed bracket is in the words without what it held, which is no matter here.
    words = ({")": "(x)", "]": "[0]", "}": "{}"}.get(word, word) for word in cursor.words)
    parsing: Any = parser().parse_interactive(header + " ".join(words), "start")
    try:
        parsing.exhaust_lexer()
    except UnexpectedInput:
        return [], bool(cursor.words)
    accepted = parsing.accepts()
    return list(filter(str.isalpha, spellings(accepted))), "NUMBER" in accepted


def _plain(words: Iterable[str], kind: str) -> Iterator[Suggestion]:
    return (Suggestion(word, kind) for word in words)


def _named(names: Iterable[Declared]) -> Iterator[Suggestion]:
    return (Suggestion(str(found.name), "name", found.noun) for found in names)
