"""The meaning of one line of a program's text, by the grammar `ir.lark`."""

import json
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from lark import Lark, Token, Transformer, v_args

from qbnn_ir.angles import FUNCTIONS, ONE, PI, Angle, Apply, Number, Symbol, apply
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import (
    Amplify,
    Definition,
    Gate,
    Node,
    Oracle,
    Preparation,
    Readout,
    Reflection,
    Repeat,
    Section,
    Seq,
)
from qbnn_ir.model.task import Criterion
from qbnn_ir.paulis import PauliSum
from qbnn_ir.support.diagnostics import error, unknown
from qbnn_ir.support.limits import EXPRESSION_DEPTH, Limit

NESTED_STAGES = Limit("stages in a search", 12, "nest fewer")
_LISTED = Limit("numbers on a line", 10_000_000, "use a smaller circuit")


class Field(NamedTuple):
    """Sets a field of the program."""

    name: str
    value: Any


class Opening(NamedTuple):
    """Opens a body, and says what to make of the nodes in it."""

    keyword: str
    build: Callable[[list[Node]], Any]
    width: int | None = None  # of a definition


class Calling(NamedTuple):
    name: str
    qubits: tuple[int, ...]
    inverted: bool


Line: TypeAlias = Gate | Calling | Field | Opening | Literal["action", "close"]


def parse_line(line: str) -> Line:
    return cast(Line, _parser().parse(line))


def as_body(nodes: list[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else Seq(tuple(nodes))


@cache
def _parser() -> Lark:
    grammar = (files("qbnn_grammar") / "ir.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", start="line", transformer=_Meaning())


@v_args(inline=True)
class _Meaning(Transformer[Token, Any]):
    """A method for each rule of the grammar."""

    def __default__(self, rule: Any, children: list[Any], meta: Any) -> Any:
        """The other lines set the field of the program that has their rule's name."""
        if rule.startswith("_"):  # one of Lark's own, for a repetition
            return super().__default__(rule, children, meta)  # type: ignore[no-untyped-call]
        return Field(str(rule), children[0] if len(children) == 1 else tuple(children))

    def INT(self, token: Token) -> int:
        return int(token)

    def program(self, name: str) -> Field:
        return Field("name", name)

    def observables(self, *terms: Any) -> Field:
        return Field("observables", PauliSum(terms))

    def term(self, *factors: Any) -> Any:
        product = tuple(sorted(factor for factor in factors if isinstance(factor, tuple)))
        return product, ONE if len(product) == len(factors) else factors[0]

    def pauli(self, letter: Token, qubit: int) -> tuple[int, str]:
        return qubit, str(letter)

    def gate(self, name: Token, angles: tuple[Angle, ...] | None, qubits: tuple[int, ...]) -> Gate:
        if name not in GATES:
            raise unknown("gate", str(name), GATES)
        return Gate(str(name), qubits, angles or ())

    def call(self, name: str, qubits: tuple[int, ...]) -> Calling:
        return Calling(name, qubits, False)

    def undo(self, name: str, qubits: tuple[int, ...]) -> Calling:
        return Calling(name, qubits, True)

    def definition(self, name: str, qubits: tuple[int, ...]) -> Opening:
        if qubits != tuple(range(width := len(qubits))):
            raise error("a definition's qubits count up from q[0]")
        plain = re.sub(r"#\d+$", "", name)
        return Opening("def", lambda nodes: (name, Definition(plain, width, as_body(nodes))), width)

    def repeat(self, count: int) -> Opening:
        return Opening("repeat", lambda nodes: Repeat(count, as_body(nodes)))

    def amplify(self, iterations: int) -> Opening:
        return Opening("amplify", lambda nodes: _amplify(nodes, iterations))

    def within(self) -> Opening:
        return Opening("within", as_body)

    def section(self, name: str, line: int | None) -> Opening:
        return Opening("section", lambda nodes: Section(name, as_body(nodes), line or 0))

    def preparation(self, line: int | None) -> Opening:
        return _part("preparation", Preparation, line)

    def oracle(self, kind: Token, rows: Any, minimums: Any, angle: Any, line: int) -> Opening:
        tested = Criterion(rows, minimums)
        return _part("oracle", Oracle, line, criterion=tested, angle=angle or PI, kind=str(kind))

    def reflection(self, angle: Angle | None, line: int | None) -> Opening:
        return _part("reflection", Reflection, line, angle=angle or PI)

    def measuring(self, line: int | None) -> Opening:
        return _part("readout", Readout, line)

    def action(self) -> str:
        return "action"

    def close(self) -> str:
        return "close"

    def name(self, token: Token) -> str:
        try:
            return str(json.loads(token) if token.type == "STRING" else token)
        except ValueError:
            raise error("a quoted name is a JSON string, and this is not one") from None

    def run(self, first: int | None = None, stop: int | None = None) -> Sequence[int | None]:
        if first is None or stop is None:
            return [first]
        _LISTED.check(stop - first)
        return range(first, stop)

    def numbers(self, *runs: Sequence[int | None]) -> tuple[int | None, ...]:
        _LISTED.check(sum(map(len, runs)))
        return tuple(number for run in runs for number in run)

    def qubits(self, *runs: Sequence[int | None]) -> tuple[int | None, ...]:
        if [None] in runs:
            raise error("a qubit needs a number")
        return self.numbers(*runs)

    def angles(self, *angles: Angle) -> tuple[Angle, ...]:
        level, depth = list(angles), 0
        while level := [inner for a in level if isinstance(a, Apply) for inner in a.arguments]:
            EXPRESSION_DEPTH.check(depth := depth + 1)
        return angles

    def symbols(self, *symbols: Symbol) -> tuple[Symbol, ...]:
        return symbols

    def symbol(self, name: Token, *index: int) -> Angle:
        return PI if name == "pi" else Symbol(self.name(name), index)

    def number(self, token: Token) -> Angle:
        return Number(Fraction(str(token)))

    def binary(self, left: Angle, operator: Token, right: Angle) -> Angle:
        return apply(str(operator), left, right)

    def negation(self, operand: Angle) -> Angle:
        return apply("neg", operand)

    def function(self, name: Token, argument: Angle) -> Angle:
        if name not in FUNCTIONS:
            raise unknown("function", str(name), FUNCTIONS)
        return apply(str(name), argument)


def _part(keyword: str, part: Callable[..., Node], line: int | None, **fields: Any) -> Opening:
    return Opening(keyword, lambda nodes: part(as_body(nodes), line or 0, **fields))


def _amplify(nodes: list[Node], iterations: int) -> Amplify:
    match nodes:
        case [Preparation() | Amplify() as start, Oracle() as oracle, Reflection() as reflection]:
            search = Amplify(start, oracle, reflection, iterations)
            NESTED_STAGES.check(len(search.stages))
            return search
    raise error("`amplify` holds a preparation or an `amplify`, an oracle and a reflection")
