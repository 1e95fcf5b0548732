"""Running OpenQASM statements to collect their gates."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import QbnnError, Span, error, quoted
from qbnn_ir.support.limits import Limit
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.targets.readers.importing import Importer, read_layout, read_phase, unreadable
from qbnn_ir.targets.readers.qasm import values
from qbnn_ir.targets.readers.qasm.calls import Gates
from qbnn_ir.targets.readers.qasm.scope import READ_WIRES, InputArray, Scope, Variable, Wires
from qbnn_ir.targets.readers.qasm.syntax import NOWHERE, Node, Parser, span_at, version_of
from qbnn_ir.targets.readers.qasm.values import Bit, Outcome, Type

LOOP_TRIPS = Limit("loop trips to read", 1_000_000, "check the bare oracle, not the whole search")
_LIBRARIES = ("qelib1.inc", "stdgates.inc")
_CALLS = ("call", "plain_call")
_GLOBAL_ONLY = {
    "version", "include", "qreg", "qubit", "input", "input_array", "gate", "opaque",
}  # fmt: skip
_STATEMENTS_A_TICK = 4096


def parse(text: str, file: str = "<qasm>") -> Program:
    """The circuit of an OpenQASM 2 or 3 text. Every statement is carried out, or refused."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    interpreter = _Interpreter(text, file)
    try:
        with progress_bar(f"parsing {file}", len(text), "B") as bar:
            _, statements = Parser(text, file, bar.update).program()
        with progress_bar(f"reading {file}", len(statements), " statements") as bar:
            for start in range(0, len(statements), _STATEMENTS_A_TICK):
                batch = statements[start : start + _STATEMENTS_A_TICK]
                interpreter.run_all(batch, interpreter.globals)
                bar.update(len(batch))
    except RecursionError:
        raise error("gates, blocks or brackets are nested too deeply", Span(file)) from None
    return interpreter.program()


class _Jump(Exception):
    """`break` or `continue`, on its way to its loop."""


