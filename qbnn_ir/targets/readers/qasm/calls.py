"""Calls of gates in OpenQASM: declared gates, modifiers, and whole registers as operands."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.walk import on_qubits
from qbnn_ir.support.diagnostics import counted, error, unknown
from qbnn_ir.targets.readers.importing import READ_GATES, as_radians, unreadable
from qbnn_ir.targets.readers.modifiers import controlled, each_once, inverted, power
from qbnn_ir.targets.readers.qasm.library import BUILT_IN
from qbnn_ir.targets.readers.qasm.scope import READ_WIRES, Scope, Variable, Wires
from qbnn_ir.targets.readers.qasm.syntax import Node
from qbnn_ir.targets.readers.qasm.values import Type, real

_IDLING = ("delay", "nop")  # they only pass time, whatever their duration


class _Declared(NamedTuple):
    parameters: Sequence[str]
    qubits: Sequence[str]
    body: Node  # None for an opaque gate
    earlier: int  # how many gates were declared before it, which are all that it can call


class Gates:
    """The gates that a file declares. `collect` runs a body in a scope and gives its gates."""

    def __init__(self, globals: Scope, collect: Callable[[Node, Scope], list[Gate]]) -> None:
        self._globals, self._collect = globals, collect
        self._declared: dict[str, _Declared] = {}
        self._bodies: dict[tuple[str, tuple[Any, ...]], list[Gate]] = {}
        self._inside: _Declared | None = None
        self.physical_width = 0  # one more than the highest `$n`

    def declare(
        self, name: str, parameters: Sequence[str], qubits: Sequence[str], body: Node
    ) -> None:
        if name in self._declared:
            raise error(f"the gate '{name}' is declared twice")
        if len({*parameters, *qubits}) < len(parameters) + len(qubits):
            raise error(f"the gate '{name}' uses a name twice")
        self._declared[name] = _Declared(parameters, qubits, body, len(self._declared))
        self._globals.values_changed()  # it may hide a built-in gate

    def qubits(self, reference: Node, scope: Scope) -> Sequence[int]:
        if reference[1][0] != "$":
            return scope.wires(reference, "qubit").members
        if reference[2:] or self._inside:
            raise error(f"{reference[1]} is one of the device's qubits, and cannot stand here")
        qubit = int(reference[1][1:])
        READ_WIRES.check(qubit)
        self.physical_width = max(self.physical_width, qubit + 1)
        return [qubit]

    def of_call(self, call: Node, scope: Scope) -> list[Gate]:
        operands = [self.qubits(reference, scope) for reference in call[-1][1:]]
        modifiers, name = (call[1][1:], call[2]) if call[0] == "call" else ((), call[1][1])
        declared = self._visible(name)
        if name in _IDLING and not (declared and declared.body):
            return []
        if call[0] == "plain_call" and call[1][2:]:
            raise unreadable(f"an index or a duration after the gate '{name}'")
        angles = tuple([real(scope.value(argument)) for argument in call[-2][1:]])
        counts = [_control_count(modifier, scope) for modifier in modifiers]
        gates = self._body(name, declared, angles, len(operands), sum(counts))
        if modifiers:
            gates = _modified(gates, modifiers, counts, len(operands), scope)
        rows = _broadcast(operands)
        READ_GATES.check(len(rows) * len(gates))
        if len(gates) > 1 and rows == [list(range(len(operands)))]:
            return gates
        return [gate for row in rows for gate in each_once(partial(on_qubits, qubits=row), gates)]

    def _visible(self, name: str) -> _Declared | None:
        """A file's own gate comes before a built-in one of the same name."""
        declared = self._declared.get(name)
        is_later = declared and self._inside and declared.earlier >= self._inside.earlier
        return None if is_later else declared

    def _body(
        self,
        name: str,
        declared: _Declared | None,
        angles: tuple[Any, ...],
        operand_count: int,
        control_count: int,
    ) -> list[Gate]:
        """The gates of a call without its modifiers, on qubits 0, 1, ..."""
        arity = operand_count - control_count
        if declared:
            wanted = len(declared.parameters), len(declared.qubits)
        elif built_in := BUILT_IN.get(name):
            least = arity if name == "gphase" else 1  # a global phase may name qubits or none
            wanted = built_in.angle_count, built_in.arity or max(arity, least, 0)
        elif name in self._declared:
            raise error(f"the gate '{name}' is called before its declaration ends")
        else:
            raise unknown("gate", name, [*self._declared, *BUILT_IN])
        if wanted != (len(angles), arity):
            needs = (
                f"{counted(wanted[0], 'angle')} and {counted(wanted[1] + control_count, 'qubit')}"
            )
            raise error(f"{name} takes {needs}" + " with these modifiers" * bool(control_count))
        if not declared:
            return BUILT_IN[name].gates(arity, *map(as_radians, angles))
        if not declared.body:
            raise unreadable(f"the opaque gate '{name}', which has no definition in gates")
        if (name, angles) not in self._bodies:
            outer, self._inside = self._inside, declared
            self._bodies[name, angles] = self._collect(declared.body, self._scope(declared, angles))
            self._inside = outer
        return self._bodies[name, angles]

    def _scope(self, declared: _Declared, angles: tuple[Any, ...]) -> Scope:
        scope = Scope(self._globals.version, self._globals, is_gate=True)
        for name, angle in zip(declared.parameters, angles, strict=True):
            scope.declare(name, Variable(Type("float"), angle, fixed=True))
        for index, name in enumerate(declared.qubits):
            scope.declare(name, Wires("qubit", [index]))
        return scope


def _control_count(modifier: Node, scope: Scope) -> int:
    _, word, (_, *arguments), _ = modifier
    if len(arguments) not in {"inv": (0,), "pow": (1,)}.get(word, (0, 1)):
        raise error(f"`{word}` cannot take {counted(len(arguments), 'argument')}")
    if word in ("inv", "pow"):
        return 0
    return scope.size(arguments[0]) if arguments else 1


def _modified(
    gates: list[Gate], modifiers: Sequence[Node], counts: list[int], width: int, scope: Scope
) -> list[Gate]:
    """Controls commute with powers, so they go on last, together. They take the first qubits."""
    values: list[bool] = []
    for (_, word, arguments, _), count in zip(modifiers[::-1], counts[::-1], strict=True):
        values[:0] = [word == "ctrl"] * count
        if word == "inv":
            gates = inverted(gates)
        elif word == "pow":
            if not isinstance(exponent := real(scope.value(arguments[1])), float):
                raise unreadable("a power that depends on an input")
            gates = power(gates, exponent)
    if not values:
        return gates
    shifted = each_once(partial(on_qubits, qubits=range(len(values), width)), gates)
    return controlled(shifted, dict(enumerate(values)))


def _broadcast(operands: list[Sequence[int]]) -> list[list[int]]:
    """The qubits of each application of a gate that is given whole registers."""
    sizes = set(map(len, operands)) - {1}
    if len(sizes) > 1:
        raise error("these registers differ in size")
    rows = [[part[i % len(part)] for part in operands] for i in range(max(sizes, default=1))]
    for row in rows:
        if len(set(row)) < len(row):
            raise error("a gate cannot act twice on one qubit")
    return rows
