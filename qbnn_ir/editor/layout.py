"""The one way to lay out a model's text.

Lines break where their author broke them. Only spaces, indentation and blank lines change.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from lark import Token

from qbnn_ir.frontend.expressions.syntax import Node, Source, kind, parse

_INDENT = "    "
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
# What the syntax tree leaves out: comments, line ends, keywords and punctuation.
_BETWEEN = re.compile(r"#[^\n]*|\n|\w+|\*\*|\S")
_ROW = re.compile(r'([^#]*?)->((?:"[^"]*"|[^#])*)(#.*)?')


class _Word(NamedTuple):
    text: str
    role: str = ""  # "name", "prefix" for the sign of one operand, or "row"


@dataclass
class _Line:
    code: str = ""
    comment: str = ""
    depth: int = 0
    opens: bool = False  # it ends in an opening bracket
    closes: bool = False  # it starts with a closing one

    def __bool__(self) -> bool:
        return bool(self.code or self.comment)


def laid_out(text: str, file: str = "<model>") -> str:
    """The text, formatted. Raises `QbnnError` for a syntax error, but minds no other mistake."""
    source = Source.of(text, file)
    lines = _without_spare_blanks(list(_lines(_words(source, parse(source)))))
    ending = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    return "".join(line + ending for line in _with_comments_aligned(lines))


def _words(source: Source, tree: Node) -> Iterator[_Word]:
    kept: dict[Any, tuple[Token, bool]] = {
        child.start_pos: (child, kind(node) == "signed" and kind(child) == "SIGN")
        for node in tree.iter_subtrees()
        for child in node.children
        if isinstance(child, Token)
    }
    position = 0
    for start, (token, is_prefix) in sorted(kept.items()):
        yield from map(_Word, _BETWEEN.findall(source.text, position, start))
        position = start + len(token)
        if token.type == "ROWS":
            yield from _row_words(token)
        else:
            yield _Word(str(token), "prefix" if is_prefix else token.type.lower())
    yield from map(_Word, _BETWEEN.findall(source.text, position))
    yield _Word("\n")


def _row_words(rows: str) -> Iterator[_Word]:
    """What is on either side of an arrow stays as it is, since a label may hold spaces."""
    for number, line in enumerate(rows.split("\n")):
        if number:
            yield _Word("\n")
        if row := _ROW.fullmatch(line):
            yield _Word(f"{row[1].strip()} -> {row[2].strip()}".strip(), "row")
        if comment := row[3] if row else line.strip():
            yield _Word(comment)


def _lines(words: Iterator[_Word]) -> Iterator[_Line]:
    opened: list[tuple[str, int]] = []  # each open bracket, and the depth of the lines inside it
    parts: list[str] = []
    line, previous = _Line(), None
    for word in words:
        if word.text == "\n":
            line.code = "".join(parts)
            yield line
            line, parts, previous = _Line(depth=opened[-1][1] if opened else 0), [], None
        elif word.text.startswith("#"):
            line.comment = word.text.rstrip()
        else:
            if previous and _spaced(previous, word, bool(opened) and opened[-1][0] != "{"):
                parts.append(" ")
            if word.text == "{":  # a block's header may have run over several lines
                opened.append(("{", opened[-1][1] + 1 if opened else 1))
            elif word.text in _OPENING:
                opened.append((word.text, line.depth + 1))
            elif word.text in _CLOSING:
                _, depth = opened.pop()
                if not parts:
                    line.depth, line.closes = depth - 1, True
            line.opens, previous = word.text in _OPENING, word
            parts.append(word.text)


def _spaced(left: _Word, right: _Word, in_brackets: bool) -> bool:
    if right.text in (",", ")", "]") or left.text in ("(", "[") or left.role == "prefix":
        return False
    if left.text in (",", "in") and left.role != "name":
        return True
    if right.text in ("(", "[") and (left.role == "name" or left.text == "evolve"):
        return False
    if (left.text, right.text) == ("{", "}"):
        return False
    tight = (":", "^", "**", "=") if in_brackets else (":", "^", "**")
    return right.text == "{" or not (left.text in tight or right.text in tight)


def _without_spare_blanks(lines: list[_Line]) -> list[_Line]:
    """One blank line stands for several, and none is at an end of the file or of a bracket."""
    kept: list[_Line] = []
    for line in lines:
        if line.closes and not kept[-1]:
            kept.pop()
        if line or (kept and kept[-1] and not kept[-1].opens):
            kept.append(line)
    return kept[:-1] if kept and not kept[-1] else kept


def _with_comments_aligned(lines: list[_Line]) -> Iterator[str]:
    """The comments at the ends of neighbouring lines start in one column."""
    for trailing, run in groupby(lines, lambda line: bool(line.code and line.comment)):
        texts = [(_INDENT * line.depth + line.code, line.comment) for line in run]
        column = max(len(code) for code, _ in texts) + 2 if trailing else 0
        yield from ((code.ljust(column) + comment).rstrip(" ") for code, comment in texts)
