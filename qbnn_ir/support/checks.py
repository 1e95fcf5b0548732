"""Finding every error in one run, and saying where each one is.

A `QbnnError` with no diagnostics means "this depends on something already reported".
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypeVar

from qbnn_ir.support.diagnostics import Diagnostic, QbnnError, Span, error, quoted, unknown

T = TypeVar("T")
R = TypeVar("R")

MOST_REPORTED = 100


@dataclass(frozen=True)
class ArgumentFault(Diagnostic):
    """A fault in one keyword argument. In a model file, the caret goes under that argument."""

    argument: str = ""


def each(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`map`, but going on after an error, and raising all the errors together."""
    results, failed = [], False
    found: dict[Diagnostic, None] = {}
    for item in items:
        try:
            results.append(function(item))
        except QbnnError as problem:
            failed = True
            found |= dict.fromkeys(problem.diagnostics)
            if len(found) >= MOST_REPORTED:
                break
    if failed:
        raise QbnnError(*found)
    return results


def together(*steps: Callable[[], Any]) -> list[Any]:
    """The results of independent steps, or the errors of them all."""
    return each(lambda step: step(), steps)


@contextmanager
def placed(where: Callable[[Diagnostic], Span | None]) -> Iterator[None]:
    """Give a place to the errors that have none yet."""
    try:
        yield
    except QbnnError as problem:
        raise QbnnError(
            *(d if d.span else replace(d, span=where(d)) for d in problem.diagnostics)
        ) from None


@contextmanager
def about(argument: str) -> Iterator[None]:
    """Blame errors on a keyword argument."""
    try:
        yield
    except QbnnError as problem:
        raise QbnnError(
            *(
                ArgumentFault(d.message, d.span, d.help, argument=argument)
                for d in problem.diagnostics
            )
        ) from None


def whole(what: str, value: object, least: int, most: int | None = None) -> int:
    with about(what):
        if isinstance(value, Integral) and least <= int(value) <= (most or int(value)):
            return int(value)
        limits = f"from {least} to {most:,}" if most else f"from {least} up"
        raise error(f"{what} must be a whole number {limits}, not {quoted(value)}")


def share(what: str, value: object) -> float:
    """A part of a whole, from 0 to just under 1, given as a fraction or as a percentage."""
    text = str(value).strip()
    with about(what):
        with suppress(ValueError):
            part = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
            if 0 <= part < 1:
                return part
        raise error(f"{what} must be a share under 100%, like 20% or 0.2, not {quoted(value)}")


def choice(what: str, value: object, choices: Iterable[str]) -> str:
    with about(what):
        if not isinstance(value, str) or value not in choices:
            raise unknown(what, str(value), choices)
        return value


def described(value: object) -> str:
    """An object of the wrong kind, in a message."""
    name = type(value).__name__
    return "None" if value is None else f"{'an' if name[0] in 'AEIOUaeiou' else 'a'} {name}"


def identifier(name: object) -> str:
    if not (isinstance(name, str) and name.isidentifier()):
        help = "use letters, digits and _, and do not start with a digit"
        raise error(f"{quoted(name)} cannot be a name", help=help)
    return name
