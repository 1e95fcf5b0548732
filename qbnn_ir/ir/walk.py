"""Reading, inverting and rewriting trees of nodes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from functools import cache

from qbnn_ir.angles import PI, ZERO, Angle
from qbnn_ir.ir.gates import inverse_gate
from qbnn_ir.ir.nodes import (
    Amplify,
    Block,
    Call,
    Definition,
    Gate,
    Node,
    Oracle,
    Reflection,
    Repeat,
    Section,
    Seq,
    Within,
)


def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly inside. A call has none: its body is on other qubit numbers."""
    match node:
        case Seq():
            return node.nodes
        case Within():
            return node.compute, node.action
        case Repeat() | Section():
            return (node.body,)
        case Amplify():
            return node.prepare, node.oracle, node.reflection
    return ()


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    """The node with each of its children changed. A walk that carries a context builds on this."""
    match node:
        case Seq():
            return Seq(tuple(map(change, node.nodes)))
        case Within():
            return Within(change(node.compute), change(node.action))
        case Repeat() | Section():
            return replace(node, body=change(node.body))
        case Amplify():
            return Amplify(*map(change, children(node)), node.iterations)  # type: ignore[arg-type, call-arg]
    return node


def descendants(node: Node) -> Iterator[Node]:
    """The node and all inside it, each once as written, without entering calls."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        if type(node) is not Gate:
            pending += reversed(children(node))


def definitions(node: Node) -> list[Definition]:
    """Every definition that the node reaches, each after those that it calls."""
    found: dict[Definition, None] = {}

    def visit(body: Node) -> None:
        for call in descendants(body):
            if isinstance(call, Call) and call.definition not in found:
                visit(call.definition.body)
                found[call.definition] = None

    visit(node)
    return list(found)


def same_structure(first: Node, second: Node) -> bool:
    """Whether they hold equal nodes in the same order, however their sequences are grouped."""

    def flat(node: Node) -> list[Node]:
        return [leaf for part in node.nodes for leaf in flat(part)] if type(node) is Seq else [node]

    @cache
    def same_definition(a: Definition, b: Definition) -> bool:
        return (a.name, a.width) == (b.name, b.width) and same(a.body, b.body)

    def same_value(a: object, b: object) -> bool:
        if isinstance(a, Definition) and isinstance(b, Definition):
            return same_definition(a, b)
        return same(a, b) if isinstance(a, Node) and isinstance(b, Node) else a == b

    def same_node(a: Node, b: Node) -> bool:
        if isinstance(a, Gate | Block) or type(a) is not type(b):
            return a == b
        return all(same_value(getattr(a, f.name), getattr(b, f.name)) for f in fields(a))

    def same(a: Node, b: Node) -> bool:
        these, those = flat(a), flat(b)
        return len(these) == len(those) and all(map(same_node, these, those))

    return first is second or same(first, second)


def inverse(node: Node) -> Node:
    match node:
        case Gate():
            return inverse_gate(node)
        case Block():
            return node.inverse()
        case Seq():
            return Seq(tuple(map(inverse, reversed(node.nodes))))
        case Within():
            return Within(node.compute, inverse(node.action))
        case Oracle() | Reflection():
            if node.angle == PI:  # which also serves a body that clears ancillas by measuring
                return node
            return replace(node, body=inverse(node.body), angle=-node.angle)
        case Amplify():
            return inverse(node.steps)
        case Repeat() | Section():
            return replace(node, body=inverse(node.body))
        case Call():
            return Call(node.definition, node.qubits, not node.inverted)


def rewrite(node: Node, rule: Callable[[Node], Node]) -> Node:
    """Apply `rule` to every node, innermost first, and to each definition's body once."""
    rewritten: dict[Definition, Definition] = {}

    def visit(node: Node) -> Node:
        if type(node) is Call:
            if (called := node.definition) not in rewritten:
                rewritten[called] = replace(called, body=visit(called.body))
            node = Call(rewritten[called], node.qubits, node.inverted)
        elif type(node) is not Gate:
            node = map_children(node, visit)
        return rule(node)

    return visit(node)


def unroll(node: Node) -> list[Gate]:
    """The gates of a lowered node in the order in which they run."""
    gates: list[Gate] = []
    bodies: dict[tuple[Definition, bool], list[Gate]] = {}

    def visit(node: Node, out: list[Gate]) -> None:
        start = len(out)
        match node:
            case Gate():
                out.append(node)
            case Block():
                raise TypeError(f"{type(node).__name__} has not been lowered to gates")
            case Within():
                visit(node.compute, out)
                undo = _inverted(out[start:])
                visit(node.action, out)
                out += undo
            case Repeat(count, body):
                if count:
                    visit(body, out)
                    out[start:] = out[start:] * count
            case Call(definition, qubits, inverted):
                if (definition, inverted) not in bodies:
                    shared: list[Gate] = []
                    visit(definition.body, shared)
                    bodies[definition, inverted] = _inverted(shared) if inverted else shared
                out += (on_qubits(gate, qubits) for gate in bodies[definition, inverted])
            case Amplify():
                visit(node.steps, out)
            case _:
                for child in children(node):
                    visit(child, out)

    visit(node, gates)
    return gates


def net_phase(node: Node, phase: Callable[[Gate], Angle]) -> Angle:
    """The sum of a phase over the gates that run, where undoing a gate takes its phase back."""
    shared: dict[Definition, Angle] = {}

    def visit(node: Node) -> Angle:
        match node:
            case Gate():
                return phase(node)
            case Within():
                return visit(node.action)
            case Repeat(count, body):
                return count * visit(body)
            case Amplify():
                return sum((times * visit(part) for part, times in node.runs()), ZERO)
            case Call(definition, _, inverted):
                if definition not in shared:
                    shared[definition] = visit(definition.body)
                return -shared[definition] if inverted else shared[definition]
        return sum((part for part in map(visit, children(node)) if part is not ZERO), ZERO)

    return visit(node)


def on_qubits(gate: Gate, qubits: Sequence[int]) -> Gate:
    """The gate with each qubit `i` replaced by `qubits[i]`."""
    return Gate(gate.name, tuple([qubits[qubit] for qubit in gate.qubits]), gate.angles)


def _inverted(gates: list[Gate]) -> list[Gate]:
    return [inverse_gate(gate) for gate in reversed(gates)]
