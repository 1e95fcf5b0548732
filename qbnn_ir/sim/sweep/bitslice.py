"""Slices: one bit for each of many weight strings, combined by `&`, `|` and `^`.

A slice is either a Python integer, whose bit `i` belongs to string `i`, or a wire of a trace,
which stands for that bit of every string. Both are false only when they are 0 throughout.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, TypeAlias

Slice: TypeAlias = Any
_Operation: TypeAlias = tuple[Callable[[Slice, Slice], Slice], int, int]


@cache
def variables(count: int) -> tuple[tuple[int, ...], int]:
    """The slices that run through every string of `count` bits in order, and the slice of ones."""
    if count == 0:
        return (), 1
    lower, one = variables(count - 1)
    half = 1 << count - 1
    return (*(bits | bits << half for bits in lower), one << half), one | one << half


def look_up(table: int, inputs: Sequence[Slice], one: Slice) -> Slice:
    """Bit `m` of the table, where input `i` is bit `i` of `m`."""
    steps, result = _recipe(table, len(inputs))
    values = [one, *inputs]
    for combine, left, right in steps:
        values.append(combine(values[left], values[right]))
    return values[result]


@lru_cache(maxsize=1 << 14)
def _recipe(table: int, count: int) -> tuple[list[_Operation], int]:
    """Steps that compute a table, splitting on one input after another."""
    inputs, one = variables(count)
    places = {value: place for place, value in enumerate((one, *inputs))}
    steps: list[_Operation] = []

    def step(combine: Callable[[int, int], int], left: int, right: int) -> int:
        value = combine(left, right)
        if value not in places:
            operands = build(left), build(right)
            if value not in places:  # it may have been one of them
                places[value] = len(places)
                steps.append((combine, *operands))
        return value

    def split(function: int, position: int) -> None:
        chosen, distance = inputs[position], 1 << position
        low, high = function & ~chosen, function & chosen
        low, high = low | low << distance, high | high >> distance
        if low == high:
            split(function, position - 1)
        elif low & high == low:
            step(operator.or_, low, step(operator.and_, chosen, high))
        elif low & high == high:
            step(operator.or_, high, step(operator.and_, chosen ^ one, low))
        else:
            step(operator.xor, low, step(operator.and_, chosen, low ^ high))

    def build(function: int) -> int:
        if function ^ one in places:
            step(operator.xor, function ^ one, one)
        elif function not in places:
            split(function, count - 1)
        return places[function]

    return steps, build(table & one)
