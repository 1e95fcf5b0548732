"""Running OpenQASM statements to collect their gates."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import on_qubits
from qbnn_ir.support.diagnostics import QbnnError, Span, error, unknown
from qbnn_ir.support.limits import Limit
from qbnn_ir.targets.readers.importing import (
    READ_GATES,
    Importer,
    read_layout,
    table_gate,
    unreadable,
)
from qbnn_ir.targets.readers.qasm.library import BUILT_IN, PRELUDE, controlled, inverted
from qbnn_ir.targets.readers.qasm.syntax import Statement, integer, number, split, statements

T = TypeVar("T")

READ_WIRES = Limit("qubits or bits to read", 1_000_000, "declare only the registers in use")

_IGNORED = re.compile(
    r'(OPENQASM|opaque|barrier|delay|gphase)\b.*|include "(qelib1|stdgates)\.inc"'
)
_OLD_REGISTER = re.compile(r"(?P<kind>qreg|creg) (?P<name>\w+) ?(\[(?P<size>.+)\])?")
_REGISTER = re.compile(r"(?P<kind>qubit|bit)\b ?(\[(?P<size>.+)\])? ?(?P<name>\w+)")
_CONSTANT = re.compile(r"const \w+ ?(?:\[.*?\])? ?(\w+) ?=(.+)")
_DEFINITION = re.compile(r"gate (\w+) ?(?:\((.*)\))?(.*)")
_OLD_MEASURE = re.compile(r"measure (?P<qubits>.+?) ?-> ?(?P<bits>.+)")
_MEASURE = re.compile(r"(?P<bits>.+?) ?= ?measure (?P<qubits>.+)")
_IF = re.compile(r"if ?\( ?([\w\[\] ]+?) ?(?:(?:== ?(1|true)|!= ?0) ?)?\) ?(.*)")
_FOR = re.compile(r"for (?:\w+ ?(?:\[.*?\])? )?(\w+) in ?\[(.+:.+)\]")
_MODIFIER = re.compile(r"(ctrl|negctrl|inv) ?(?:\((.*?)\))? ?@ ?")
_CALL = re.compile(r"(\w+) ?(?:\((.*)\))? ?([\w$].*)")
_OPERAND = re.compile(r"(\$?\w+) ?(?:\[(.+)\])?")
_UNSUPPORTED = re.compile(r"(include|input|output|def|while|else|let|pow|if|for|box)\b")


class Definition(NamedTuple):
    parameters: list[str]
    qubits: list[str]
    body: list[Statement]


@dataclass
class Scope:
    qubits: dict[str, Sequence[int]] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)


def parse(text: str, file: str = "<qasm>") -> Program:
    interpreter = _Interpreter(file)
    scope = Scope({name: [int(name[1:])] for name in re.findall(r"\$\d{1,6}\b", text)})
    interpreter.width = max((qubits[0] + 1 for qubits in scope.qubits.values()), default=0)
    try:
        interpreter.run(statements(PRELUDE, file) + statements(text, file), scope)
    except RecursionError:
        raise error("gates or blocks are nested too deeply", Span(file)) from None
    if not interpreter.width:
        raise error("this is not an OpenQASM circuit: it declares no qubits", Span(file))
    layout = read_layout(re.findall(r"^// (.*)", text, re.MULTILINE))
    return interpreter.importer.program(Path(file).stem, interpreter.width, layout)


class _Interpreter:
    def __init__(self, file: str) -> None:
        self.file = file
        self.width = 0
        self.importer = Importer()
        self.bits: dict[str, Sequence[Hashable]] = {}
        self.definitions: dict[str, Definition] = {}
        self.bodies: dict[tuple[str, tuple[float, ...]], list[Gate]] = {}

    def run(self, block: list[Statement], scope: Scope) -> None:
        seen: dict[str, list[Gate]] = {}  # most lines of a circuit are repeats
        for statement in block:
            try:
                if statement.text in seen:
                    self.importer.add(seen[statement.text])
                elif not (self.declare(statement, scope) or self.control(statement, scope)):
                    seen[statement.text] = self.call(statement, scope)
                    self.importer.add(seen[statement.text])
            except QbnnError as problem:
                here = Span(self.file, statement.line, source_line=statement.text)
                located = (replace(d, span=d.span or here) for d in problem.diagnostics)
                raise QbnnError(*located) from None

    def declare(self, statement: Statement, scope: Scope) -> bool:
        text = statement.text
        if found := _OLD_REGISTER.fullmatch(text) or _REGISTER.fullmatch(text):
            name, size = found["name"], max(integer(found["size"] or "1", scope.numbers), 0)
            READ_WIRES.check(self.width + size)
            if name in scope.qubits or name in self.bits:
                raise error(f"the register '{name}' is declared twice")
            if found["kind"].startswith("q"):
                scope.qubits[name] = range(self.width, self.width + size)
                self.width += size
            else:
                self.bits[name] = [(name, index) for index in range(size)]
        elif found := _CONSTANT.fullmatch(text):
            scope.numbers[found[1]] = number(found[2], scope.numbers)
        elif (found := _DEFINITION.fullmatch(text)) and statement.body is not None:
            definition = Definition(split(found[2]), split(found[3]), statement.body)
            self.definitions[found[1]] = definition
        return bool(found)

    def control(self, statement: Statement, scope: Scope) -> bool:
        """Measurements, conditions and loops."""
        text = statement.text
        if found := re.fullmatch(r"reset (.+)", text):
            for qubit in _operand(found[1], scope.qubits, scope):
                self.importer.reset(qubit)
        elif found := _OLD_MEASURE.fullmatch(text) or _MEASURE.fullmatch(text):
            qubits = _operand(found["qubits"], scope.qubits, scope)
            bits = _operand(found["bits"], self.bits, scope)
            if len(qubits) != len(bits):
                raise error(f"cannot measure {len(qubits)} qubits into {len(bits)} bits")
            for qubit, bit in zip(qubits, bits, strict=True):
                self.importer.measure(qubit, bit)
        elif found := _IF.fullmatch(text):
            body = statement.body or [Statement(found[3], statement.line)]
            gates = [gate for inner in body for gate in self.call(inner, scope)]
            self.importer.conditional(_operand(found[1], self.bits, scope), 1, gates)
        elif (found := _FOR.fullmatch(text)) and statement.body is not None:
            for value in _range(found[2], scope):
                self.run(statement.body, Scope(scope.qubits, scope.numbers | {found[1]: value}))
        return bool(found)

    def call(self, statement: Statement, scope: Scope) -> list[Gate]:
        """A gate with its modifiers, applied to qubits or across whole registers."""
        text, invert, values = statement.text, False, []
        if _IGNORED.fullmatch(text):
            return []
        while modifier := _MODIFIER.match(text):
            text = text[modifier.end() :]
            invert ^= modifier[1] == "inv"
            count = 0 if modifier[1] == "inv" else integer(modifier[2] or "1", scope.numbers)
            READ_WIRES.check(count)
            values += [modifier[1] == "ctrl"] * count
        found = _CALL.fullmatch(text)
        if not found or statement.body is not None or _UNSUPPORTED.match(text):
            raise unreadable("this statement", "docs/targets.md lists what can be read")
        name, angles = found[1], tuple(number(part, scope.numbers) for part in split(found[2]))
        if values and name in self.definitions:
            raise unreadable(f"controls on the declared gate '{name}'", "decompose it first")
        operands = [_operand(part, scope.qubits, scope) for part in split(found[3])]
        body = self.body(name, angles, len(operands) - len(values))
        gates = []
        for qubits in _broadcast(operands):
            placed = [on_qubits(gate, qubits[len(values) :]) for gate in body]
            if values:
                placed = controlled(placed[0], dict(zip(qubits, values, strict=False)))
            gates += inverted(placed) if invert else placed
        return gates

    def body(self, name: str, angles: tuple[float, ...], arity: int) -> list[Gate]:
        """The gates of a call on qubits 0, 1, ... A file's own definition comes first."""
        if definition := self.definitions.get(name):
            wanted = len(definition.parameters), len(definition.qubits)
        elif name in BUILT_IN:
            kind = GATES[BUILT_IN[name]]
            wanted = kind.angle_count, kind.arity or max(arity, 1)
        else:
            raise unknown("gate", name, [*self.definitions, *BUILT_IN])
        if wanted != (len(angles), arity):
            raise error(f"{name} takes {wanted[0]} angles and {wanted[1]} qubits")
        if not definition:
            return [table_gate(BUILT_IN[name], range(arity), angles)]
        if (name, angles) not in self.bodies:
            qubits = {qubit: [index] for index, qubit in enumerate(definition.qubits)}
            scope = Scope(dict(qubits), dict(zip(definition.parameters, angles, strict=True)))
            expansion = Importer()
            for statement in definition.body:
                expansion.add(self.call(statement, scope))
            self.bodies[name, angles] = expansion.gates
        return self.bodies[name, angles]


