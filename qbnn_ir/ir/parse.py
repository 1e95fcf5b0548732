"""Reading the text of a program back, as `ir/text.py` writes it."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from lark import UnexpectedInput

from qbnn_ir.angles import Symbol
from qbnn_ir.ir.lines import Calling, Field, Line, Opening, as_body, parse_line
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Within
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.text import VERSION
from qbnn_ir.ir.validate import leaf_faults, validate
from qbnn_ir.support.diagnostics import QbnnError, Span, error, unknown
from qbnn_ir.support.limits import Limit

IR_QUBITS = Limit("qubits in a program's text", 10_000_000, "use a smaller circuit")
IR_NESTING = Limit("nested bodies and calls", 100, "nest them less deeply")
_REPEATED = ("registers", "readout", "observables")


def from_text(text: str, file: str = "<ir>") -> Program:
    """The program, or an error that names the line at fault."""
    reader, parse = _Reader(), cache(parse_line)  # a circuit repeats its lines a great deal
    for number, line in enumerate(re.split("\r\n|\r|\n", text), 1):
        if not (words := line.strip()) or words.startswith("//"):
            continue
        try:
            reader.take(parse(words))
        except UnexpectedInput as problem:
            column = line.index(words) + max(problem.column, 1)
            raise error("this is not valid IR", Span(file, number, column, 1, line)) from None
        except QbnnError as problem:
            fault, span = problem.diagnostics[0], Span(file, number, 0, len(line), line)
            raise error(fault.message, span, fault.help) from None
    try:
        return reader.finish()
    except QbnnError as problem:
        raise error(problem.diagnostics[0].message, Span(file)) from None


@dataclass
class _Body:
    opening: Opening
    width: int
    nodes: list[Node] = field(default_factory=list)
    depth: int = 0  # of the bodies and calls inside it


@dataclass
class _Reader:
    fields: dict[str, Any] = field(default_factory=dict)
    definitions: dict[str, tuple[Definition, int]] = field(default_factory=dict)
    bodies: list[_Body] = field(default_factory=lambda: [_Body(Opening("", as_body), 0)])
    declared: set[Symbol] = field(default_factory=set)
    checked: set[tuple[int, int]] = field(default_factory=set)

    def take(self, line: Line) -> None:
        if not self.fields and not (isinstance(line, Field) and line.name == "version"):
            help = "text from before version 1 cannot be read: compile the model again"
            raise error(f"the first line must be `qbnn-ir {VERSION}`", help=help)
        body = self.bodies[-1]
        if isinstance(line, Gate):
            if (key := (id(line), body.width)) not in self.checked:
                self._check(line)
                self.checked.add(key)
            body.nodes.append(line)
        elif isinstance(line, Calling):
            self._call(line)
        elif isinstance(line, Field):
            self._set(*line)
        elif isinstance(line, Opening):
            IR_NESTING.check(len(self.bodies))
            self.bodies.append(_Body(line, body.width if line.width is None else line.width))
        else:
            self._close(is_action=line == "action")

    def finish(self) -> Program:
        if len(self.bodies) > 1:
            raise error(f"the text ends inside a `{self.bodies[-1].opening.keyword}`")
        if self.fields.pop("version", None) is None or "width" not in self.fields:
            raise error("this is not a program: it has no `qubits` line")
        self.fields.setdefault("name", "program")
        program = Program(**self.fields, body=as_body(self.bodies[0].nodes))
        validate(program, lowered=True)
        return program

    def _set(self, name: str, value: Any) -> None:
        if name in _REPEATED:
            value = (*self.fields.get(name, ()), value)
        elif name in self.fields:
            raise error("this is given twice")
        elif name == "version" and value != VERSION:
            raise error(f"this is version {value} of the IR, and this qbnn reads version {VERSION}")
        elif name == "width":
            IR_QUBITS.check(value)
            self.bodies[0].width = value
        elif name in ("inputs", "parameters"):
            self.declared.update(value)
        self.fields[name] = value

    def _check(self, leaf: Gate | Call) -> None:
        for fault in leaf_faults(leaf, self.bodies[-1].width, self.declared):
            raise error(f"this {fault}")

    def _call(self, line: Calling) -> None:
        if line.name not in self.definitions:
            raise unknown("definition", line.name, self.definitions)
        definition, depth = self.definitions[line.name]
        self._check(call := Call(definition, line.qubits, line.inverted))
        self._add(call, depth)

    def _add(self, node: Node, depth: int) -> None:
        IR_NESTING.check(len(self.bodies) + depth)
        self.bodies[-1].nodes.append(node)
        self.bodies[-1].depth = max(self.bodies[-1].depth, depth + 1)

    def _close(self, is_action: bool) -> None:
        if len(self.bodies) == 1:
            raise error("there is nothing to close")
        body = self.bodies.pop()
        if is_action != (body.opening.keyword == "within"):
            raise error("`within {` and `} apply {` go together")
        made = body.opening.build(body.nodes)
        if is_action:
            opening = Opening("apply", lambda nodes: Within(made, as_body(nodes)))
            self.bodies.append(_Body(opening, body.width, depth=body.depth))
        elif body.opening.keyword != "def":
            self._add(made, body.depth)
        elif (name := made[0]) in self.definitions:
            raise error(f"'{name}' is defined twice")
        else:
            self.definitions[name] = made[1], body.depth