class _Interpreter:
    """Has a method for each kind of statement, named as in the grammar."""

    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self.globals = Scope(version_of(text))
        self.importer = Importer()
        self.gates = Gates(self.globals, self.collect)
        self.width = self.trips = self.assignments = 0
        self.in_loop = False

    def program(self) -> Program:
        width = self.width or self.gates.physical_width
        if self.width and self.gates.physical_width:
            raise error("this file has both declared qubits and `$` qubits", Span(self.file))
        if not width:
            raise error("this is not an OpenQASM circuit: it declares no qubits", Span(self.file))
        remarks = re.findall(r"^// (qbnn .*)", self.text, re.MULTILINE)
        self.importer.add(read_phase(remarks))
        return self.importer.program(Path(self.file).stem, width, read_layout(remarks))

    def run_all(self, statements: list[tuple[int, Node]], scope: Scope) -> None:
        place, known, add = NOWHERE, scope.calls, self.importer.add
        try:
            for place, statement in statements:  # noqa: B007
                if (gates := known.get(id(statement))) is not None:
                    add(gates)
                else:
                    self.run(statement, scope)
        except (ArithmeticError, ValueError) as problem:
            reason = "division by zero" if isinstance(problem, ZeroDivisionError) else problem
            failure = unreadable(f"an expression here as a real number: {reason}")
            raise self.located(failure, place) from None
        except QbnnError as problem:
            raise self.located(problem, place) from None

    def located(self, problem: QbnnError, place: int) -> QbnnError:
        here = None if place == NOWHERE else span_at(self.text, self.file, place)
        return QbnnError(*(replace(d, span=d.span or here) for d in problem.diagnostics))

    def run(self, statement: Node, scope: Scope) -> None:
        kind = statement[0]
        if kind in _CALLS:
            gates = scope.calls[id(statement)] = self.gates.of_call(statement, scope)
            self.importer.add(gates)
        elif kind in _GLOBAL_ONLY and scope is not self.globals:
            raise error("this declaration must stand outside every block")
        else:
            getattr(self, kind)(scope, *statement[1:])

    def collect(self, body: Node, scope: Scope) -> list[Gate]:
        """The gates of a declared gate's body or of a branch, in which nothing else may happen."""
        outer = self.importer, self.in_loop
        self.importer, self.in_loop = (inner := Importer()), False
        try:
            self.run(body, scope)
        finally:
            self.importer, self.in_loop = outer
        if inner.has_measured:
            raise unreadable("a measurement or reset inside a gate, or under a measured condition")
        return inner.gates

    # Declarations

    def version(self, _: Scope, number: str) -> None:
        if number.partition(".")[0] != str(self.globals.version) or self.globals.names:
            advice = "the file must begin with `OPENQASM 2.0;` or `OPENQASM 3.0;`"
            raise unreadable(f"OpenQASM {number} here", advice)

    def include(self, _: Scope, file: str) -> None:
        if file[1:-1] not in _LIBRARIES:
            advice = f"paste its gates into this file; only {' and '.join(_LIBRARIES)} are known"
            raise unreadable(f"the include file {quoted(file[1:-1])}", advice)

    def qreg(self, scope: Scope, name: str, size: Node) -> None:
        qubits = range(self.width, self.width + (scope.size(size) if size else 1))
        READ_WIRES.check(qubits.stop)
        scope.declare(name, Wires("qubit", qubits))
        self.importer.registers[name], self.width = qubits, qubits.stop

    def qubit(self, scope: Scope, size: Node, name: str) -> None:
        self.qreg(scope, name, size)

    def creg(self, scope: Scope, name: str, size: Node) -> None:
        bits = [Bit() for _ in range(scope.size(size) if size else 1)]
        scope.declare(name, Wires("bit", bits))
        if scope is self.globals:
            self.importer.bit_registers[name] = bits

    def variable(self, scope: Scope, type_node: Node, name: str, start: Node) -> None:
        if (declared := scope.type(type_node)).kind == "bit":
            self.creg(scope, name, type_node[2])
            if start:
                self.assignment(scope, ("reference", name), "=", start)
        elif start and start[0] == "measurement":
            raise unreadable(
                f"a measurement into a variable of type {declared.kind}", "use a `bit`"
            )
        else:
            value = values.cast(scope.value(start), declared) if start else None
            scope.declare(name, Variable(declared, value))

    def constant(self, scope: Scope, type_node: Node, name: str, value: Node) -> None:
        declared = scope.type(type_node)
        stored = (
            Type("uint", declared.size) if declared.kind == "bit" and declared.size else declared
        )
        scope.declare(name, Variable(stored, values.cast(scope.value(value), stored), fixed=True))

    def input(self, scope: Scope, type_node: Node, name: str) -> None:
        declared = self.real_type(scope, type_node)
        scope.declare(name, Variable(declared, self.importer.symbol(name), fixed=True))

    def input_array(self, scope: Scope, type_node: Node, sizes: Node, name: str) -> None:
        self.real_type(scope, type_node)
        shape = tuple(map(scope.size, sizes[1:]))
        READ_WIRES.check(math.prod(shape))
        for index in product(*map(range, shape)):
            symbol = self.importer.symbol(f"{name}{list(index)}")
        scope.declare(name, InputArray(symbol.name, shape))

    def real_type(self, scope: Scope, type_node: Node) -> Type:
        if (declared := scope.type(type_node)).kind not in ("float", "angle"):
            raise unreadable(f"an input of type {declared.kind}", "declare it `float`, or `const`")
        return declared

    def alias(self, scope: Scope, name: str, *references: Node) -> None:
        noun = scope.wires(references[0]).noun
        members = [wire for part in references for wire in scope.wires(part, noun).members]
        if len(set(members)) < len(members):
            raise error(f"the alias '{name}' holds a {noun} twice")
        scope.declare(name, Wires(noun, members))

    def gate(self, _: Scope, name: str, parameters: Node, qubits: Node, body: Node) -> None:
        self.gates.declare(name, parameters[1:], qubits[1:], body)

    def opaque(self, _: Scope, name: str, parameters: Node, qubits: Node) -> None:
        self.gates.declare(name, parameters[1:], qubits[1:], None)

    # Measurements and assignments

    def measure(self, scope: Scope, source: Node, target: Node) -> None:
        qubits = self.gates.qubits(source, scope)
        bits = scope.wires(target, "bit").members if target else [Bit() for _ in qubits]
        if len(qubits) != len(bits):
            raise error(f"cannot measure {len(qubits)} qubits into {len(bits)} bits")
        for qubit, bit in zip(qubits, bits, strict=True):
            self.importer.measure(qubit, bit)
            if bit.value is not None:
                bit.value = None
                scope.values_changed()

    def reset(self, scope: Scope, reference: Node) -> None:
        for qubit in self.gates.qubits(reference, scope):
            self.importer.reset(qubit)

    def barrier(self, scope: Scope, operands: Node) -> None:
        for reference in operands[1:]:
            self.gates.qubits(reference, scope)

    def assignment(self, scope: Scope, target: Node, sign: str, source: Node) -> None:
        if source[0] == "measurement":
            if sign != "=":
                raise unreadable(f"a measurement after `{sign}`")
            return self.measure(scope, source[1], target)
        if not scope.is_sure_to_reach(target[1]):
            raise unreadable("an assignment under a measured condition")
        self.assignments += 1
        value, variable = scope.value(source), scope.find(target[1])
        if sign != "=":
            value = values.binary(sign[:-1], scope.value(target), value)
        if not isinstance(variable, Variable):
            self.write_bits(scope.wires(target, "bit").members, value)
        elif variable.fixed or target[2:]:
            what = "a constant or an input" if variable.fixed else "part of a number"
            raise unreadable(f"an assignment to '{target[1]}', which is {what}")
        else:
            variable.value = values.cast(value, variable.type)
        return scope.values_changed()

    def write_bits(self, bits: Sequence[Bit], value: Any) -> None:
        if isinstance(value, Outcome):
            raise unreadable("a copy of a measured bit", "measure straight into the bit")
        for place, bit in enumerate(bits):
            bit.value = values.whole(value) >> place & 1
            self.importer.overwrite(bit)

    # Control flow

    def block(self, scope: Scope, statements: list[tuple[int, Node]]) -> None:
        self.run_all(statements, scope.inner())

    def box(self, scope: Scope, duration: Node, body: Node) -> None:
        self.run(body, scope)

    def branch(self, scope: Scope, condition: Node, body: Node, otherwise: Node) -> None:
        test = scope.value(condition)
        if not isinstance(test, Outcome):
            if taken := body if values.cast(test, Type("bool")) else otherwise:
                self.run(taken, scope.inner())
            return
        for part, value in (body, test.value), (otherwise, 1 - test.value):
            if part:
                gates = self.collect(part, Scope(scope.version, scope, may_not_run=True))
                self.importer.conditional(test.bits, value, gates)

    def for_loop(self, scope: Scope, type_node: Node, name: str, over: Node, body: Node) -> None:
        declared, items = scope.type(type_node) if type_node else Type("int"), scope.items(over)
        if isinstance(items, range):
            LOOP_TRIPS.check(self.trips + (items.stop - items.start) // items.step)

        def trips() -> Iterator[Scope]:
            for item in items:
                variable = Variable(declared, values.cast(item, declared))
                yield Scope(scope.version, scope, {name: variable})

        self.loop(trips, body)

    def while_loop(self, scope: Scope, condition: Node, body: Node) -> None:
        def trips() -> Iterator[Scope]:
            while not isinstance(test := scope.value(condition), Outcome):
                if not values.cast(test, Type("bool")):
                    return
                before = self.assignments
                yield scope.inner()
                if self.assignments == before and not isinstance(scope.value(condition), Outcome):
                    raise error("this `while` loop never ends: nothing in it changes a variable")
            raise unreadable("a `while` loop that depends on a measurement")

        self.loop(trips, body)

    def loop(self, trips: Callable[[], Iterator[Scope]], body: Node) -> None:
        was_in_loop, self.in_loop = self.in_loop, True
        for scope in trips():
            self.trips += 1
            LOOP_TRIPS.check(self.trips)
            try:
                self.run(body, scope)
            except _Jump as jump:
                if jump.args == ("break",):
                    break
        self.in_loop = was_in_loop

    def break_loop(self, _: Scope, word: str = "break") -> None:
        if not self.in_loop:
            raise unreadable(f"a `{word}` outside a loop, or under a measured condition")
        raise _Jump(word)

    def continue_loop(self, scope: Scope) -> None:
        self.break_loop(scope, "continue")