def _operand(text: str, registers: Mapping[str, Sequence[T]], scope: Scope) -> Sequence[T]:
    found = _OPERAND.fullmatch(text.strip())
    if not found or found[1] not in registers:
        raise unknown("register", found[1] if found else text, registers)
    register = registers[found[1]]
    if found[2] is None:
        return register
    indices = _range(found[2], scope)
    if any(not -len(register) <= index < len(register) for index in indices):
        raise error(f"{text} is outside a register of {len(register)}")
    return [register[index] for index in indices]


def _range(text: str, scope: Scope) -> range:
    """`a`, `a:b` or `a:step:b`, where `b` is included."""
    bounds = [integer(part.strip(), scope.numbers) for part in text.split(":")]
    first, last, step = bounds[0], bounds[-1], bounds[1] if len(bounds) == 3 else 1
    if not step or len(bounds) > 3:
        raise unreadable(f"the range {text}")
    READ_GATES.check((last - first) // step)
    return range(first, last + (1 if step > 0 else -1), step)


def _broadcast(operands: list[Sequence[int]]) -> list[list[int]]:
    sizes = {len(operand) for operand in operands} - {1}
    if len(sizes) > 1:
        raise error("these registers differ in size")
    rows = [[part[i % len(part)] for part in operands] for i in range(max(sizes, default=1))]
    if any(len(set(row)) < len(row) for row in rows):
        raise error("a gate cannot act twice on one qubit")
    return rows
