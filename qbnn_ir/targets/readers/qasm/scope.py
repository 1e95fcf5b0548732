"""What the names of an OpenQASM program stand for, and the values of its expressions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qbnn_ir.angles import Symbol
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.support.diagnostics import did_you_mean, error, unknown
from qbnn_ir.support.limits import Limit
from qbnn_ir.targets.readers.importing import unreadable
from qbnn_ir.targets.readers.qasm import values
from qbnn_ir.targets.readers.qasm.syntax import Node
from qbnn_ir.targets.readers.qasm.values import Bit, Outcome, Type, Unsigned, whole

READ_WIRES = Limit("qubits or bits to read", 1_000_000, "declare only the registers in use")
_TYPES = ("bit", "bool", "int", "uint", "float", "angle")


class Wires(NamedTuple):
    """Qubits, by number, or classical bits."""

    noun: str  # "qubit" or "bit"
    members: Sequence[Any]


@dataclass
class Variable:
    type: Type
    value: Any  # None until it has one
    fixed: bool = False  # a constant, an input or a gate's parameter


class InputArray(NamedTuple):
    name: str
    shape: tuple[int, ...]


@dataclass
class Scope:
    version: int
    parent: "Scope | None" = None
    names: dict[str, Wires | Variable | InputArray] = field(default_factory=dict)
    is_gate: bool = False  # whether it is the body of a declared gate
    may_not_run: bool = False  # whether it is the body of a measured condition
    # The gates of calls that have run here, by the node's id. Most lines of a circuit are repeats.
    calls: dict[int, list[Gate]] = field(default_factory=dict)

    def inner(self) -> "Scope":
        return Scope(self.version, self)

    def declare(self, name: str, meaning: Wires | Variable | InputArray) -> None:
        if name in self.names:
            raise error(f"'{name}' is declared twice")
        self.names[name] = meaning
        self.calls.clear()

    def find(self, name: str) -> Wires | Variable | InputArray | None:
        if (found := self.names.get(name)) or not self.parent:
            return found
        found = self.parent.find(name)
        # A gate sees only those names outside it whose values cannot change.
        is_fixed = isinstance(found, InputArray) or (isinstance(found, Variable) and found.fixed)
        return found if is_fixed or not self.is_gate else None

    def is_sure_to_reach(self, name: str) -> bool:
        """Whether no measured condition stands between this scope and the name's declaration."""
        if name in self.names or not self.parent:
            return True
        return not self.may_not_run and self.parent.is_sure_to_reach(name)

    def values_changed(self) -> None:
        self.calls.clear()
        if self.parent:
            self.parent.values_changed()

    def type(self, node: Node) -> Type:
        _, (_, kind), size = node
        return Type(kind, size and self.size(size))

    def size(self, node: Node) -> int:
        if (size := whole(self.value(node))) < 1:
            raise error(f"a size must be at least 1, not {size}")
        READ_WIRES.check(size)
        return size

    def wires(self, reference: Node, noun: str | None = None) -> Wires:
        """The qubits or bits of a register, or those that its indices pick."""
        _, name, *indices = reference
        register = self.find(name)
        if not isinstance(register, Wires):
            raise unknown("register", name, self._visible(Wires))
        if noun not in (None, register.noun):
            raise error(f"'{name}' holds {register.noun}s, and {noun}s are needed here")
        members = register.members
        for index in indices:
            members = [members[place] for place in self.places(index, len(members), name)]
        return Wires(register.noun, members)

    def places(self, index: Node, size: int, name: str) -> Sequence[int]:
        """What an index picks from so many elements. A negative one counts from the end."""

        def place(node: Node) -> int:
            if not -size <= (number := whole(self.value(node))) < size:
                raise error(f"{name}[{number}] is outside a register of {size}")
            return number % size

        if index[0] != "range":
            return [place(node) for node in index[1:]] if index[0] == "set" else [place(index)]
        first, last, step = index[1], index[-1], self._step(index)
        ends = (0, size - 1) if step > 0 else (size - 1, 0)
        start, stop = place(first) if first else ends[0], place(last) if last else ends[1]
        if not (picked := range(start, stop + (1 if step > 0 else -1), step)):
            raise error(f"this range picks nothing from '{name}'")
        return picked

    def items(self, node: Node) -> Sequence[Any]:
        """What a `for` loop runs over. A range includes its end."""
        if node[0] == "set":
            return [self.value(item) for item in node[1:]]
        if node[0] == "iterated":
            return [_number_in([bit]) for bit in self.wires(("reference", node[1]), "bit").members]
        if not (node[1] and node[-1]):
            raise error("the range of a loop needs both its ends")
        first, last, step = (
            whole(self.value(node[1])),
            whole(self.value(node[-1])),
            self._step(node),
        )
        return range(first, last + (1 if step > 0 else -1), step)

    def value(self, node: Node) -> Any:
        kind = node[0]
        if kind == "number":
            number = values.literal(node[1])
            return number if self.version > 2 else float(number)  # OpenQASM 2 divides as reals
        if kind == "reference":
            return self._look_up(node)
        if kind == "unary":
            return values.unary(node[1], self.value(node[2]))
        if kind == "function":
            return self._function(node[1], [self.value(argument) for argument in node[2][1:]])
        if kind == "bit_string":
            digits = node[1][1:-1].replace("_", "")
            return Unsigned.of(whole(values.literal(f"0b{digits}")), len(digits))
        if kind in ("range", "set"):
            raise error(f"expected a number, not a {kind}")
        result = self.value(node[1])
        for sign, operand in zip(node[2::2], node[3::2], strict=True):
            result = values.binary("**" if kind == "power" else sign, result, self.value(operand))
        return result

    def _step(self, range_node: Node) -> int:
        step = whole(self.value(range_node[2])) if len(range_node) == 4 and range_node[2] else 1
        if not step:
            raise error("a range cannot have the step 0")
        return step

    def _look_up(self, reference: Node) -> Any:
        _, name, *indices = reference
        match self.find(name):
            case Wires():
                return _number_in(self.wires(reference, "bit").members)
            case InputArray(array, shape):
                picked = [self.places(*pair, name) for pair in zip(indices, shape, strict=False)]
                if len(indices) != len(shape) or any(len(places) != 1 for places in picked):
                    raise error(f"pick one number from '{name}', with an index for each axis")
                return Symbol(array, tuple(places[0] for places in picked))
            case Variable(value=None):
                raise error(f"'{name}' is used before it has a value")
            case Variable(value=value) if not indices:
                return value
            case Variable(Type("int" | "uint", int(size)), value) if len(indices) == 1:
                places = self.places(indices[0], size, name)
                return _number_in([Bit(value >> place & 1) for place in places])
            case Variable():
                raise unreadable(f"an index into '{name}', which is not an integer with a size")
        if name not in values.CONSTANTS or indices:
            advice = did_you_mean(name, self._visible(Variable))
            raise unreadable(f"the symbol '{name}', which is not declared", advice)
        return values.CONSTANTS[name]

    def _function(self, reference: Node, arguments: list[Any]) -> Any:
        _, name, *sizes = reference
        if name in _TYPES and len(arguments) == 1 and len(sizes) <= 1:
            return values.cast(arguments[0], Type(name, self.size(sizes[0]) if sizes else None))
        if sizes:
            raise unreadable(f"a cast to '{name}'")
        return values.function(name, arguments)

    def _visible(self, kind: Any) -> list[str]:
        own = [name for name, meaning in self.names.items() if isinstance(meaning, kind)]
        return own + (self.parent._visible(kind) if self.parent else [])


def _number_in(bits: Sequence[Bit]) -> Unsigned | Outcome:
    if any(bit.value is None for bit in bits):
        return Outcome(tuple(bits))
    return Unsigned.of(sum((bit.value or 0) << place for place, bit in enumerate(bits)), len(bits))
