"""From text to a syntax tree, and from a node of the tree back to its place in the text."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken
from lark.lark import PostLex

import qbnn_grammar
from qbnn_ir.support import limits
from qbnn_ir.support.checks import placed
from qbnn_ir.support.diagnostics import (
    Diagnostic,
    QbnnError,
    Span,
    did_you_mean,
    error,
    quoted,
    unknown,
)

# Lark's trees are untyped: what a node's children are is written in qbnn.lark.
Node: TypeAlias = Any

_GRAMMAR = Path(qbnn_grammar.__file__).with_name("qbnn.lark")
_OPENING, _CLOSING = {"LPAR", "LSQB", "LBRACE"}, {"RPAR", "RSQB", "RBRACE"}
_DESCRIPTIONS = {
    "$END": "the end of the text",
    "_NL": "the end of the line",
    "NAME": "a name",
    "NUMBER": "a value",
    "ROWS": "a row such as 0110 -> 1",
    "TIMES": "an operator",
}
_FIRST_WORDS = (
    "const", "network", "dataset", "circuit", "train", "fit",
    "input", "output", "qubits", "param", "for", "evolve", "observe",
)  # fmt: skip


@dataclass(frozen=True)
class Source:
    file: str
    text: str
    folder: Path = Path()  # where its data files are
    constants: dict[str, Any] = field(default_factory=dict)  # None after an error
    data_files: list[Path] = field(default_factory=list)  # those that it has named so far

    @classmethod
    def of(cls, text: str, file: str, folder: Path = Path()) -> "Source":
        """Text as any editor saved it: one kind of line end, and one spelling of each letter."""
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        return cls(file, unicodedata.normalize("NFC", text), folder)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def path(self, file: str) -> Path:
        """Where a file that the model names is. It is noted, so that nothing overwrites it."""
        path = self.folder / file.replace("\\", "/")
        self.data_files.append(path.absolute())
        return path

    def place(self, line: int, column: int, length: int = 1) -> Span:
        return Span(self.file, line, column, length, self.lines[line - 1])

    def span(self, node: Node) -> Span:
        where = node.meta if isinstance(node, Tree) else node
        return self.place(where.line, where.column, where.end_pos - where.start_pos)

    def look_up(self, noun: str, name: Node, among: Mapping[str, Any]) -> Any:
        """What a name stands for. None stands for a declaration that had an error."""
        found = among.get(name.value)
        if found is None:
            raise QbnnError() if name in among else unknown(noun, name, among, self.span(name))
        return found

    def at(
        self, node: Node, arguments: Mapping[str, Node] | None = None
    ) -> AbstractContextManager[None]:
        """Put errors that have no place under `node`, or under the argument that they blame."""

        def where(diagnostic: Diagnostic) -> Span:
            return self.span((arguments or {}).get(getattr(diagnostic, "argument", ""), node))

        return placed(where)


def kind(node: Node) -> str:
    """The name of a node's rule or terminal."""
    return str(node.data if isinstance(node, Tree) else node.type)


def parse(source: Source, start: str = "start") -> Node:
    parsing: Any = parser().parse_interactive(source.text, start)
    opened: list[Token] = []
    token = Token("_NL", "", 0, 1, 1, 1, 1, 0)
    try:
        for count, token in enumerate(parsing.lexer_thread.lex(parsing.parser_state), 1):
            if token.type == "_NL" and opened and opened[-1] != "{":
                continue
            parsing.feed_token(token)
            if token.type in _OPENING:
                opened.append(token)
            elif token.type in _CLOSING:
                opened.pop()
            if count > limits.TOKENS.most or len(opened) > limits.BRACKETS.most:
                limits.TOKENS.check(count, source.span(token))
                limits.BRACKETS.check(len(opened), source.span(token))
        return parsing.feed_eof(token)
    except (UnexpectedToken, UnexpectedCharacters) as problem:
        raise _syntax_error(source, problem, parsing.accepts(), opened) from None


class _WholeWords(PostLex):
    """Makes the lexer see line ends and names everywhere, so `online` never starts with `on`."""

    always_accept = ("_NL", "NAME")

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@cache
def parser() -> Lark:
    return Lark(
        _GRAMMAR.read_text(encoding="utf-8"),
        parser="lalr",
        start=["start", "formula"],
        postlex=_WholeWords(),
        propagate_positions=True,
        cache=str(_GRAMMAR.parent / "__pycache__" / "qbnn.lark.cache"),
    )


def _syntax_error(
    source: Source,
    problem: UnexpectedToken | UnexpectedCharacters,
    accepted: set[str],
    opened: list[Token],
) -> QbnnError:
    if isinstance(problem, UnexpectedCharacters):
        span = source.place(problem.line, problem.column)
        if problem.char in "\"'":
            return error("this quote is never closed", span)
        return error(
            f"unexpected character {problem.char!r}", span, f"expected {_listed(accepted)}"
        )
    token = problem.token
    in_brackets = opened and opened[-1] != "{" and opened[-1].line != token.line
    if opened and (token.type == "$END" or (in_brackets and token.type in ("RBRACE", "NAME"))):
        help = f"close it, or add a comma, before line {token.line}" if in_brackets else None
        return error(f"this '{opened[-1]}' is never closed", source.span(opened[-1]), help)
    if token.type == "$END":
        span = source.place(token.end_line or 1, token.end_column or 1)
    else:
        span = source.span(token)
    ends = token.type in ("$END", "_NL")
    found = _DESCRIPTIONS[token.type] if ends else quoted(token.split("\n")[0])
    return error(f"expected {_listed(accepted)}, found {found}", span, _hint(span, token, accepted))


def _listed(terminals: set[str]) -> str:
    if "NUMBER" in terminals:  # whatever else can start a value goes without saying
        terminals = terminals - {"NAME", "LPAR", "LSQB"}
    if len(terminals) > 1:
        terminals = terminals - {"$END"}
    words = [f"'{text}'" for text in spellings(terminals)]
    *others, last = words + [text for name, text in _DESCRIPTIONS.items() if name in terminals]
    return f"{', '.join(others)} or {last}" if others else last


def spellings(terminals: set[str]) -> list[str]:
    patterns = (terminal.pattern for terminal in parser().terminals if terminal.name in terminals)
    return sorted(pattern.value for pattern in patterns if pattern.type == "str")


def _hint(span: Span, token: Token, accepted: set[str]) -> str | None:
    """A misspelt keyword is either the word that failed or the first on its line."""
    if suggestion := did_you_mean(token, filter(str.isalpha, spellings(accepted))):
        return suggestion
    if accepted == {"EQUAL"} and re.match(r"\s*[01_]+\b", span.source_line):
        return "a row is written like `0110 -> 1`"
    if re.match(r"\s*const\s+\w+\s*=", span.source_line) and token.type in ("EQUAL", "NAME"):
        return "a constant is declared outside any block, like `const n = 4`"
    first = re.match(r"\s*(\w+)\s+\w", span.source_line)
    if first and first[1] not in _FIRST_WORDS:
        return did_you_mean(first[1], _FIRST_WORDS)
    return None
