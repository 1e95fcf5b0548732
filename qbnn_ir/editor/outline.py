"""The names that a file declares and what each use of one refers to, even in unfinished text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lark import Token, Tree

from qbnn_ir.frontend.expressions.syntax import Node, Source, kind, parse
from qbnn_ir.frontend.language.datasets import declared_names
from qbnn_ir.support.diagnostics import QbnnError

_MOST_REPAIRS = 20
_NOUNS = {"derived": "dataset", "output_layer": "layer", "loop": "loop variable"}
_LOCAL = {
    "network": ("input", "layer"),
    "circuit": ("qubits", "input", "param", "loop variable"),
    "fit": ("input",),
}


class Declared(NamedTuple):
    name: Node  # its token
    noun: str  # the kind of declaration, such as "network", "layer" or "param"
    parent: Node  # the declaration at the top of the file that holds it


@dataclass(frozen=True)
class Outline:
    source: Source
    declarations: list[Node]

    @staticmethod
    def of(text: str, path: Path) -> "Outline":
        """Lines with syntax errors are passed over, and open blocks are closed."""
        source = repaired = Source.of(text, str(path), path.parent)
        for _ in range(_MOST_REPAIRS):
            try:
                return Outline(source, parse(repaired).children)
            except QbnnError as problem:
                repaired = _repaired(repaired, problem)
        return Outline(source, [])

    @cached_property
    def names(self) -> list[Declared]:
        return [found for node in self.declarations for found in _declared(node, node)]

    def named(self, *nouns: str) -> list[Declared]:
        return [found for found in self.names if found.noun in nouns]

    def text_before(self, line: int, column: int) -> str:
        lines = self.source.lines
        return "\n".join([*lines[: line - 1], lines[line - 1][: column - 1]])

    def path_to(self, line: int, column: int) -> list[Node]:
        """The nodes that hold a place, from a declaration down to a token if there is one."""
        path: list[Node] = []
        children = self.declarations
        while inner := [child for child in children if _holds(child, line, column)]:
            path.append(
                next((node for node in inner if kind(node) not in ("SIGN", "TIMES")), inner[0])
            )
            children = getattr(path[-1], "children", [])
        return path

    def visible(self, block: str, subject: str, path: list[Node]) -> list[Declared]:
        """What an expression may name in the declaration that starts with these two words.

        Of two equal names the first is meant.
        """
        holder = "circuit" if block == "fit" else block
        loops = [node.children[0] for node in path if kind(node) == "loop"]
        own = [
            found
            for found in self.named(*_LOCAL.get(block, ()))
            if (kind(found.parent), found.parent.children[0]) == (holder, subject)
            and (found.noun != "loop variable" or any(found.name is loop for loop in loops))
        ]
        return [*own, *self.named("dataset") * (block == "dataset"), *self.named("constant")]

    def declaration_of(self, path: list[Node]) -> Declared | None:
        """What the name at the end of a path declares, or refers to."""
        if len(path) < 2 or not isinstance(token := path[-1], Token):
            return None
        if itself := next((found for found in self.names if found.name is token), None):
            return itself
        parent, candidates = path[-2], []
        if kind(parent) == "reference":
            block = _NOUNS.get(kind(path[0]), kind(path[0]))
            candidates = self.visible(block, path[0].children[0], path)
        elif kind(parent) in ("train", "fit"):
            subject = "network" if kind(parent) == "train" else "circuit"
            candidates = self.named(subject if token is parent.children[0] else "dataset")
        return next((found for found in candidates if found.name == token), None)


def _repaired(source: Source, problem: QbnnError) -> Source:
    span = problem.diagnostics[0].span
    line, column = (span.line, span.column) if span else (1, 1)
    lines = list(source.lines)
    if lines[line - 1][column - 1 : column] == "{" and source.text.count("{") > source.text.count(
        "}"
    ):
        lines.append("}")
    else:
        lines[line - 1] = " " * len(lines[line - 1])
    return replace(source, text="\n".join(lines))


def _declared(node: Node, parent: Node) -> Iterator[Declared]:
    rule = kind(node)
    if rule in ("constant", "network", "circuit", "dataset", "derived", "output_layer", "loop"):
        yield from (Declared(name, _NOUNS.get(rule, rule), parent) for name in declared_names(node))
    elif rule == "layer":
        yield Declared(node.children[0].children[0], rule, parent)
    elif rule in ("input", "qubits", "param"):
        yield from (Declared(d.children[0], rule, parent) for d in node.find_data("declared"))
    elif rule in ("train", "fit") and node.children[2]:
        yield Declared(node.children[2], "job", parent)
    if rule in ("network", "circuit", "loop"):
        for line in node.children[1:]:
            yield from _declared(line, parent)


def _holds(node: Node, line: int, column: int) -> bool:
    """The place just after a word counts too: that is where the cursor is once it is typed."""
    if node is None or (isinstance(node, Tree) and node.meta.empty):
        return False
    where = node.meta if isinstance(node, Tree) else node
    return bool((where.line, where.column) <= (line, column) <= (where.end_line, where.end_column))
