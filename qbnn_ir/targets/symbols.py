"""Symbolic angles in the terms of a target."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import replace
from typing import Any

from qbnn_ir.angles import (
    OPERATORS,
    Angle,
    Apply,
    Symbol,
    apply,
    evaluate,
    show,
    substitute,
    symbols,
)
from qbnn_ir.ir.nodes import Gate, Node
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import rewrite
from qbnn_ir.support.diagnostics import QbnnError, error

Functions = Mapping[str, Callable[..., Any]]

ARITHMETIC: Functions = {name: OPERATORS[name] for name in ("+", "-", "*", "/", "^", "neg")}

# What to write where a target lacks a function.
_IDENTITIES: dict[str, Callable[[Angle], Angle]] = {
    "sinh": lambda x: (apply("exp", x) - apply("exp", -x)) / 2,
    "cosh": lambda x: (apply("exp", x) + apply("exp", -x)) / 2,
    "tanh": lambda x: 1 - 2 / (apply("exp", 2 * x) + 1),
    "sqrt": lambda x: x**0.5,
    "abs": lambda x: apply("sqrt", x**2),
}


def symbol_names(program: Program, reserved: Container[str] = ()) -> dict[Symbol, str]:
    """`theta[0, 1]` is `theta_0_1`. A name that is reserved or taken gains underscores."""
    names: dict[Symbol, str] = {}
    taken = set()
    # Scalars choose first, so that they keep the names that they were declared with.
    declared = (*program.inputs, *program.parameters)
    for symbol in sorted(declared, key=lambda s: (bool(s.index), s.name in reserved)):
        name = "_".join([symbol.name, *map(str, symbol.index)])
        while name in reserved or name in taken:
            name += "_"
        taken.add(name)
        names[symbol] = name
    return {symbol: names[symbol] for symbol in declared}


def with_angles(program: Program, change: Callable[[Angle], Angle]) -> Program:
    def rule(node: Node) -> Node:
        if isinstance(node, Gate) and node.angles:
            return node._replace(angles=tuple(map(change, node.angles)))
        return node

    body = rewrite(program.body, rule)
    return replace(program, body=body, global_phase=change(program.global_phase))


def bound(program: Program, row: Iterable[float]) -> Program:
    """The program with one value for each of its parameters."""
    values = dict(zip(program.parameters, map(float, row), strict=True))
    return replace(with_angles(program, lambda angle: substitute(angle, values)), parameters=())


def cannot_hold(target: str, what: str) -> QbnnError:
    return error(
        f"{target} cannot hold {what}",
        help="give the symbols values with --params and --input (`params` and `inputs` in Python)",
    )


def translate(
    angle: Angle,
    target: str,
    variables: Mapping[Symbol, Any],
    functions: Functions,
    number: Callable[[float], Any] = float,
) -> Any:
    """The angle built from the target's symbols and functions. Constant parts become numbers."""

    def visit(angle: Angle) -> Any:
        if isinstance(angle, Symbol):
            if angle not in variables:
                raise cannot_hold(target, f"the symbol {angle}")
            return variables[angle]
        if not isinstance(angle, Apply) or not any(symbols(angle)):
            return number(float(evaluate(angle)))
        if angle.function not in functions and angle.function in _IDENTITIES:
            return visit(_IDENTITIES[angle.function](*angle.arguments))
        arguments = [visit(argument) for argument in angle.arguments]
        if angle.function not in functions:
            raise cannot_hold(target, f"the angle {show(angle)}")
        return functions[angle.function](*arguments)

    return visit(angle)
