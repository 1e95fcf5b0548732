"""The meaning of an expression: an angle, a Pauli sum, or a part of an array."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from qbnn_ir.angles import FUNCTIONS, PI, Angle, show
from qbnn_ir.frontend.builders.names import symbol_array
from qbnn_ir.frontend.builders.observable import Observable
from qbnn_ir.frontend.expressions import constants
from qbnn_ir.frontend.expressions.syntax import Node, Source, kind, parse
from qbnn_ir.model.circuit import Variable
from qbnn_ir.support import limits
from qbnn_ir.support.checks import each
from qbnn_ir.support.diagnostics import QbnnError, counted, error, quoted, unknown

Value: TypeAlias = Angle | Observable

_ALIASES = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "ln": "log"}


def parse_expression(text: str, variables: Iterable[Variable] = (Variable("x"),)) -> Angle:
    source = Source.of(text, "<expression>")
    scope = Scope(source)
    scope.names |= {variable.name: symbol_array(variable) for variable in variables}
    return scope.angle(parse(source, "formula").children[0])


@dataclass
class Scope:
    """Names stand for angles, or for arrays of symbols, signals or qubits."""

    source: Source
    names: dict[str, Any] = field(default_factory=lambda: {"pi": PI})
    letters: dict[str, Callable[[Any], Observable]] = field(default_factory=dict)

    def angle(self, node: Node) -> Angle:
        with self.source.at(node):
            return constants.finite(self._number(node, 0))

    def constant(self, node: Node) -> Angle:
        with self.source.at(node):
            return constants.constant(self._number(node, 0))

    def paulis(self, node: Node) -> Observable:
        with self.source.at(node):
            return Observable.of(self.value(node))

    def integer(self, node: Node, depth: int = 0) -> int:
        value = self._number(node, depth)
        if (integer := constants.as_integer(value)) is not None:
            return integer
        with self.source.at(node):
            found = quoted(show(constants.finite(value)))
            raise error(f"expected a whole number, found {found}")

    def bounds(self, node: Node, depth: int = 0) -> slice:
        start, stop, step = (n if n is None else self.integer(n, depth) for n in node.children)
        if step == 0:
            raise error("a range cannot have a step of 0", self.source.span(node))
        return slice(start, stop, step)

    def wires(self, node: Node, noun: str, depth: int = 0) -> Any:
        """The numbers of the signals or qubits that a reference picks."""
        if kind(node) == "reference":
            picked = self._select(node, noun, depth)
            if np.asarray(picked).dtype != object:
                return picked
        raise error(f"expected a {noun}", self.source.span(node))

    def value(self, node: Node, depth: int = 0) -> Value:
        try:
            limits.EXPRESSION_DEPTH.check(depth)
            return self._RULES.get(kind(node), Scope._not_a_number)(self, node, depth + 1)
        except QbnnError:
            with self.source.at(node):  # entered only on failure: loops come here very often
                raise

    def _number(self, node: Node, depth: int) -> Angle:
        value = self.value(node, depth)
        if isinstance(value, Observable):
            raise error("expected a number, found a Pauli operator", self.source.span(node))
        return value

    def _not_a_number(self, node: Node, depth: int) -> Value:
        raise error("expected a number or an expression")

    def _literal(self, node: Node, depth: int) -> Value:
        return constants.literal(node.value)

    def _sum(self, node: Node, depth: int) -> Value:
        values: list[Any] = each(partial(self.value, depth=depth), node.children[::2])
        terms = list(zip(["+", *map(str, node.children[1::2])], values, strict=True))
        if any(isinstance(value, Observable) for value in values):
            return Observable.sum(value if sign == "+" else -value for sign, value in terms)
        return constants.total(terms)

    def _product(self, node: Node, depth: int) -> Value:
        result, *factors = each(partial(self.value, depth=depth), node.children[::2])
        for operator, factor in zip(node.children[1::2], factors, strict=True):
            if not isinstance(result, Observable) and not isinstance(factor, Observable):
                result = constants.calculate(str(operator), result, factor)
            elif operator == "*":
                result = Observable.of(result) * factor
            elif operator == "/" and not isinstance(factor, Observable):
                result = Observable.of(result) / factor
            else:
                raise error(f"'{operator}' does not apply to a Pauli operator")
        return result

    def _signed(self, node: Node, depth: int) -> Value:
        sign, operand = node.children
        value = self.value(operand, depth)
        return -value if sign == "-" else value

    def _power(self, node: Node, depth: int) -> Value:
        base, exponent = node.children
        return constants.calculate("^", self._number(base, depth), self._number(exponent, depth))

    def _call(self, node: Node, depth: int) -> Value:
        name, *arguments = node.children
        function = _ALIASES.get(name, str(name))
        if function not in FUNCTIONS and function not in self.letters:
            raise unknown("function", name, [*FUNCTIONS, *self.letters], self.source.span(name))
        if len(arguments) != 1:
            raise error(f"{name} takes 1 argument, not {len(arguments)}")
        if function in self.letters:
            return self.letters[function](self.wires(arguments[0], "qubit", depth))
        return constants.calculate(function, self._number(arguments[0], depth))

    def _reference(self, node: Node, depth: int) -> Value:
        picked = np.asarray(self._select(node, "name", depth))
        name = node.children[0]
        if picked.dtype != object:
            help = f"an observable is written like Z({name}[0])"
            raise error(f"'{name}' holds qubits, not numbers", help=help)
        if picked.size != 1:
            first = ", ".join("0" * self.names[name].ndim)
            help = f"pick one, like {name}[{first}]"
            raise error(f"expected one value, but this is {picked.size:,}", help=help)
        value: Angle = picked.item()
        return value

    def _select(self, node: Node, noun: str, depth: int) -> Any:
        name, *indices = node.children
        # A block's own names hide the file's constants.
        names = self.names if name in self.names else self.source.constants | self.names
        array = np.asarray(self.source.look_up(noun, name, names))
        if len(indices) > array.ndim:
            takes = {0: "no index", 1: "1 index"}.get(array.ndim, f"{array.ndim} indices")
            raise error(f"'{name}' takes {takes}, not {len(indices)}", self.source.span(node))
        axes = zip(indices, array.shape, strict=False)
        return array[tuple([self._index(index, name, size, depth) for index, size in axes])]

    def _index(self, node: Node, name: str, size: int, depth: int) -> int | slice:
        """As in Python, except that a range may not be empty or run past the end."""
        index: int | slice
        if kind(node) == "range":
            index = self.bounds(node, depth + 1)
            outside = [end for end in (index.start, index.stop) if end and abs(end) > size]
            if not outside and not range(size)[index]:
                raise error("this range is empty", self.source.span(node), "a:b excludes b")
        else:
            index = self.integer(node, depth + 1)
            outside = [] if -size <= index < size else [index]
        if outside:
            message = f"index {quoted(outside[0])} is out of range for '{name}'"
            help = f"it has {counted(size, 'element')} here, numbered from 0 to {size - 1}"
            raise error(message, self.source.span(node), help)
        return index

    _RULES = {  # noqa: RUF012
        "NUMBER": _literal,
        "sum": _sum,
        "product": _product,
        "signed": _signed,
        "power": _power,
        "call": _call,
        "reference": _reference,
    }
