"""Sorting the symbols of an imported circuit into inputs and parameters."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from qbnn_ir.angles import Symbol
from qbnn_ir.ir.program import Program
from qbnn_ir.model.circuit import Variable
from qbnn_ir.support import limits
from qbnn_ir.support.diagnostics import error, unknown
from qbnn_ir.targets.readers.importing import Importer


class Variables(NamedTuple):
    inputs: tuple[Variable, ...]
    parameters: tuple[Variable, ...]
    renamed: dict[Symbol, Symbol]  # the circuit's symbols that have another name in the model


def declare(program: Program, inputs: str | Iterable[Any]) -> Variables:
    """`inputs` holds names, or the SDK's own symbols and vectors, which have a `name`."""
    if isinstance(inputs, str) or hasattr(inputs, "name") or not isinstance(inputs, Iterable):
        inputs = [inputs]
    wanted = [Importer().symbol(str(getattr(item, "name", item))) for item in inputs]
    names = list(dict.fromkeys(symbol.name for symbol in wanted))
    symbols = (*program.inputs, *program.parameters)
    renamed = _new_names(symbols, names)
    indices = defaultdict(list)
    for symbol in symbols:
        symbol = renamed.get(symbol, symbol)
        indices[symbol.name].append(symbol.index)
    variables = {
        name: Variable(name, tuple(max(axis) + 1 for axis in zip(*places, strict=True)))
        for name, places in indices.items()
    }
    limits.CIRCUIT_VALUES.check(sum(variable.size for variable in variables.values()))
    for name in names:
        if name not in variables:
            raise unknown("symbol", name, variables)
        listed = {symbol for symbol in wanted if symbol.name == name}
        if Symbol(name) not in listed and not listed >= {s for s in symbols if s.name == name}:
            raise error(
                f"only a part of the array '{name}' is named as an input",
                help="an array is all inputs or all parameters: make two arrays of it",
            )
    chosen = tuple(variables.pop(name) for name in names)
    return Variables(chosen, tuple(variables.values()), renamed)


def _new_names(symbols: tuple[Symbol, ...], inputs: list[str]) -> dict[Symbol, Symbol]:
    """An input `x` that no symbol is called gathers `x0`, `x_1` or `x_0_1`, or stands for `x_`."""
    taken = {symbol.name for symbol in symbols}
    renamed = {}
    for name in set(inputs) - taken:
        pattern = re.compile(rf"{re.escape(name)}_*(\d{{1,6}}(?:_\d{{1,6}})*)?")
        found = {
            symbol: Symbol(name, tuple(map(int, re.findall(r"\d+", match[1] or ""))))
            for symbol in symbols
            if not symbol.index
            and symbol.name not in inputs
            and (match := pattern.fullmatch(symbol.name))
        }
        if len({len(new.index) for new in found.values()}) > 1 or len(set(found.values())) < len(
            found
        ):
            listing = ", ".join(map(str, list(found)[:5]))
            raise error(f"{listing} do not make one array '{name}'", help="name each input in full")
        # Numbers from 1, as in x1 and x2, must not leave the data an empty first column.
        ranks = [
            {n: rank for rank, n in enumerate(sorted(set(axis)))}
            for axis in zip(*(new.index for new in found.values()), strict=True)
        ]
        for old, new in found.items():
            renamed[old] = Symbol(
                name, tuple(rank[n] for rank, n in zip(ranks, new.index, strict=True))
            )
    free = "pi_"
    while free in taken:
        free += "_"
    return renamed | {s: Symbol(free, s.index) for s in symbols if s.name == "pi"}
