"""A program as text, which `ir/parse.py` reads back. Loops and calls stay rolled.

Blocks are printed for people only. A final program has none.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass

from qbnn_ir.angles import ONE, PI, ZERO, Apply, Number, Symbol, show
from qbnn_ir.ir.nodes import (
    Amplify,
    Block,
    Call,
    Definition,
    Gate,
    Node,
    Oracle,
    Part,
    Preparation,
    Readout,
    Reflection,
    Repeat,
    Section,
    Seq,
    Within,
)
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import definitions
from qbnn_ir.paulis import PauliSum

VERSION = 1
PARTS: dict[str, type[Part]] = {
    "preparation": Preparation,
    "oracle": Oracle,
    "reflection": Reflection,
    "readout": Readout,
}


def to_text(program: Program) -> str:
    names = definition_names(program.body)
    lines = [f"qbnn-ir {VERSION}", f"program {_name(program.name)}", f"qubits {program.width}"]
    if program.weight_count:
        lines.append(f"weights {program.weight_count}")
    for keyword, symbols in ("input", program.inputs), ("param", program.parameters):
        if symbols:
            lines.append(f"{keyword} {', '.join(map(_symbol, symbols))}")
    if program.layout:
        lines.append(f"layout {_numbers(program.layout)}")
    if program.global_phase != ZERO:
        lines.append(f"phase {_value(program.global_phase)}")
    lines += (f"register {_name(name)} {_numbers(qubits)}" for name, qubits in program.registers)
    lines += (f"bits {_name(name)} {_numbers(qubits)}" for name, qubits in program.readout)
    for definition, name in names.items():
        heading = f"def {_name(name)} {_qubits(tuple(range(definition.width)))}"
        lines += ["", *_braced(heading.rstrip(), definition.body, names)]
    lines += ["", *_lines(program.body, names)]
    lines += [f"observe {_value(observable)}" for observable in program.observables]
    return "\n".join(lines) + "\n"


def definition_names(node: Node) -> dict[Definition, str]:
    """A distinct name for each definition that the node reaches, callees first."""
    uses: Counter[str] = Counter()
    names = {}
    for definition in definitions(node):
        name = definition.name
        uses[name] += 1
        names[definition] = name if uses[name] == 1 else f"{name}#{uses[name]}"
    return names


def gate_label(gate: Gate, symbol: Callable[[Symbol], str] = str) -> str:
    angles = ", ".join(show(angle, symbol) for angle in gate.angles)
    return f"{gate.name}({angles})" if angles else gate.name


def _lines(node: Node, names: Mapping[Definition, str]) -> Iterator[str]:
    match node:
        case Gate():
            yield f"{gate_label(node, _symbol)} {_qubits(node.qubits)}"
        case Block():
            yield _value(node)
        case Seq(nodes):
            for inner in nodes:
                yield from _lines(inner, names)
        case Within(compute, action):
            yield from list(_braced("within", compute, names))[:-1]
            yield from _braced("} apply", action, names)
        case Repeat(count, body):
            yield from _braced(f"repeat {count}", body, names)
        case Amplify(prepare, oracle, reflection, iterations):
            yield from _braced(f"amplify {iterations}", Seq((prepare, oracle, reflection)), names)
        case Section():
            yield from _braced(" ".join(_heading(node)), node.body, names)
        case Call(definition, qubits, inverted):
            yield f"{'undo' if inverted else 'call'} {_name(names[definition])} {_qubits(qubits)}"


def _heading(section: Section) -> Iterator[str]:
    keywords = (keyword for keyword, kind in PARTS.items() if isinstance(section, kind))
    yield next(keywords, f"section {_name(section.name)}")
    if isinstance(section, Oracle):
        rows, minimums = section.criterion.rows, section.criterion.minimums
        yield f"{section.kind} rows {_numbers(rows)} minimums {_numbers(minimums)}"
    if isinstance(section, Oracle | Reflection) and section.angle != PI:
        yield f"angle ({_value(section.angle)})"
    if section.line:
        yield f"line {section.line}"


def _braced(heading: str, body: Node, names: Mapping[Definition, str]) -> Iterator[str]:
    yield heading + " {"
    yield from ("  " + line for line in _lines(body, names))
    yield "}"


def _name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][\w#.-]*", name, re.ASCII) else json.dumps(name)


def _symbol(symbol: Symbol) -> str:
    is_plain = symbol.name.isidentifier() and symbol.name.isascii() and symbol.name != "pi"
    return str(symbol if is_plain else Symbol(json.dumps(symbol.name), symbol.index))


def _qubits(qubits: Sequence[int]) -> str:
    return ", ".join(f"q[{run}]" for run in _runs(qubits))


def _numbers(numbers: Sequence[int | None]) -> str:
    return f"[{', '.join(_runs(numbers))}]"


def _runs(numbers: Sequence[int | None]) -> Iterator[str]:
    """Three or more consecutive numbers are written as a slice, and None as an underscore."""
    runs: list[list[int]] = []
    for number in numbers:
        if number is not None and runs and runs[-1][-1:] == [number - 1]:
            runs[-1].append(number)
        else:
            runs.append([] if number is None else [number])
    for run in runs:
        yield from [f"{run[0]}:{run[-1] + 1}"] if len(run) > 2 else map(str, run or "_")


def _value(value: object) -> str:
    """A block, or one of its fields. Fields that hold their defaults are left out."""
    match value:
        case Number() | Symbol() | Apply():
            return show(value, _symbol)
        case PauliSum(terms):
            products = (
                [*([f"({show(factor)})"] if factor != ONE or not product else []),
                 *(f"{letter}(q[{qubit}])" for qubit, letter in product)]
                for product, factor in terms
            )  # fmt: skip
            return " + ".join(map(" * ".join, products)) or "0"
        case Definition(name) | (str() as name):
            return _name(name)
        case tuple() | list():
            return f"[{', '.join(map(_value, value))}]"
    if not is_dataclass(value):
        return str(value)
    given = ((field, getattr(value, field.name)) for field in fields(value) if field.repr)
    listing = ", ".join(f"{f.name}={_value(held)}" for f, held in given if held != f.default)
    return f"{type(value).__name__}({listing})"
