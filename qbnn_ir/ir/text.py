"""A program as text for people to read. Loops and calls stay rolled."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass

from qbnn_ir.angles import ONE, Apply, Number, Symbol, show
from qbnn_ir.ir.nodes import (
    Amplify,
    Block,
    Call,
    Definition,
    Gate,
    Node,
    Repeat,
    Section,
    Seq,
    Within,
)
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import definitions
from qbnn_ir.paulis import PauliSum


def to_text(program: Program) -> str:
    names = definition_names(program.body)
    lines = [f"program {_name(program.name)}", f"qubits {program.width}"]
    if program.weight_count:
        lines.append(f"weights {program.weight_count}")
    for keyword, symbols in ("input", program.inputs), ("param", program.parameters):
        if symbols:
            lines.append(f"{keyword} {', '.join(map(str, symbols))}")
    for definition, name in names.items():
        heading = f"def {_name(name)} {_qubits(tuple(range(definition.width)))}"
        lines += ["", *_braced(heading, definition.body, names)]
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


def gate_label(gate: Gate) -> str:
    return f"{gate.name}({', '.join(map(show, gate.angles))})" if gate.angles else gate.name


def _lines(node: Node, names: Mapping[Definition, str]) -> Iterator[str]:
    match node:
        case Gate():
            yield f"{gate_label(node)} {_qubits(node.qubits)}"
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
        case Section(name, body):
            yield from _braced(f"section {_name(name)}", body, names)
        case Call(definition, qubits, inverted):
            yield f"{'undo' if inverted else 'call'} {_name(names[definition])} {_qubits(qubits)}"


def _braced(heading: str, body: Node, names: Mapping[Definition, str]) -> Iterator[str]:
    yield heading + " {"
    yield from ("  " + line for line in _lines(body, names))
    yield "}"


def _name(name: str) -> str:
    return name if re.fullmatch(r"[\w#.\[\]-]+", name) else json.dumps(name, ensure_ascii=False)


def _qubits(qubits: tuple[int, ...]) -> str:
    """Three or more consecutive qubits are written as a slice."""
    runs: list[list[int]] = []
    for qubit in qubits:
        if runs and runs[-1][-1] == qubit - 1:
            runs[-1].append(qubit)
        else:
            runs.append([qubit])
    return ", ".join(
        f"q[{run[0]}:{run[-1] + 1}]" if len(run) > 2 else ", ".join(f"q[{q}]" for q in run)
        for run in runs
    )


def _value(value: object) -> str:
    """A block, or one of its fields. Fields that hold their defaults are left out."""
    match value:
        case Number() | Symbol() | Apply():
            return show(value)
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
