"""`key = value` in calls and blocks, read into the keywords of a builder."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from qbnn_ir import angles
from qbnn_ir.frontend.data.recipes import FITTED_THRESHOLDS
from qbnn_ir.frontend.expressions.constants import as_integer
from qbnn_ir.frontend.expressions.scope import Scope
from qbnn_ir.frontend.expressions.syntax import Node, Source, kind
from qbnn_ir.support.checks import each
from qbnn_ir.support.diagnostics import error, unknown

# Under these keys digits are text, so that 011 keeps its zero, and a word is never a constant.
_TEXT_KEYS = {
    "share", "weights", "classes", "keep",
    "label", "columns", "weight", "ignore", "one_hot", "sheet",
}  # fmt: skip


class Arguments:
    """The contents of a call, a list or a block of settings."""

    def __init__(self, source: Source, nodes: Sequence[Node]) -> None:
        self.source = source
        self.positional = [node for node in nodes if kind(node) != "setting"]
        self.settings = [node for node in nodes if kind(node) == "setting"]

    def keywords(
        self, known: Iterable[str], check: Callable[[str, Any], object] | None = None
    ) -> dict[str, Any]:
        """The settings as Python values. `check` judges one of them on its own."""

        def read(key: str, key_node: Node, node: Node) -> Any:
            if key not in known:
                raise unknown("setting", key, known, self.source.span(key_node))
            value = self.plain(node, as_text=key in _TEXT_KEYS)
            with self.source.at(node):
                if check:
                    check(key, value)
            return value

        return self._by_key(read)

    def blamed(self, node: Node) -> AbstractContextManager[None]:
        """Put a builder's errors under the setting that they blame, or else under `node`."""
        values = {_text(setting.children[0]): setting.children[1] for setting in self.settings}
        return self.source.at(node, values)

    def plain(self, node: Node, as_text: bool = False) -> Any:
        """A number, a text, or a list or dictionary of them. A bare word is text, unless it
        names a constant.
        """
        if kind(node) == "list":
            items = Arguments(self.source, node.children)
            if not items.settings:
                return [self.plain(item, as_text) for item in items.positional]
            if items.positional:
                raise error(
                    "give a name to every item of a list, or to none", self.source.span(node)
                )
            return items._by_key(lambda _, __, value: self.plain(value, as_text))
        if kind(node) in ("STRING", "PERCENT") or (as_text and kind(node) == "NUMBER"):
            return _text(node)
        if kind(node) == "call" and node.children[0] in FITTED_THRESHOLDS:
            function, *arguments = node.children  # as it is written in Python, in a string
            return f"{function}({', '.join(str(self.plain(item)) for item in arguments)})"
        if kind(node) == "reference" and len(node.children) == 1:
            word = str(node.children[0])
            if as_text or (word != "pi" and word not in self.source.constants):
                return word
        value = Scope(self.source).constant(node)
        return float(angles.evaluate(value)) if as_integer(value) is None else as_integer(value)

    def _by_key(self, read: Callable[[str, Node, Node], Any]) -> dict[str, Any]:
        seen: set[str] = set()

        def entry(setting: Node) -> tuple[str, Any]:
            key_node, node = setting.children
            if (key := _text(key_node)) in seen:
                raise error(f"'{key}' is given twice", self.source.span(key_node))
            seen.add(key)
            return key, read(key, key_node, node)

        return dict(each(entry, self.settings))


@cache
def keywords_of(builder: Callable[..., Any]) -> tuple[str, ...]:
    """What a model file may set: a builder's keyword-only parameters."""
    parameters = inspect.signature(builder).parameters.values()
    named = (parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY)
    return tuple(name for name in named if name not in ("name", "span"))


def _text(token: Node) -> str:
    return str(token[1:-1] if kind(token) == "STRING" else token)
