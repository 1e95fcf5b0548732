"""OpenQASM text as nested statements, and the values of its expressions."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from qbnn_ir.support.diagnostics import Span, error
from qbnn_ir.targets.readers.importing import unreadable

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PIECE = re.compile(r"([^;{}]*)([;{}]|$)")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_CONSTANTS = {
    "pi": math.pi, "π": math.pi, "tau": math.tau, "τ": math.tau, "euler": math.e, "ℇ": math.e,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "sin": math.sin, "cos": math.cos, "tan": math.tan, "exp": math.exp, "sqrt": math.sqrt,
    "ln": math.log, "log": math.log, "arcsin": math.asin, "arccos": math.acos, "arctan": math.atan,
}  # fmt: skip
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.Mod: operator.mod, ast.Pow: math.pow, ast.USub: operator.neg, ast.UAdd: operator.pos,
}  # fmt: skip


class Statement(NamedTuple):
    text: str  # up to the semicolon or the opening brace
    line: int
    body: "list[Statement] | None" = None


def statements(text: str, file: str) -> list[Statement]:
    bare = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)
    blocks: list[list[Statement]] = [[]]
    line = 1
    for piece, end in _PIECE.findall(bare):
        words = " ".join(piece.split())
        start = line + piece[: len(piece) - len(piece.lstrip())].count("\n")
        line += piece.count("\n")
        if end == "{":
            blocks.append([])
            blocks[-2].append(Statement(words, start, blocks[-1]))
        elif words and end != ";":
            raise error("this statement has no closing ';'", Span(file, start, source_line=words))
        elif end == "}" and len(blocks) == 1:
            raise error("this '}' closes nothing", Span(file, start))
        elif end == "}":
            blocks.pop()
        elif words:
            blocks[-1].append(Statement(words, start))
    if len(blocks) > 1:
        raise error("this '{' is never closed", Span(file, blocks[-2][-1].line))
    return blocks[0]


def split(text: str | None) -> list[str]:
    return [part.strip() for part in text.split(",")] if text and text.strip() else []


def number(text: str, variables: Mapping[str, float]) -> float:
    def value_of(name: re.Match[str]) -> str:
        if name[0] in _FUNCTIONS:
            return name[0]
        value = variables.get(name[0], _CONSTANTS.get(name[0]))
        if value is None:
            raise unreadable(f"the symbol '{name[0]}', which has no value")
        return f"({value!r})"

    try:
        source = _NAME.sub(value_of, text).replace("^", "**").strip()
        return _value(ast.parse(source, mode="eval").body)
    except (SyntaxError, ArithmeticError, ValueError, TypeError, MemoryError):
        raise unreadable(f"the expression '{text}' as a real number") from None


def integer(text: str, variables: Mapping[str, float]) -> int:
    value = float(text) if text.isdecimal() else number(text, variables)
    if not value.is_integer():
        raise unreadable(f"'{text}' as a whole number")
    return int(value)


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(int(value) | float(value)):
            return float(value)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left), _value(right))
        case ast.Call(ast.Name(name), [argument], []):
            return _FUNCTIONS[name](_value(argument))
    raise ValueError
