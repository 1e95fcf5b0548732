"""From OpenQASM text to a tree of tuples, by the grammar in `qasm.lark`."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from lark import Lark, Token, Tree, UnexpectedInput
from lark.lexer import PatternRE, TerminalDef

import qbnn_grammar
from qbnn_ir.support.diagnostics import QbnnError, Span, error, quoted

# A rule's name and then its children: nodes, the text of tokens, or None for a part left out.
# The one child of a "block" is a list of its statements, each after its place in the text.
Node: TypeAlias = Any

NOWHERE = -1  # the place of a statement that is known only by the one around it
WHAT_IS_READ = "docs/backends.md lists what can be read"
_GRAMMAR = Path(qbnn_grammar.__file__).with_name("qasm.lark")
_HEADER = re.compile(
    r"(?:\s++|//[^\n]*+|/\*.*?\*/)*+(?:OPENQASM\s*+(\d)|include\s*.(qelib1))", re.S
)


def version_of(text: str) -> int:
    """2 or 3. Only OpenQASM 3 may leave its header out, but old files sometimes do."""
    header = _HEADER.match(text)
    return 2 if header and (header[1] == "2" or header[2]) else 3


def span_at(text: str, file: str, place: int) -> Span:
    start, end = text.rfind("\n", 0, place) + 1, text.find("\n", place)
    line = text[start : end if end >= 0 else None]
    return Span(file, text.count("\n", 0, place) + 1, place - start + 1, 1, line)


class Parser:
    """Parses one text. `advance` is told how many more characters are done."""

    def __init__(self, text: str, file: str, advance: Callable[[int], object]) -> None:
        self._text, self._file, self._advance = text, file, advance
        self._lark = _lark(version_of(text))
        patterns = {terminal.name: terminal.pattern for terminal in self._lark.terminals}
        self._keywords = {pattern.value for pattern in patterns.values() if pattern.type == "str"}
        self._unread = re.compile(patterns["UNREAD"].value).fullmatch
        self._split = re.compile(f"({patterns['NUMBER'].value}|{patterns['NAME'].value})").split
        # The token is one or more of this pattern, and only its last character says so.
        self._each = re.compile(patterns["SIMPLE_STATEMENTS"].value[:-1]).findall
        self._word_kinds: dict[str, str] = {}
        self._by_text: dict[str, Node] = {}
        self._by_shape: dict[tuple[str, ...], Node] = {}

    def program(self) -> Node:
        return self._node(self._tree(self._text, "start", 0), 0, str)

    def _tree(self, text: str, rule: str, place: int) -> Any:
        parser: Any = self._lark.parse_interactive(text, rule)
        opened: list[Token] = []
        token = None
        try:
            for token in parser.lexer_thread.lex(parser.parser_state):
                if token.type == "UNREAD":
                    span = self._span(place + token.start_pos)
                    raise error(f"cannot read `{token}` statements", span, WHAT_IS_READ)
                parser.feed_token(token)
                if token.type == "LBRACE":
                    opened.append(token)
                elif token.type == "RBRACE":
                    opened.pop()
            return parser.feed_eof(token)
        except UnexpectedInput as problem:
            raise self._syntax_error(problem, text, place, opened) from None

    def _syntax_error(self, problem: Any, text: str, place: int, opened: list[Any]) -> QbnnError:
        found = getattr(problem, "token", None)
        wants_semicolon = "SEMICOLON" in (getattr(problem, "expected", None) or ())
        if found is not None and found.type == "$END":
            if opened and not wants_semicolon:
                return error("this '{' is never closed", self._span(place + opened[-1].start_pos))
            end = self._span(place + (found.end_pos or 1) - 1)
            return error("this statement has no closing ';'", end)
        start = problem.pos_in_stream
        before = text[:start].rstrip()
        if wants_semicolon and (found == "}" or "\n" in text[len(before) : start]):
            return error("this statement has no closing ';'", self._span(place + len(before) - 1))
        word = quoted(text[start:].split(maxsplit=1)[0] if found is None else found.split()[0])
        return error(f"this is not OpenQASM: {word} cannot stand here", self._span(place + start))

    def _span(self, place: int) -> Span:
        return span_at(self._text, self._file, place)

    def _node(self, tree: Any, place: int, leaf: Callable[[Token], Any]) -> Node:
        if not isinstance(tree, Tree):
            return tree and leaf(tree)
        if tree.data not in ("start", "block"):
            return (str(tree.data), *[self._node(child, place, leaf) for child in tree.children])
        statements: list[tuple[int, Node]] = []
        for child in tree.children:
            if isinstance(child, Tree):
                statements.append((place + child.meta.start_pos, self._node(child, place, leaf)))
            else:
                statements += self._simple_statements(child, place + child.start_pos)
        if place:  # the node is shared by every statement with this text
            statements = [(NOWHERE, statement) for _, statement in statements]
        return "block", statements

    def _simple_statements(self, run: str, place: int) -> list[tuple[int, Node]]:
        statements, known = [], self._by_text
        for padded in self._each(run):
            text = padded.lstrip()
            place += len(padded)
            if text not in known:
                known[text] = self._statement(text, place - len(text))
            statements.append((place - len(text), known[text]))
            if not len(statements) % 4096:
                self._advance(4096 * len(padded))
        return statements

    def _statement(self, text: str, place: int) -> Node:
        """Statements that differ only in names and numbers share a tree, with gaps for those."""
        if "{" in text:
            return self._node(self._tree(text, "statement", place), place or 1, str)
        pieces = self._split(text)
        shape = pieces.copy()
        shape[1::2] = [self._word_kinds.get(word) or self._kind(word) for word in pieces[1::2]]
        if (template := self._by_shape.get(key := tuple(shape))) is None:
            gaps, start = {}, 0
            for index, piece in enumerate(pieces):
                if index % 2:
                    gaps[start] = index
                start += len(piece)
            tree = self._tree(text, "statement", place)
            template = self._node(
                tree, place, lambda token: gaps.get(token.start_pos or 0, str(token))
            )
            self._by_shape[key] = template
        return _filled(template, pieces)

    def _kind(self, word: str) -> str:
        if word[0] in "0123456789.":
            return "0"
        kind = word if word in self._keywords or self._unread(word) else "a"
        return self._word_kinds.setdefault(word, kind)


def _filled(template: Node, pieces: list[str]) -> Node:
    return tuple(
        [
            pieces[part]
            if (kind := type(part)) is int
            else _filled(part, pieces)
            if kind is tuple
            else part
            for part in template
        ]
    )


@cache
def _lark(version: int) -> Lark:
    def caret_is_a_power(terminal: TerminalDef) -> None:
        patterns = {"POWER": r"\^|\*\*", "XOR": r"\^(?!)"}
        if version == 2 and terminal.name in patterns:
            terminal.pattern = PatternRE(patterns[terminal.name])

    return Lark(
        _GRAMMAR.read_text("utf-8"),
        parser="lalr",
        start=["start", "statement"],
        propagate_positions=True,
        edit_terminals=caret_is_a_power,
    )
