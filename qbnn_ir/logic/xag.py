"""XOR-AND graphs. XOR is free here, so a value is a `Form`: a sum of nodes modulo 2."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeAlias, TypeVar

# Bit 0 is the constant 1, and bit `v` is node `v`. So `^` adds forms, and `^ 1` negates one.
Form: TypeAlias = int
Origin: TypeAlias = tuple[str, int]  # the name and source line that a node is charged to
T = TypeVar("T")


class Source(NamedTuple, Generic[T]):
    """A value from outside the graph. If it `follows` a node, it is given as a change to that."""

    payload: T
    follows: int = 0


class And(NamedTuple):
    left: Form
    right: Form


class Pin(NamedTuple):
    """A sum that is worth working out once, where it stands."""

    form: Form


@dataclass
class Xag(Generic[T]):
    nodes: dict[int, Source[T] | And | Pin] = field(default_factory=dict)
    origins: dict[int, Origin] = field(default_factory=dict)
    origin: Origin = ("", 0)  # of the nodes added next
    _products: dict[tuple[Form, ...], Form] = field(default_factory=dict)
    _pins: dict[Form, Form] = field(default_factory=dict)

    def source(self, payload: T, follows: Form = 0) -> Form:
        return self._add(Source(payload, max(follows.bit_length() - 1, 0)))

    def pin(self, form: Form) -> Form:
        linear = form & ~1
        if linear.bit_count() <= 1:
            return form
        if linear not in self._pins:
            self._pins[linear] = self._add(Pin(linear))
        return self._pins[linear] ^ form & 1

    def and_(self, left: Form, right: Form, known: Form | None = None) -> Form:
        """Products within {a, b, a ^ b} and their negations share a node: they differ by XORs.

        A product that is `known` to be some form takes no node at all.
        """
        a, b = left & ~1, right & ~1
        rest = (a if right & 1 else 0) ^ (b if left & 1 else 0) ^ (left & right & 1)
        if not a or not b or a == b:
            return (a if a == b else 0) ^ rest
        first, second, third = sorted((a, b, a ^ b))
        if third in (a, b):
            rest ^= a ^ b ^ third
        if (first, second) not in self._products:
            product = self._add(And(left, right)) if known is None else known
            self._products[first, second] = product ^ rest
        return self._products[first, second] ^ rest

    def or_(self, left: Form, right: Form) -> Form:
        return self.and_(left ^ 1, right ^ 1) ^ 1

    def _add(self, node: Source[T] | And | Pin) -> Form:
        number = len(self.nodes) + 1
        self.nodes[number], self.origins[number] = node, self.origin
        return 1 << number


def summands(form: Form) -> Iterator[int]:
    """The numbers of the nodes in a form."""
    while form > 1:
        number = form.bit_length() - 1
        yield number
        form ^= 1 << number
